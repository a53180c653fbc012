"""What a feedback node follows, and what it reports of that."""

from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control.laws import Setpoint
from learning_control.control.trajectory import extrapolated
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import PLOT_PERIOD, JointWriter, Throttle
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointSample, JointStream, reference_stream
from learning_control.nodes.runtime.topics import Input, Output

_LONGEST_EXTRAPOLATION = 0.03  # s, of a reference that is late; after that it stands still
_RATE_SECONDS = 0.9  # at least, over which the rate is counted: just under the diagnostics' period


class Tracking(Part):
    """Finds the reference and the feedforward that belong to a state. Times are in ns.

    Attributes:
        is_active: Whether the node has said that it tracks the reference.
        commands_sent: How many were given to `record`.
    """

    look_ahead = Setting(0.0, "Delay from a state to its torque's effect, in s.", limits=(0, 0.2))

    references = Input(JointTrajectory, "reference", "The desired state.", depth=256)
    feedforwards = Input(JointState, "feedforward/torque", "Added to the PD torque.", depth=256)
    corrections = Input(
        JointState, "feedforward/correction", "Added to a commanded position.", depth=1
    )
    offsets = Input(JointState, "practice/correction", "Added to the reference.", depth=256)
    active = Output(Bool, "active", "Whether the reference is being tracked.", latched=True)
    stop_reason = Output(String, "stop_reason", "Why it last stopped tracking.", latched=True)
    actual = Output(JointState, "plot/actual", "State and command, at 50 Hz.")
    desired = Output(JointState, "plot/desired", "Reference and feedforward, at 50 Hz.")

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        names, health = robot.names, node.health
        self._takes_positions = robot.takes_positions
        self._look_ahead = round(self.look_ahead * SECOND)
        self.reference_stream = reference_stream(self.references, names, health)
        inbox = self.corrections if robot.takes_positions else self.feedforwards
        self.feedforward_stream = JointStream(inbox, names, [robot.command_interface], health)
        self._offsets = JointStream(self.offsets, names, ["position"], health)

        self._actual = JointWriter(self.actual, names)
        self._desired = JointWriter(self.desired, names)
        self._plots = Throttle(PLOT_PERIOD)

        self.is_active = False
        self.commands_sent = 0
        self._rate = 0.0
        self._counted_at = 0.0
        self._counted_commands = 0

    def announce(self) -> None:
        """Publish `active` again. A second controller that was refused may have said otherwise."""
        self.active.publish(Bool(data=self.is_active))

    def set_active(self, active: bool, stop_reason: str = "") -> None:
        """Tell the other nodes whether the reference is tracked, and if no longer, why."""
        if active != self.is_active:
            if not active:
                self.stop_reason.publish(String(data=stop_reason))
            self.is_active = active
            self.announce()

    def keep_only_newest(self, now: int) -> None:
        """From now on, use no reference or feedforward from before the newest."""
        for stream in (self.reference_stream, self.feedforward_stream, self._offsets):
            stream.read(now)
            stream.keep_only_newest()

    def targets(
        self, moment: int, now: int, until: float = 0.0
    ) -> tuple[Array | None, Array | None]:
        """The reference and the feedforward for a state.

        Args:
            moment: The state's time.
            now: The tick's time.
            until: The time.monotonic() up to which they may be awaited.

        Returns:
            The desired q, qd and qdd (3, joints), and the feedforward (joints,). Either is None if
            its stream is stale.
        """
        desired = self._reference(moment, now, until)
        due = now if self._takes_positions else moment + self._look_ahead
        sample = self.feedforward_stream.at(due, now, until)
        feedforward = None if sample is None else sample.values[0]
        return desired, feedforward

    def setpoint(self, desired: Array, feedforward: Array, moment: int, now: int) -> Setpoint:
        """The setpoint for a state of `moment`, from its `targets`."""
        # A position is commanded for now, however old the newest state is.
        present = self._reference(now, now) if self._takes_positions else None
        offset = self._offsets.at(now if self._takes_positions else moment, now)
        return Setpoint(
            desired[0],
            desired[1],
            feedforward,
            present=None if present is None else present[0],
            offset=None if offset is None else offset.values[0],
            acceleration=desired[2],
            time=moment / SECOND,
        )

    def record(self, state: JointSample, setpoint: Setpoint, command: Array) -> None:
        """Count one command, and pass on 50 a second to the plots."""
        self.commands_sent += 1
        if not self._plots.is_due(state.time):
            return
        q, qd = state.values[0], state.values[1]
        if self._takes_positions:  # there are no torques to show
            self._actual.publish(state.time, q, qd)
            self._desired.publish(state.time, setpoint.position, setpoint.velocity)
        else:
            self._actual.publish(state.time, q, qd, command)
            self._desired.publish(
                state.time, setpoint.position, setpoint.velocity, setpoint.feedforward
            )

    def status(self) -> dict[str, Any]:
        """The rate of the commands, and their number."""
        clock = self.node.host.steady_time()
        seconds = clock - self._counted_at
        has_begun = self._counted_commands > 0  # the wait for the first is no part of the rate
        if has_begun and seconds > _RATE_SECONDS:
            self._rate = (self.commands_sent - self._counted_commands) / seconds
        if not has_begun or seconds > _RATE_SECONDS:
            self._counted_at = clock
            self._counted_commands = self.commands_sent
        return {"rate_hz": round(self._rate, 1), "commands": self.commands_sent}

    def _reference(self, moment: int, now: int, until: float = 0.0) -> Array | None:
        reference = self.reference_stream.at(moment, now, until)
        if reference is None:
            return None
        if moment <= reference.time:
            return reference.values
        lag = min((moment - reference.time) / SECOND, _LONGEST_EXTRAPOLATION)
        return extrapolated(reference.values, lag)
