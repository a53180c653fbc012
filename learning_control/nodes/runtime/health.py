"""What a node says of itself on /diagnostics and in its log."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from learning_control.nodes.runtime.messages import set_stamp
from learning_control.terminal import printable

# Long enough for a brief problem to be read, and for a flickering one to be logged once.
_LINGER_SECONDS = 1.5


class _Problem(NamedTuple):
    message: str
    level: bytes


class Health:
    """A node's problems. Each stands for as long as it is reported again, and then clears.

    Args:
        node: Whose they are.
        publisher: That of /diagnostics.
        clock: Gives a steady time in s.

    Attributes:
        changed: Whether there is news since the last `publish`.
    """

    def __init__(self, node: Node, publisher: Any, clock: Callable[[], float]) -> None:
        self.changed = False
        self._node = node
        self._publisher = publisher
        self._clock = clock
        self._problems: dict[str, _Problem] = {}  # by subject
        self._expires_at: dict[str, float] = {}
        self._logged_at = -math.inf
        # rclpy's logger looks up its caller, which the first time takes many ticks.
        inspect.getframeinfo(sys._getframe())

    def warn(self, subject: str, message: str, error: bool = False) -> None:
        """Report a problem. It is cheap enough to do so in each tick.

        Args:
            subject: Any word. A later problem on the same subject replaces this one.
            message: The cause, and if possible the remedy.
            error: Whether its level is ERROR, and not WARN.
        """
        clock = self._clock()
        self._expires_at[subject] = clock + _LINGER_SECONDS
        standing = self._problems.get(subject)
        level = DiagnosticStatus.ERROR if error else DiagnosticStatus.WARN
        if standing == (message, level):
            return
        self._problems[subject] = _Problem(message, level)
        self.changed = True
        if standing is None or clock - self._logged_at > _LINGER_SECONDS:
            self._logged_at = clock
            self._node.get_logger().warning(printable(message))

    def clear(self, subject: str) -> None:
        """End the problem on this `subject` at once, if there is one."""
        if self._problems.pop(subject, None):
            self.changed = True

    def publish(self, now: int, values: Mapping[str, object]) -> None:
        """Send the standing problems and the node's figures, `values`, stamped `now` in ns."""
        clock = self._clock()
        self._problems = {
            subject: problem
            for subject, problem in self._problems.items()
            if self._expires_at[subject] > clock
        }
        problems = self._problems.values()
        status = DiagnosticStatus(
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            level=max((problem.level for problem in problems), default=DiagnosticStatus.OK),
            message=printable("; ".join(problem.message for problem in problems)) or "ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        set_stamp(report, now)
        self._publisher.publish(report)
        self.changed = False
