"""The rhythmic primitive: one cycle, averaged over all that were shown, repeated for ever."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives.basis import USUAL_BASES, periodic
from learning_control.primitives.constrained_motion import ConstrainedMotion
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.motion import Motion, Plan
from learning_control.primitives.primitive import Primitive
from learning_control.primitives.validation import (
    Demonstration,
    basis_count,
    demonstration,
    point,
    positive,
    rollout_times,
)

SAME_AGAIN = 0.25  # mean squared difference one period on, as a share of that between any two rows
_MUCH_ALIKE = 0.7  # the same for cycles whose pace drifts by a fifth
_LEFT_OVER = 0.05  # of the variance, which the mean cycle may leave unexplained
_UNSTEADY = 0.6  # following the pace must leave at most this share of the error, or it was steady
_PACE_ITERATIONS = 8


class RhythmicDMP(Primitive):
    """The cycle swings about its `goal`, which is its mean, with `amplitude` times its size.

    Given a `start`, it sets off from rest there and joins the cycle within one period.
    """

    kind = "rhythmic"
    fixed_weights = 0

    @classmethod
    def fit(
        cls,
        time: ArrayLike | None,
        position: ArrayLike,
        bases: int | None = None,
        names: Sequence[str] | None = None,
        period: float | None = None,
    ) -> "RhythmicDMP":
        """Learn from one cycle or more. Unless it is given, the `period` in s is found."""
        shown = demonstration(time, position, names)
        is_given = period is not None
        period = find_period(shown) if period is None else positive(period, "period")
        if period > 1.05 * shown.duration:
            raise InputError(f"{shown.duration:.3g} s is less than a period; show a whole cycle")
        phase = cycle_phase(shown, period)
        count = basis_count(USUAL_BASES if bases is None else bases)
        weights, _ = fold(shown.position, phase, count)
        if not is_given:
            period = shown.duration / phase[-1]
        rows = round((len(shown.time) - 1) * period / shown.duration) + 1
        return cls(weights[None], np.array([period]), shown.names, rows)

    @classmethod
    def mean(cls, rhythms: Sequence["RhythmicDMP"]) -> "RhythmicDMP":
        """The mean cycle of `rhythms` of the same joints, each shifted to fit the first."""
        first = rhythms[0]
        phase = np.arange(16 * first.bases) / (16 * first.bases)
        cycles = [one.rollout(dt=one.period / len(phase)).position[: len(phase)] for one in rhythms]
        spectra = np.fft.rfft(cycles, axis=1)
        correlation = np.fft.irfft((spectra[0] * spectra.conj()).sum(axis=2), axis=1)
        shifted = map(partial(np.roll, axis=0), cycles, correlation.argmax(axis=1))
        weights, _ = fold(np.mean(list(shifted), axis=0), phase, first.bases)
        period = np.mean([one.period for one in rhythms])
        return cls(weights[None], np.array([period]), first.names, first.rows)

    @property
    def period(self) -> float:
        return float(self.durations[0])

    @property
    def goal(self) -> Array:
        return self.weights[0].mean(axis=0)

    def rollout(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        dt: float | None = None,
        period: float | None = None,
        amplitude: ArrayLike = 1.0,
        constraints: Sequence[Constraint] | None = None,
    ) -> Log:
        """`duration` s of the motion; by default, three cycles."""
        plan = self._plan(start, goal, period, amplitude)
        cycle = plan.paths.duration
        duration = 3 * cycle if duration is None else duration
        if constraints is not None:
            return ConstrainedMotion(plan, constraints).play(self.names, duration, dt)
        step = cycle / (self.rows - 1) if dt is None else dt
        times = rollout_times(duration, step, len(self.names))
        states = plan.paths.along(times)
        return self._log(times, states + plan.lead_in.along(times) if plan.lead_in else states)

    def begin(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        period: float | None = None,
        *,
        amplitude: ArrayLike = 1.0,
        constraints: Sequence[Constraint] | None = None,
    ) -> Motion:
        """The same motion as `rollout`, to `step` through."""
        plan = self._plan(start, goal, period, amplitude)
        return Motion(plan) if constraints is None else ConstrainedMotion(plan, constraints)

    def _plan(
        self, start: ArrayLike | None, goal: ArrayLike | None, period: float | None, size: ArrayLike
    ) -> Plan:
        joints = len(self.names)
        centre = self.goal if goal is None else point(goal, joints, "goal")
        weights = centre + point(size, joints, "amplitude") * (self.weights[0] - self.goal)
        cycle = self.period if period is None else positive(period, "period")
        paths = Trajectory.uniform(periodic(self.bases).pieces(weights), cycle, periodic=True)
        if start is None:
            return Plan(paths, np.ones(1), centre)
        gap = -paths.at(0.0)
        gap[0] += point(start, joints, "start")
        return Plan(paths, np.ones(1), centre, lead_in=Trajectory.easing(gap, 0 * centre, cycle))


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
    is_dip = (inner <= difference[:-2]) & (inner <= difference[2:]) & (inner < _MUCH_ALIKE)
    dips = 1 + np.flatnonzero(is_dip & (np.maximum.accumulate(inner) > 1))

    def first_of(dips: Array) -> float:
        first = dips[dips < 1.3 * dips[0]]  # noise makes several dips of one
        return float(times[first[difference[first].argmin()]])

    def spread(period: float) -> float:
        return _spread(shown.position, cycle_phase(shown, period))

    deepest = dips[difference[dips] < min(difference[dips].min(initial=1) + 0.03, SAME_AGAIN)]
    rough, step = first_of(deepest) if deepest.size else 0.0, times[1]
    # Cycles at an unsteady pace make a shallow dip, so the first is tried with its pace followed.
    if dips.size and first_of(dips) != rough:
        bar = 1.5 * spread(rough) if rough else _LEFT_OVER * shown.position.var(axis=0).sum()
        if spread(first_of(dips)) < bar:
            return first_of(dips)
    if not rough:
        if np.abs(even[-1] - even[0]).max() > 0.1 * extent:
            raise InputError("the motion does not repeat; show two cycles, or give the period")
        return shown.duration
    reach = max(step, 0.1 * rough**2 / shown.duration)
    best = minimize_scalar(
        lambda period: _spread(shown.position, shown.time / period),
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


def cycle_phase(shown: Demonstration, period: float) -> Array:
    """How many cycles have passed at each row (rows,), following a pace that drifts."""
    steady = shown.time / period
    if steady[-1] < 2 or not np.ptp(shown.position, axis=0).any():
        return steady
    # The drift is a broken line with a corner every half cycle, refined by Gauss-Newton steps.
    corners = np.linspace(0, steady[-1], round(2 * steady[-1]) + 1)
    drift = _rough_drift(shown.position, steady, corners)
    for _ in range(_PACE_ITERATIONS):
        phase = steady + np.interp(steady, corners, drift)
        pieces = periodic(USUAL_BASES).pieces(fold(shown.position, phase, USUAL_BASES)[0])
        cycle, slope, _ = Trajectory.uniform(pieces, 1.0, periodic=True).along(phase)
        pull = ((shown.position - cycle) * slope).sum(axis=1)
        curvature = (slope**2).sum(axis=1)
        pull, curvature = (_local_sums(row, steady, corners) for row in (pull, curvature))
        drift += pull / (curvature + 0.01 * curvature.mean())
    phase = steady + np.interp(steady, corners, drift - drift[0])
    is_better = _spread(shown.position, phase) < _UNSTEADY**2 * _spread(shown.position, steady)
    return phase if is_better else steady


def fold(position: Array, phase: Array, bases: int) -> tuple[Array, Array]:
    """The weights of the mean cycle, and each joint's RMS distance from it."""
    within = phase % 1.0
    order = np.argsort(within)
    weights, error = periodic(bases).fit(within[order], position[order] - position[0])
    return weights + position[0], error


def _spread(position: Array, phase: Array) -> float:
    return float(np.sum(fold(position, phase, USUAL_BASES)[1] ** 2))


def _rough_drift(position: Array, steady: Array, corners: Array) -> Array:
    """The drift in cycles at each corner, from the phase of the strongest harmonic about it."""
    harmonics = np.arange(1, 4)
    centred = position - position.mean(axis=0)
    spectra = []
    for middle in corners.clip(0.5, steady[-1] - 0.5):
        rows = slice(*steady.searchsorted([middle - 0.5, middle + 0.5]))
        spectra.append(np.exp(-2j * np.pi * np.outer(harmonics, steady[rows])) @ centred[rows])
    strongest = (np.abs(spectra) ** 2).sum(axis=(0, 2)).argmax()
    local = np.array(spectra)[:, strongest]
    turns = np.angle((local[1:] * local[:-1].conj()).sum(axis=1)) / (2 * np.pi)
    return np.r_[0.0, np.cumsum(turns)] / harmonics[strongest]


def _local_sums(values: Array, places: Array, corners: Array) -> Array:
    """Each of `values` shared between the two even `corners` on either side of its place."""
    left, share = np.divmod((places / corners[1]).clip(max=len(corners) - 1 - 1e-9), 1.0)
    index = left.astype(int)
    to_left = np.bincount(index, values * (1 - share), len(corners))
    return to_left + np.bincount(index + 1, values * share, len(corners))
