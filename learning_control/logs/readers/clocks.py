"""Which of a file's clocks to believe."""

from collections.abc import Mapping, Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.readers.spellings import time_spelling
from learning_control.logs.readers.vocabulary import TICKS_PER_SECOND

Clock = tuple[Array, str | None]  # the readings, and their unit if the file names it


def clock_columns(header: Sequence[str]) -> list[int]:
    """The columns that hold a time, the best first."""
    found = {index: time_spelling(name) for index, name in enumerate(header)}
    return sorted((index for index in found if found[index]), key=lambda i: (found[i] or ())[:1])


def best_clock(columns: Mapping[str, Array], notes: list[str]) -> Clock:
    """The first of these columns that runs. Whole seconds and their nanoseconds make one."""
    clocks: dict[tuple[int, str | None], Array] = {}
    for name, readings in columns.items():
        clocks.setdefault(time_spelling(name) or (0, None), readings)
    for (rank, unit), fraction in list(clocks.items()):
        seconds = clocks.get((rank, "s"))
        if seconds is not None and unit in ("us", "ns") and not (seconds % 1 > 0).any():
            clocks[rank, "s"] = seconds + fraction / TICKS_PER_SECOND[unit]
            del clocks[rank, unit]
    (rank, unit), readings = next(iter(clocks.items()))
    for (_, other_unit), other in list(clocks.items())[1:]:
        if _runs(readings):
            return (_with_unset_filled(readings, other) if rank == 0 else readings), unit
        if _runs(other):
            notes.append("its stamps do not advance, so the times of receipt were used")
            return other, other_unit
    return readings, unit


def _runs(readings: Array) -> bool:
    readings = readings[np.isfinite(readings)]
    is_set = np.count_nonzero(readings) >= 0.5 * len(readings) > 0
    return bool(is_set and np.count_nonzero(np.diff(readings)) >= 0.02 * (len(readings) - 1))


def _with_unset_filled(stamps: Array, received: Array) -> Array:
    """A stamp of zero after the first was never set; place it by its time of receipt."""
    unset = stamps == 0
    known = (stamps > 0) & np.isfinite(received)
    if not known.any() or not unset.any():
        return stamps
    span = np.ptp(stamps[known])
    if stamps[known].min() <= span:  # a simulation's clock, which does start at zero
        return stamps
    return np.where(unset, np.interp(received, received[known], stamps[known]), stamps)
