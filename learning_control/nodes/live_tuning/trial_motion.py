"""The motion that the arm repeats while its gains are tried."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.parts.feedback.gain_trials import LONGEST_TRIAL
from learning_control.nodes.runtime.topics import Input

_DIAGNOSTICS_DEPTH = 64  # messages: every node of the graph reports on that one topic


class TrialMotion:
    """A shape of `trajectory_publisher`, or a motion that a user's program keeps repeating.

    Args:
        connection: To the graph.
        controller: The full name of the node that tracks the motion.
        shape: One to start, and to end afterwards. None leaves the present motion alone.
        seconds: The wanted length of a trial. None stands for one round of the shape.

    Attributes:
        settings: The `shape` and `speed` that the trials run with. It is empty if there is no
            `trajectory_publisher`.

    Raises:
        InputError: If there is no motion whose length is known.
    """

    def __init__(
        self, connection: Connection, controller: str, shape: str | None, seconds: float | None
    ) -> None:
        if seconds is not None and not 0 < seconds <= LONGEST_TRIAL:
            raise InputError(f"--seconds must be above 0 and at most {LONGEST_TRIAL:g}")
        self._connection = connection
        self._shape = shape
        self._seconds = seconds
        self._publisher = f"{controller.rpartition('/')[0]}/trajectory_publisher"
        self._earlier_shape: dict[str, Any] | None = None
        diagnostics = Input(DiagnosticArray, "/diagnostics", "", depth=_DIAGNOSTICS_DEPTH)
        self._diagnostics = diagnostics.open(connection.node)

        if shape or not seconds:
            connection.wait_for(lambda: connection.has_node(self._publisher))
        self.settings = self._present_settings()
        if shape:
            self.settings["shape"] = shape
        if not seconds and not (self._is_a_shape and self.settings.get("speed")):
            raise InputError(
                f"{controller}: the arm repeats no motion; give --shape, or repeat one of your own "
                "and give its length as --seconds"
            )

    def start(self) -> float:
        """Start the shape, if one was given, and return the length of a trial in s."""
        if self._shape:
            self._earlier_shape = self._connection.get(self._publisher, ["shape"])
            self._connection.set(self._publisher, {"shape": self._shape})
        if not self._is_a_shape:
            assert self._seconds is not None
            return self._seconds
        period = self._wait_for_period()
        rounds = round(self._seconds / period) if self._seconds else 1
        return max(1, rounds) * period  # only whole rounds can be compared

    def restore(self) -> None:
        """Go back to the shape from before `start`."""
        earlier, self._earlier_shape = self._earlier_shape, None
        # A stop has ended the motion, and then none may be set again.
        if earlier and self._connection.get(self._publisher, ["shape"])["shape"] == self._shape:
            self._connection.set(self._publisher, earlier)

    def has_changed(self) -> bool:
        """Whether the shape or its speed is no longer that of `settings`."""
        return self._present_settings() != self.settings

    @property
    def _is_a_shape(self) -> bool:
        return bool(self.settings.get("shape", "hold") != "hold")

    def _present_settings(self) -> dict[str, Any]:
        if not self._connection.has_node(self._publisher):
            return {}
        return self._connection.get(self._publisher, ["shape", "speed"])

    def _wait_for_period(self) -> float:
        """The seconds of one round, which the publisher knows once it has played a whole one."""
        self._diagnostics.take()  # which may be of another motion
        period = self._connection.wait_for(self._reported_period, 2 * LONGEST_TRIAL)
        if not 0 < period <= LONGEST_TRIAL:
            raise InputError(f"one round takes over {LONGEST_TRIAL:g} s; choose a shorter shape")
        return period

    def _reported_period(self) -> float:
        """0 while it is not known."""
        statuses = [
            status
            for report in self._diagnostics.take()
            for status in report.status
            if status.name == self._publisher
        ]
        if not statuses:
            return 0.0
        figures = {pair.key: pair.value for pair in statuses[-1].values}
        if figures.get("shape") == self.settings["shape"] and figures["preparing"] == "False":
            return float(figures["period"])
        if self.has_changed():
            raise InputError(f"{self._publisher} has dropped the shape ({statuses[-1].message})")
        return 0.0
