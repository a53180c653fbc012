"""The transformation system (Ijspeert et al. 2013, eq. 2.1), solved exactly.

    tau z' = az (bz (g - y) - z) + f,    tau y' = z + C

The forcing term f makes the learned path p a solution. So the deviation e = y - p obeys the same
equation without f, which is that of a critically damped spring:

    e'' = w² (rest - e) - 2 w e',    w = az / (2 tau)

The spring's state is (e, e', rest). It rests at zero, unless the coupling term C or the input of
predictive control moves it.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array

_ALPHA_Z = 25.0  # Ijspeert's az; with bz = az / 4 the spring is critically damped
_LOWEST_FREQUENCY = 5.0  # rad/s, so that a long motion still recovers within a second


def natural_frequency(duration: float) -> float:
    """The spring's w in rad/s, for a motion of `duration` s."""
    return max(_ALPHA_Z / 2 / duration, _LOWEST_FREQUENCY)


def transition(w: float, time: ArrayLike) -> Array:
    """The spring's exact solution, which is stable for any time step.

    Args:
        w: The natural frequency in rad/s.
        time: In s, of any shape (...).

    Returns:
        Matrices (..., 3, 3) that take (e, e', rest) at time 0 to (e, e', e'') at `time`.
    """
    t = np.asarray(time)
    wt = w * t
    from_position = np.stack([1 + wt, -w * wt, w * w * (wt - 1)], axis=-1)
    from_velocity = np.stack([t, 1 - wt, w * (wt - 2)], axis=-1)
    matrix = np.stack([from_position, from_velocity, -from_position], axis=-1)
    matrix *= np.exp(-wt)[..., None, None]
    matrix[..., 0, 2] += 1
    return matrix


@lru_cache(64)
def step_transition(w: float, dt: float) -> Array:
    """The `transition` (3, 3) over one step of `dt` s. It is cached, so leave it unchanged."""
    return transition(w, dt)


def add_coupling(spring: Array, change: Array, w: float) -> None:
    """Change the coupling term C of e' = z + C. Since z cannot jump, e' does.

    Args:
        spring: (3, joints) of e, e' and rest, which is changed in place.
        change: (joints,) of C, in rad/s or m/s.
        w: The natural frequency in rad/s.
    """
    spring[1] += change
    spring[2] += change * (2 / w)
