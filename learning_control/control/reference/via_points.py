"""A way round an obstacle that has caught an arm: step aside, pass it, and step back.

The step aside is drawn at random and ever longer, so the first that works is a small detour.
The search is a generator that yields after each check of a pose, so a control loop can run it a
little in each tick.
"""

from collections.abc import Callable, Generator
from itertools import pairwise

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

# The standard deviations in rad of each joint's step aside, one for each way that is tried.
_SPREADS = np.linspace(0.1, 0.7, 400)
_MAX_PROGRESS = 0.3  # the share of the way to the goal that a step aside may cover too
_SPACING = 0.04  # rad between the checks along a leg


def search_via_points(
    start: Array, goal: Array, limits: JointLimits, is_free: Callable[[Array], bool]
) -> Generator[None, None, Array | None]:
    """Search for a way of three straight legs in joint space.

    Args:
        start: Where the arm is, (joints,) in rad.
        goal: Where it is to go, likewise.
        limits: The range that the way must keep to.
        is_free: Whether a pose is clear of all obstacles.

    Returns:
        As the generator's result, the corners (4, joints) in rad; None if no way is found.
    """
    random = np.random.default_rng(0)
    for spread in _SPREADS:
        aside = random.normal(0, spread, len(start))
        onward = random.uniform(0, _MAX_PROGRESS) * (goal - start)
        vias = np.clip([start + aside + onward, goal + aside - onward], limits.lower, limits.upper)
        corners = np.vstack([start, vias, goal])
        poses = np.vstack([_poses_along(first, last) for first, last in pairwise(corners)])
        for pose in random.permutation(poses):  # a random order finds a collision soonest
            yield
            if not is_free(pose):
                break
        else:
            return corners
    return None


def _poses_along(first: Array, last: Array) -> Array:
    """Those to check on a straight leg: the `last`, but not the `first`."""
    steps = int(np.abs(last - first).max() / _SPACING) + 1
    return np.linspace(first, last, steps + 1)[1:]
