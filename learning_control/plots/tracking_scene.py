"""The scene of an arm that tracks a path."""

import numpy as np

from learning_control.arrays import Array
from learning_control.plots.shapes import BLACK, BLUE, GREY, ORANGE, PURPLE, Shape


def tracking_scene(skeleton: Array, desired: Array, trace: Array, reach: float) -> list[Shape]:
    """The arm, the desired path and the tip's trace, each (n, 3), sized for an arm of `reach` m."""
    return [
        Shape("desired path", "line", desired, 0.006 * reach, ORANGE),
        Shape("trace", "line", trace, 0.011 * reach, BLUE),
        Shape("links", "line", skeleton, 0.02 * reach, GREY),
        Shape("joints", "spheres", skeleton, 0.04 * reach, BLACK),
    ]


def uncertainty_halos(skeleton: Array, band: Array, reach: float) -> list[Shape]:
    """A halo on each joint that grows with `band` (joints,), the 2σ of its torque in N m."""
    growth = 0.15 * np.log1p(np.minimum(band, 30.0))
    return [
        Shape(f"uncertainty {j + 1}", "spheres", place[None], (0.04 + size) * reach, PURPLE, 0.35)
        for j, (place, size) in enumerate(zip(skeleton[:-1], growth, strict=False))
    ]
