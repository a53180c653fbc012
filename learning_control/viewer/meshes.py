"""The triangles and colours of an arm's solids. trimesh is slow to load, so it is loaded late."""

from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, require

Colour = tuple[int, int, int]


class Surface(NamedTuple):
    """`vertices` (n, 3) and `faces` (m, 3) of one `colour`; None if the file gives none."""

    vertices: Array
    faces: Any
    colour: Colour | None


@cache
def unit_surface(form: str) -> Surface:
    """A box, sphere or cylinder (along z) that is 1 across."""
    import trimesh

    if form == "box":
        mesh = trimesh.creation.box()
    elif form == "sphere":
        mesh = trimesh.creation.icosphere(subdivisions=2, radius=0.5)
    else:
        mesh = trimesh.creation.cylinder(radius=0.5, height=1.0, sections=24)
    return _surface(mesh, None)


def read_surfaces(path: str) -> list[Surface]:
    """One for each colour in a mesh file, in m. A texture counts as its main colour.

    As in RViz, a COLLADA file's unit is applied, and its up axis is not.
    """
    import trimesh

    is_collada = path.lower().endswith(".dae")
    if is_collada:
        require("collada", "drawing a .dae mesh", "pycollada")
    try:
        scene: Any = trimesh.load(path, force="scene")
        if is_collada and scene.units:
            scene.apply_scale(trimesh.units.unit_conversion(scene.units, "meters"))
        parts = defaultdict(list)
        for mesh in scene.dump():
            if isinstance(mesh, trimesh.Trimesh):
                parts[_colour(mesh)].append(trimesh.Trimesh(mesh.vertices, mesh.faces))
        return [_surface(trimesh.util.concatenate(same), colour) for colour, same in parts.items()]
    except Exception as error:  # each format's reader raises its own
        raise InputError(f"cannot draw {path} ({error}); check the file") from error


def _colour(mesh: Any) -> Colour | None:
    if not mesh.visual.defined:
        return None
    red, green, blue, _ = getattr(mesh.visual, "material", mesh.visual).main_color.tolist()
    return red, green, blue


def _surface(mesh: Any, colour: Colour | None) -> Surface:
    """The browser smooths the shading across shared vertices, so those at edges are split."""
    import trimesh

    mesh = trimesh.graph.smooth_shade(mesh, angle=np.radians(35), facet_minarea=None)
    return Surface(np.asarray(mesh.vertices), np.asarray(mesh.faces), colour)
