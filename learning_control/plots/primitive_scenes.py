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

GLASS_WIDTH, GLASS_HEIGHT = 0.05, 0.09


def demonstration_shapes(paths: Sequence[Array]) -> list[Shape]:
    """`paths` are (n, 3)."""
    return [
        Shape(f"demonstration {number}", "line", path, 0.006, GREY, 0.6)
        for number, path in enumerate(paths, start=1)
    ]


def end_shapes(start: Array, goal: Array) -> list[Shape]:
    """Both are (1, 3)."""
    return [
        Shape("start", "spheres", start, 0.05, PURPLE),
        Shape("goal", "spheres", goal, 0.06, GREEN),
    ]


def bounds_shape(lower: Array, upper: Array) -> Shape:
    """The box (x, z) to which the start and the goal are kept."""
    corners = [lower, (upper[0], lower[1]), upper, (lower[0], upper[1]), lower]
    return Shape("bounds", "line", upright(np.array(corners)), 0.004, SKY)


def obstacle_shape(centres: Array, radius: float) -> Shape:
    """`centres` are (n, 3). A switched-off obstacle stays as a dot, which can be dragged."""
    return Shape("obstacle", "spheres", centres, max(2 * radius, 0.01), VERMILION, 0.7)


def table_shapes(glass: Array, height: float, force: float) -> list[Shape]:
    """The table at `height` in m, the one that was shown, the glass at (forward, up), the force."""
    if force > 0:
        height = glass[1]  # the table gives way
    foot, half = upright(glass)[0], np.array([GLASS_WIDTH / 2, GLASS_WIDTH / 2, 0])
    rim = foot + np.array([0, 0, GLASS_HEIGHT])
    legs = [(0.27, -0.12), (0.27, height - 0.01), (0.53, height - 0.01), (0.53, -0.12)]
    return [
        Shape("legs", "line", upright(legs), 0.012, ORANGE),
        Shape(
            "table", "box", np.array([[0.25, -0.1, height - 0.02], [0.55, 0.1, height]]), 0, ORANGE
        ),
        Shape("shown table", "line", upright([(0.2, 0), (0.6, 0)]), 0.002, GREY),
        Shape(
            "glass",
            "box",
            np.array([foot - half, rim + half]),
            0,
            VERMILION if force > 5 else SKY,
            0.8,
        ),
        Shape("gripper", "line", np.array([rim, rim + np.array([0, 0, 0.04])]), 0.02, BLUE),
        Shape("force", "text", upright([0.65, height + 0.02]), 0.03, BLACK, text=f"{force:.1f} N"),
    ]


def caption_shape(text: str) -> Shape:
    return Shape("trial", "text", upright([0.35, 0.42]), 0.025, BLACK, text=text)
