"""A demo's slow topics as plain data: its curves, its diagnostics and its markers."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from visualization_msgs.msg import Marker, MarkerArray

from learning_control.arrays import Array
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.markers import FILE_SCHEME, SOLID_TYPES, TYPES
from learning_control.nodes.runtime.messages import message_class, nanoseconds, read_field
from learning_control.nodes.runtime.topics import Inbox, Input
from learning_control.plots import Shape, Solid
from learning_control.viewer.description import Curve, Figures, Plot

_QUEUE_DEPTH = 64  # over a second of a 50 Hz topic, for when a frame is slow
_KEPT_SAMPLES = 3000  # a minute at 50 Hz
_PAUSE_SECONDS = 0.2  # ten samples that did not come: the topic paused
_STATUS_LIFETIME_SECONDS = 3.0  # three reports that did not come: the node is gone
_MARKER_LIFETIME_SECONDS = 2.0  # one that is not drawn again is dropped, lest its deletion was lost

_SHAPE_KINDS: dict[int, Any] = {marker_type: kind for kind, marker_type in TYPES.items()}
_SOLID_FORMS = {marker_type: form for form, marker_type in SOLID_TYPES.items()}


class CurveFeed:
    """The recent samples of some curves, received by the rclpy `node`.

    Samples are timed by their arrival, since some messages have no stamp, or another clock's.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        self._inboxes: dict[str, Inbox] = {}
        self._samples: dict[Curve, deque[tuple[float, float]]] = {}
        self._lists: dict[str, Array] = {}
        self._polled_at = time.monotonic()

    def follow(self, curves: Iterable[Curve]) -> None:
        """Collect the samples of `curves` from now on, and forget all others."""
        self._samples = {curve: deque(maxlen=_KEPT_SAMPLES) for curve in curves}
        self._lists = {}
        for curve in self._samples:
            if curve.topic not in self._inboxes:
                message_type = message_class(curve.message_type)
                source = Input(message_type, curve.topic, "", depth=_QUEUE_DEPTH)
                self._inboxes[curve.topic] = source.open(self._node)

    def poll(self) -> None:
        """Take the messages that have come. Call it in each frame."""
        last_poll = self._polled_at
        self._polled_at = time.monotonic()
        arrived = {topic: inbox.take() for topic, inbox in self._inboxes.items()}
        for curve in self._samples:
            messages = arrived[curve.topic]
            if messages and curve.is_list:
                self._lists[curve.topic] = np.array(getattr(messages[-1], curve.field))
            elif messages:
                self._add_samples(curve, messages, last_poll)

    def samples_of(self, plot: Plot) -> list[Array]:
        """For each curve of `plot`, (2, n) of x and y.

        x is the time before now in s, which is negative; in a numbered plot, it counts from 1.
        """
        if not plot.numbered:
            return [self.recent(curve, plot.seconds) for curve in plot.curves]
        lists = (self._lists.get(curve.topic, np.zeros(0)) for curve in plot.curves)
        return [np.array([np.arange(1, len(values) + 1), values]) for values in lists]

    def recent(self, curve: Curve, seconds: float) -> Array:
        """The last `seconds` of `curve`, as (2, n) of the time before now in s and the value."""
        samples = self._samples[curve]
        window_start = self._polled_at - seconds
        # One sample from before the window is kept, so that the line begins at its edge.
        while len(samples) > 1 and samples[1][0] < window_start:
            samples.popleft()
        if samples and samples[-1][0] < window_start:
            samples.clear()
        times, values = np.reshape(samples, (-1, 2)).T
        return np.array([np.maximum(times - self._polled_at, -seconds), values])

    def _add_samples(self, curve: Curve, messages: list[Any], last_poll: float) -> None:
        """Spread `messages` evenly over the time since the last poll."""
        samples = self._samples[curve]
        if samples:
            last_time, last_value = samples[-1]
            if last_time < last_poll - _PAUSE_SECONDS:
                samples.append((last_poll, last_value))  # so that a pause is not drawn as a ramp
        spacing = (self._polled_at - last_poll) / len(messages)
        for count, message in enumerate(messages, start=1):
            try:
                value = read_field(message, curve.field)
            except IndexError:
                return  # this robot has fewer joints
            samples.append((last_poll + count * spacing, value))


class Diagnostics(NamedTuple):
    """What the nodes of one namespace have lately reported.

    Attributes:
        figures: Their values, by key.
        problems: Each warning or error, after the names of the nodes that have it.
        stamp: That of the newest report, in s. In lockstep, it runs as slowly as the robot does.
    """

    figures: Figures
    problems: list[str]
    stamp: float


class DiagnosticsFeed:
    """The reports on /diagnostics of those nodes that share the namespace of the rclpy `node`."""

    def __init__(self, node: Any) -> None:
        self._namespace = node.get_namespace()
        self._inbox = Input(DiagnosticArray, "/diagnostics", "", depth=_QUEUE_DEPTH).open(node)
        self._statuses: dict[str, tuple[float, Any]] = {}
        self._stamp = 0.0

    def take(self) -> Diagnostics:
        """The newest report of each node that still reports."""
        now = time.monotonic()
        for report in self._inbox.take():
            for status in report.status:
                if status.hardware_id == self._namespace:
                    self._statuses[status.name] = (now + _STATUS_LIFETIME_SECONDS, status)
                    self._stamp = nanoseconds(report.header.stamp) / SECOND

        fresh = [status for expiry, status in self._statuses.values() if now < expiry]
        figures = {value.key: value.value for status in fresh for value in status.values}
        nodes_by_problem = defaultdict(list)
        for status in fresh:
            if status.level != DiagnosticStatus.OK:
                nodes_by_problem[status.message].append(status.name.rpartition("/")[2])
        problems = [f"{', '.join(nodes)}: {text}" for text, nodes in nodes_by_problem.items()]
        return Diagnostics(figures, problems, self._stamp)


class SceneFeed:
    """A topic of markers, as the shapes and solids that they were made from.

    Args:
        node: The rclpy node that subscribes.
        topic: That of the MarkerArray messages.
    """

    def __init__(self, node: Any, topic: str = "markers") -> None:
        self._node = node
        self._topic = topic
        self._inbox: Inbox | None = None
        self._parts: dict[tuple[str, int], tuple[float, Shape | Solid]] = {}

    def take(self, is_watched: bool) -> list[Shape | Solid] | None:
        """All that the nodes draw, or None if nothing new has come.

        Args:
            is_watched: Whether anyone looks. If not, it unsubscribes, and the nodes stop drawing.
        """
        if not is_watched:
            self._unsubscribe()
            return None
        if self._inbox is None:
            self._inbox = Input(MarkerArray, self._topic, "").open(self._node)
        # Decoding markers is most of the page's work, so a slow frame skips all but the newest
        # message of each node.
        drawing_nodes = max(1, self._node.count_publishers(self._inbox.topic))
        messages = self._inbox.take_last(drawing_nodes)
        if not messages:
            return None

        now = time.monotonic()
        newest = {(marker.ns, marker.id): marker for array in messages for marker in array.markers}
        for key, marker in newest.items():
            if part := read_marker(marker):
                self._parts[key] = (now + _MARKER_LIFETIME_SECONDS, part)
            else:
                self._parts.pop(key, None)
        self._parts = {
            key: (expiry, part) for key, (expiry, part) in self._parts.items() if now < expiry
        }
        return [part for _, part in self._parts.values()]

    def _unsubscribe(self) -> None:
        if self._inbox is not None:
            self._node.destroy_subscription(self._inbox.subscription)
            self._inbox = None


def read_marker(marker: Any) -> Shape | Solid | None:
    """What a Marker was made from. It is None for a deletion, and for a marker that is not ours."""
    if marker.action != Marker.ADD:
        return None
    # A shape is alone in its namespace and has the id 0. An arm's solids are numbered from 1.
    return _read_shape(marker) if marker.id == 0 else _read_solid(marker)


def _read_shape(marker: Any) -> Shape | None:
    kind = _SHAPE_KINDS.get(marker.type)
    if kind is None:
        return None
    positions = [marker.pose.position] if kind in ("box", "text") else marker.points
    points = np.reshape([(point.x, point.y, point.z) for point in positions], (-1, 3))
    scale = marker.scale
    if kind == "box":
        points = points + np.outer([-0.5, 0.5], [scale.x, scale.y, scale.z])  # two corners
    size = scale.z if kind == "text" else scale.x
    if not (points.size and np.isfinite(points).all() and np.isfinite(size)):
        return None
    colour = _hex_colour(marker.color)
    return Shape(marker.ns, kind, points, size, colour, marker.color.a, marker.text)


def _read_solid(marker: Any) -> Solid | None:
    form = _SOLID_FORMS.get(marker.type)
    point = marker.pose.position
    rotation = marker.pose.orientation
    pose = np.array([point.x, point.y, point.z, rotation.x, rotation.y, rotation.z, rotation.w])
    size = (marker.scale.x, marker.scale.y, marker.scale.z)
    if form is None or not np.isfinite([*pose, *size]).all():
        return None
    file = marker.mesh_resource.removeprefix(FILE_SCHEME)
    if marker.mesh_use_embedded_materials:
        return Solid(marker.ns, marker.id, form, pose, size, colour="", file=file)
    colour = _hex_colour(marker.color)
    return Solid(marker.ns, marker.id, form, pose, size, colour, marker.color.a, file)


def _hex_colour(colour: Any) -> str:
    """A ColorRGBA in the form "#RRGGBB"."""
    channels = (min(1.0, max(0.0, channel)) for channel in (colour.r, colour.g, colour.b))
    return "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
