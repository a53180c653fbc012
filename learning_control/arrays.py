"""The array type of the whole package, and the check that users' numbers pass to become one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from learning_control.errors import InputError

Array: TypeAlias = NDArray[Any]


def numbers(values: ArrayLike, what: str) -> Array:
    """`values` as a float array; `what` names them in the error."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers ({error})") from error


def finite(values: ArrayLike, what: str) -> Array:
    """`values` as a float array without NaN or infinity."""
    array = numbers(values, what)
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but holds NaN or infinity")
    return array
