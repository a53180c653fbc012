"""Lines, spheres, boxes and texts in the 3D view. Only what has changed is sent again."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plots import Shape
from learning_control.viewer.meshes import unit_sphere

_NO_SHADOWS = {"cast_shadow": False, "receive_shadow": False}
_NO_ROTATION = [1.0, 0.0, 0.0, 0.0]  # as w, x, y, z
_GAMMA = 2.2  # of sRGB; viser takes the colours of batched meshes as linear ones
_SIZE_DECIMALS = 6  # a box whose size changes is built anew, so rounding errors must not show


class ShapeLayer:
    """Draws shapes in viser's `scene`."""

    def __init__(self, scene: Any) -> None:
        self._scene = scene
        self._handles: dict[tuple[str, str], Any] = {}

    def draw(self, shapes: Iterable[Shape]) -> None:
        """Show `shapes` in place of those of the last call."""
        left_over = self._handles
        self._handles = {}
        for shape in shapes:
            key = (shape.kind, shape.name)
            handle = left_over.pop(key, None)
            if handle is None:
                handle = self._add(shape)
            else:
                for name, value in _properties(shape).items():
                    setattr(handle, name, value)  # viser does not send a value that is the same
            self._handles[key] = handle
        for handle in left_over.values():
            handle.remove()

    def _add(self, shape: Shape) -> Any:
        path = f"/{shape.kind} {shape.name.replace('/', ' ')}"
        properties = _properties(shape)
        if shape.kind == "line":
            return self._scene.add_line_segments(path, **properties)
        if shape.kind == "spheres":
            vertices, faces = unit_sphere()
            return self._scene.add_batched_meshes_simple(
                path, vertices=vertices, faces=faces, lod="off", **_NO_SHADOWS, **properties
            )
        if shape.kind == "box":
            return self._scene.add_box(path, **_NO_SHADOWS, **properties)
        return self._scene.add_label(
            path, font_size_mode="scene", anchor="center-center", **properties
        )


def _properties(shape: Shape) -> dict[str, Any]:
    """Those properties of a shape's handle that can change, under viser's names."""
    points = shape.points
    colour: Array = np.array(list(bytes.fromhex(shape.colour.removeprefix("#"))))
    opacity = None if shape.opacity == 1 else shape.opacity
    if shape.kind == "line":
        # A line has no opacity in viser, so it is mixed with the page's white instead.
        paled = 255 - shape.opacity * (255 - colour)
        segments = np.stack([points[:-1], points[1:]], axis=1)
        return {"points": segments, "colors": paled.astype(np.uint8), "thickness": shape.size}
    if shape.kind == "spheres":
        linear_colour = 255 * (colour / 255) ** _GAMMA
        return {
            "batched_positions": points,
            "batched_wxyzs": np.tile(_NO_ROTATION, (len(points), 1)),
            "batched_scales": np.full(len(points), shape.size),
            "batched_colors": linear_colour.astype(np.uint8),
            "opacity": opacity,
        }
    if shape.kind == "box":
        return {
            "position": points.mean(axis=0),
            "dimensions": tuple(np.ptp(points, axis=0).round(_SIZE_DECIMALS).tolist()),
            "color": tuple(colour.tolist()),
            "opacity": opacity,
        }
    return {"position": points[0], "text": shape.text, "font_scene_height": shape.size}
