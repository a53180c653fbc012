"""Feedback for a simulated robot."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from learning_control.arrays import Array
from learning_control.control.gain_trial import Guards
from learning_control.control.gains import inertia_gains
from learning_control.control.laws import PD, ControlLaw
from learning_control.control.trajectory import at_rest
from learning_control.errors import InputError
from learning_control.nodes.parts.feedback.gain_trials import GainTrials
from learning_control.nodes.parts.feedback.law_choice import LawChoice, MakeLaw
from learning_control.nodes.parts.feedback.tracking import Tracking
from learning_control.nodes.parts.robot import GainSettings, LimitSettings, Robot
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointSample, JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.urdf_model import UrdfModel

_FADE_SECONDS = 0.2  # for feedforward that stops or comes back, so that the command does not jump
_DISCOVERY_SECONDS = 1.0  # for DDS to find a feedforward node that has started with this one
# Long enough without commands for the simulator to brake, and the reference to come to the robot.
_REJOIN_SECONDS = 0.25


class PdFeedback(LoopNode):
    """Answers each state with feedforward plus PD. Without feedforward, PD carries on alone."""

    NAME = "pd_feedback"
    PARTS = (Robot, LimitSettings, GainSettings, LawChoice, Tracking, GainTrials)

    enabled = Setting(True, "If false, the command is the feedforward alone.", live=True)

    states = Input(JointState, "{state_topic}", "Measured position and velocity.")
    commands = Output(JointState, "effort_command", "With its state's stamp.", exclusive=True)

    def setup(self) -> None:
        robot = Robot(self)
        if robot.is_real or robot.model is None:
            raise InputError("pd_feedback is for simulated robots; use hardware.launch.py")
        self._robot = robot
        self._states = JointStream(self.states, robot.names, ["position", "velocity"], self.health)
        self._tracking = Tracking(self, robot)

        default = PD()
        if isinstance(robot.model, UrdfModel):
            default = inertia_gains(robot.model, robot.dt)
        self._limit = robot.per_joint("torque_limit", default.limit)
        self._gains = GainSettings(self, robot)
        self._make_law: MakeLaw | None = None
        self.control_law: ControlLaw = default
        if not self.kp:
            self.change("kp", _rounded(default.kp))
        if not self.kd:
            self.change("kd", _rounded(default.kd))
        self._laws = LawChoice(self, robot, runner=self, limit=self._limit)
        self._trials = GainTrials(self, self, Guards.none(tuple(robot.names)), robot.dt)

        self._last_feedforward = np.zeros(len(robot.names))
        self._feedforward_share = 1.0
        self._last_desired: Array | None = None  # the pose to hold if the reference stops
        self._rejoin_at = 0.0

    def start(self) -> None:
        self._tracking.announce()
        self._writer = JointWriter(self.commands, self._robot.names)
        self._started_at = self.host.steady_time()

    def changed(self, name: str) -> None:
        if self._make_law and name in ("kp", "kd", "enabled"):
            self.choose_law(self._make_law)
        if name == "enabled" and self.enabled:
            self._rejoin_at = self.host.steady_time() + _REJOIN_SECONDS

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._rejoin_at = self.host.steady_time() + _REJOIN_SECONDS

    def step(self, now: int) -> None:
        is_tracking = self.enabled and self._tracking.is_active
        self._laws.watch(is_tracking)
        self._trials.step(now, is_tracking)
        while samples := self._states.catch_up(now, self.deadline):
            self._answer(samples[-1], now)
        if not self._states.fresh(now):
            self._last_desired = None
            self._tracking.set_active(False)
            self.health.warn("state", f"no usable state on {self._states.topic}")

    def check_health(self) -> None:
        self._tracking.announce()
        publishers = self.other_publishers(self._states.topic)
        if len(publishers) > 1:
            self.health.warn("publishers", f"{publishers[1]} is a second publisher of joint states")

    def status(self) -> dict[str, Any]:
        return self._tracking.status()

    def choose_law(self, make_law: MakeLaw) -> None:
        """Track with the law that this makes from the gains, while `enabled`."""
        self._make_law = make_law
        if self.enabled:
            self.control_law = make_law(self._gains.current())
        else:
            self.control_law = PD(kp=0.0, kd=0.0, limit=self._limit)

    def _answer(self, state: JointSample, now: int) -> None:
        """Publish the command for one state, under that state's stamp."""
        tracking = self._tracking
        desired, feedforward = tracking.targets(state.time, now, self.deadline)
        if self._feedforward_is_starting() or self.host.steady_time() < self._rejoin_at:
            tracking.set_active(False)
            return
        tracking.set_active(desired is not None)
        q, qd = state.values[0], state.values[1]
        if desired is None:
            self.health.warn("reference", "no reference: holding still")
            desired = at_rest(q if self._last_desired is None else self._last_desired)
        self._last_desired = desired[0]
        setpoint = tracking.setpoint(desired, self._faded(feedforward), state.time, now)
        command = self.control_law.command(q, qd, setpoint)
        self._writer.publish(state.time, effort=command)
        tracking.record(state, setpoint, command)

    def _feedforward_is_starting(self) -> bool:
        """A simulator keeps its brakes on until the first command, so it is best to wait."""
        stream = self._tracking.feedforward_stream
        if stream.history or stream.dropped or self._tracking.commands_sent:
            return False
        is_early = self.host.steady_time() - self._started_at < _DISCOVERY_SECONDS
        return is_early or self.count_publishers(stream.topic) > 0

    def _faded(self, feedforward: Array | None) -> Array:
        """Feedforward that stops fades out, and fades in when it is back."""
        if feedforward is None:
            self.health.warn("feedforward", "no usable feedforward: PD alone holds the robot")
            change = -self._robot.dt / _FADE_SECONDS
        else:
            self._last_feedforward = feedforward
            if self._feedforward_share == 1.0:
                return feedforward
            change = self._robot.dt / _FADE_SECONDS
        self._feedforward_share = min(max(self._feedforward_share + change, 0.0), 1.0)
        return self._feedforward_share * self._last_feedforward


def _rounded(gains: Array | float) -> tuple[float, ...]:
    """To three digits, as a user would type them."""
    return tuple(float(f"{gain:.3g}") for gain in np.atleast_1d(gains))
