"""The scene of an arm that tracks a path."""

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.visuals import Visuals
from learning_control.plots.shapes import BLACK, BLUE, GREY, ORANGE, PURPLE, Shape, Solid

# A ghost fades in until it is this share of the reach from the arm. Surfaces that coincide flicker.
_GHOST_GAP, _GHOST_OPACITY = 0.012, 0.35


def tracking_scene(skeleton: Array, desired: Array, trace: Array, reach: float) -> list[Shape]:
    """The arm, the desired path and the tip's trace, each (n, 3), sized for an arm of `reach` m."""
    return [*path_shapes(desired, trace, reach), *stick_arm(skeleton, reach)]


def path_shapes(desired: Array, trace: Array, reach: float) -> list[Shape]:
    return [
        Shape("desired path", "line", desired, 0.006 * reach, ORANGE),
        Shape("trace", "line", trace, 0.011 * reach, BLUE),
    ]


def stick_arm(skeleton: Array, reach: float) -> list[Shape]:
    return [
        Shape("links", "line", skeleton, 0.02 * reach, GREY),
        Shape("joints", "spheres", skeleton, 0.04 * reach, BLACK),
    ]


def stick_ghost(skeleton: Array, desired: Array, reach: float) -> list[Shape]:
    """The `desired` skeleton, unless the arm hides it."""
    if np.abs(skeleton - desired).max() < _GHOST_GAP * reach / 2:
        return []
    return [Shape("ghost", "line", desired, 0.012 * reach, ORANGE, _GHOST_OPACITY)]


def solid_arm(visuals: Visuals, q: Array, desired: Array, reach: float) -> list[Solid]:
    """The arm at `q` (joints,), and its ghost at `desired`."""
    poses, ghost_poses = visuals.poses(q), visuals.poses(desired)
    gaps = np.linalg.norm((poses - ghost_poses)[:, :3], axis=1)
    # In steps, since each new opacity is sent to the browser.
    opacities = _GHOST_OPACITY * np.round(5 * np.minimum(gaps / (_GHOST_GAP * reach), 1)) / 5
    solids = []
    for index, (form, size, colour, file) in enumerate(visuals.parts):
        number, opacity = index + 1, float(opacities[index])
        solids += [
            Solid("arm", number, form, poses[index], size, colour, 1.0, file),
            Solid("ghost", number, form, ghost_poses[index], size, ORANGE, opacity, file),
        ]
    return solids


def uncertainty_halos(skeleton: Array, band: Array, reach: float) -> list[Shape]:
    """A halo on each joint that grows with `band` (joints,), the 2σ of its torque in N m."""
    growth = 0.15 * np.log1p(np.minimum(band, 30.0))
    return [
        Shape(f"uncertainty {j + 1}", "spheres", place[None], (0.04 + size) * reach, PURPLE, 0.35)
        for j, (place, size) in enumerate(zip(skeleton[:-1], growth, strict=False))
    ]
