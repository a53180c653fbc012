"""Shapes as markers in the fixed frame, which RViz draws without TF."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from learning_control.nodes.runtime.messages import set_stamp
from learning_control.plots.shapes import Shape

FRAME = "world"
TYPES = {
    "line": Marker.LINE_STRIP,
    "spheres": Marker.SPHERE_LIST,
    "box": Marker.CUBE,
    "text": Marker.TEXT_VIEW_FACING,
}


class MarkerWriter:
    """Each shape is the marker whose `ns` is its name. A shape that is gone is deleted."""

    def __init__(self, publisher: Any) -> None:
        self._publisher = publisher
        self._drawn: dict[str, tuple[Shape, Marker]] = {}

    def publish(self, now: int, shapes: Iterable[Shape]) -> None:
        before, self._drawn = self._drawn, {}
        for shape in shapes:
            if len(shape.points) < (2 if shape.kind == "line" else 1):
                continue  # RViz calls these errors
            old, marker = before.pop(shape.name, None) or (None, Marker(ns=shape.name))
            if shape is not old:
                _fill(marker, shape)
            self._drawn[shape.name] = shape, marker
        for _, marker in before.values():
            marker.action = Marker.DELETE
        markers = [marker for _, marker in (*self._drawn.values(), *before.values())]
        for marker in markers:
            set_stamp(marker, now)
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))


def _fill(marker: Marker, shape: Shape) -> None:
    marker.header.frame_id, marker.type, marker.text = FRAME, TYPES[shape.kind], shape.text
    colour, scale, size = marker.color, marker.scale, float(shape.size)
    colour.r, colour.g, colour.b = (byte / 255 for byte in bytes.fromhex(shape.colour[1:]))
    colour.a = float(shape.opacity)
    points = shape.points.astype(float)
    if shape.kind == "box":
        scale.x, scale.y, scale.z = abs(points[1] - points[0]).tolist()
    elif shape.kind == "spheres":
        scale.x = scale.y = scale.z = size
    else:
        setattr(scale, "x" if shape.kind == "line" else "z", size)
    if shape.kind in ("box", "text"):
        place = marker.pose.position
        place.x, place.y, place.z = points.mean(axis=0).tolist()
        return
    # Making a Point costs more than filling one.
    del marker.points[len(points) :]
    marker.points.extend(Point() for _ in range(len(points) - len(marker.points)))
    for point, place in zip(marker.points, points.tolist(), strict=True):
        point.x, point.y, point.z = place
