"""The transformation system (Ijspeert et al. 2013, eq. 2.1), solved exactly.

    tau z' = az (bz (g - y) - z) + f,    tau y' = z + C

The forcing term f makes the learned path p a solution. So the deviation e = y - p obeys the same
equation without f: a critically damped spring, whose frequency is w = az / (2 tau).
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array

STIFFNESS = 12.5  # az / 2, with Ijspeert's az = 25 and bz = az / 4
SLOWEST = 5.0  # rad/s, so that a long motion still recovers within a second


def frequency(duration: float) -> float:
    """The spring's w in rad/s, for a motion of `duration` s."""
    return max(STIFFNESS / duration, SLOWEST)


def response(w: float, time: ArrayLike) -> Array:
    """The exact solution of e'' = w² (rest - e) - 2 w e', stable for any time step.

    The matrices (..., 3, 3) take (e, e', rest) at time 0 to (e, e', e'') at `time`.
    """
    t = np.asarray(time)
    wt = w * t
    from_position = np.stack([1 + wt, -w * wt, w * w * (wt - 1)], axis=-1)
    from_velocity = np.stack([t, 1 - wt, w * (wt - 2)], axis=-1)
    matrix = np.stack([from_position, from_velocity, -from_position], axis=-1)
    matrix *= np.exp(-wt)[..., None, None]
    matrix[..., 0, 2] += 1
    return matrix


def couple(state: Array, change: Array, w: float) -> None:
    """Change the term C of e' = z + C in a `state` (e, e', rest). z cannot jump, so e' does."""
    state[1] += change
    state[2] += change * (2 / w)


step_response = lru_cache(64)(response)
