"""Smoothing and differentiating evenly sampled columns without lag, and how much to smooth."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.log import Log

_ONE_SIDED = np.array([[-25, 48, -36, 16, -3], [-3, -10, 18, -6, 1]])
# Real arms do best between these, in Hz. Only a motion that needs it gets more.
_LOWEST, _USUAL_HIGHEST = 5.0, 30.0
_MARGIN = 2.5  # the filter takes less than 0.1% off a motion this far below its cutoff
_BLOCK_ROWS, _MOST_BLOCKS = 2**14, 8
_NEGLIGIBLE_NOISE = 1e-3  # of the acceleration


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


def choose_cutoff(stretch: Log) -> float:
    """In Hz, well above the motion's own frequencies; infinity if there is no noise to remove."""
    if len(stretch) < 32:
        return math.inf
    step = step_of(stretch)
    rows = min(len(stretch), _BLOCK_ROWS)
    count = min(_MOST_BLOCKS, math.ceil(len(stretch) / rows))
    blocks = np.linspace(0, len(stretch) - rows, count, dtype=int)[:, None] + np.arange(rows)
    moves = np.diff(stretch.position[blocks], axis=1)
    frequencies, power = _velocity_spectrum(moves, step)
    of_velocity = _frequency_below(0.95, power, frequencies)
    cutoff = max(_LOWEST, min(5 * of_velocity, _USUAL_HIGHEST), _MARGIN * of_velocity)
    # A small, quick motion shows only in the acceleration; so do rattle and jitter, further up.
    for_acceleration = _MARGIN * _frequency_below(0.5, power * frequencies**2, frequencies)
    if for_acceleration < min(_USUAL_HIGHEST, 0.2 / step):
        cutoff = max(cutoff, for_acceleration)
    velocity = moves if stretch.velocity is None else stretch.velocity[blocks]
    # Noise that the driver has filtered shows only in rows that lie further apart.
    strides = {1, max(1, min(rows // 32, int(1 / (8 * cutoff * step))))}
    return cutoff if any(_is_noisy(velocity[:, ::stride]) for stride in strides) else math.inf


def _velocity_spectrum(moves: Array, step: float) -> tuple[Array, Array]:
    """The power, summed over joints, that stands clear of each encoder's white noise."""
    rows = moves.shape[1]
    edge = np.minimum(np.arange(rows), np.arange(rows)[::-1]) / (0.2 * rows)
    taper = np.sin(0.5 * np.pi * edge.clip(max=1))[:, None] ** 2
    power = (np.abs(np.fft.rfft(moves * taper, axis=1)) ** 2).mean(axis=0)
    frequencies = np.fft.rfftfreq(rows, step)
    white = np.sin(np.pi * frequencies * step)[:, None] ** 2  # what differencing makes of it
    floor = np.median(power[rows // 4 :] / white[rows // 4 :], axis=0) * white
    return frequencies, np.where(power > 30 * floor, power, 0).sum(axis=1)


def _frequency_below(share: float, power: Array, frequencies: Array) -> float:
    total = np.cumsum(power)
    return float(frequencies[np.searchsorted(total, share * total[-1])])


def _is_noisy(velocity: Array) -> bool:
    """Noise roughens most of the rows in motion; a kink in a simulated motion, only a few."""
    roughness = np.linalg.norm(np.diff(velocity, 6, axis=1), axis=2) / 20
    speed = np.linalg.norm(velocity[:, 3:-3], axis=2)
    change = np.sqrt(np.mean(np.square(np.diff(velocity, axis=1)).sum(axis=2)))
    in_motion = speed >= 0.1 * np.quantile(speed, 0.99)
    return bool(np.quantile(roughness[in_motion], 0.6) > _NEGLIGIBLE_NOISE * change)
