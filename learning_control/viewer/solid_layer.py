"""An arm's solids in the 3D view. Their triangles are sent once, and after that only poses."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.plots import Solid
from learning_control.viewer.meshes import Surface, read_surfaces, unit_surface

_DEFAULT_COLOUR = (200, 200, 200)  # if neither the URDF nor the mesh gives one
_LEAST_OPACITY = 0.02  # below which a ghost is not worth its triangles
_POSE_DECIMALS = 4  # a tenth of a millimetre, so that an arm at rest sends nothing


class SolidLayer:
    """Draws solids in viser's `scene`. Mesh files are read in a thread, since they take seconds.

    Attributes:
        problem: Why a mesh is not drawn, or "".
    """

    def __init__(self, scene: Any) -> None:
        self.problem = ""
        self._scene = scene
        self._reader = ThreadPoolExecutor(max_workers=1)
        self._files: dict[str, Future[list[Surface]]] = {}
        self._drawn: dict[tuple[str, int], _DrawnSolid] = {}

    def draw(self, solids: Iterable[Solid]) -> None:
        """Show `solids` in place of those of the last call."""
        left_over = self._drawn
        self._drawn = {}
        for solid in solids:
            key = (solid.name, solid.number)
            drawn = left_over.pop(key, None)
            if drawn and drawn.look != _look(solid):
                drawn.remove()
                drawn = None
            if drawn is None and (surfaces := self._surfaces(solid)):
                drawn = _DrawnSolid(self._scene, solid, surfaces)
            if drawn:
                drawn.update(solid)
                self._drawn[key] = drawn
        for drawn in left_over.values():
            drawn.remove()

    def _surfaces(self, solid: Solid) -> list[Surface]:
        """The solid's surfaces. There are none while its file is being read, or if it cannot be."""
        if solid.form != "mesh":
            return [unit_surface(solid.form)]
        if solid.file not in self._files:
            self._files[solid.file] = self._reader.submit(read_surfaces, solid.file)
        reading = self._files[solid.file]
        if not reading.done():
            return []
        error = reading.exception()
        if isinstance(error, InputError):
            self.problem = str(error)
            return []
        return reading.result()


class _DrawnSolid:
    """A frame in viser's scene, with a mesh for each of a solid's surfaces."""

    def __init__(self, scene: Any, solid: Solid, surfaces: list[Surface]) -> None:
        self.look = _look(solid)
        self._pose: list[float] = []
        self._opacity = 0.0

        path = f"/solid {solid.name.replace('/', ' ')} {solid.number}"
        self._frame = scene.add_frame(path, show_axes=False, visible=False)
        own_colour = tuple(bytes.fromhex(solid.colour.removeprefix("#")))
        is_mirrored = np.prod(solid.size) < 0  # which turns each triangle inside out
        self._meshes = [
            scene.add_mesh_simple(
                f"{path}/{index}",
                surface.vertices * solid.size,
                surface.faces[:, ::-1] if is_mirrored else surface.faces,
                color=own_colour or surface.colour or _DEFAULT_COLOUR,
                cast_shadow=False,
                receive_shadow=False,
            )
            for index, surface in enumerate(surfaces)
        ]

    def update(self, solid: Solid) -> None:
        """Send the pose and the opacity if they have changed. viser's own test is far slower."""
        opacity = solid.opacity if solid.opacity >= _LEAST_OPACITY else 0.0
        if opacity > 0:
            self._move(solid.pose.round(_POSE_DECIMALS).tolist())
        if opacity != self._opacity:
            self._opacity = opacity
            self._frame.visible = opacity > 0
            for mesh in self._meshes:
                mesh.opacity = None if opacity == 1 else opacity

    def remove(self) -> None:
        self._frame.remove()

    def _move(self, pose: list[float]) -> None:
        if pose != self._pose:
            self._pose = pose
            x, y, z, w = pose[3:]
            self._frame.position = pose[:3]
            self._frame.wxyz = (w, x, y, z)


def _look(solid: Solid) -> tuple[Any, ...]:
    """All that can only be changed by sending the triangles again."""
    return solid.form, solid.file, solid.size, solid.colour
