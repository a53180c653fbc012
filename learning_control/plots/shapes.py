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


def upright(planar: ArrayLike) -> Array:
    """Points (n, 2) of (forward, up) as points (n, 3) in the x-z plane."""
    flat = np.reshape(planar, (-1, 2))
    points = np.zeros((len(flat), 3))
    points[:, ::2] = flat
    return points
