"""The scene of an arm that tracks a path.

Each function takes the arm's `reach` in m, and sizes its lines and spheres in proportion to it.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.visuals import Visuals
from learning_control.plots.shapes import BLACK, BLUE, GREY, ORANGE, PURPLE, Shape, Solid

# Surfaces that coincide flicker. So a ghost is unseen where the arm is, and fades in until it is
# this share of the reach away.
_GHOST_GAP = 0.012
_GHOST_OPACITY = 0.35
_FADING_STEPS = 5  # since each new opacity must be sent to the browser

_JOINT_SIZE = 0.04  # of the reach
_HALO_GROWTH = 0.15  # of the reach, for each factor of e in the uncertainty
_LARGEST_BAND = 30.0  # N m, beyond which a halo would hide the arm


def tracking_scene(skeleton: Array, desired: Array, trace: Array, reach: float) -> list[Shape]:
    """The shapes of `path_shapes` and of `stick_arm` together."""
    return [*path_shapes(desired, trace, reach), *stick_arm(skeleton, reach)]


def path_shapes(desired: Array, trace: Array, reach: float) -> list[Shape]:
    """The tip's `desired` path and its actual `trace`, each (n, 3) in m."""
    return [
        Shape("desired path", "line", desired, 0.006 * reach, ORANGE),
        Shape("trace", "line", trace, 0.011 * reach, BLUE),
    ]


def stick_arm(skeleton: Array, reach: float) -> list[Shape]:
    """An arm as lines through its `skeleton`: the joints and then the tip, (n, 3) in m."""
    return [
        Shape("links", "line", skeleton, 0.02 * reach, GREY),
        Shape("joints", "spheres", skeleton, _JOINT_SIZE * reach, BLACK),
    ]


def stick_ghost(skeleton: Array, desired: Array, reach: float) -> list[Shape]:
    """The `desired` skeleton (n, 3) in m, unless the actual `skeleton` hides it."""
    if np.abs(skeleton - desired).max() < _GHOST_GAP * reach / 2:
        return []
    return [Shape("ghost", "line", desired, 0.012 * reach, ORANGE, _GHOST_OPACITY)]


def solid_arm(visuals: Visuals, q: Array, desired: Array, reach: float) -> list[Solid]:
    """A URDF's `visuals` at the joint angles `q`, and as a ghost at the `desired` ones, in rad."""
    poses = visuals.poses(q)
    ghost_poses = visuals.poses(desired)
    gaps = np.linalg.norm(poses[:, :3] - ghost_poses[:, :3], axis=1)
    fading = np.minimum(gaps / (_GHOST_GAP * reach), 1)
    opacities = _GHOST_OPACITY * np.round(_FADING_STEPS * fading) / _FADING_STEPS
    solids = []
    for index, (form, size, colour, file) in enumerate(visuals.parts):
        number = index + 1
        opacity = float(opacities[index])
        solids += [
            Solid("arm", number, form, poses[index], size, colour, 1.0, file),
            Solid("ghost", number, form, ghost_poses[index], size, ORANGE, opacity, file),
        ]
    return solids


def uncertainty_halos(skeleton: Array, band: Array, reach: float) -> list[Shape]:
    """A halo on each joint of `skeleton` that grows with `band` (joints,), its 2σ in N m."""
    sizes = reach * (_JOINT_SIZE + _HALO_GROWTH * np.log1p(np.minimum(band, _LARGEST_BAND)))
    joints = skeleton[:-1]
    return [
        Shape(f"uncertainty {number}", "spheres", joint[None], size, PURPLE, 0.35)
        for number, (joint, size) in enumerate(zip(joints, sizes, strict=False), start=1)
    ]
