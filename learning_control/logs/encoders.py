"""Faults of encoders: angles that wrap at a full turn, and single wild readings."""

import numpy as np

from learning_control.arrays import Array

_SMALLEST_GLITCH = 1e-3  # rad
_GLITCH_FACTOR = 8.0


def unwrapped(position: Array) -> tuple[Array, int]:
    """Continuous angles, and how many jumps of a full turn (within 15%) were taken out."""
    steps = np.diff(position, axis=0)
    wraps = np.abs(np.abs(steps) - 2 * np.pi) < 0.3 * np.pi
    if not wraps.any():
        return position, 0
    position = position.copy()
    position[1:] -= 2 * np.pi * np.cumsum(np.sign(steps) * wraps, axis=0)
    return position, int(wraps.sum())


def glitch_rows(time: Array, position: Array) -> Array:
    """Rows where a joint leaves the line between its neighbours far more than the rows around."""
    if len(time) < 12:
        return np.empty(0, dtype=int)
    share = (time[1:-1] - time[:-2]) / (time[2:] - time[:-2])
    found = np.zeros(len(time), dtype=bool)
    for angle in position.T:
        off = np.abs(angle[1:-1] - angle[:-2] - share * (angle[2:] - angle[:-2]))
        rows = np.flatnonzero(off > max(_SMALLEST_GLITCH, _GLITCH_FACTOR * off.mean()))
        around = np.pad(off, 4)[np.add.outer(rows + 4, [-4, -3, -2, 2, 3, 4])].max(axis=1)
        found[rows[off[rows] > _GLITCH_FACTOR * around] + 1] = True
    return np.flatnonzero(found)
