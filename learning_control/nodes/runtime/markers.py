"""Shapes as markers in the fixed frame, which RViz draws without TF."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from learning_control.nodes.runtime.messages import set_stamp
from learning_control.plots.shapes import Shape, Solid

FRAME = "world"
# The type of marker for each kind of `Shape`, and for each form of `Solid`.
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
    """Publishes a scene as a MarkerArray, and deletes the markers of what is gone.

    A marker's `ns` is its shape's name, and its `id` is 0 or a solid's number.
    """

    def __init__(self, publisher: Any) -> None:
        self._publisher = publisher
        self._drawn: dict[tuple[str, int], tuple[Shape | Solid, Marker]] = {}

    def publish(self, now: int, shapes: Iterable[Shape | Solid]) -> None:
        """Send the whole scene, stamped `now` in ns. Each marker is reused from the last time."""
        before = self._drawn
        self._drawn = {}
        for shape in filter(_can_be_drawn, shapes):
            number = shape.number if isinstance(shape, Solid) else 0
            key = shape.name, number
            last_shape, marker = before.pop(key, None) or (None, Marker(ns=shape.name, id=number))
            if isinstance(shape, Solid):
                _fill_solid(marker, shape)
            elif shape is not last_shape:
                _fill_shape(marker, shape)
            self._drawn[key] = shape, marker

        gone = [marker for _, marker in before.values()]
        for marker in gone:
            marker.action = Marker.DELETE
        markers = [marker for _, marker in self._drawn.values()] + gone
        for marker in markers:
            set_stamp(marker, now)
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))


def _can_be_drawn(shape: Shape | Solid) -> bool:
    """RViz calls it an error if a marker has no points, or a line only one."""
    if isinstance(shape, Solid):
        return True
    return len(shape.points) >= (2 if shape.kind == "line" else 1)


def _paint(marker: Marker, code: str, opacity: float) -> None:
    """Set the colour from a `code` such as "#0072b2"."""
    colour = marker.color
    colour.r, colour.g, colour.b = (byte / 255 for byte in bytes.fromhex(code[1:]))
    colour.a = float(opacity)


def _fill_solid(marker: Marker, solid: Solid) -> None:
    marker.header.frame_id = FRAME
    marker.type = SOLID_TYPES[solid.form]
    place, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = solid.pose.tolist()
    scale.x, scale.y, scale.z = solid.size
    marker.mesh_resource = FILE_SCHEME + solid.file if solid.file else ""
    # With a colour of all zeros, RViz leaves the file's materials untinted.
    marker.mesh_use_embedded_materials = not solid.colour
    if solid.colour:
        _paint(marker, solid.colour, solid.opacity)


def _fill_shape(marker: Marker, shape: Shape) -> None:
    marker.header.frame_id = FRAME
    marker.type = TYPES[shape.kind]
    marker.text = shape.text
    _paint(marker, shape.colour, shape.opacity)

    points = shape.points.astype(float)
    size = float(shape.size)
    scale = marker.scale
    if shape.kind == "box":  # its points are two opposite corners
        scale.x, scale.y, scale.z = abs(points[1] - points[0]).tolist()
    elif shape.kind == "spheres":
        scale.x = scale.y = scale.z = size
    elif shape.kind == "line":
        scale.x = size  # its width
    else:
        scale.z = size  # the text's height

    if shape.kind in ("box", "text"):
        place = marker.pose.position
        place.x, place.y, place.z = points.mean(axis=0).tolist()
        return
    # Making a Point costs more than filling one.
    del marker.points[len(points) :]
    marker.points.extend(Point() for _ in range(len(points) - len(marker.points)))
    for point, place in zip(marker.points, points.tolist(), strict=True):
        point.x, point.y, point.z = place
