"""The scenes of the primitives and placing demos, as shapes."""

from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.plots.shapes import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Shape,
    upright,
)

# The placing scene, in m. The table stands under the end of the taught motion.
_GLASS_WIDTH = 0.05
_GLASS_HEIGHT = 0.09
_GRIPPER_LENGTH = 0.04
_TABLE_NEAR = 0.25
_TABLE_FAR = 0.55
_TABLE_DEPTH = 0.2
_TABLE_THICKNESS = 0.02
_FLOOR = -0.12
_HARD_FORCE = 5.0  # N, above which the glass turns red


def demonstration_shapes(paths: Sequence[Array]) -> list[Shape]:
    """A faint line for each of the `paths` that were shown, each (n, 3) in m."""
    return [
        Shape(f"demonstration {number}", "line", path, 0.006, GREY, 0.6)
        for number, path in enumerate(paths, start=1)
    ]


def end_shapes(start: Array, goal: Array, is_arm: bool) -> list[Shape]:
    """A ball at the `start` and one at the `goal`, each (1, 3) in m.

    If the robot `is_arm`, they are small, so as not to hide its tool and what that holds.
    """
    diameter = 0.025 if is_arm else 0.055
    return [
        Shape("start", "spheres", start, diameter, PURPLE),
        Shape("goal", "spheres", goal, diameter, GREEN),
    ]


def bounds_shape(lower: Array, upper: Array) -> Shape:
    """The rectangle from `lower` to `upper`, each (x, z) in m, that holds start and goal."""
    corners = [lower, (upper[0], lower[1]), upper, (lower[0], upper[1]), lower]
    return Shape("bounds", "line", upright(np.array(corners)), 0.004, SKY)


def obstacle_shape(centres: Array, radius: float) -> Shape:
    """Balls at `centres` (n, 3) in m. With a `radius` of 0, a dot stays that can be dragged."""
    return Shape("obstacle", "spheres", centres, max(2 * radius, 0.01), VERMILION, 0.7)


def table_shapes(glass: Array, height: float, force: float) -> list[Shape]:
    """The scene of the placing experiment.

    Args:
        glass: The place of its foot, (forward, up) in m.
        height: Of the table, in m above the one on which the motion was shown.
        force: With which the table pushes on the glass, in N.
    """
    top = glass[1] if force > 0 else height  # the table gives way
    underside = top - _TABLE_THICKNESS
    board = np.array(
        [[_TABLE_NEAR, -_TABLE_DEPTH / 2, underside], [_TABLE_FAR, _TABLE_DEPTH / 2, top]]
    )
    near_leg = _TABLE_NEAR + _TABLE_THICKNESS
    far_leg = _TABLE_FAR - _TABLE_THICKNESS
    middle = (top + underside) / 2
    legs = upright([(near_leg, _FLOOR), (near_leg, middle), (far_leg, middle), (far_leg, _FLOOR)])

    foot = upright(glass)[0]
    rim = foot + np.array([0, 0, _GLASS_HEIGHT])
    half_width = np.array([_GLASS_WIDTH / 2, _GLASS_WIDTH / 2, 0])
    glass_colour = VERMILION if force > _HARD_FORCE else SKY
    gripper = np.array([rim, rim + np.array([0, 0, _GRIPPER_LENGTH])])
    return [
        Shape("legs", "line", legs, 0.012, ORANGE),
        Shape("table", "box", board, 0, ORANGE),
        Shape("shown table", "line", upright([(0.2, 0), (0.6, 0)]), 0.002, GREY),
        Shape(
            "glass", "box", np.array([foot - half_width, rim + half_width]), 0, glass_colour, 0.8
        ),
        Shape("gripper", "line", gripper, 0.02, BLUE),
        Shape("force", "text", upright([0.65, top + 0.02]), 0.03, BLACK, text=f"{force:.1f} N"),
    ]


def caption_shape(text: str) -> Shape:
    """`text` above the placing scene."""
    return Shape("trial", "text", upright([0.35, 0.42]), 0.025, BLACK, text=text)
