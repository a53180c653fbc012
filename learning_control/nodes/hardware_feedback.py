"""Feedback for a real arm."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.control.gain_trial import Guards
from learning_control.control.laws import Setpoint
from learning_control.control.safety.supervisor import State
from learning_control.nodes.parts.feedback.arm_link import ArmLink
from learning_control.nodes.parts.feedback.gain_trials import GainTrials
from learning_control.nodes.parts.feedback.law_choice import LawChoice
from learning_control.nodes.parts.feedback.touch import Touch
from learning_control.nodes.parts.feedback.tracking import Tracking
from learning_control.nodes.parts.robot import GainSettings, LimitSettings, Robot
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter, Phase, Throttle, doubles
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output

_WATCHDOG_SECONDS = 0.5  # of its silence; and for it to hand back after an enable
_WATCHDOG_PERIOD = 0.018  # s after its last message, before which there is no use in looking again
_HEARTBEATS_IN_A_TIMEOUT = 5  # so that a few may be lost or late without a takeover
_PLAN_PERIOD = SECOND // 20  # the load in the plan is filtered over twice this
_BRAKING_SECONDS = 0.5  # of holding, when the program ends


class HardwareFeedback(LoopNode):
    """Silent until the service `~/enable`. A fault or `~/stop` latches the safe output, and
    `~/guide` floats the arm for a hand to move.
    """

    NAME = "pd_feedback"
    PARTS = (Robot, LimitSettings, GainSettings, ArmLink, LawChoice, Tracking, Touch, GainTrials)
    partners = ("watchdog",)

    error_limit = Setting(NUMBERS, "Highest tracking error in rad. Required.", limits=(1e-6, 1e6))

    model_problems = Input(
        String, "feedforward/blocking_reason", "While not empty, it refuses `enable`.", latched=True
    )
    watchdog = Input(Bool, "watchdog/engaged", "Must keep coming; true latches a fault.")
    watchdog_commands = Input(
        JointState, "watchdog/command", "Where to go on from after a stall.", depth=1
    )
    heartbeat = Output(
        JointState,
        "heartbeat",
        "A copy of each command. For the watchdog alone, five in a `timeout` and each large step.",
    )
    hold_plan = Output(
        Float64MultiArray, "watchdog/plan", "Load, Kp and Kd for a takeover, at 20 Hz.", depth=1
    )

    def setup(self) -> None:
        robot = Robot(self)
        self._link = ArmLink(self, robot, robot.per_joint("error_limit"))
        self._supervisor = self._link.supervisor
        self._laws = LawChoice(self, robot, self._link.torques)
        self._tracking = Tracking(self, robot)
        self._touch = Touch(self, robot, self._supervisor)
        self._trials = self._gain_trials(robot)
        self._set_up_watchdog(robot)

        self._stale_after = round(self._link.timeout * SECOND)
        self._enabled_at = -math.inf
        self._state_publishers = 0  # as many as there were then
        self._not_enabled = f"not enabled; call {self.resolve_service_name('~/enable')}"
        self.create_service(Trigger, "~/enable", self._enable)
        self.create_service(Trigger, "~/guide", self._guide)
        self.create_service(Trigger, "~/stop", self._stop)

    def start(self) -> None:
        # No sooner: a second controller that is refused must not stop the first one's reference.
        self._tracking.announce()

    def step(self, now: int) -> None:
        supervisor = self._supervisor
        clock = self.host.steady_time()
        self._link.read(now)
        if sent := self._watchdog_commands.read_newest(now):
            supervisor.continue_from(sent.values[0])
        self._touch.step(now)
        if hang := self._laws.watch(supervisor.state is State.TRACKING):
            supervisor.fault(hang)
        if self._trials:
            self._trials.step(now, supervisor.state is State.TRACKING)

        setpoint, problem = self._setpoint(now)
        command = supervisor.step(now / SECOND, setpoint, self._watchdog_problem(clock) or problem)

        if command is not None:
            self._link.send(command, now)
            self._tell_watchdog(command, now, clock)
        elif supervisor.state is not State.DISABLED and supervisor.measured is not None:
            # An arm was dragged from its frozen position, and the watchdog must not pull it back.
            self._tell_watchdog(supervisor.measured[0], now, clock)
        if setpoint is not None:
            shown = setpoint.feedforward if command is None else command
            self._tracking.record(self._link.state_stream.history[-1], setpoint, shown)
        self._report_state()

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._link.read(self.host.now)  # so that the arm is held where it is, not where it was
        self._supervisor.fault(cause)
        self._report_state()

    def check_health(self) -> None:
        self._tracking.announce()
        if problem := self._second_publisher():
            self._supervisor.fault(problem)
            self._report_state()
        if runaways := self._supervisor.interface.runaways:
            problem = f"{', '.join(runaways)} cannot be held; check the order of joints"
            self.health.warn("runaway", problem, error=True)

    def status(self) -> dict[str, Any]:
        state = self._supervisor.state
        own = {"enabled": state is State.TRACKING, "state": state.name.lower()}
        return {**self._tracking.status(), **own}

    def wind_down(self, seconds: float) -> bool:
        """Hold while the arm comes to rest, and then leave it the torque that carries it."""
        self._supervisor.stop("shutting down")
        self._report_state()
        if self._supervisor.state is State.DISABLED:
            return False
        return seconds < _BRAKING_SECONDS or self._link.leave(seconds - _BRAKING_SECONDS)

    @property
    def _is_running(self) -> bool:
        return self._supervisor.state in (State.TRACKING, State.GUIDING)

    def _set_up_watchdog(self, robot: Robot) -> None:
        self._watchdog_commands = JointStream(
            self.watchdog_commands, robot.names, [self._link.field], self.health
        )
        self._watchdog_seen_at = -math.inf
        self._plans = Throttle(_PLAN_PERIOD, Phase.HOLD_PLAN)

        self._heartbeat = JointWriter(self.heartbeat, robot.names)
        self._heartbeat_seconds = self._link.timeout / _HEARTBEATS_IN_A_TIMEOUT
        self._heartbeat_command = np.zeros(len(robot.names))
        self._heartbeat_at = -math.inf
        # A position that is out of date would pull the arm back, so each new one is a large step.
        rate = robot.per_joint("torque_rate_limit") if self._link.torques else 0.0
        self._large_step = rate * robot.dt

    def _gain_trials(self, robot: Robot) -> GainTrials | None:
        """An arm that takes positions has no gains of ours."""
        if self._link.torques is None:
            return None
        settings = self._link.settings
        rate = robot.per_joint("torque_rate_limit")
        guards = Guards(tuple(robot.names), settings.limits, settings.error_limit, rate)
        return GainTrials(self, self._link.torques, guards, robot.dt)

    def _setpoint(self, now: int) -> tuple[Setpoint | None, str]:
        """The setpoint for the newest state, or else None and what is missing."""
        stream = self._link.state_stream
        if not stream.fresh(now, self._stale_after):
            # If bad states have stopped the arm, they are still why no good ones come.
            are_bad = stream.dropped and stream.fault in self._supervisor.cause
            return None, stream.fault if are_bad else f"no fresh state on {stream.topic}"
        if not self._tracking.is_active:
            self._tracking.keep_only_newest(now)  # the rest may be of a motion that was stopped
        moment = stream.history[-1].time
        desired, feedforward = self._tracking.targets(moment, now)
        if desired is None:
            return None, "no fresh reference"
        if feedforward is None:
            return None, "no fresh feedforward"
        return self._tracking.setpoint(desired, feedforward, moment, now), ""

    def _watchdog_problem(self, clock: float) -> str:
        """Why the watchdog forbids tracking at the steady time `clock`; "" if it does not."""
        if clock - self._watchdog_seen_at > _WATCHDOG_PERIOD and (reports := self.watchdog.take()):
            self._watchdog_seen_at = clock
            has_settled = self._is_running and clock - self._enabled_at > _WATCHDOG_SECONDS
            if has_settled and any(report.data for report in reports):
                return "the watchdog took over"
        is_silent = clock - self._watchdog_seen_at > _WATCHDOG_SECONDS
        return "the watchdog is not running" if is_silent else ""

    def _tell_watchdog(self, command: Array, now: int, clock: float) -> None:
        """It takes over from the last command that it knows, which must not be far off."""
        if (
            clock - self._heartbeat_at >= self._heartbeat_seconds
            or np.count_nonzero(np.abs(command - self._heartbeat_command) > self._large_step)
            or self.heartbeat.outside_subscribers > 1  # any but the watchdog gets each command
        ):
            self._link.write(self._heartbeat, command, now)
            self._heartbeat_command = command
            self._heartbeat_at = clock
        if self._plans.is_due(now) and (plan := self._supervisor.interface.hold_plan()) is not None:
            self.hold_plan.publish(Float64MultiArray(data=doubles(plan.ravel())))

    def _report_state(self) -> None:
        """Keep the topic `active` and the diagnostics in step with the supervisor."""
        state = self._supervisor.state
        is_tracking = state is State.TRACKING
        if is_tracking != self._tracking.is_active:
            self._tracking.set_active(is_tracking, self._supervisor.cause)
            self.health.clear("stopped")
        if state is State.DISABLED:
            self.health.warn("stopped", f"stopped: {self._not_enabled}")
        elif not self._is_running:
            self.health.warn("stopped", f"stopped: {self._supervisor.cause}", error=True)

    def _second_publisher(self) -> str:
        """In words, another source of commands or a new one of states; "" if there is none."""
        if others := self.other_publishers(self._link.topic):
            return f"{others[0]} also publishes on {self._link.topic}"
        states = self._link.state_stream.topic
        if self._is_running and self.count_publishers(states) > self._state_publishers:
            return f"a second publisher has appeared on {states}"
        return ""

    def _blocking_reason(self) -> str:
        """Why the arm must be neither enabled nor guided now; "" if it may."""
        if reason := self._supervisor.blocking_reason() or self._second_publisher():
            return reason
        topic = self._link.topic
        if not self.count_subscribers(topic):
            return (
                f"nothing listens on {topic}; check command_topic, and start the arm's controller"
            )
        model_problem = self.model_problems.newest()
        return str(model_problem.data) if model_problem else ""

    def _enable(self, request: Any, response: Any) -> Any:
        reason = self._begin(self._supervisor.enable)
        response.success = not reason
        response.message = f"cannot enable: {reason}" if reason else "enabled"
        return response

    def _guide(self, request: Any, response: Any) -> Any:
        reason = self._begin(lambda: self._touch.guide(self.host.now))
        response.success = not reason
        response.message = f"cannot guide: {reason}" if reason else "guiding"
        return response

    def _begin(self, transition: Callable[[], str]) -> str:
        """Start to track or to guide. Return the reason if that is refused, and otherwise ""."""
        was_running = self._is_running
        if reason := self._blocking_reason() or transition():
            return reason
        if not was_running:
            self._enabled_at = self.host.steady_time()
            self._state_publishers = self.count_publishers(self._link.state_stream.topic)
        self.health.clear("stopped")
        self._report_state()
        return ""

    def _stop(self, request: Any, response: Any) -> Any:
        self._supervisor.stop()
        self._report_state()
        response.success = True
        response.message = "stopped"
        return response
