"""The topic `markers` as the shapes that it was made from."""

import time
from typing import Any

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from learning_control.nodes.runtime.markers import FILE_SCHEME, SOLID_TYPES, TYPES
from learning_control.nodes.runtime.topics import Inbox, Input
from learning_control.plots.shapes import Shape, Solid

_KINDS: dict[int, Any] = {number: kind for kind, number in TYPES.items()}
_FORMS = {number: form for form, number in SOLID_TYPES.items()}
# A shape that is not drawn again is dropped, in case its deletion was lost.
_LIFETIME_SECONDS = 1.0
# Enough for one from each node that draws. On a slow machine, reading all would starve the buttons.
_MOST_MESSAGES = 5


class SceneFeed:
    """Subscribes only while it is watched, since nodes draw only for a subscriber."""

    def __init__(self, node: Any, topic: str = "markers") -> None:
        self._node, self._topic = node, topic
        self._inbox: Inbox | None = None
        self._shapes: dict[tuple[str, int], tuple[float, Shape | Solid]] = {}

    def take(self, watched: bool) -> list[Shape | Solid] | None:
        """What all the nodes draw; None if nothing new came."""
        if watched and not self._inbox:
            self._inbox = Input(MarkerArray, self._topic, "").open(self._node)
        elif self._inbox and not watched:
            self._node.destroy_subscription(self._inbox.subscription)
            self._inbox = None
        if not (self._inbox and (messages := self._inbox.take_last(_MOST_MESSAGES))):
            return None
        now = time.monotonic()
        newest = {(m.ns, m.id): m for message in messages for m in message.markers}
        for key, marker in newest.items():
            if shape := read_solid(marker) if marker.id else read_shape(marker):
                self._shapes[key] = now + _LIFETIME_SECONDS, shape
            else:
                self._shapes.pop(key, None)
        self._shapes = {key: kept for key, kept in self._shapes.items() if kept[0] > now}
        return [shape for _, shape in self._shapes.values()]


def read_shape(marker: Any) -> Shape | None:
    """None for a deleted marker, and for one that no Shape stands for."""
    kind = _KINDS.get(marker.type)
    if marker.action != Marker.ADD or kind is None:
        return None
    places = [marker.pose.position] if kind in ("box", "text") else marker.points
    points = np.reshape([(place.x, place.y, place.z) for place in places], (-1, 3))
    scale, colour = marker.scale, marker.color
    if kind == "box":
        points = points + np.outer([-0.5, 0.5], [scale.x, scale.y, scale.z])
    size = scale.z if kind == "text" else scale.x
    if not (points.size and np.isfinite([points.sum(), size]).all()):
        return None
    return Shape(marker.ns, kind, points, size, _code(colour), colour.a, marker.text)


def read_solid(marker: Any) -> Solid | None:
    """None for a deleted marker, and for one that no Solid stands for."""
    form = _FORMS.get(marker.type)
    place, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    pose = np.array([place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w])
    size = scale.x, scale.y, scale.z
    if marker.action != Marker.ADD or form is None or not np.isfinite(pose.sum() + sum(size)):
        return None
    colour, opacity = _code(marker.color), marker.color.a
    if marker.mesh_use_embedded_materials:
        colour, opacity = "", 1.0
    file = marker.mesh_resource.removeprefix(FILE_SCHEME)
    return Solid(marker.ns, marker.id, form, pose, size, colour, opacity, file)


def _code(colour: Any) -> str:
    channels = (min(1.0, max(0.0, channel)) for channel in (colour.r, colour.g, colour.b))
    return "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
