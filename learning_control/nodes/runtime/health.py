"""What a node says of itself on /diagnostics and in its log."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from learning_control.nodes.runtime.messages import set_stamp
from learning_control.terminal import printable

# Long enough for a brief problem to be read, and for a flickering one to be logged once.
_LINGER_SECONDS = 1.5


class Health:
    """A problem stands for as long as it is reported again, and then clears by itself."""

    def __init__(self, node: Node, publisher: Any, clock: Callable[[], float]) -> None:
        self._node, self._publisher, self._clock = node, publisher, clock
        # rclpy's logger looks up its caller, which the first time takes many ticks.
        inspect.getframeinfo(sys._getframe())
        self._problems: dict[str, tuple[str, bytes, float]] = {}
        self._logged_at, self.changed = -math.inf, False

    def warn(self, subject: str, message: str, error: bool = False) -> None:
        """Report a problem; a later one on the same `subject` replaces it."""
        clock, standing = self._clock(), self._problems.get(subject)
        if standing is None or standing[0] != message:
            self.changed = True
            if standing is None or clock - self._logged_at > _LINGER_SECONDS:
                self._logged_at = clock
                self._node.get_logger().warning(printable(message))
        level = DiagnosticStatus.ERROR if error else DiagnosticStatus.WARN
        self._problems[subject] = message, level, clock + _LINGER_SECONDS

    def clear(self, subject: str) -> None:
        self.changed |= self._problems.pop(subject, None) is not None

    def publish(self, now: int, values: Mapping[str, object]) -> None:
        clock = self._clock()
        self._problems = {key: found for key, found in self._problems.items() if found[2] > clock}
        problems = self._problems.values()
        status = DiagnosticStatus(
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            level=max((level for _, level, _ in problems), default=DiagnosticStatus.OK),
            message=printable("; ".join(message for message, _, _ in problems)) or "ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        set_stamp(report, now)
        self._publisher.publish(report)
        self.changed = False
