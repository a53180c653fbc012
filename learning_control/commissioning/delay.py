"""The delay of an arm, from a log of what it was sent and what it reported.

It is the lag at which two signals are most alike, after both are filtered to a band. Only their
shape counts, so the effort may have any unit and sign.
"""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import Log


class _Search(NamedTuple):
    """Where to look for the lag between two signals."""

    band: tuple[float, float]  # Hz
    longest: float  # s


# Feedback turns unstable in this band, and the weight that drives add of themselves lies below it.
_TORQUES = _Search((5.0, 50.0), 0.06)
_POSITIONS = _Search((0.2, 5.0), 0.5)  # the band of the motion itself, and a hobby servo's lag
_VELOCITIES = _Search((0.5, 20.0), 0.06)  # above that, differences of positions are mostly noise
_SHORTEST_LOG = 2.0  # s
_FEWEST_ROWS = 50  # for the filter to settle, however slow the states are
_LEAST_CORRELATION = 0.5  # noise in these bands reaches about 0.3 in the shortest log
# Shares of the sampling rate, which keep the band's edges below half of it and apart.
_HIGHEST_LOW_EDGE = 0.2
_HIGHEST_HIGH_EDGE = 0.4
_MARGIN_ROWS = 2  # searched beyond each end, so that a peak there still has two neighbours


def command_delay(log: Log, takes_positions: bool = False) -> float:
    """The seconds from a state to the effect of the command that answers it.

    For an arm that takes positions, that is the lag of its servos. For one that takes torques, it
    is the lag of the effort behind the command, plus that of the velocity behind the position.

    Args:
        log: With `command` as it stood when each state came: torques, or positions.
        takes_positions: Which of the two it is.

    Raises:
        InputError: The log does not show it.
    """
    answer = log.position if takes_positions else log.effort
    if log.time is None or log.command is None:
        raise InputError(f"{log.source}: has no timed commands; record it with --command-topic")
    if answer is None:
        raise InputError(f"{log.source}: has no effort to compare with the commands; give --delay")
    lag = _lag(log.time, log.command, answer, _POSITIONS if takes_positions else _TORQUES)
    if lag is None:
        raise InputError(
            f"{log.source}: its states do not follow its commands closely enough to time them; "
            f"record over {_SHORTEST_LOG:g} s while the arm is enabled and moves, or give --delay"
        )
    if takes_positions:
        return lag
    # A command is first logged with the state after the one that it answers.
    delay = lag + float(np.median(np.diff(log.time))) / 2
    if log.velocity is not None:
        rate = np.gradient(log.position, axis=0)
        delay += _lag(log.time, rate, log.velocity, _VELOCITIES) or 0.0
    return delay


def _lag(time: Array, cause: Array, effect: Array, search: _Search) -> float | None:
    """By how many s `effect` follows `cause`, both (samples, joints); None if it does not."""
    from scipy.signal import butter, sosfiltfilt

    known = np.isfinite(time + cause.sum(axis=1) + effect.sum(axis=1))
    time, cause, effect = time[known], cause[known], effect[known]
    if len(time) < _FEWEST_ROWS or time[-1] - time[0] < _SHORTEST_LOG:
        return None
    # The rows are taken as evenly spaced: jitter and a few lost ones are in both signals alike.
    period = float(np.median(np.diff(time)))
    low, high = search.band
    if not 0 < period < _HIGHEST_LOW_EDGE / low:
        return None
    high = min(high, _HIGHEST_HIGH_EDGE / period)
    band = butter(2, (low, high), "bandpass", fs=1 / period, output="sos")
    cause, effect = (sosfiltfilt(band, signal, axis=0) for signal in (cause, effect))

    reach = min(int(search.longest / period) + _MARGIN_ROWS, len(time) // 4)
    shifts = np.arange(-_MARGIN_ROWS, reach)
    rows = np.arange(_MARGIN_ROWS, len(time) - reach)
    correlation = np.array([_correlation(cause[rows], effect[rows + shift]) for shift in shifts])
    # Squared and summed, so that the joints that show it best count most.
    likeness = np.sum(correlation**2, axis=1)
    best = int(likeness.argmax())
    if np.abs(correlation[best]).max() < _LEAST_CORRELATION or not 0 < best < len(shifts) - 1:
        return None
    before, at, after = likeness[best - 1 : best + 2]
    between = (after - before) / (2 * (2 * at - before - after))  # the top of their parabola
    return max(0.0, float(shifts[best] + between) * period)


def _correlation(first: Array, second: Array) -> Array:
    """The correlation (joints,) of two filtered signals; zero for a joint that does not vary."""
    size = np.sqrt(np.sum(first**2, axis=0) * np.sum(second**2, axis=0))
    return np.sum(first * second, axis=0) / (size + 1e-12)
