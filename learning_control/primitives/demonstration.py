"""A demonstration: the positions over time from which a primitive is learned."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives.arguments import MAX_DEMONSTRATIONS, MAX_JOINTS

TimesAndPositions = Iterable[tuple[ArrayLike | None, ArrayLike]]
"""Demonstrations as users give them: pairs of time (samples,) and position (samples, joints)."""


class Demonstration(NamedTuple):
    """A checked demonstration.

    Attributes:
        time: (samples,) in s, from 0.
        position: (samples, joints) in rad or m.
        names: Of the joints.
    """

    time: Array
    position: Array
    names: tuple[str, ...]

    @property
    def duration(self) -> float:
        """In s."""
        return float(self.time[-1])


def checked_demonstration(
    time: ArrayLike | None, position: ArrayLike, names: Sequence[str] | None = None
) -> Demonstration:
    """Check one demonstration, and move its first time to 0.

    Args:
        time: (samples,) in s. Times may start anywhere, be uneven and repeat.
        position: (samples, joints) in rad or m.
        names: Of the joints; by default they are numbered.

    Raises:
        InputError: If a value is not finite, or time runs backward or stands still.
    """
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


def checked_demonstrations(
    pairs: TimesAndPositions, names: Sequence[str] | None = None
) -> list[Demonstration]:
    """Check several demonstrations as `checked_demonstration` does.

    Raises:
        InputError: Also if they differ in their number of joints. It says which one is wrong.
    """
    given = list(pairs)
    if not 1 <= len(given) <= MAX_DEMONSTRATIONS:
        raise InputError(f"give 1 to {MAX_DEMONSTRATIONS} demonstrations, not {len(given)}")
    demonstrations = []
    for number, pair in enumerate(given, start=1):
        try:
            time, position = pair
            demonstrations.append(checked_demonstration(time, position, names))
        except (TypeError, ValueError) as error:
            raise InputError(f"demonstration {number} (time, position): {error}") from error
    joints = [len(demonstration.names) for demonstration in demonstrations]
    if len(set(joints)) > 1:
        raise InputError(f"demonstrations need the same joints, but have {joints} of them")
    return demonstrations
