"""What feedback for a simulated robot and for a real one share."""

import time
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.nodes.runtime.messages import SECOND, JointWriter
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import (
    DriverStream,
    JointStream,
    ReferenceStream,
    Sample,
)
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.robot_node import NUMBERS, PLOT_PERIOD, LimitedNode

_LONGEST_GUESS = 0.03  # s for which a late reference is extrapolated


class FeedbackNode(LimitedNode):
    """A node that closes a PD loop on the measured state."""

    kp = Setting(NUMBERS, "N m/rad, one value or one for each joint.", limits=(0, 1e5), live=True)
    kd = Setting(NUMBERS, "N m s/rad, likewise.", limits=(0, 1e4), live=True)
    states = Input(JointState, "{state_topic}", "Measured position and velocity.")

    def setup(self) -> None:
        super().setup()
        stream = DriverStream if self.hardware else JointStream
        self.state_stream = stream(self.states, self.names, ["position", "velocity"], self.health)

    def check(self, name: str, value: Any) -> None:
        if name in ("kp", "kd"):
            self.per_joint(name, value)


class TrackingNode(FeedbackNode):
    """Finds the reference and the feedforward that belong to a state, and reports on tracking."""

    look_ahead = Setting(0.0, "Delay from a state to its torque's effect, in s.", limits=(0, 0.2))

    references = Input(JointTrajectory, "reference", "The desired state.", depth=256)
    feedforwards = Input(JointState, "feedforward/torque", "Added to the PD torque.", depth=256)
    active = Output(Bool, "active", "Whether the reference is being tracked.", latched=True)
    actual = Output(JointState, "plot/actual", "State and command, at 50 Hz.")
    desired = Output(JointState, "plot/desired", "Reference and feedforward, at 50 Hz.")

    def setup(self) -> None:
        super().setup()
        self.reference_stream = ReferenceStream(self.references, self.names, self.health)
        self.feedforward_stream = JointStream(
            self.feedforwards, self.names, ["effort"], self.health
        )
        self._plots = JointWriter(self.actual, self.names), JointWriter(self.desired, self.names)
        self.is_active, self.commands_sent = False, 0
        self._plotted = 0
        self._counted, self._rate = (time.monotonic(), 0), 0.0

    def start(self) -> None:
        # No sooner: a second controller that is refused must not stop the first one's reference.
        self.active.publish(Bool(data=False))

    def patrol(self) -> None:
        self.active.publish(Bool(data=self.is_active))  # in case a rival has said otherwise

    def set_active(self, active: bool) -> None:
        if active != self.is_active:
            self.is_active = active
            self.active.publish(Bool(data=active))

    def targets(
        self, moment: int, now: int, until: float = 0.0
    ) -> tuple[tuple[Array, Array] | None, Array | None]:
        """The desired (q, qd) and the feedforward for a state of `moment`; None where stale."""
        reference = self.reference_stream.at(moment, now, until)
        feedforward = self.feedforward_stream.at(
            moment + round(self.look_ahead * SECOND), now, until
        )
        torque = None if feedforward is None else feedforward.values[0]
        if reference is None:
            return None, torque
        q, qd, qdd = reference.values
        if moment > reference.time:
            lag = min((moment - reference.time) / SECOND, _LONGEST_GUESS)
            q, qd = q + lag * (qd + lag / 2 * qdd), qd + lag * qdd
        return (q, qd), torque

    def record(
        self, state: Sample, desired: tuple[Array, Array], feedforward: Array, command: Array
    ) -> None:
        """Count one command, and pass on 50 a second to the plots."""
        self.commands_sent += 1
        if state.time // PLOT_PERIOD != self._plotted:
            self._plotted = state.time // PLOT_PERIOD
            rows = (*state.values, command), (*desired, feedforward)
            for plot, (q, qd, effort) in zip(self._plots, rows, strict=True):
                plot.publish(state.time, position=q, velocity=qd, effort=effort)

    def status(self) -> dict[str, Any]:
        since, count = self._counted
        span = time.monotonic() - since
        if not count:  # the wait for the first command is no part of the rate
            self._counted = since + span, self.commands_sent
        elif span > 0.9:
            self._rate = (self.commands_sent - count) / span
            self._counted = since + span, self.commands_sent
        return {"rate_hz": round(self._rate, 1), "commands": self.commands_sent}
