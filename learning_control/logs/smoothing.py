"""Smoothing and differentiating evenly sampled columns, without lag."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.log import Log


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
    """Central differences down the rows: of fourth order, and of second in two rows at each end."""
    rate = np.gradient(values, step, axis=0, edge_order=2 if len(values) > 2 else 1)
    rate[2:-2] += (rate[2:-2] - (values[4:] - values[:-4]) / (4 * step)) / 3
    return rate


def choose_cutoff(stretch: Log) -> float:
    """A cutoff in Hz that keeps the motion; infinity where there is no noise to remove."""
    step = step_of(stretch)
    velocity = derivative(stretch.position, step) if stretch.velocity is None else stretch.velocity
    if len(velocity) < 32:
        return math.inf
    noise = np.median(np.abs(np.diff(velocity, 6, axis=0)), axis=0) / 20
    if np.linalg.norm(noise) < 1e-3 * np.linalg.norm(np.diff(velocity, axis=0).std(axis=0)):
        return math.inf
    slow = stretch.position
    power = (
        np.abs(np.fft.rfft(np.diff(slow, axis=0) * np.hanning(len(slow) - 1)[:, None], axis=0)) ** 2
    ).sum(1)
    band = np.fft.rfftfreq(len(slow) - 1, step)[
        np.searchsorted(np.cumsum(power), 0.95 * power.sum())
    ]
    return float(np.clip(5 * band, 5.0, 30.0))
