"""A way round an obstacle that has caught an arm: two straight legs through one via point.

Via points are drawn ever farther from the direct way, so the first that works is a small detour.
The search is a generator that yields after each check of a pose, so a control loop can run it a
little in each tick.
"""

from collections.abc import Callable, Generator

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

_SPREADS = np.linspace(0.1, 0.7, 400)  # rad, of each joint of the via points in turn
_SPACING = 0.04  # rad between the checks along a leg


def search_via_point(
    start: Array, goal: Array, limits: JointLimits, is_free: Callable[[Array], bool]
) -> Generator[None, None, Array | None]:
    """A via point (joints,) for which `is_free` holds all the way; None if none is found."""
    random = np.random.default_rng(0)
    for spread in _SPREADS:
        via = random.normal((start + goal) / 2, spread).clip(limits.lower, limits.upper)
        legs = [
            np.linspace(via, end, int(np.abs(end - via).max() / _SPACING) + 2)[:-1]
            for end in (start, goal)
        ]
        for pose in random.permutation(np.vstack(legs)):  # which finds a collision soonest
            yield
            if not is_free(pose):
                break
        else:
            return via
    return None
