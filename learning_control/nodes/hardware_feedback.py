"""Feedback for a real arm."""

import time
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.control.guard import Envelope
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream, Sample
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.commanding import CommandingNode
from learning_control.nodes.torque_loop.robot_node import NUMBERS
from learning_control.nodes.torque_loop.tracking import TrackingNode

_WATCHDOG_SECONDS = 0.5


class HardwareFeedback(CommandingNode, TrackingNode):
    """Silent until the service `~/enable`. A fault or `~/stop` latches the safe output."""

    NAME = "pd_feedback"

    error_limit = Setting(NUMBERS, "Highest tracking error in rad. Required.", limits=(1e-6, 1e6))

    watchdog = Input(Bool, "watchdog/engaged", "Must keep coming; true latches a fault.")
    relief = Input(JointState, "watchdog/command", "Where to go on from after a stall.", depth=1)
    heartbeat = Output(JointState, "heartbeat", "A copy of each command, for the watchdog.")

    def setup(self) -> None:
        super().setup()
        errors = self.per_joint("error_limit", self.error_limit)
        self._envelope = Envelope(self.names, self.limits, errors)
        self._heartbeat = JointWriter(self.heartbeat, self.names)
        self._relief = JointStream(self.relief, self.names, ["effort"], self.health)
        self._fault = f"not enabled; call {self.resolve_service_name('~/enable')}"
        self._obstacle = "it has only just started"
        self._watchdog_seen = self._enabled_at = self._stepped_at = 0.0
        self._dropped = self._state_sources = 0
        self.create_service(Trigger, "~/enable", self._enable)
        self.create_service(Trigger, "~/stop", self._stop)

    def step(self, now: int) -> None:
        if self._relief.read(now):
            self.limiter.command = self._relief.values[0]
        self._obstacle, inputs = self._inspect(now)
        if self._obstacle:
            self._latch(self._obstacle)
        if self.is_active and inputs:
            state, desired, feedforward = inputs
            q, qd = state.values
            command = self.send(self.law.torque(feedforward, desired[0] - q, desired[1] - qd), now)
            self._heartbeat.publish(now, effort=command)
            self.record(state, desired, feedforward, command)
            if self.limiter.breach:
                self._latch(self.limiter.breach)
            return
        if self.hold:
            self._heartbeat.publish(now, effort=self.send_hold(self.hold, now))
        if inputs:
            self.record(
                *inputs, inputs[2] if self.limiter.command is None else self.limiter.command
            )
        self.health.warn("stopped", f"stopped: {self._fault}", error=self.hold is not None)

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._latch(cause)

    def patrol(self) -> None:
        super().patrol()
        if rival := self._rival():
            self._latch(rival)

    def status(self) -> dict[str, Any]:
        return {**super().status(), "enabled": self.is_active}

    def close(self) -> None:
        if self.is_active or self.hold:
            self._latch("shutting down")
            self.wind_down(0.5)

    def _inspect(self, now: int) -> tuple[str, tuple[Sample, tuple[Array, Array], Array] | None]:
        """What forbids tracking now, if anything, and the state with its targets if all came."""
        stream, jump = self.state_stream, self.read_states(now)
        problem = self._inspect_processes() or jump
        if stream.dropped != self._dropped:
            self._dropped, problem = stream.dropped, stream.fault
        self.support_stream.read(now)
        if not stream.fresh(now, self.stale_after):
            return problem or f"no fresh state on {stream.topic}", None
        state = stream.history[-1]
        desired, feedforward = self.targets(state.time, now)
        if desired is None or feedforward is None or not self.support_stream.history:
            return problem or f"no fresh {'feedforward' if desired else 'reference'}", None
        breach = self._envelope.breach(state.values, desired[0])
        return problem or breach or "", (state, desired, feedforward)

    def _inspect_processes(self) -> str | None:
        clock, before = time.monotonic(), self._stepped_at
        self._stepped_at, beats = clock, self.watchdog.take()
        if beats:
            self._watchdog_seen = clock
        if clock - before > self.timeout:
            return f"the controller stalled for {clock - before:.2f} s"
        if clock - self._watchdog_seen > _WATCHDOG_SECONDS:
            return "the watchdog is not running"
        # It needs a moment to hand back after an enable.
        settled = self.is_active and clock - self._enabled_at > _WATCHDOG_SECONDS
        return "the watchdog took over" if settled and any(b.data for b in beats) else None

    def _rival(self) -> str | None:
        topic = self.resolve_topic_name(self.command_topic)
        if others := self.other_publishers(topic):
            return f"{others[0]} also publishes on {topic}"
        if self.is_active and self.count_publishers(self.state_stream.topic) > self._state_sources:
            return f"a second publisher has appeared on {self.state_stream.topic}"
        return None

    def _unheard(self) -> str | None:
        topic = self.resolve_topic_name(self.command_topic)
        if self.count_subscribers(topic):
            return None
        return f"nothing listens on {topic}; check command_topic, and start the arm's controller"

    def _latch(self, cause: str) -> None:
        self._obstacle = cause  # for a tick at least, so that the reference is sure to stop
        if self.is_active:
            self._fault = cause
            self.set_active(False)
            self.begin_hold()
            self.health.clear("stopped")

    def _enable(self, request: Any, response: Any) -> Any:
        if obstacle := self._obstacle or self._rival() or self._unheard():
            response.message = f"cannot enable: {obstacle}"
            return response
        if not self.is_active:
            self._enabled_at, self.hold = time.monotonic(), None
            self._state_sources = self.count_publishers(self.state_stream.topic)
            self.health.clear("stopped")
            self.set_active(True)
        response.success, response.message = True, "enabled"
        return response

    def _stop(self, request: Any, response: Any) -> Any:
        self._latch("stop was called")
        response.success, response.message = True, "stopped"
        return response
