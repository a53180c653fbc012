"""Feedback for a simulated robot."""

import time

import numpy as np
from sensor_msgs.msg import JointState

from learning_control.arrays import Array
from learning_control.control.gains import inertia_gains
from learning_control.control.pd import PD
from learning_control.errors import InputError
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import Sample
from learning_control.nodes.runtime.topics import Output
from learning_control.nodes.torque_loop.tracking import TrackingNode
from learning_control.plants.urdf_arm import UrdfArm

_FADE_SECONDS = 0.2
_DISCOVERY_SECONDS = 1.0
# Long enough without commands for the simulator to brake, and the reference to come to the robot.
_REJOIN_SECONDS = 0.25


class PdFeedback(TrackingNode):
    """Answers each state with feedforward plus PD. Without feedforward, PD carries on alone."""

    NAME = "pd_feedback"

    enabled = Setting(True, "If false, the command is the feedforward alone.", live=True)
    commands = Output(JointState, "effort_command", "With its state's stamp.", exclusive=True)

    def setup(self) -> None:
        super().setup()
        if self.hardware or self.plant is None:
            raise InputError("pd_feedback is for simulated robots; use hardware.launch.py")
        law = inertia_gains(self.plant, self.dt) if isinstance(self.plant, UrdfArm) else PD()
        self._limit = self.per_joint("torque_limit", self.torque_limit, law.limit)
        for name in ("kp", "kd"):
            if not getattr(self, name):
                default = np.atleast_1d(getattr(law, name)).tolist()
                self.change(name, tuple(float(f"{gain:.3g}") for gain in default))
        self._make_law()
        self._feedforward, self._share = np.zeros(len(self.names)), 1.0
        self._pose: Array | None = None
        self._rejoin_at = 0.0

    def start(self) -> None:
        super().start()
        self._writer = JointWriter(self.commands, self.names)
        self._started = time.monotonic()

    def changed(self, name: str) -> None:
        if self.kp and self.kd:
            self._make_law()
        if name == "enabled" and self.enabled:
            self._rejoin_at = time.monotonic() + _REJOIN_SECONDS

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._rejoin_at = time.monotonic() + _REJOIN_SECONDS

    def step(self, now: int) -> None:
        for samples in self.state_stream.follow(now, self.deadline):
            self._answer(samples[-1], now)
        if not self.state_stream.fresh(now):
            self._pose = None
            self.set_active(False)
            self.health.warn("state", f"no usable state on {self.state_stream.topic}")

    def patrol(self) -> None:
        super().patrol()
        if others := self.other_publishers(self.state_stream.topic)[1:]:
            self.health.warn("rival", f"{others[0]} is a second publisher of joint states")

    def _make_law(self) -> None:
        kp, kd = self.per_joint("kp", self.kp), self.per_joint("kd", self.kd)
        self._law = PD(kp, kd, self._limit) if self.enabled else PD(0.0, 0.0, self._limit)

    def _answer(self, state: Sample, now: int) -> None:
        desired, feedforward = self.targets(state.time, now, self.deadline)
        if self._feedforward_is_starting() or time.monotonic() < self._rejoin_at:
            self.set_active(False)
            return
        self.set_active(desired is not None)
        q, qd = state.values
        if desired is None:
            self.health.warn("reference", "no reference: holding still")
            desired = q if self._pose is None else self._pose, np.zeros(len(q))
        self._pose = desired[0]
        feedforward = self._faded(feedforward)
        command = self._law.torque(feedforward, desired[0] - q, desired[1] - qd)
        self._writer.publish(state.time, effort=command)
        self.record(state, desired, feedforward, command)

    def _feedforward_is_starting(self) -> bool:
        """A simulator keeps its brakes on until the first command, so it is best to wait."""
        stream = self.feedforward_stream
        if stream.history or stream.dropped or self.commands_sent:
            return False
        early = time.monotonic() - self._started < _DISCOVERY_SECONDS
        return early or self.count_publishers(stream.topic) > 0

    def _faded(self, feedforward: Array | None) -> Array:
        """Feedforward that stops fades out, and fades in when it is back."""
        if feedforward is None:
            self.health.warn("feedforward", "no usable feedforward: PD alone holds the robot")
            self._share = max(0.0, self._share - self.dt / _FADE_SECONDS)
        else:
            self._feedforward = feedforward
            if self._share == 1.0:
                return feedforward
            self._share = min(1.0, self._share + self.dt / _FADE_SECONDS)
        return self._share * self._feedforward
