"""Mending a demonstration. A primitive repeats what it is shown, so a fault would become a jolt."""

import math
from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.cleaning import Repairs, clean, complete_rows
from learning_control.logs.encoders import jumps
from learning_control.logs.log import Log
from learning_control.primitives import quaternions

_FEWEST_UPDATES = 8  # of a sensor, to tell its rate
_LEAP = 8.0  # times the usual step, as for any jump of an encoder
_MOST_STRAY_ROWS = 4


def mended(log: Log, has_quaternion: bool = False) -> Log:
    """The positions of `log` as one evenly sampled motion.

    Beside what `clean` mends, it drops what a driver sent before it had a reading, and fills in
    between the readings of a sensor that is slower than the log.
    """
    log = log.replace(velocity=None, acceleration=None, effort=None, command=None)
    log = _without_blank_rows(complete_rows(log, Repairs()))
    if has_quaternion:  # before cleaning, which would interpolate between q and -q
        turns = quaternions.continuous(log.position[:, -4:])
        log = log.replace(position=np.hstack([log.position[:, :-4], turns]))
    return _without_jumps(_at_sensor_rate(clean(log, bridge_gaps=True)[0][0]))


def on_one_turn(logs: Sequence[Log]) -> list[Log]:
    """The logs with angles moved by a whole turn where that brings them beside the first log's.

    A joint that rests at π is reported as π in one run and as -π in the next.
    """
    moved = []
    for log in logs:
        apart = log.position[0] - logs[0].position[0]
        is_wrapped = np.abs(np.abs(apart) - math.tau) < 0.25 * math.tau
        is_angle = np.abs([log.position[0], logs[0].position[0]]).max(axis=0) <= 1.01 * math.tau
        turns = np.sign(apart) * (is_wrapped & is_angle)
        moved.append(log.replace(position=log.position - math.tau * turns))
    return moved


def _without_blank_rows(log: Log) -> Log:
    """Drop each run of rows that are zero for every joint, unless the motion leads there."""
    is_blank: Array = np.asarray(~log.position.any(axis=1))
    steps = np.abs(np.diff(log.position, axis=0)).max(axis=1)
    real_steps = steps[~is_blank[1:] & ~is_blank[:-1] & (steps > 0)]
    if not real_steps.size:
        return log
    keep = np.ones(len(log), dtype=bool)
    edges = np.flatnonzero(np.diff(is_blank, prepend=False, append=False))
    for first, end in edges.reshape(-1, 2):
        borders = [steps[row] for row in (first - 1, end - 1) if 0 <= row < len(steps)]
        keep[first:end] = min(borders) <= _LEAP * np.quantile(real_steps, 0.9)
    return log.rows(keep)


def _at_sensor_rate(log: Log) -> Log:
    """Where a joint's reading is repeated from row to row, join its readings by a smooth curve."""
    updates = [np.flatnonzero(np.diff(column)) + 1 for column in log.position.T]
    spacings = [np.diff(rows) for rows in updates if len(rows) >= _FEWEST_UPDATES]
    hold = int(min((np.quantile(spacing, 0.25) for spacing in spacings), default=1))
    if hold < 2:
        return log
    from scipy.interpolate import Akima1DInterpolator

    count = len(log)
    kept = np.linspace(0, count - 1, max(round(count / hold), 2) + 1)
    columns = []
    for column, rows in zip(log.position.T, updates, strict=True):
        # A reading that lasts longer than usual was taken again just before it changed.
        lasted = np.diff(rows, prepend=0) >= 2 * hold
        known = np.unique(np.r_[0, rows, rows[lasted] - hold, count // 2 * (not rows.size)])
        known = np.r_[known, max(count - 1, known[-1] + hold)]
        columns.append(Akima1DInterpolator(known, column[known.clip(max=count - 1)])(kept))
    time = np.interp(kept, np.arange(count), np.asarray(log.time))
    return log.replace(position=np.column_stack(columns), time=time)


def _without_jumps(log: Log) -> Log:
    """Drop stray rows, or a stale reading, at either end. A jump within the motion is refused."""
    cuts: Array = np.flatnonzero(jumps(log.position)) + 1
    first, end = 0, len(log)
    for cut in cuts.tolist():
        if _is_stray(log.position[first:cut]):
            first = cut
        elif _is_stray(log.position[cut:end]):
            end = min(cut, end)
        else:
            time = np.asarray(log.time)
            raise InputError(
                f"{log.source}: its position jumps after {time[cut] - time[0]:.3g} s; "
                "keep one side of that with --seconds"
            )
    return log.rows(slice(first, end))


def _is_stray(position: Array) -> bool:
    return len(position) <= _MOST_STRAY_ROWS or not np.ptp(position, axis=0).any()
