"""An arm's solids in the 3D view. Their triangles are sent once, and after that only poses."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.plots.shapes import Solid
from learning_control.viewer.meshes import Surface, read_surfaces, unit_surface

_UNCOLOURED = (200, 200, 200)
_LEAST_OPACITY = 0.02  # below which a ghost is not worth its triangles
_POSE_DECIMALS = 4  # a tenth of a millimetre


@dataclass
class _Drawn:
    look: tuple[Any, ...]
    frame: Any
    meshes: list[Any]
    pose: list[float] | None = None
    opacity: float = 0.0


class Solids:
    """Files are read in a thread, since a whole arm's take seconds.

    Attributes:
        problem: Why a mesh is not drawn, or "".
    """

    def __init__(self, api: Any) -> None:
        self._api, self.problem = api, ""
        self._reader = ThreadPoolExecutor(1)
        self._files: dict[str, Future[list[Surface]]] = {}
        self._drawn: dict[tuple[str, int], _Drawn] = {}

    def draw(self, solids: Iterable[Solid]) -> None:
        before, self._drawn = self._drawn, {}
        for solid in solids:
            key = solid.name, solid.number
            drawn = before.pop(key, None)
            if drawn and drawn.look != _look(solid):
                drawn.frame.remove()
                drawn = None
            if drawn := drawn or self._add(solid):
                self._drawn[key] = drawn
                self._move(drawn, solid)
        for drawn in before.values():
            drawn.frame.remove()

    def _move(self, drawn: _Drawn, solid: Solid) -> None:
        """Each of viser's setters costs far more than these comparisons."""
        opacity = solid.opacity if solid.opacity >= _LEAST_OPACITY else 0.0
        if opacity and (pose := solid.pose.round(_POSE_DECIMALS).tolist()) != drawn.pose:
            x, y, z, w = pose[3:]
            drawn.pose, drawn.frame.position, drawn.frame.wxyz = pose, pose[:3], (w, x, y, z)
        if opacity != drawn.opacity:
            drawn.opacity, drawn.frame.visible = opacity, opacity > 0
            for mesh in drawn.meshes:
                mesh.opacity = None if opacity == 1 else opacity

    def _add(self, solid: Solid) -> _Drawn | None:
        if not (surfaces := self._surfaces(solid)):
            return None
        path = f"/solid {solid.name.replace('/', ' ')} {solid.number}"
        frame = self._api.add_frame(path, show_axes=False, visible=False)
        own_colour = solid.colour and tuple(bytes.fromhex(solid.colour[1:]))
        is_mirrored = np.prod(solid.size) < 0
        meshes = [
            self._api.add_mesh_simple(
                f"{path}/{index}",
                surface.vertices * solid.size,
                surface.faces[:, ::-1] if is_mirrored else surface.faces,
                color=own_colour or surface.colour or _UNCOLOURED,
                cast_shadow=False,
                receive_shadow=False,
            )
            for index, surface in enumerate(surfaces)
        ]
        return _Drawn(_look(solid), frame, meshes)

    def _surfaces(self, solid: Solid) -> list[Surface]:
        """None while the file is being read, or if it cannot be."""
        if solid.form != "mesh":
            return [unit_surface(solid.form)]
        if solid.file not in self._files:
            self._files[solid.file] = self._reader.submit(read_surfaces, solid.file)
        reading = self._files[solid.file]
        if not reading.done():
            return []
        if isinstance(error := reading.exception(), InputError):
            self.problem = str(error)
            return []
        return reading.result()


def _look(solid: Solid) -> tuple[Any, ...]:
    return solid.form, solid.file, solid.size, solid.colour
