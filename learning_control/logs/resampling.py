"""From the stamps that a log has to even steps."""

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.log import Log


def usual_step(time: Array) -> float:
    """The median step, in s, between stamps that differ."""
    steps = np.abs(np.diff(time))
    return float(np.median(steps[steps > 0]))


def evenly_sampled(log: Log, step: float) -> Log:
    """`log`, whose time rises, at about `step`, from its first stamp to its last."""
    time = np.asarray(log.time)
    elapsed = time - time[0]
    grid = np.linspace(0, elapsed[-1], max(2, round(elapsed[-1] / step) + 1))
    if len(grid) == len(log) and np.abs(grid - elapsed).max() < 0.01 * step:
        return log.replace(time=time[0] + grid)
    resampled = {
        name: np.column_stack([np.interp(grid, elapsed, column) for column in values.T])
        for name, values in log.quantities.items()
    }
    return log.replace(time=time[0] + grid, **resampled)
