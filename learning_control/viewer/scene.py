"""Shapes in the 3D view. Only what has changed is sent again."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plots.shapes import Shape


def _unit_sphere(rings: int = 13, around: int = 24) -> tuple[Array, Any]:
    """Vertices and triangles of a sphere of diameter 1."""
    polar, turn = np.meshgrid(
        np.linspace(0, np.pi, rings), np.arange(around) * 2 * np.pi / around, indexing="ij"
    )
    vertices = [np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)]
    here = np.arange((rings - 1) * around).reshape(-1, around)
    beside = np.roll(here, -1, axis=1)
    corners = here, here + around, beside, beside, here + around, beside + around
    return np.stack(vertices, -1).reshape(-1, 3) / 2, np.stack(corners, -1).reshape(-1, 3)


_VERTICES, _FACES = _unit_sphere()
_FLAT_LIGHT = {"cast_shadow": False, "receive_shadow": False}
# For each kind: viser's method, and the properties that never change.
_MAKERS: dict[str, tuple[str, dict[str, Any]]] = {
    "line": ("add_line_segments", {}),
    "spheres": (
        "add_batched_meshes_simple",
        {"vertices": _VERTICES, "faces": _FACES, "lod": "off", **_FLAT_LIGHT},
    ),
    "box": ("add_box", _FLAT_LIGHT),
    "text": ("add_label", {"font_size_mode": "scene", "anchor": "center-center"}),
}


class Scene:
    def __init__(self, api: Any) -> None:
        self._api = api
        self._handles: dict[tuple[str, str], Any] = {}

    def draw(self, shapes: Iterable[Shape]) -> None:
        before, self._handles = self._handles, {}
        for shape in shapes:
            key, properties = (shape.kind, shape.name), _properties(shape)
            if handle := before.pop(key, None):
                for name, value in properties.items():
                    setattr(handle, name, value)  # viser drops a value that is the same
            else:
                method, fixed = _MAKERS[shape.kind]
                path = f"/{shape.kind} {shape.name.replace('/', ' ')}"
                handle = getattr(self._api, method)(path, **fixed, **properties)
            self._handles[key] = handle
        for handle in before.values():
            handle.remove()


def _properties(shape: Shape) -> dict[str, Any]:
    points, count = shape.points, len(shape.points)
    colour = np.frombuffer(bytes.fromhex(shape.colour[1:]), np.uint8)
    opacity = None if shape.opacity == 1 else shape.opacity
    if shape.kind == "line":
        paled = 255 - shape.opacity * (255 - colour)  # lines have no opacity; the page is white
        segments = np.stack([points[:-1], points[1:]], axis=1)
        return {"points": segments, "colors": paled.astype(np.uint8), "thickness": shape.size}
    if shape.kind == "spheres":
        return {
            "batched_positions": points,
            "batched_wxyzs": np.tile([1.0, 0, 0, 0], (count, 1)),
            "batched_scales": np.full(count, shape.size),
            "batched_colors": (255 * (colour / 255) ** 2.2).astype(np.uint8),  # these are linear
            "opacity": opacity,
        }
    if shape.kind == "box":
        return {
            "position": points.mean(axis=0),
            "dimensions": tuple(np.ptp(points, axis=0).round(6).tolist()),
            "color": tuple(colour.tolist()),
            "opacity": opacity,
        }
    return {"position": points[0], "text": shape.text, "font_scene_height": shape.size}
