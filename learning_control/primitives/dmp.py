"""The discrete dynamic movement primitive (Ijspeert et al. 2013): from a start to a goal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.logs.log import Log
from learning_control.primitives.basis import learn, learn_closely, resting
from learning_control.primitives.constrained_motion import ConstrainedMotion, slowed_to_limits
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.motion import Motion, Plan
from learning_control.primitives.primitive import Primitive
from learning_control.primitives.validation import demonstration, point, positive, rollout_times

LEAST_TRAVEL = 1e-3  # rad or m; a joint that travels less shows no timing of its own


class Selection(NamedTuple):
    """What a motion is made from, before it is moved to its own start and goal."""

    start: Array
    goal: Array
    blend: Array  # (demonstrations,), none negative and one in sum
    weights: Array  # (demonstrations, weights, joints), on one timing


class Discrete(Primitive):
    """What a DMP and a blend of them share: a motion from rest at a start to rest at a goal."""

    @property
    def start(self) -> Array:
        """(joints,): where the motion starts unless it is told otherwise."""
        return self.weights[0, 0].copy()

    @property
    def goal(self) -> Array:
        """(joints,): where it ends, likewise."""
        return self.weights[0, -1].copy()

    @property
    def duration(self) -> float:
        """The demonstrations' mean, in s."""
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
        """The whole motion, with its velocity and acceleration.

        Args:
            start, goal: (joints,), or one number for all. One that is left out comes from the
                demonstrations that suit the other.
            duration: In s. Limits on speed and acceleration may lengthen it.
            dt: Seconds from row to row; by default there are as many rows as were shown.
            constraints: What the motion must respect.

        Raises:
            InfeasibleError: If the constraints cannot be met.
        """
        if constraints is not None:
            motion = self._constrained(self._plan(start, goal, duration), constraints)
            return motion.play(self.names, motion.plan.paths.duration, dt)
        moved, blend, duration = self._adapt(start, goal, duration)
        step = duration / (self.rows - 1) if dt is None else dt
        times = rollout_times(duration, step, len(self.names))
        path = Trajectory.uniform(resting(self.bases).pieces(mix(blend, moved)), duration)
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
        plan = self._plan(start, goal, duration)
        return Motion(plan) if constraints is None else self._constrained(plan, constraints)

    def _select(self, start: Array | None, goal: Array | None) -> Selection:
        first = self.start if start is None else start
        last = self.goal if goal is None else goal
        return Selection(first, last, np.ones(1), self.weights)

    def _constrained(self, plan: Plan, constraints: Sequence[Constraint]) -> ConstrainedMotion:
        return ConstrainedMotion(slowed_to_limits(plan, constraints), constraints)

    def _plan(self, start: ArrayLike | None, goal: ArrayLike | None, time: float | None) -> Plan:
        moved, blend, duration = self._adapt(start, goal, time)
        paths = Trajectory.uniform(resting(self.bases).pieces(np.hstack(list(moved))), duration)
        spread = max(float(moved.var(axis=0).sum(axis=1).mean()), 1e-6)
        return Plan(paths, blend, moved[0, -1], spread)

    def _adapt(
        self, start: ArrayLike | None, goal: ArrayLike | None, duration: float | None
    ) -> tuple[Array, Array, float]:
        """All weights moved so that their blend joins start and goal; that blend; its duration."""
        first, last, blend, weights = self._select(
            None if start is None else point(start, len(self.names), "start"),
            None if goal is None else point(goal, len(self.names), "goal"),
        )
        from_goal = weights - weights[:, -1:]
        shape = mix(blend, from_goal)
        start_change = first - last - shape[0]
        moved = from_goal + (last + start_change * (1 - progress(shape)))
        time = blend @ self.durations if duration is None else duration
        return moved, blend, positive(time, "duration")


class DMP(Discrete):
    """tau² y'' = az (bz (g - y) - tau y') + f(phase), for any number of joints on one phase.

    It departs from the paper in two ways. What is fitted is the path p itself, on B-splines, and
    f = tau² p'' + az tau p' + az bz (p - g) follows from it, so there is no integration error. And
    a new start or goal is added to p along the motion's own progress, where the paper scales f.
    """

    kind = "dmp"

    @classmethod
    def fit(
        cls,
        time: ArrayLike | None,
        position: ArrayLike,
        bases: int | None = None,
        names: Sequence[str] | None = None,
    ) -> "DMP":
        """Learn one demonstration.

        Args:
            time: (samples,) in s.
            position: (samples, joints) in rad or m.
            bases: For each joint; 30 unless the motion has more detail than 30 can hold.
            names: Of the joints.
        """
        shown = demonstration(time, position, names)
        weights = learn_closely(shown) if bases is None else learn(shown, bases)[0]
        return cls(weights[None], np.array([shown.duration]), shown.names, len(shown.time))


def mix(blend: Array, weights: Array) -> Array:
    """The sum (weights, joints) over d of blend[d] times weights[d]."""
    return blend @ weights.swapaxes(0, 1)


def progress(weights: Array) -> Array:
    """Weights of a curve from 0 to 1 for each joint, along which a change of goal is added.

    A joint that goes one way follows its own timing, which scales it. The more it turns back, or
    the less it moves, the more it follows the other joints, and they in turn minimum jerk. So
    nothing is divided by a small distance from start to goal.
    """
    basis = resting(len(weights) - 2)
    moved = weights - weights[0]
    net = moved[-1]
    knots = np.vstack([basis.pieces(moved)[:, 0], net])
    travel = np.abs(knots[1:] - knots[:-1]).sum(axis=0)
    pooled = net / max(travel @ travel, LEAST_TRAVEL**2)
    shared = moved @ pooled + (1 - net @ pooled) * basis.minimum_jerk
    own = net / np.maximum(travel, max(0.1 * travel.max(), LEAST_TRAVEL)) ** 2
    return moved * own + np.outer(shared, 1 - net * own)
