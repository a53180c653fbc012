"""What users give a primitive, checked and brought into one shape."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log

MIN_BASES, MAX_BASES = 6, 960
MAX_JOINTS = 256
MAX_DEMONSTRATIONS = 200
MAX_WEIGHTS = 2_000_000  # demonstrations times bases times joints
MAX_ROLLOUT_VALUES = 20_000_000  # rows times joints


class Demonstration(NamedTuple):
    """`position` (n, joints) at `time` (n,), which starts at 0."""

    time: Array
    position: Array
    names: tuple[str, ...]

    @property
    def duration(self) -> float:
        return float(self.time[-1])


def demonstration(
    time: ArrayLike | None, position: ArrayLike, names: Sequence[str] | None = None
) -> Demonstration:
    """Times may start anywhere, be uneven and repeat, but not run backward."""
    if time is None:
        raise InputError("a demonstration needs the time of each row")
    times = finite(time, "time").ravel()
    log = Log(finite(position, "position"), time=times, names=names)
    if not 1 <= len(log.names) <= MAX_JOINTS:
        raise InputError(f"a primitive takes 1 to {MAX_JOINTS} joints, not {len(log.names)}")
    backward = np.flatnonzero(times[1:] < times[:-1])
    if backward.size:
        raise InputError(f"time runs backward at row {backward[0] + 2}; sort the rows by time")
    if len(times) < 2 or times[-1] == times[0]:
        raise InputError("a demonstration needs rows at two different times or more")
    return Demonstration(times - times[0], log.position, log.names)


def point(values: ArrayLike, joints: int, what: str) -> Array:
    """One value for each joint; a single number stands for all."""
    array = finite(values, what)
    if array.shape == (joints,):
        return array.copy()
    if array.ndim:
        raise InputError(f"{what} needs {joints} values, one for each joint, not {array.shape}")
    return np.full(joints, array)


def positive(value: float, what: str) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{what} must be a positive number, not {value}")
    return float(value)


def basis_count(bases: int) -> int:
    if not MIN_BASES <= bases <= MAX_BASES:
        raise InputError(f"bases must be from {MIN_BASES} to {MAX_BASES}, not {bases}")
    return int(bases)


def rollout_times(duration: float, dt: float, joints: int) -> Array:
    """Even times from 0 to `duration`, as near to `dt` apart as fits."""
    steps = positive(duration, "duration") / positive(dt, "dt")
    if steps * joints > MAX_ROLLOUT_VALUES:
        raise InputError(
            f"{steps:.3g} rows of {joints} joints pass the limit of {MAX_ROLLOUT_VALUES:,} "
            "values in a rollout; use a longer time step"
        )
    return np.linspace(0.0, duration, max(round(steps), 1) + 1)
