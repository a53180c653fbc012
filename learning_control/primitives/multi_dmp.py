"""The blend of several demonstrations (Krug and Dimitrov 2013)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array, clip, finite
from learning_control.errors import InputError
from learning_control.primitives import alignment
from learning_control.primitives.basis import END_WEIGHTS, discrete_basis, fit_weights, positions_at
from learning_control.primitives.blending import InitialWeights, find_routes
from learning_control.primitives.demonstration import TimesAndPositions, checked_demonstrations
from learning_control.primitives.dmp import DiscretePrimitive, WeightedDemonstrations

_ROUTE_STRIDE = 5  # every fifth stage is enough to tell on which side a path passes
_DEFAULT_ROUTE_BONUS = 1e-3  # of weight, which breaks a tie between routes


class MultiDMP(DiscretePrimitive):
    """A primitive that blends several demonstrations.

        s' = A s + B sum_d weight_d u_d,    s = (y - g, y')

    A is the spring of a DMP, and u_d the input that was learned from demonstration d. At each step
    the weights bring sum_d weight_d s_d nearest to s, so a pushed motion carries on in the manner
    of the demonstrations that it was pushed toward. All joints share the weights.

    Attributes:
        routes: A label (demonstrations,) for each. A motion sets off as a blend of one route
            alone, since what lies between two routes may be the very obstacle that they went round.
        default: The blend (demonstrations,) that gives the default start and goal.
        warps: (demonstrations, stages) that align their timings; None if they were not aligned.
        scale: Factors (joints,) that make coordinates of different units comparable.
    """

    kind = "blend"

    def __init__(
        self,
        weights: Array,
        durations: Array,
        names: Sequence[str],
        rows: int,
        routes: Array | None = None,
        default: Array | None = None,
        warps: Array | None = None,
    ) -> None:
        super().__init__(weights, durations, names, rows)
        count = len(self.weights)
        self.routes = np.zeros(count) if routes is None else finite(routes, "routes")
        self.default = np.full(count, 1 / count) if default is None else finite(default, "default")
        self.warps = None if warps is None else finite(warps, "warps")
        self.scale = np.ones(len(self.names))
        given = [array for array in (self.routes, self.default, self.warps) if array is not None]
        if any(len(array) != count for array in given) or not np.isclose(self.default.sum(), 1.0):
            raise InputError("routes, default and warps do not match the weights; teach it again")

    @classmethod
    def fit(
        cls,
        demonstrations: TimesAndPositions,
        bases: int | None = None,
        names: Sequence[str] | None = None,
        align: bool = False,
    ) -> "MultiDMP":
        """Learn several demonstrations, which may differ in rows, duration, start and goal.

        Args:
            demonstrations: Pairs of time (samples,) in s and position (samples, joints).
            bases: For each joint; 30 unless a motion has more detail than 30 can hold.
            names: Of the joints; by default they are numbered.
            align: Match them by the shape of their paths, not by their share of the duration.

        Raises:
            InputError: If a demonstration is unsound, or they differ in their number of joints.
        """
        shown = checked_demonstrations(demonstrations, names)
        fits = [fit_weights(demonstration, bases) for demonstration in shown]
        size = max(map(len, fits))  # all get as many bases as the most detailed one needs
        for index, demonstration in enumerate(shown):
            if len(fits[index]) < size:
                fits[index] = fit_weights(demonstration, size - END_WEIGHTS)
        weights = np.stack(fits)

        # Routes differ in where they go, not in when, so they are told apart on aligned paths.
        warps = alignment.find_warps(weights) if align else None
        phases = np.tile(alignment.STAGES, (len(fits), 1)) if warps is None else warps
        paths = list(map(positions_at, fits, phases[:, ::_ROUTE_STRIDE]))
        routes, default = find_routes(np.array(paths))

        durations = np.array([demonstration.duration for demonstration in shown])
        rows = max(len(demonstration.time) for demonstration in shown)
        return cls(weights, durations, shown[0].names, rows, routes, default, warps)

    @property
    def start(self) -> Array:
        """(joints,): where the motion starts unless it is told otherwise."""
        return self.default @ self.weights[:, 0]

    @property
    def goal(self) -> Array:
        """(joints,): where the motion ends unless it is told otherwise."""
        return self.default @ self.weights[:, -1]

    def _weigh(self, start: Array | None, goal: Array | None) -> WeightedDemonstrations:
        starts = self.weights[:, 0]
        goals = self.weights[:, -1]
        if start is None:
            start = self.start if goal is None else self._blend(goals - goal) @ starts
            goal = self.goal if goal is None else goal
        elif goal is None:
            goal = self._blend(starts - start) @ goals

        # Past the goals that were shown, only the start's place relative to the goal counts.
        nearest_goal = clip(goal, goals.min(axis=0), goals.max(axis=0))
        nearest_start = start - goal + nearest_goal
        blend = self._blend(np.hstack([starts - nearest_start, goals - nearest_goal]))
        weights = self.weights
        if self.warps is not None:
            weights = alignment.retimed(weights, self.warps, blend)
        return WeightedDemonstrations(start, goal, blend, weights)

    def _blend(self, offsets: Array) -> Array:
        """The blend for a point that lies `offsets` (demonstrations, values) from each of them."""
        if len(offsets) == 1:
            return np.ones(1)
        offsets = offsets * np.resize(self.scale, offsets.shape[1])
        blend = self._initial_weights.choose(offsets)
        if not np.ptp(self.routes):
            return blend
        # The route with the most weight is taken, and the blend is chosen again within it.
        same_route = self.routes[:, None] == self.routes
        route_weights = same_route @ (blend + _DEFAULT_ROUTE_BONUS * self.default)
        on_route = same_route[route_weights.argmax()]
        blend = np.zeros(len(offsets))
        blend[on_route] = self._initial_weights.choose(offsets[on_route])
        return blend

    @cached_property
    def _initial_weights(self) -> InitialWeights:
        weights = self.weights * self.scale
        starts = weights[:, :1]
        goals = weights[:, -1:]
        straight = starts + (goals - starts) * discrete_basis(self.bases).minimum_jerk[:, None]
        return InitialWeights(np.hstack([starts[:, 0], goals[:, 0]]), weights - straight)

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = super()._contents()
        arrays |= {"routes": self.routes, "default": self.default}
        if self.warps is not None:
            arrays["warps"] = self.warps
        return fields, arrays
