"""Triangle meshes for the 3D view. trimesh is slow to import, so only an arm's solids use it."""

from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, require

Colour = tuple[int, int, int]

# Enough for a curved surface to look round at the size at which it is shown.
_SPHERE_RINGS = 13
_SEGMENTS = 24
_CREASE_ANGLE = np.radians(35)  # faces that meet at a sharper angle show an edge


class Surface(NamedTuple):
    """Triangles of one colour.

    Attributes:
        vertices: (n, 3) in m.
        faces: (m, 3) of indices into `vertices`.
        colour: Red, green and blue from 0 to 255; None if the file gives none.
    """

    vertices: Array
    faces: Any
    colour: Colour | None


@cache
def unit_sphere() -> tuple[Array, Any]:
    """The vertices (n, 3) and the triangles (m, 3) of a sphere of diameter 1."""
    polar, azimuth = np.meshgrid(
        np.linspace(0, np.pi, _SPHERE_RINGS),
        np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False),
        indexing="ij",
    )
    directions = [np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)]
    vertices = np.stack(directions, axis=-1).reshape(-1, 3) / 2

    # Between one ring and the next, each segment is a quadrilateral of two triangles.
    upper_left = np.arange((_SPHERE_RINGS - 1) * _SEGMENTS).reshape(-1, _SEGMENTS)
    upper_right = np.roll(upper_left, -1, axis=1)
    lower_left = upper_left + _SEGMENTS
    lower_right = upper_right + _SEGMENTS
    corners = [upper_left, lower_left, upper_right, upper_right, lower_left, lower_right]
    return vertices, np.stack(corners, axis=-1).reshape(-1, 3)


@cache
def unit_surface(form: str) -> Surface:
    """The `form` "box", "sphere" or "cylinder" (along z), 1 m across and without a colour."""
    import trimesh

    if form == "box":
        mesh = trimesh.creation.box()
    elif form == "sphere":
        mesh = trimesh.creation.icosphere(subdivisions=2, radius=0.5)
    else:
        mesh = trimesh.creation.cylinder(radius=0.5, height=1.0, sections=_SEGMENTS)
    return _surface(mesh, None)


def read_surfaces(path: str) -> list[Surface]:
    """The surfaces of the mesh file `path`, one for each colour.

    A texture counts as its main colour. As in RViz, a COLLADA file's unit is applied, and its up
    axis is not.

    Raises:
        InputError: The file cannot be read.
    """
    import trimesh

    is_collada = path.lower().endswith(".dae")
    if is_collada:
        require("collada", "drawing a .dae mesh", "pycollada")
    try:
        scene: Any = trimesh.load(path, force="scene")
        if is_collada and scene.units:
            scene.apply_scale(trimesh.units.unit_conversion(scene.units, "meters"))
        by_colour = defaultdict(list)
        for mesh in scene.dump():
            if isinstance(mesh, trimesh.Trimesh):
                by_colour[_colour(mesh)].append(trimesh.Trimesh(mesh.vertices, mesh.faces))
        return [
            _surface(trimesh.util.concatenate(meshes), colour)
            for colour, meshes in by_colour.items()
        ]
    except Exception as error:  # each format's reader raises its own
        raise InputError(f"cannot draw {path} ({error}); check the file") from error


def _colour(mesh: Any) -> Colour | None:
    if not mesh.visual.defined:
        return None
    material = getattr(mesh.visual, "material", mesh.visual)  # only a textured mesh has one
    red, green, blue, _ = material.main_color.tolist()
    return red, green, blue


def _surface(mesh: Any, colour: Colour | None) -> Surface:
    """The browser smooths the shading across shared vertices, so those at edges are split."""
    import trimesh

    mesh = trimesh.graph.smooth_shade(mesh, angle=_CREASE_ANGLE, facet_minarea=None)
    return Surface(np.asarray(mesh.vertices), np.asarray(mesh.faces), colour)
