"""Smoothing and differentiation of evenly sampled columns without lag, and the filter's cutoff."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.log import Log

_FILTER_ORDER = 4
_PADDING_PERIODS = 4  # of the cutoff, in which the filter forgets how it started
# 12 h f' in the first two rows, from the first five.
_ONE_SIDED = np.array([[-25, 48, -36, 16, -3], [-3, -10, 18, -6, 1]])

# Real arms do best with a cutoff between these, in Hz. Only a motion that needs it gets more.
_LOWEST = 5.0
_USUAL_HIGHEST = 30.0
_USUAL_MARGIN = 5  # times the motion's highest frequency, which keeps the harmonics of friction
_LEAST_MARGIN = 2.5  # the filter takes less than 0.1% off a motion this far below its cutoff

# The spectrum is averaged over a few blocks, so that its cost does not grow with the log.
_BLOCK_ROWS = 2**14
_MOST_BLOCKS = 8
_FEWEST_ROWS = 32  # for a spectrum, or for a level of noise
_TAPERED_SHARE = 0.2  # of a block at each end (a Tukey window), against leakage
_ABOVE_NOISE = 30  # times the noise's median power, which noise itself all but never reaches
_NEGLIGIBLE_NOISE = 1e-3  # of the acceleration


def step_of(stretch: Log) -> float:
    """The time step of an evenly sampled log, in s."""
    time = np.asarray(stretch.time)
    return float(time[-1] - time[0]) / (len(time) - 1)


def lowpass(values: Array, step: float, cutoff: float) -> Array:
    """Filter without lag, by a fourth-order Butterworth filter that runs forward and backward.

    Args:
        values: (samples, ...).
        step: The time between samples, in s.
        cutoff: In Hz. At half the sampling rate or above, `values` are returned as they are.
    """
    if cutoff >= 0.5 / step:
        return values
    from scipy.signal import butter, sosfiltfilt

    sections = butter(_FILTER_ORDER, cutoff, fs=1 / step, output="sos")
    padding = min(len(values) - 1, math.ceil(_PADDING_PERIODS / (cutoff * step)))
    return sosfiltfilt(sections, values, axis=0, padlen=padding)


def derivative(values: Array, step: float) -> Array:
    """Differentiate by differences of fourth order, which are one-sided in two rows at each end.

        f'(i) = (8 (f(i + 1) - f(i - 1)) - (f(i + 2) - f(i - 2))) / (12 step)

    Args:
        values: (samples, columns).
        step: The time between samples, in s.
    """
    if len(values) < 5:
        return np.asarray(np.gradient(values, step, axis=0))
    rate = np.empty_like(values)
    rate[2:-2] = 8 * (values[3:-1] - values[1:-3]) - (values[4:] - values[:-4])
    rate[:2] = _ONE_SIDED @ values[:5]
    rate[::-1][:2] = -_ONE_SIDED @ values[::-1][:5]  # the same, with time reversed
    rate /= 12 * step
    return rate


def choose_cutoff(stretch: Log) -> float:
    """Choose the cutoff for an evenly sampled log, well above the motion's own frequencies.

    Returns:
        The cutoff in Hz, or infinity if there is no noise to remove.
    """
    if len(stretch) < _FEWEST_ROWS:
        return math.inf
    step = step_of(stretch)
    rows = min(len(stretch), _BLOCK_ROWS)
    count = min(_MOST_BLOCKS, math.ceil(len(stretch) / rows))
    blocks = np.linspace(0, len(stretch) - rows, count, dtype=int)[:, None] + np.arange(rows)
    moves = np.diff(stretch.position[blocks], axis=1)
    frequencies, power = _velocity_spectrum(moves, step)

    highest = _frequency_below(0.95, power, frequencies)
    usual = min(_USUAL_MARGIN * highest, _USUAL_HIGHEST)
    cutoff = max(_LOWEST, usual, _LEAST_MARGIN * highest)
    # A small, quick motion shows only in the acceleration. So do rattle and jitter, but they lie
    # above the usual cutoffs, or above a fifth of the sampling rate.
    for_acceleration = _LEAST_MARGIN * _frequency_below(0.5, power * frequencies**2, frequencies)
    if for_acceleration < min(_USUAL_HIGHEST, 0.2 / step):
        cutoff = max(cutoff, for_acceleration)

    velocity = moves if stretch.velocity is None else stretch.velocity[blocks]
    # Noise that the driver has filtered shows only in rows that lie further apart: here, eight to
    # a period of the cutoff.
    stride = max(1, min(rows // _FEWEST_ROWS, int(1 / (8 * cutoff * step))))
    is_noisy = _is_noisy(velocity) or (stride > 1 and _is_noisy(velocity[:, ::stride]))
    return cutoff if is_noisy else math.inf


def _velocity_spectrum(moves: Array, step: float) -> tuple[Array, Array]:
    """The frequencies in Hz, and the power there that stands clear of each encoder's white noise.

    `moves` (blocks, rows, joints) are the differences of the positions. The joints are summed.
    """
    rows = moves.shape[1]
    from_edge = np.minimum(np.arange(rows), np.arange(rows)[::-1]) / (_TAPERED_SHARE * rows)
    taper = np.sin(0.5 * np.pi * from_edge.clip(max=1))[:, None] ** 2
    power = (np.abs(np.fft.rfft(moves * taper, axis=1)) ** 2).mean(axis=0)
    frequencies = np.fft.rfftfreq(rows, step)
    white = np.sin(np.pi * frequencies * step)[:, None] ** 2  # differenced white noise
    upper_half = slice(rows // 4, None)  # of the frequencies, where there is only noise
    floor = np.median(power[upper_half] / white[upper_half], axis=0) * white
    return frequencies, np.where(power > _ABOVE_NOISE * floor, power, 0).sum(axis=1)


def _frequency_below(share: float, power: Array, frequencies: Array) -> float:
    """The frequency below which this `share` of the power lies."""
    total = np.cumsum(power)
    return float(frequencies[np.searchsorted(total, share * total[-1])])


def _is_noisy(velocity: Array) -> bool:
    """Whether most of the rows in motion are rough, in `velocity` (blocks, rows, joints).

    A kink in a simulated motion roughens only a few.
    """
    # A sixth difference removes smooth motion, and weighs its middle row by 20.
    roughness = np.linalg.norm(np.diff(velocity, 6, axis=1), axis=2) / 20
    speed = np.linalg.norm(velocity[:, 3:-3], axis=2)
    usual_change = np.sqrt(np.mean(np.square(np.diff(velocity, axis=1)).sum(axis=2)))
    in_motion = speed >= 0.1 * np.quantile(speed, 0.99)
    return bool(np.quantile(roughness[in_motion], 0.6) > _NEGLIGIBLE_NOISE * usual_change)
