"""Finding the period of a demonstration, and averaging its cycles."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.primitives.basis import periodic
from learning_control.primitives.checks import Demonstration
from learning_control.primitives.shaping import USUAL_BASES

SAME_AGAIN = 0.25  # mean squared difference one period on, as a share of that between any two rows


def find_period(shown: Demonstration) -> float:
    """The shortest shift after which the motion repeats; the whole of it, if only its ends meet."""
    from scipy.optimize import minimize_scalar

    times = np.linspace(0, shown.duration, min(max(4 * len(shown.time), 1024), 2**16))
    even = np.column_stack([np.interp(times, shown.time, joint) for joint in shown.position.T])
    extent = np.ptp(even, axis=0).max()
    if extent == 0:
        return shown.duration
    difference = _self_difference(even - even.mean(axis=0))[: len(times) * 3 // 4]
    inner = difference[1:-1]
    is_dip = (inner <= difference[:-2]) & (inner <= difference[2:]) & (inner < SAME_AGAIN)
    dips = 1 + np.flatnonzero(is_dip & (np.maximum.accumulate(inner) > 1))
    if not dips.size:
        if np.abs(even[-1] - even[0]).max() > 0.1 * extent:
            raise InputError("the motion does not repeat; show two cycles, or give the period")
        return shown.duration
    good = dips[difference[dips] < difference[dips].min() + 0.03]
    first = good[good < 1.3 * good[0]]  # noise makes several dips of one
    rough, step = times[first[difference[first].argmin()]], times[1]
    reach = max(step, 0.1 * rough**2 / shown.duration)
    best = minimize_scalar(
        lambda period: float(np.sum(fold(shown, period, USUAL_BASES)[1] ** 2)),
        bounds=(rough - reach, rough + reach),
        options={"xatol": 1e-7 * rough},
    )
    return float(best.x)


def _self_difference(values: Array) -> Array:
    """Mean squared difference of centred `values` from themselves, by shift; 1 is unrelated."""
    count = len(values)
    power = (np.abs(np.fft.rfft(values, 2 * count, axis=0)) ** 2).sum(axis=1)
    squares = (values**2).sum(axis=1)
    overlap = (np.cumsum(squares) + np.cumsum(squares[::-1]))[::-1]
    return (overlap - 2 * np.fft.irfft(power)[:count]) / (
        2 * squares.mean() * np.arange(count, 0, -1)
    )


def fold(shown: Demonstration, period: float, bases: int) -> tuple[Array, Array]:
    """The weights of the mean cycle, and each joint's RMS distance from it."""
    phase = shown.time / period % 1.0
    order = np.argsort(phase)
    weights, error = periodic(bases).fit(phase[order], shown.position[order] - shown.position[0])
    return weights + shown.position[0], error
