"""Motions from a start to a goal, blended from one demonstration or more."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.logs.log import Log
from learning_control.primitives.basis import resting
from learning_control.primitives.blending import Chooser
from learning_control.primitives.checks import point, positive, rollout_times
from learning_control.primitives.constrained import ConstrainedMotion
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.motion import Motion, Plan
from learning_control.primitives.primitive import Primitive, start_motion
from learning_control.primitives.shaping import progress


class Discrete(Primitive):
    """`start` and `goal` are (joints,), or one number for all; `duration` is in seconds.

    Whichever is left out comes from the demonstrations that suit the others.
    """

    @property
    def start(self) -> Array:
        return self.weights[:, 0].mean(axis=0)

    @property
    def goal(self) -> Array:
        return self.weights[:, -1].mean(axis=0)

    @property
    def duration(self) -> float:
        return float(self.durations.mean())

    def rollout(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        dt: float | None = None,
        constraints: Sequence[Constraint] | None = None,
    ) -> Log:
        """The whole motion, in as many rows as were shown or one every `dt` s.

        Raises InfeasibleError if the `constraints` cannot be met.
        """
        if constraints is not None:
            motion = ConstrainedMotion(self._plan(start, goal, duration), constraints)
            return motion.play(self.names, motion.plan.paths.duration, dt)
        moved, blend, duration = self._adapt(start, goal, duration)
        step = duration / (self.rows - 1) if dt is None else dt
        times = rollout_times(duration, step, len(self.names))
        path = Trajectory.uniform(resting(self.bases).pieces(_mix(blend, moved)), duration)
        return self._log(times, path.along(times))

    def begin(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        constraints: Sequence[Constraint] | None = None,
    ) -> Motion:
        """The same motion as `rollout`, to `step` through while goals and pushes come in."""
        return start_motion(self._plan(start, goal, duration), constraints)

    def _plan(self, start: ArrayLike | None, goal: ArrayLike | None, time: float | None) -> Plan:
        moved, blend, duration = self._adapt(start, goal, time)
        paths = Trajectory.uniform(resting(self.bases).pieces(np.hstack(list(moved))), duration)
        spread = max(float(moved.var(axis=0).sum(axis=1).mean()), 1e-6)
        return Plan(paths, blend, moved[0, -1], spread)

    def _adapt(
        self, start: ArrayLike | None, goal: ArrayLike | None, duration: float | None
    ) -> tuple[Array, Array, float]:
        """All weights moved so that their blend joins start and goal; that blend; its duration."""
        starts, goals = self.weights[:, 0], self.weights[:, -1]
        first = None if start is None else point(start, len(self.names), "start")
        last = None if goal is None else point(goal, len(self.names), "goal")
        if first is None:
            first = self.start if last is None else self._blend(goals - last) @ starts
        if last is None:
            last = self.goal if start is None else self._blend(starts - first) @ goals
        shapes = self.weights - goals[:, None]
        # Past the goals that were shown, only the start's place relative to the goal counts.
        known = np.minimum(np.maximum(last, goals.min(axis=0)), goals.max(axis=0))
        blend = self._blend(np.hstack([starts - (first - last + known), goals - known]))
        shape = _mix(blend, shapes)
        moved = shapes + (last + (first - last - shape[0]) * (1 - progress(shape)))
        time = blend @ self.durations if duration is None else duration
        return moved, blend, positive(time, "duration")

    def _blend(self, offsets: Array) -> Array:
        return np.ones(1) if len(offsets) == 1 else self._chooser.weights(offsets)

    @cached_property
    def _chooser(self) -> Chooser:
        starts, goals = self.weights[:, :1], self.weights[:, -1:]
        detours = (
            self.weights - starts - (goals - starts) * resting(self.bases).minimum_jerk[:, None]
        )
        return Chooser(np.dstack([starts, goals])[:, 0], detours)


def _mix(blend: Array, weights: Array) -> Array:
    return blend @ weights.swapaxes(0, 1)
