"""The discrete dynamic movement primitive (Ijspeert et al. 2013): from a start to a goal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.logs.log import Log, joint_names
from learning_control.primitives.arguments import as_point, positive, rollout_times
from learning_control.primitives.basis import (
    DEFAULT_BASES,
    END_WEIGHTS,
    discrete_basis,
    discrete_path,
    fit_weights,
)
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.demonstration import checked_demonstration
from learning_control.primitives.execution import NominalPaths, PrimitiveMotion
from learning_control.primitives.predictive_control import ConstrainedMotion
from learning_control.primitives.primitive import Primitive
from learning_control.primitives.time_scaling import slowed_to_limits

# A joint that travels less than either of these shows no timing of its own.
_LEAST_TRAVEL = 1e-3  # rad or m
_LEAST_TRAVEL_SHARE = 0.1  # of the joint that travels most
_LEAST_SPREAD = 1e-6  # rad² or m², so that a change of weights always has a cost
_MINIMUM_JERK_PEAK = 1.875  # that curve's top speed over its mean speed
_SHORTEST_STRAIGHT_MOVE = 1.0  # s, in which a robot also settles at the end of a short one


class WeightedDemonstrations(NamedTuple):
    """What a motion is made from, before it is moved to its own start and goal.

    Attributes:
        start, goal: (joints,) of the motion.
        blend: (demonstrations,), none negative and one in sum.
        weights: (demonstrations, bases + 2, joints), all on one timing.
    """

    start: Array
    goal: Array
    blend: Array
    weights: Array


class DiscretePrimitive(Primitive):
    """What a DMP and a blend of them share: a motion from rest at a start to rest at a goal."""

    @property
    def start(self) -> Array:
        """(joints,): where the motion starts unless it is told otherwise."""
        return self.weights[0, 0].copy()

    @property
    def goal(self) -> Array:
        """(joints,): where the motion ends unless it is told otherwise."""
        return self.weights[0, -1].copy()

    @property
    def duration(self) -> float:
        """The mean duration of the demonstrations, in s."""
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
        """Compute the whole motion.

        Args:
            start: (joints,) in rad or m, or one number for all. By default it comes from the
                demonstrations that suit the goal.
            goal: The same for its end. By default it comes from those that suit the start.
            duration: In s; by default as shown. Limits on speed and acceleration may lengthen it.
            dt: The s from row to row. By default there are as many rows as were shown, or one
                each 10 ms with constraints.
            constraints: What the motion must respect. They need DAQP.

        Returns:
            A log of time, position, velocity and acceleration.

        Raises:
            InfeasibleError: If the constraints cannot be met.
        """
        if constraints is not None:
            motion = self._constrained(self._nominal_paths(start, goal, duration), constraints)
            return motion.roll_out(self.names, motion.nominal.paths.duration, dt)
        weights, blend, duration = self._adapted(start, goal, duration)
        step = duration / (self.rows - 1) if dt is None else dt
        times = rollout_times(duration, step, len(self.names))
        path = discrete_path(_blended(blend, weights), duration)
        return self._as_log(times, path.along(times))

    def begin(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        constraints: Sequence[Constraint] | None = None,
    ) -> PrimitiveMotion:
        """Begin the motion that `rollout` gives for the same arguments.

        Returns:
            The motion, to `step` through while new goals and pushes come in.
        """
        nominal = self._nominal_paths(start, goal, duration)
        if constraints is None:
            return PrimitiveMotion(nominal)
        return self._constrained(nominal, constraints)

    def _weigh(self, start: Array | None, goal: Array | None) -> WeightedDemonstrations:
        """Fill in the ends that are not given, and choose the blend that suits them."""
        return WeightedDemonstrations(
            start=self.start if start is None else start,
            goal=self.goal if goal is None else goal,
            blend=np.ones(1),
            weights=self.weights,
        )

    def _constrained(
        self, nominal: NominalPaths, constraints: Sequence[Constraint]
    ) -> ConstrainedMotion:
        return ConstrainedMotion(slowed_to_limits(nominal, constraints), constraints)

    def _nominal_paths(
        self, start: ArrayLike | None, goal: ArrayLike | None, duration: float | None
    ) -> NominalPaths:
        weights, blend, duration = self._adapted(start, goal, duration)
        side_by_side = np.hstack(list(weights))
        spread = max(float(weights.var(axis=0).sum(axis=1).mean()), _LEAST_SPREAD)
        return NominalPaths(discrete_path(side_by_side, duration), blend, weights[0, -1], spread)

    def _adapted(
        self, start: ArrayLike | None, goal: ArrayLike | None, duration: float | None
    ) -> tuple[Array, Array, float]:
        """All weights, moved so that their blend joins start and goal; the blend; its duration."""
        joints = len(self.names)
        chosen = self._weigh(
            None if start is None else as_point(start, joints, "start"),
            None if goal is None else as_point(goal, joints, "goal"),
        )
        from_goal = chosen.weights - chosen.weights[:, -1:]
        shape = _blended(chosen.blend, from_goal)
        start_change = chosen.start - chosen.goal - shape[0]
        weights = from_goal + (chosen.goal + start_change * (1 - _progress(shape)))
        if duration is None:
            duration = float(chosen.blend @ self.durations)
        return weights, chosen.blend, positive(duration, "duration")


class DMP(DiscretePrimitive):
    """A dynamic movement primitive, for any number of joints on one phase.

        tau² y'' = az (bz (g - y) - tau y') + f(phase)        (Ijspeert et al. 2013, eq. 2.1)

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
            time: (samples,) in s. Times may start anywhere, be uneven and repeat.
            position: (samples, joints) in rad or m. The first row is the start, the last the goal.
            bases: For each joint; 30 unless the motion has more detail than 30 can hold.
            names: Of the joints; by default they are numbered.

        Raises:
            InputError: If a value is not finite, or time runs backward.
        """
        shown = checked_demonstration(time, position, names)
        weights = fit_weights(shown, bases)
        return cls(weights[None], np.array([shown.duration]), shown.names, len(shown.time))


def straight_move(start: Array, goal: Array, speed: float) -> DMP:
    """The minimum-jerk move along a straight line, which takes 1 s at least.

    Args:
        start, goal: (joints,) in rad or m.
        speed: That no joint exceeds, in rad/s or m/s.
    """
    duration = _MINIMUM_JERK_PEAK * np.abs(goal - start).max() / speed
    durations = np.array([max(duration, _SHORTEST_STRAIGHT_MOVE)])
    weights = start + np.outer(discrete_basis(DEFAULT_BASES).minimum_jerk, goal - start)
    return DMP(weights[None], durations, joint_names(len(start)), rows=0)


def _blended(blend: Array, weights: Array) -> Array:
    """The sum (bases + 2, joints) over the demonstrations d of blend[d] weights[d]."""
    return blend @ weights.swapaxes(0, 1)


def _progress(weights: Array) -> Array:
    """The weights of a curve from 0 to 1 for each joint, along which a change of goal is added.

    A joint that goes one way follows its own timing, which scales it. The more it turns back, or
    the less it moves, the more it follows the other joints, and they in turn minimum jerk. So
    nothing is divided by a small distance from start to goal.
    """
    basis = discrete_basis(len(weights) - END_WEIGHTS)
    from_start = weights - weights[0]
    displacement = from_start[-1]
    knots = np.vstack([basis.polynomials(from_start)[:, 0], displacement])
    travel = np.abs(knots[1:] - knots[:-1]).sum(axis=0)

    pooled_gain = displacement / max(travel @ travel, _LEAST_TRAVEL**2)
    pooled = from_start @ pooled_gain + (1 - displacement @ pooled_gain) * basis.minimum_jerk
    least_travel = max(_LEAST_TRAVEL_SHARE * travel.max(), _LEAST_TRAVEL)
    own_gain = displacement / np.maximum(travel, least_travel) ** 2
    return from_start * own_gain + np.outer(pooled, 1 - displacement * own_gain)
