"""Checks of the arguments that users give a primitive, and the limits on their size."""

import math

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError

# A quintic spline needs six weights. The most is the default of 30, doubled five times.
MIN_BASES = 6
MAX_BASES = 960
# These keep a mistake, such as a transposed array, from filling the memory.
MAX_JOINTS = 256
MAX_DEMONSTRATIONS = 200
MAX_WEIGHTS = 2_000_000  # demonstrations times bases times joints
MAX_ROLLOUT_VALUES = 20_000_000  # rows times joints


def as_point(values: ArrayLike, joints: int, what: str) -> Array:
    """Check a value that is given for each joint.

    Args:
        values: (joints,), or one number for all.
        joints: How many there are.
        what: The argument's name, for a refusal.

    Returns:
        A new array (joints,).

    Raises:
        InputError: If it has another shape, or is not finite.
    """
    array = finite(values, what)
    if array.shape == (joints,):
        return array.copy()
    if array.ndim:
        raise InputError(f"{what} needs {joints} values, one for each joint, not {array.shape}")
    return np.full(joints, array)


def positive(value: float, what: str) -> float:
    """Return `value`, or refuse the argument `what` if it is not finite and above zero."""
    if not 0 < value < math.inf:
        raise InputError(f"{what} must be a positive number, not {value}")
    return float(value)


def basis_count(bases: int) -> int:
    """Return the number of basis functions `bases`, or refuse it if it is out of range."""
    if not MIN_BASES <= bases <= MAX_BASES:
        raise InputError(f"bases must be from {MIN_BASES} to {MAX_BASES}, not {bases}")
    return int(bases)


def rollout_times(duration: float, dt: float, joints: int) -> Array:
    """The times of a rollout's rows.

    Args:
        duration: The last time, in s.
        dt: The wanted step in s. It is rounded so that a whole number of steps fit.
        joints: How many values each row will have.

    Returns:
        (rows,) in s, evenly spaced from 0.

    Raises:
        InputError: If the rollout would be too large.
    """
    steps = positive(duration, "duration") / positive(dt, "dt")
    if steps * joints > MAX_ROLLOUT_VALUES:
        raise InputError(
            f"{steps:.3g} rows of {joints} joints pass the limit of {MAX_ROLLOUT_VALUES:,} "
            "values in a rollout; use a longer time step"
        )
    return np.linspace(0.0, duration, max(round(steps), 1) + 1)
