"""The array type of the whole package, the conversion of users' numbers to it, and clipping."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from learning_control.errors import InputError

Array: TypeAlias = NDArray[Any]


def numbers(values: ArrayLike, what: str) -> Array:
    """Convert a user's values to an array of floats, of the same shape.

    Args:
        values: A number, or nested sequences of numbers. NaN and infinity are allowed.
        what: What the error calls them, such as "the goal".

    Raises:
        InputError: A value is not a number, or the rows differ in length.
    """
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers ({error})") from error


def finite(values: ArrayLike, what: str) -> Array:
    """Convert a user's values as `numbers` does, but refuse NaN and infinity too."""
    array = numbers(values, what)
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but holds NaN or infinity")
    return array


def clip(values: Array, low: Array | float, high: Array | float) -> Array:
    """Do what `np.clip` does, but in about half its time on the short arrays of a control loop."""
    return np.minimum(np.maximum(values, low), high)
