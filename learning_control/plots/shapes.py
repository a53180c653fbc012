"""Scenes as plain shapes, which figures draw with Matplotlib and nodes publish as markers.

Points are (n, 3) in metres, z up. Planar robots stand in the x-z plane: see `upright`.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#888888", "#222222"


@dataclass(frozen=True)
class Shape:
    """One named part of a scene.

    line: a polyline through `points`, `size` thick. spheres: one of diameter `size` at each point.
    box: aligned with the axes, between two opposite corners. text: `text`, `size` high.
    """

    name: str
    kind: Literal["line", "spheres", "box", "text"]
    points: Array
    size: float = 0.01
    colour: str = BLUE
    opacity: float = 1.0
    text: str = ""


@dataclass(frozen=True)
class Solid:
    """One rigid part of an arm. All parts of an arm share its `name`, and are numbered from 1.

    Attributes:
        form: box, cylinder (along z), sphere or mesh.
        pose: (7,): x, y, z and the quaternion x, y, z, w.
        size: Its extent in m along its own axes; for a mesh, its scale.
        colour: "" leaves a mesh its own.
        file: A mesh's absolute path.
    """

    name: str
    number: int
    form: str
    pose: Array
    size: tuple[float, ...]
    colour: str = GREY
    opacity: float = 1.0
    file: str = ""

    @property
    def points(self) -> Array:
        return self.pose[None, :3]


def upright(planar: ArrayLike) -> Array:
    """Points (n, 2) of (forward, up) as points (n, 3) in the x-z plane."""
    flat = np.reshape(planar, (-1, 2))
    points = np.zeros((len(flat), 3))
    points[:, ::2] = flat
    return points
