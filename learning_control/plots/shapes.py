"""Scenes as plain shapes, which figures draw with Matplotlib and nodes publish as markers.

Points are (n, 3) in metres, z up. Planar robots stand in the x-z plane: see `upright`.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#888888"
BLACK = "#222222"


@dataclass(frozen=True)
class Shape:
    """One named part of a scene.

    Attributes:
        name: Unique within the scene. It becomes the marker's namespace.
        kind: A "line" through the points, "spheres" at each of them, a "box" along the axes
            between two opposite corners, or a "text" at one point.
        points: (n, 3) in m.
        size: In m: a line's thickness, a sphere's diameter or a text's height. A box has none.
        colour: In the form "#RRGGBB".
        opacity: From 0 to 1.
        text: What a text says.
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
    """One rigid part of an arm.

    Attributes:
        name: That of the arm, which all its parts share.
        number: Of the part, from 1.
        form: box, cylinder (along z), sphere or mesh.
        pose: (7,): x, y, z and the quaternion x, y, z, w.
        size: Its extent in m along its own axes; for a mesh, its scale.
        colour: In the form "#RRGGBB"; "" leaves a mesh its own.
        opacity: From 0 to 1.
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
        """Its position (1, 3) in m, in the form of a shape's points."""
        return self.pose[None, :3]


def upright(planar: ArrayLike) -> Array:
    """Points (n, 2) of (forward, up) as points (n, 3) in the x-z plane."""
    flat = np.reshape(planar, (-1, 2))
    points = np.zeros((len(flat), 3))
    points[:, [0, 2]] = flat
    return points
