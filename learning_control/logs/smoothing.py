"""Smoothing and differentiating evenly sampled columns, without lag."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.log import Log

_ONE_SIDED = np.array([[-25, 48, -36, 16, -3], [-3, -10, 18, -6, 1]])


def step_of(stretch: Log) -> float:
    """The time step of an evenly sampled log, in s."""
    time = np.asarray(stretch.time)
    return float(time[-1] - time[0]) / (len(time) - 1)


def lowpass(values: Array, step: float, cutoff: float) -> Array:
    """A fourth-order Butterworth filter at `cutoff` Hz, run forward and backward down the rows."""
    if cutoff >= 0.5 / step:
        return values
    from scipy.signal import butter, sosfiltfilt

    sections = butter(4, cutoff, fs=1 / step, output="sos")
    padding = min(len(values) - 1, math.ceil(4 / (cutoff * step)))
    return sosfiltfilt(sections, values, axis=0, padlen=padding)


def derivative(values: Array, step: float) -> Array:
    """Differences of fourth order down the rows: central, but one-sided in two rows at each end."""
    if len(values) < 5:
        return np.asarray(np.gradient(values, step, axis=0))
    rate = np.empty_like(values)
    rate[2:-2] = 8 * (values[3:-1] - values[1:-3]) - (values[4:] - values[:-4])
    rate[:2] = _ONE_SIDED @ values[:5]
    rate[:-3:-1] = -_ONE_SIDED @ values[:-6:-1]
    rate /= 12 * step
    return rate
