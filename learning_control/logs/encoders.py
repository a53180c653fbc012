"""Faults of encoders: angles that wrap at a full turn, single wild readings, and jumps."""

import numpy as np

from learning_control.arrays import Array

_TURN = 2 * np.pi
_SMALLEST_GLITCH = 1e-3  # rad
_SMALLEST_JUMP = 0.1  # rad
_STANDS_OUT = 8.0  # times what is usual


def unwrapped(position: Array) -> tuple[Array, int]:
    """Continuous angles, and how many steps of a full turn (within 15%) were taken out."""
    mended, count = position, 0
    for joint, angle in enumerate(position.T):
        steps = np.diff(angle)
        wraps = np.abs(np.abs(steps) - _TURN) < 0.15 * _TURN
        if not wraps.any() or _usual(np.abs(angle), 0.99) > 1.01 * _TURN:
            continue
        # Amid other large steps (degrees, or rows that are no motion) one of 2π means nothing.
        if (np.abs(steps[~wraps]) > 0.25 * _TURN).sum() > wraps.sum() + 3:
            continue
        wraps = np.abs(steps) > np.pi  # it may also have wrapped during a gap
        turns = np.r_[0, np.cumsum(np.sign(steps) * wraps)]
        if angle[0] > np.pi and np.median(angle - _TURN * turns) > np.pi:
            turns += 1  # kept within 0 to 2π, and the log began just below 0
        mended = position.copy(order="K") if mended is position else mended
        mended[:, joint] -= _TURN * turns
        count += int(wraps.sum())
    return mended, count


def off_line(angle: Array, share: Array | float) -> Array:
    """How far each inner row is from the line between its neighbours, at `share` of the way."""
    return np.abs(angle[1:-1] - angle[:-2] - share * (angle[2:] - angle[:-2]))


def shares(time: Array) -> Array:
    """Where each inner stamp lies between its neighbours, from 0 to 1."""
    return (time[1:-1] - time[:-2]) / (time[2:] - time[:-2])


def glitch_rows(time: Array, position: Array) -> Array:
    """Rows where a joint leaves the line between its neighbours, and at once comes back."""
    if len(time) < 12:
        return np.empty(0, dtype=int)
    with np.errstate(all="ignore"):
        share = np.nan_to_num(shares(time), nan=0.5).clip(0, 1)
    found = np.zeros(len(time), dtype=bool)
    for angle in position.T:
        off = off_line(angle, share)
        rows = np.flatnonzero(off > max(_SMALLEST_GLITCH, _STANDS_OUT * _usual(off, 0.5)))
        padded = np.pad(off, 4)
        beside = padded[np.add.outer(rows + 4, [-1, 1])].max(axis=1)
        around = padded[np.add.outer(rows + 4, [-4, -3, -2, 2, 3, 4])].max(axis=1)
        explained_by_a_late_stamp = np.abs(angle[rows + 2] - angle[rows]) / 2
        is_glitch = (off[rows] > _STANDS_OUT * around) & (
            off[rows] > np.maximum(1.2 * beside, explained_by_a_late_stamp)
        )
        found[rows[is_glitch] + 1] = True
    return np.flatnonzero(found)


def jumps(position: Array) -> Array:
    """A mask of the steps that no motion explains, as when a driver starts from zeros."""
    found = np.zeros(len(position) - 1, dtype=bool)
    for angle in position.T:
        steps = np.abs(np.diff(angle))
        rows = np.flatnonzero(steps > max(_SMALLEST_JUMP, _STANDS_OUT * _usual(steps, 0.98)))
        beside = np.pad(steps, 1)[np.add.outer(rows + 1, [-1, 1])].max(axis=1)
        found[rows[steps[rows] > _STANDS_OUT * beside]] = True
    return found


def _usual(values: Array, quantile: float) -> float:
    return float(np.quantile(values[:: len(values) // 20_011 + 1], quantile))
