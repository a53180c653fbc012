"""From the stamps that a log has to even steps."""

from itertools import permutations

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.encoders import off_line, shares
from learning_control.logs.log import Log


def usual_step(time: Array) -> float:
    """The median step, in s, between stamps that differ."""
    steps = np.abs(np.diff(time))
    return float(np.median(steps[steps > 0]))


def restamped(log: Log) -> Log:
    """`log` with even stamps, if the rows were taken evenly and only their stamps jitter.

    That is so where the positions lie on a smoother curve by row number than by stamp.
    """
    time = np.asarray(log.time)
    if len(log) < 3 or not (np.diff(time) > 0).all():
        return log
    even = np.linspace(time[0], time[-1], len(log))
    stray_steps = np.abs(even - time).max() / (even[1] - even[0])
    if stray_steps > min(20, 0.5 + 0.01 * len(log)):
        return log
    if stray_steps > 1e-3:  # below that, it is the rounding of seconds since 1970
        by_row, by_stamp = (
            sum(np.square(off_line(angle, share)).sum() for angle in log.position.T)
            for share in (0.5, shares(time))
        )
        if by_stamp < by_row:
            return log
    return log.replace(time=even)


def evenly_sampled(log: Log, step: float) -> Log:
    """`log`, whose time rises, at about `step` from its first stamp to its last."""
    time = np.asarray(log.time)
    elapsed = time - time[0]
    grid = np.linspace(0, elapsed[-1], max(2, round(elapsed[-1] / step) + 1))
    if np.abs(elapsed - np.linspace(0, elapsed[-1], len(log))).max() < 1e-3 * step:
        return log
    rows, weights = _interpolation(elapsed, grid)
    resampled = {
        name: np.array([(column[rows] * weights).sum(axis=0) for column in values.T]).T
        for name, values in log.signals.items()
    }
    return log.replace(time=time[0] + grid, **resampled)


def _interpolation(time: Array, grid: Array) -> tuple[Array, Array]:
    """(rows, weights), each (4, grid): the cubic through the nearest four rows.

    Straight lines would put noise into a second derivative. They serve only where the four stamps
    are so uneven that a cubic would amplify the noise of the rows.
    """
    left = (np.searchsorted(time, grid, side="right") - 1).clip(0, len(time) - 2)
    order = min(4, len(time))
    rows = (left - 1).clip(0, len(time) - order) + np.arange(order)[:, None]
    stamps = time[rows]
    weights = np.ones(rows.shape)
    for one, other in permutations(range(order), 2):
        weights[one] *= (grid - stamps[other]) / (stamps[one] - stamps[other])
    share = (grid - time[left]) / (time[left + 1] - time[left])
    straight = (rows == left) * (1 - share) + (rows == left + 1) * share
    return rows, np.where(np.abs(weights).sum(axis=0) > 3, straight, weights)
