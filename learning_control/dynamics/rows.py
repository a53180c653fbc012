"""From logs to the rows that a model learns from or is scored on."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.friction_memory import dahl_states
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.preparing import Prepared
from learning_control.logs.smoothing import lowpass
from learning_control.regression.sampling import spread_rows

_RESTING_SHARE = 0.1  # of the typical speed; and the weight of a slower row when thinning
_SLOW_SPEED = 0.05  # rad/s a joint, which is motion however fast the rest of the log is
_LARGEST_VALUE = 1e9
_ENOUGH_ROWS = 2000


class Rows(NamedTuple):
    """In order of time: `states` (n, 3 J), which are (q, qd, qdd), and `torque` (n, J)."""

    states: Array
    torque: Array

    @classmethod
    def of(cls, prepared: Sequence[Prepared], most: int) -> "Rows":
        """At most `most` rows from all stretches, few of them from where the robot stands still."""
        return Selection(prepared, most).rows()

    def take(self, which: Array | slice) -> "Rows":
        return Rows(self.states[which], self.torque[which])

    def thinned(self, most: int) -> "Rows":
        return self.take(spread_rows(len(self.states), most))


class Selection:
    """The choice of at most `most` rows. It keeps their stretches, for what depends on time."""

    def __init__(self, prepared: Sequence[Prepared], most: int) -> None:
        stretches = [stretch for one in prepared for stretch in one.stretches]
        speed = np.concatenate([np.abs(np.asarray(s.velocity)).sum(axis=1) for s in stretches])
        chosen = np.arange(len(speed))
        most = min(most, max(_ENOUGH_ROWS, sum(map(_informative_rows, prepared))))
        if len(speed) > most:
            typical = np.quantile(speed[:: len(speed) // most], 0.99)
            slow = _SLOW_SPEED * len(stretches[0].names)
            moves = speed >= min(_RESTING_SHARE * typical, slow)
            chosen = chosen[moves | (chosen % round(1 / _RESTING_SHARE) == 0)]
            chosen = chosen[spread_rows(len(chosen), most)]
        starts = np.cumsum([0, *map(len, stretches)])
        pieces = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
        self._cutoffs = [one.cutoff for one in prepared for _ in one.stretches]
        self._picks = [
            (stretch, piece - start)
            for stretch, piece, start in zip(stretches, pieces, starts[:-1], strict=True)
        ]

    @property
    def is_timed(self) -> bool:
        return all(has_clock(stretch) for stretch, _ in self._picks)

    @property
    def redundancy(self) -> float:
        """How many successive rows share one independent value of noise, through the smoothing."""
        rows = independent = 0.0
        for (stretch, picked), cutoff in zip(self._picks, self._cutoffs, strict=True):
            is_smoothed = math.isfinite(cutoff) and stretch.time is not None
            values = 2.0 * cutoff * np.ptp(np.asarray(stretch.time)) if is_smoothed else math.inf
            rows, independent = rows + len(picked), independent + min(values, len(picked))
        return rows / max(independent, 1.0)

    def rows(self) -> Rows:
        table = np.vstack([_table(stretch, rows) for stretch, rows in self._picks])
        return Rows(*map(np.ascontiguousarray, np.hsplit(table, [3 * table.shape[1] // 4])))

    def later(self, seconds: float) -> Rows:
        """What was logged `seconds` after each row. It needs `is_timed`."""
        tables = []
        for stretch, rows in self._picks:
            time = np.asarray(stretch.time)
            quantities = stretch.quantities.values()
            tables.append(np.hstack([at_times(time[rows] + seconds, time, q) for q in quantities]))
        table = np.vstack(tables)
        return Rows(*np.hsplit(table, [3 * table.shape[1] // 4]))

    def dahl_states(self, widths: Array) -> Array:
        """(n, J, K), from the whole of each stretch, and smoothed as its effort was."""
        states = [
            dahl_states(stretch.position, widths, rows, smoother(stretch, cutoff))
            for (stretch, rows), cutoff in zip(self._picks, self._cutoffs, strict=True)
        ]
        return np.vstack(states)


def has_clock(log: Log) -> bool:
    """Whether the log has times, and they advance."""
    return log.time is not None and bool(np.ptp(log.time) > 0 or len(log) == 1)


def smoother(log: Log, cutoff: float | None) -> Callable[[Array], Array] | None:
    """The low-pass filter at `cutoff` Hz for the rows of `log`, if they have one."""
    if cutoff is None or log.time is None or len(log) < 2:
        return None
    step = float(np.median(np.diff(log.time)))
    return partial(lowpass, step=step, cutoff=cutoff) if step > 0 else None


def at_times(wanted: Array, time: Array, values: Array) -> Array:
    """`values` (n, k) at the rising `time` (n,), interpolated linearly and held at the ends."""
    place = np.interp(wanted, time, np.arange(len(time)))
    before = place.astype(int)
    after = np.minimum(before + 1, len(time) - 1)
    return values[before] + (place - before)[:, None] * (values[after] - values[before])


def _informative_rows(prepared: Prepared) -> int:
    """Smoothed rows that lie closer than a quarter of the cutoff's period tell nothing new."""
    if math.isinf(prepared.cutoff):
        return sum(map(len, prepared.stretches))
    seconds = sum(np.ptp(np.asarray(stretch.time)) for stretch in prepared.stretches)
    return math.ceil(4.0 * prepared.cutoff * seconds)


def _table(stretch: Log, rows: Array) -> Array:
    table = np.hstack([values[rows] for values in stretch.quantities.values()])
    if np.abs(table).max(initial=0.0) > _LARGEST_VALUE:
        raise InputError(f"{stretch.source}: holds values beyond 1e9; check its columns and units")
    return table
