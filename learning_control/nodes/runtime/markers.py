"""Shapes as markers in the fixed frame, which RViz draws without TF."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from learning_control.nodes.runtime.messages import set_stamp
from learning_control.plots.shapes import Shape, Solid

FRAME = "world"
TYPES = {
    "line": Marker.LINE_STRIP,
    "spheres": Marker.SPHERE_LIST,
    "box": Marker.CUBE,
    "text": Marker.TEXT_VIEW_FACING,
}
SOLID_TYPES = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "sphere": Marker.SPHERE,
    "mesh": Marker.MESH_RESOURCE,
}
FILE_SCHEME = "file://"


class MarkerWriter:
    """A marker's `ns` is its shape's name, and its `id` is 0 or a solid's number.

    What is gone is deleted.
    """

    def __init__(self, publisher: Any) -> None:
        self._publisher = publisher
        self._drawn: dict[tuple[str, int], tuple[Shape | Solid, Marker]] = {}

    def publish(self, now: int, shapes: Iterable[Shape | Solid]) -> None:
        before, self._drawn = self._drawn, {}
        for shape in shapes:
            if isinstance(shape, Shape) and len(shape.points) < (2 if shape.kind == "line" else 1):
                continue  # RViz calls these errors
            key = shape.name, 0 if isinstance(shape, Shape) else shape.number
            old, marker = before.pop(key, None) or (None, Marker(ns=key[0], id=key[1]))
            if isinstance(shape, Solid):
                _fill_solid(marker, shape)
            elif shape is not old:
                _fill(marker, shape)
            self._drawn[key] = shape, marker
        for _, marker in before.values():
            marker.action = Marker.DELETE
        markers = [marker for _, marker in (*self._drawn.values(), *before.values())]
        for marker in markers:
            set_stamp(marker, now)
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))


def _paint(marker: Marker, code: str, opacity: float) -> None:
    colour = marker.color
    colour.r, colour.g, colour.b = (byte / 255 for byte in bytes.fromhex(code[1:]))
    colour.a = float(opacity)


def _fill_solid(marker: Marker, solid: Solid) -> None:
    marker.header.frame_id, marker.type = FRAME, SOLID_TYPES[solid.form]
    place, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = solid.pose.tolist()
    scale.x, scale.y, scale.z = solid.size
    marker.mesh_resource = solid.file and FILE_SCHEME + solid.file
    # With a colour of all zeros, RViz leaves the file's materials untinted.
    marker.mesh_use_embedded_materials = not solid.colour
    if solid.colour:
        _paint(marker, solid.colour, solid.opacity)


def _fill(marker: Marker, shape: Shape) -> None:
    marker.header.frame_id, marker.type, marker.text = FRAME, TYPES[shape.kind], shape.text
    _paint(marker, shape.colour, shape.opacity)
    scale, size = marker.scale, float(shape.size)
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
