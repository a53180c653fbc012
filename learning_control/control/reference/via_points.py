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

_SPREADS = np.linspace(0.1, 0.7, 400)  # rad, of each joint in the steps that are tried in turn
_SPACING = 0.04  # rad between the checks along a leg


def search_via_points(
    start: Array, goal: Array, limits: JointLimits, is_free: Callable[[Array], bool]
) -> Generator[None, None, Array | None]:
    """The corners (4, joints) of a way along which `is_free` holds; None if none is found."""
    random = np.random.default_rng(0)
    for spread in _SPREADS:
        aside, onward = (
            random.normal(0, spread, len(start)),
            random.uniform(0, 0.3) * (goal - start),
        )
        vias = np.clip([start + aside + onward, goal + aside - onward], limits.lower, limits.upper)
        corners = np.vstack([start, vias, goal])
        legs = [
            np.linspace(first, last, int(np.abs(last - first).max() / _SPACING) + 2)[1:]
            for first, last in pairwise(corners)
        ]
        for pose in random.permutation(np.vstack(legs)):  # which finds a collision soonest
            yield
            if not is_free(pose):
                break
        else:
            return corners
    return None
