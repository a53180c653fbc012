"""Faults of encoders: angles that wrap at a full turn, single wild readings, and jumps."""

import numpy as np

from learning_control.arrays import Array

_TURN = 2 * np.pi
_WRAP_TOLERANCE = 0.15 * _TURN  # by which the joint may move in the step in which it wraps
_LARGEST_WRAPPED = 1.01 * _TURN  # a driver that reports more does not wrap
_STRAY_LEAPS = 3  # other large steps that a log may have, as at its gaps

_SMALLEST_GLITCH = 1e-3  # rad; a smaller one may be a step of a coarse encoder
_SMALLEST_JUMP = 0.1  # rad; more than a fast joint moves between two rows at 50 Hz
_STANDS_OUT = 8.0  # times what is usual, which normal noise does not reach in the longest log
_ABOVE_NEIGHBOURS = 1.2  # a glitch puts its neighbours half as far off their lines; a step, as far
_FEWEST_ROWS = 12  # to tell what is usual around a glitch
_SAMPLED_ROWS = 20_011  # for a quantile of a long log


def unwrapped(position: Array) -> tuple[Array, int]:
    """Take the steps of a full turn out of angles that a driver keeps within one turn.

    Args:
        position: (samples, joints) in rad.

    Returns:
        The continuous angles, and the number of steps that were taken out.
    """
    mended = position
    count = 0
    for joint, angle in enumerate(position.T):
        steps = np.diff(angle)
        if not _is_wrapped(angle, steps):
            continue
        wraps = np.abs(steps) > np.pi  # it may also have wrapped during a gap
        turns = np.r_[0, np.cumsum(np.sign(steps) * wraps)]
        if angle[0] > np.pi and np.median(angle - _TURN * turns) > np.pi:
            turns += 1  # kept within 0 to 2π, and the log began just below 0
        if mended is position:
            mended = position.copy(order="K")
        mended[:, joint] -= _TURN * turns
        count += int(wraps.sum())
    return mended, count


def distance_from_chord(angle: Array, share: Array | float) -> Array:
    """How far each inner row is from the line between its neighbours, at `share` of the way."""
    return np.abs(angle[1:-1] - angle[:-2] - share * (angle[2:] - angle[:-2]))


def stamp_fractions(time: Array) -> Array:
    """Where each inner stamp lies between its neighbours, from 0 to 1."""
    return (time[1:-1] - time[:-2]) / (time[2:] - time[:-2])


def glitch_rows(time: Array, position: Array) -> Array:
    """Find the rows where a joint leaves the line between its neighbours, and at once comes back.

    Args:
        time: (samples,) in s.
        position: (samples, joints) in rad.

    Returns:
        Their indices.
    """
    if len(time) < _FEWEST_ROWS:
        return np.empty(0, dtype=int)
    with np.errstate(all="ignore"):
        share = np.nan_to_num(stamp_fractions(time), nan=0.5).clip(0, 1)
    found = np.zeros(len(time), dtype=bool)
    for angle in position.T:
        off = distance_from_chord(angle, share)  # off[i] is that of row i + 1
        if off.max() <= _SMALLEST_GLITCH:
            continue
        threshold = max(_SMALLEST_GLITCH, _STANDS_OUT * _sampled_quantile(off, 0.5))
        suspects = np.flatnonzero(off > threshold)
        if not suspects.size:
            continue
        neighbours = _largest_near(off, suspects, [-1, 1])
        surroundings = _largest_near(off, suspects, [-4, -3, -2, 2, 3, 4])
        from_a_late_stamp = np.abs(angle[suspects + 2] - angle[suspects]) / 2
        is_glitch = (
            (off[suspects] > _STANDS_OUT * surroundings)
            & (off[suspects] > _ABOVE_NEIGHBOURS * neighbours)
            & (off[suspects] > from_a_late_stamp)
        )
        found[suspects[is_glitch] + 1] = True
    return np.flatnonzero(found)


def jumps(position: Array) -> Array:
    """Find the steps that no motion explains, as when a driver starts from zeros.

    Args:
        position: (samples, joints) in rad.

    Returns:
        (samples - 1,): whether any joint jumps from each row to the next.
    """
    found = np.zeros(len(position) - 1, dtype=bool)
    for angle in position.T:
        steps = np.abs(np.diff(angle))
        if steps.max(initial=0.0) <= _SMALLEST_JUMP:
            continue
        threshold = max(_SMALLEST_JUMP, _STANDS_OUT * _sampled_quantile(steps, 0.98))
        suspects = np.flatnonzero(steps > threshold)
        is_jump = steps[suspects] > _STANDS_OUT * _largest_near(steps, suspects, [-1, 1])
        found[suspects[is_jump]] = True
    return found


def _is_wrapped(angle: Array, steps: Array) -> bool:
    """Whether a joint stays within a turn, and steps by about a whole one somewhere."""
    is_turn = np.abs(np.abs(steps) - _TURN) < _WRAP_TOLERANCE
    if not is_turn.any() or _sampled_quantile(np.abs(angle), 0.99) > _LARGEST_WRAPPED:
        return False
    # Amid other large steps (degrees, or rows that are no motion) one of 2π means nothing.
    other_leaps = (np.abs(steps[~is_turn]) > _TURN / 4).sum()
    return bool(other_leaps <= is_turn.sum() + _STRAY_LEAPS)


def _largest_near(values: Array, rows: Array, offsets: list[int]) -> Array:
    """For each of `rows`, the largest of `values` at these offsets, with zero past the ends."""
    reach = max(offsets)
    return np.pad(values, reach)[np.add.outer(rows + reach, offsets)].max(axis=1)


def _sampled_quantile(values: Array, quantile: float) -> float:
    return float(np.quantile(values[:: len(values) // _SAMPLED_ROWS + 1], quantile))
