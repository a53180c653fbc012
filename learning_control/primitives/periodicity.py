"""Finding the period of a rhythmic demonstration, and its phase where the pace drifts."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.primitives.basis import DEFAULT_BASES, periodic_basis, periodic_path
from learning_control.primitives.demonstration import Demonstration

# The demonstration is resampled finely enough to place the period, within bounds on size.
_OVERSAMPLING = 4
_FEWEST_SAMPLES = 2**10
_MOST_SAMPLES = 2**16
_LONGEST_SHIFT = 0.75  # of the duration: beyond it, too little overlaps to be compared

# Values of the difference function, in which 0 is an exact repeat and 1 is unrelated.
_STEADY_REPEAT = 0.25  # a dip below this is a repeat at a steady pace
_DRIFTING_REPEAT = 0.7  # cycles whose pace drifts by a fifth still dip below this
_AS_DEEP = 0.03  # dips within this of the deepest are as good, and the shortest of them is taken

_SAME_DIP = 1.3  # noise splits a dip into several, whose shifts lie within this ratio
_UNEXPLAINED_SHARE = 0.05  # of the variance, which the mean cycle of a rhythm may leave
_SHORTER_PERIOD_SLACK = 1.5  # a shorter period is preferred up to this ratio of squared errors
_CLOSED_CYCLE = 0.1  # of the extent: ends that lie this near each other make a single cycle
_SEARCH_DRIFT = 0.1  # cycles over the whole demonstration, by which the period is refined

_DRIFT_GAIN = 0.6  # following the pace must leave at most this share of the error, or it was steady
_DRIFT_ITERATIONS = 8  # of Gauss-Newton, which starts near its answer
_DRIFT_DAMPING = 0.01  # of the mean curvature, for stretches in which nothing moves
_HARMONICS = np.arange(1, 4)  # one of these dominates a human's rhythm


def find_period(demonstration: Demonstration) -> float:
    """The shortest shift after which a demonstration repeats.

    Returns:
        The period in s. It is the whole duration if only the two ends meet.

    Raises:
        InputError: If the motion does not repeat.
    """
    position, duration = demonstration.position, demonstration.duration
    samples = min(max(_OVERSAMPLING * len(position), _FEWEST_SAMPLES), _MOST_SAMPLES)
    times = np.linspace(0, duration, samples)
    even = np.column_stack([np.interp(times, demonstration.time, joint) for joint in position.T])
    extent = np.ptp(even, axis=0).max()
    if extent == 0:
        return duration

    difference = _difference_function(even - even.mean(axis=0))[: int(_LONGEST_SHIFT * samples)]
    dips = _dips(difference)
    deep_enough = min(difference[dips].min(initial=1) + _AS_DEEP, _STEADY_REPEAT)
    steady_period = _first_dip(times, difference, dips[difference[dips] < deep_enough])
    shortest_period = _first_dip(times, difference, dips)

    # Cycles at an unsteady pace make a shallow dip, so the first is tried with its pace followed.
    if shortest_period and shortest_period != steady_period:
        if steady_period:
            allowed = _SHORTER_PERIOD_SLACK * _error_with_drift(demonstration, steady_period)
        else:
            allowed = _UNEXPLAINED_SHARE * position.var(axis=0).sum()
        if _error_with_drift(demonstration, shortest_period) < allowed:
            return shortest_period
    if steady_period:
        return _refined_period(demonstration, steady_period, times[1])
    if np.abs(even[-1] - even[0]).max() > _CLOSED_CYCLE * extent:
        raise InputError("the motion does not repeat; show two cycles, or give the period")
    return duration


def cycle_phase(demonstration: Demonstration, period: float) -> Array:
    """How many cycles have passed at each row, following a pace that drifts.

    Args:
        demonstration: Of a rhythm. With under two cycles, its pace is taken to be steady.
        period: The mean period in s.

    Returns:
        (samples,) in cycles, from 0.
    """
    position = demonstration.position
    steady = demonstration.time / period
    if steady[-1] < 2 or not np.ptp(position, axis=0).any():
        return steady

    # The drift is a broken line with a knot every half cycle, refined by Gauss-Newton steps.
    knots = np.linspace(0, steady[-1], round(2 * steady[-1]) + 1)
    drift = _rough_drift(position, steady, knots)
    for _ in range(_DRIFT_ITERATIONS):
        phase = steady + np.interp(steady, knots, drift)
        weights, _ = mean_cycle(position, phase, DEFAULT_BASES)
        cycle, slope, _ = periodic_path(weights).along(phase)
        gradient = _sums_at_knots(((position - cycle) * slope).sum(axis=1), steady, knots)
        curvature = _sums_at_knots((slope**2).sum(axis=1), steady, knots)
        drift += gradient / (curvature + _DRIFT_DAMPING * curvature.mean())

    phase = steady + np.interp(steady, knots, drift - drift[0])
    is_better = _squared_error(position, phase) < _DRIFT_GAIN**2 * _squared_error(position, steady)
    return phase if is_better else steady


def mean_cycle(position: Array, phase: Array, bases: int) -> tuple[Array, Array]:
    """Fit one cycle to all the cycles of a demonstration.

    Args:
        position: (samples, joints).
        phase: (samples,) in cycles.
        bases: The number of basis functions.

    Returns:
        The weights (bases, joints), and each joint's RMS distance (joints,) from that cycle.
    """
    within_cycle = phase % 1.0
    order = np.argsort(within_cycle)
    weights, error = periodic_basis(bases).fit(within_cycle[order], position[order] - position[0])
    return weights + position[0], error


def _difference_function(values: Array) -> Array:
    """The mean squared difference of centred `values` from themselves, for each shift in rows.

    It is scaled so that unrelated rows give 1. The products come from the autocorrelation.
    """
    count = len(values)
    power = (np.abs(np.fft.rfft(values, 2 * count, axis=0)) ** 2).sum(axis=1)
    autocorrelation = np.fft.irfft(power)[:count]
    squares = (values**2).sum(axis=1)
    overlapping_squares = (np.cumsum(squares) + np.cumsum(squares[::-1]))[::-1]
    overlapping_rows = np.arange(count, 0, -1)
    return (overlapping_squares - 2 * autocorrelation) / (2 * squares.mean() * overlapping_rows)


def _dips(difference: Array) -> Array:
    """The shifts in rows at which the motion comes back, after it has once been unlike itself."""
    inner = difference[1:-1]
    is_minimum = (inner <= difference[:-2]) & (inner <= difference[2:])
    has_left = np.maximum.accumulate(inner) > 1
    return 1 + np.flatnonzero(is_minimum & has_left & (inner < _DRIFTING_REPEAT))


def _first_dip(times: Array, difference: Array, dips: Array) -> float | None:
    """The shift in s of the first of the `dips`, if there are any."""
    if not dips.size:
        return None
    parts = dips[dips < _SAME_DIP * dips[0]]
    return float(times[parts[difference[parts].argmin()]])


def _refined_period(demonstration: Demonstration, rough: float, resolution: float) -> float:
    """The steady period near `rough` whose mean cycle fits best."""
    from scipy.optimize import minimize_scalar  # SciPy is slow to import

    reach = max(resolution, _SEARCH_DRIFT * rough**2 / demonstration.duration)
    best = minimize_scalar(
        lambda period: _squared_error(demonstration.position, demonstration.time / period),
        bounds=(rough - reach, rough + reach),
        options={"xatol": 1e-7 * rough},
    )
    return float(best.x)


def _error_with_drift(demonstration: Demonstration, period: float) -> float:
    return _squared_error(demonstration.position, cycle_phase(demonstration, period))


def _squared_error(position: Array, phase: Array) -> float:
    """The mean squared distance of the rows from their mean cycle."""
    _, errors = mean_cycle(position, phase, DEFAULT_BASES)
    return float(np.sum(errors**2))


def _rough_drift(position: Array, steady: Array, knots: Array) -> Array:
    """The drift in cycles at each knot, from the phase of the strongest harmonic about it."""
    centred = position - position.mean(axis=0)
    spectra = []  # (knots, harmonics, joints), each over one cycle
    for middle in knots.clip(0.5, steady[-1] - 0.5):
        rows = slice(*steady.searchsorted([middle - 0.5, middle + 0.5]))
        spectra.append(np.exp(-2j * np.pi * np.outer(_HARMONICS, steady[rows])) @ centred[rows])
    strongest = (np.abs(spectra) ** 2).sum(axis=(0, 2)).argmax()
    local = np.array(spectra)[:, strongest]
    advances = np.angle((local[1:] * local[:-1].conj()).sum(axis=1)) / (2 * np.pi)
    return np.append(0.0, np.cumsum(advances)) / _HARMONICS[strongest]


def _sums_at_knots(values: Array, places: Array, knots: Array) -> Array:
    """Share each of `values` between the two even `knots` on either side of its place."""
    scaled = (places / knots[1]).clip(max=len(knots) - 1 - 1e-9)
    left = scaled.astype(int)
    share = scaled - left
    to_left = np.bincount(left, values * (1 - share), len(knots))
    to_right = np.bincount(left + 1, values * share, len(knots))
    return to_left + to_right
