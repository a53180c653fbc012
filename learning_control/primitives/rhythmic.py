"""The rhythmic primitive: one cycle, averaged over all that were shown, repeated for ever."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives.arguments import as_point, basis_count, positive, rollout_times
from learning_control.primitives.basis import DEFAULT_BASES, periodic_path
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.demonstration import checked_demonstration
from learning_control.primitives.execution import NominalPaths, PrimitiveMotion
from learning_control.primitives.periodicity import cycle_phase, find_period, mean_cycle
from learning_control.primitives.predictive_control import ConstrainedMotion
from learning_control.primitives.primitive import Primitive

_PERIOD_SLACK = 1.05  # a log of one cycle may lack its last row, and so be a little shorter
_SAMPLES_PER_BASIS = 16  # where cycles are shifted to fit each other, this sets how finely
_DEFAULT_CYCLES = 3  # of a rollout: one to lead in, and two to show that it repeats


class RhythmicDMP(Primitive):
    """A rhythmic primitive (Ijspeert et al. 2013), with the spring of a DMP about its cycle.

        y = goal + amplitude (cycle(time / period) - its mean)

    Given a start, it sets off from rest there and joins the cycle within one period.
    """

    kind = "rhythmic"
    end_weights = 0

    @classmethod
    def fit(
        cls,
        time: ArrayLike | None,
        position: ArrayLike,
        bases: int | None = None,
        names: Sequence[str] | None = None,
        period: float | None = None,
    ) -> "RhythmicDMP":
        """Learn from one cycle or more, at a pace that may drift by a fifth.

        Args:
            time: (samples,) in s.
            position: (samples, joints) in rad or m.
            bases: For each joint; by default 30.
            names: Of the joints; by default they are numbered.
            period: In s; by default it is found.

        Raises:
            InputError: If the motion does not repeat, or is shorter than the period.
        """
        shown = checked_demonstration(time, position, names)
        rough_period = find_period(shown) if period is None else positive(period, "period")
        if rough_period > _PERIOD_SLACK * shown.duration:
            raise InputError(f"{shown.duration:.3g} s is less than a period; show a whole cycle")
        phase = cycle_phase(shown, rough_period)
        count = basis_count(DEFAULT_BASES if bases is None else bases)
        weights, _ = mean_cycle(shown.position, phase, count)
        if period is None:
            period = shown.duration / phase[-1]
        rows = round((len(shown.time) - 1) * period / shown.duration) + 1
        return cls(weights[None], np.array([period]), shown.names, rows)

    @classmethod
    def mean(cls, rhythms: Sequence["RhythmicDMP"]) -> "RhythmicDMP":
        """Average `rhythms` of the same joints, each shifted in phase to fit the first."""
        first = rhythms[0]
        samples = _SAMPLES_PER_BASIS * first.bases
        phase = np.arange(samples) / samples
        cycles = [periodic_path(rhythm.weights[0]).along(phase)[0] for rhythm in rhythms]
        spectra = np.fft.rfft(cycles, axis=1)
        correlation = np.fft.irfft((spectra[0] * spectra.conj()).sum(axis=2), axis=1)
        shifts = correlation.argmax(axis=1)
        shifted = [np.roll(one, shift, axis=0) for one, shift in zip(cycles, shifts, strict=True)]
        weights, _ = mean_cycle(np.mean(shifted, axis=0), phase, first.bases)
        period = np.mean([rhythm.period for rhythm in rhythms])
        return cls(weights[None], np.array([period]), first.names, first.rows)

    @property
    def period(self) -> float:
        """In s, as it was shown."""
        return float(self.durations[0])

    @property
    def goal(self) -> Array:
        """The centre (joints,) of the cycle, as it was shown."""
        return self.weights[0].mean(axis=0)

    def faster(self, factor: float) -> "RhythmicDMP":
        """The same cycle at `factor` times the pace."""
        return RhythmicDMP(self.weights, self.durations / factor, self.names, self.rows)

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
        """Compute a stretch of the motion.

        Args:
            start: (joints,) in rad or m, where it sets off from rest. By default it begins on the
                cycle, and in motion.
            goal: The centre (joints,) of the cycle; by default as shown.
            duration: In s; by default three cycles.
            dt: The s from row to row; by default as shown, or 10 ms with constraints.
            period: In s; by default as shown.
            amplitude: The size as a multiple of that shown: one number, or (joints,).
            constraints: What the motion must respect. They need DAQP.

        Returns:
            A log of time, position, velocity and acceleration.

        Raises:
            InfeasibleError: If the constraints cannot be met.
        """
        nominal = self._nominal_paths(start, goal, period, amplitude)
        period = nominal.paths.duration
        if duration is None:
            duration = _DEFAULT_CYCLES * period
        if constraints is not None:
            return ConstrainedMotion(nominal, constraints).roll_out(self.names, duration, dt)
        step = period / (self.rows - 1) if dt is None else dt
        times = rollout_times(duration, step, len(self.names))
        states = nominal.paths.along(times)
        if nominal.lead_in:
            states += nominal.lead_in.along(times)
        return self._as_log(times, states)

    def begin(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        period: float | None = None,
        *,
        amplitude: ArrayLike = 1.0,
        constraints: Sequence[Constraint] | None = None,
    ) -> PrimitiveMotion:
        """Begin the motion that `rollout` gives for the arguments of the same names.

        Returns:
            The motion, to `step` through. It never finishes.
        """
        nominal = self._nominal_paths(start, goal, period, amplitude)
        if constraints is None:
            return PrimitiveMotion(nominal)
        return ConstrainedMotion(nominal, constraints)

    def _nominal_paths(
        self,
        start: ArrayLike | None,
        goal: ArrayLike | None,
        period: float | None,
        amplitude: ArrayLike,
    ) -> NominalPaths:
        joints = len(self.names)
        centre = self.goal if goal is None else as_point(goal, joints, "goal")
        weights = centre + as_point(amplitude, joints, "amplitude") * (self.weights[0] - self.goal)
        period = self.period if period is None else positive(period, "period")
        path = periodic_path(weights, period)
        lead_in = None
        if start is not None:
            offset = -path.at(0.0)  # which also cancels the cycle's velocity and acceleration
            offset[0] += as_point(start, joints, "start")
            lead_in = Trajectory.easing(offset, np.zeros(joints), period)
        return NominalPaths(path, np.ones(1), centre, lead_in=lead_in)
