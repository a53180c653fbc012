"""The rhythmic primitive: one cycle, averaged over all that were shown, repeated for ever."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives.basis import periodic
from learning_control.primitives.checks import (
    basis_count,
    demonstration,
    point,
    positive,
    rollout_times,
)
from learning_control.primitives.constrained import ConstrainedMotion
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.motion import Motion, Plan
from learning_control.primitives.period import find_period, fold
from learning_control.primitives.primitive import Primitive, start_motion
from learning_control.primitives.shaping import USUAL_BASES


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
        period = find_period(shown) if period is None else positive(period, "period")
        if period > 1.05 * shown.duration:
            raise InputError(f"{shown.duration:.3g} s is less than a period; show a whole cycle")
        weights, _ = fold(shown, period, basis_count(USUAL_BASES if bases is None else bases))
        rows = round((len(shown.time) - 1) * period / shown.duration) + 1
        return cls(weights[None], np.array([period]), shown.names, rows)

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
        return start_motion(self._plan(start, goal, period, amplitude), constraints)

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
