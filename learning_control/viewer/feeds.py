"""A demo's slow topics as plain data: its curves and its diagnostics."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from learning_control.arrays import Array
from learning_control.nodes.runtime.messages import message_class, nanoseconds, read_field
from learning_control.nodes.runtime.topics import Inbox, Input
from learning_control.viewer.description import Curve, Plot

_KEPT_SAMPLES = 3000  # a minute at 50 Hz
_PAUSE_SECONDS, _REPORT_SECONDS = 0.2, 3.0


class CurveFeed:
    """Samples are timed by their arrival: some messages have no stamp, or one of another clock."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._inboxes: dict[str, Inbox] = {}
        self._samples: dict[Curve, deque[tuple[float, float]]] = {}
        self._lists: dict[str, Array] = {}
        self._polled = time.monotonic()

    def follow(self, curves: Iterable[Curve]) -> None:
        self._samples = {curve: deque(maxlen=_KEPT_SAMPLES) for curve in curves}
        self._lists = {}
        for curve in self._samples:
            if curve.topic not in self._inboxes:
                source = Input(message_class(curve.message_type), curve.topic, "", depth=64)
                self._inboxes[curve.topic] = source.open(self._node)

    def poll(self) -> None:
        since, self._polled = self._polled, time.monotonic()
        arrived = {topic: inbox.take() for topic, inbox in self._inboxes.items()}
        for curve, samples in self._samples.items():
            messages = arrived[curve.topic]
            if curve.is_list:
                if messages:
                    self._lists[curve.topic] = np.array(getattr(messages[-1], curve.field))
                continue
            if messages and samples and samples[-1][0] < since - _PAUSE_SECONDS:
                samples.append((since, samples[-1][1]))  # a pause is no ramp
            for count, message in enumerate(messages, start=1):
                try:
                    value = read_field(message, curve.field)
                except IndexError:
                    break  # a robot with fewer joints
                samples.append((since + (self._polled - since) * count / len(messages), value))

    def of(self, plot: Plot) -> list[Array]:
        """(2, n) for each curve: its recent samples, or its newest list by number from 1."""
        if not plot.numbered:
            return [self.recent(curve, plot.seconds) for curve in plot.curves]
        lists = (self._lists.get(curve.topic, np.zeros(0)) for curve in plot.curves)
        return [np.array([np.arange(1, len(values) + 1), values]) for values in lists]

    def recent(self, curve: Curve, seconds: float) -> Array:
        """(2, n): the samples of the last `seconds`, as time before now in s and value."""
        samples = self._samples[curve]
        while len(samples) > 1 and samples[1][0] < self._polled - seconds:
            samples.popleft()
        if samples and samples[-1][0] < self._polled - seconds:
            samples.clear()
        times, values = np.reshape(samples, (-1, 2)).T
        return np.array([np.maximum(times - self._polled, -seconds), values])


class ReportFeed:
    """What the nodes of this namespace have lately said on /diagnostics.

    Attributes:
        stamp: That of the newest report, in s. In lockstep, it runs as slowly as the robot does.
    """

    def __init__(self, node: Any) -> None:
        self._namespace = node.get_namespace()
        self._inbox = Input(DiagnosticArray, "/diagnostics", "", depth=64).open(node)
        self._reports: dict[str, tuple[float, Any]] = {}
        self.stamp = 0.0

    def take(self) -> tuple[dict[str, str], list[str]]:
        """The figures by key, and each problem with the nodes that have it."""
        now = time.monotonic()
        for report in self._inbox.take():
            for status in report.status:
                if status.hardware_id == self._namespace:
                    self._reports[status.name] = now, status
                    self.stamp = nanoseconds(report.header.stamp) / 1e9
        fresh = [status for when, status in self._reports.values() if now < when + _REPORT_SECONDS]
        figures = {value.key: value.value for status in fresh for value in status.values}
        troubled = defaultdict(list)
        for status in fresh:
            if status.level != DiagnosticStatus.OK:
                troubled[status.message].append(status.name.rpartition("/")[2])
        return figures, [f"{', '.join(nodes)}: {problem}" for problem, nodes in troubled.items()]
