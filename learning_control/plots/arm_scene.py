"""The arm demo as shapes. The arm's plane (x, y) stands upright, as (x, z)."""

from collections.abc import Iterator

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.arm import Arm
from learning_control.plots.shapes import BLACK, BLUE, GREY, ORANGE, VERMILION, Shape, upright


def backdrop(arm: Arm, reachable: Array) -> tuple[Shape, Shape]:
    """A faint board behind `arm`, and a dot at each of the `reachable` tips (n, 2) in m.

    The board is there because RViz can only click on something that is drawn.
    """
    corners = arm.reach * np.array([(-1.2, 0.03, -1.2), (1.2, 0.035, 1.2)])
    return (
        Shape("board", "box", corners, colour=GREY, opacity=0.06),
        Shape("workspace", "spheres", upright(reachable), 0.014 * arm.reach, GREY, 0.5),
    )


def arm_shapes(arm: Arm, joints: Array, target: Array | None) -> Iterator[Shape]:
    """`arm` at the angles `joints` in rad, and any `target` (2,) in m with a line from the tip."""
    points = upright(arm.points(joints))
    yield Shape("links", "line", points, 0.03 * arm.reach, BLUE)
    yield Shape("joints", "spheres", points[:-1], 0.06 * arm.reach, BLACK)
    yield Shape("tip", "spheres", points[-1:], 0.04 * arm.reach, BLUE)
    if target is not None:
        place = upright(target)
        yield Shape("miss", "line", np.vstack([points[-1:], place]), 0.008 * arm.reach, VERMILION)
        yield Shape("target", "spheres", place, 0.07 * arm.reach, ORANGE, 0.7)
