"""The topic `markers` as the shapes that it was made from."""

import time
from typing import Any

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from learning_control.nodes.runtime.markers import TYPES
from learning_control.nodes.runtime.topics import Inbox, Input
from learning_control.plots.shapes import Shape

_KINDS: dict[int, Any] = {number: kind for kind, number in TYPES.items()}
# A shape that is not drawn again is dropped, in case its deletion was lost.
_LIFETIME_SECONDS = 1.0


class SceneFeed:
    """Subscribes only while it is watched, since nodes draw only for a subscriber."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._inbox: Inbox | None = None
        self._shapes: dict[str, tuple[float, Shape]] = {}

    def take(self, watched: bool) -> list[Shape] | None:
        """What all the nodes draw; None if nothing new came."""
        if watched and not self._inbox:
            self._inbox = Input(MarkerArray, "markers", "").open(self._node)
        elif self._inbox and not watched:
            self._node.destroy_subscription(self._inbox.subscription)
            self._inbox = None
        if not (self._inbox and (messages := self._inbox.take())):
            return None
        now = time.monotonic()
        for name, marker in {m.ns: m for message in messages for m in message.markers}.items():
            if shape := read_shape(marker):
                self._shapes[name] = now + _LIFETIME_SECONDS, shape
            else:
                self._shapes.pop(name, None)
        self._shapes = {name: kept for name, kept in self._shapes.items() if kept[0] > now}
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
    channels = np.clip([colour.r, colour.g, colour.b], 0, 1)
    if not (points.size and np.isfinite([points.sum(), size, channels.sum()]).all()):
        return None
    code = "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
    return Shape(marker.ns, kind, points, size, code, colour.a, marker.text)
