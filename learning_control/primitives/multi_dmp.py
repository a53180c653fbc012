"""The blend of several demonstrations (Krug and Dimitrov 2013)."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.primitives import alignment
from learning_control.primitives.basis import learn, learn_closely, resting
from learning_control.primitives.blending import Chooser, find_routes
from learning_control.primitives.dmp import Discrete, Selection
from learning_control.primitives.validation import MAX_DEMONSTRATIONS, Demonstration, demonstration

Pairs = Iterable[tuple[ArrayLike | None, ArrayLike]]


class MultiDMP(Discrete):
    """s' = A s + B sum_d weight_d u_d, with s = (y - g, y') and u_d learned from demonstration d.

    At each step the weights bring sum_d weight_d s_d nearest to s, so a pushed motion carries on
    in the manner of the demonstrations it was pushed toward. All joints share the weights.

    Attributes:
        routes: (demonstrations,) labels. A motion sets off as a blend of one route alone, since
            what lies between two routes may be the very obstacle that they went round.
        default: (demonstrations,) the blend that gives the default start and goal.
        warps: (demonstrations, stages) that align their timings, if they were aligned.
        scale: (joints,) makes coordinates of different units comparable.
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
        lengths = {len(self.routes), len(self.default), count if warps is None else len(warps)}
        if lengths != {count} or not np.isclose(self.default.sum(), 1.0):
            raise InputError("routes, default and warps do not match the weights; teach it again")

    @classmethod
    def fit(
        cls,
        demonstrations: Pairs,
        bases: int | None = None,
        names: Sequence[str] | None = None,
        align: bool = False,
    ) -> "MultiDMP":
        """Learn several demonstrations, which may differ in rows, duration, start and goal.

        Args:
            demonstrations: Pairs of time (samples,) in s and position (samples, joints).
            bases: For each joint; 30 unless a motion has more detail than 30 can hold.
            names: Of the joints.
            align: Match them by the shape of their paths, not by their share of the duration.
        """
        shown = checked_demonstrations(demonstrations, names)
        fits = [learn_closely(one) if bases is None else learn(one, bases)[0] for one in shown]
        size = max(map(len, fits))
        for index, one in enumerate(shown):
            if len(fits[index]) < size:
                fits[index] = learn(one, size - 2)[0]
        weights = np.stack(fits)
        # Routes differ in where they go, not in when, so they are told apart on aligned paths.
        warps = alignment.find_warps(weights) if align else None
        stages = np.tile(alignment.STAGES, (len(fits), 1)) if warps is None else warps
        paths = [alignment.sample(fit, own[::5]) for fit, own in zip(fits, stages, strict=True)]
        routes, default = find_routes(np.array(paths))
        durations = np.array([one.duration for one in shown])
        rows = max(len(one.time) for one in shown)
        return cls(weights, durations, shown[0].names, rows, routes, default, warps)

    @property
    def start(self) -> Array:
        return self.default @ self.weights[:, 0]

    @property
    def goal(self) -> Array:
        return self.default @ self.weights[:, -1]

    def _select(self, start: Array | None, goal: Array | None) -> Selection:
        starts, goals = self.weights[:, 0], self.weights[:, -1]
        if start is None:
            first = self.start if goal is None else self._blend(goals - goal) @ starts
        else:
            first = start
        if goal is None:
            last = self.goal if start is None else self._blend(starts - start) @ goals
        else:
            last = goal
        # Past the goals that were shown, only the start's place relative to the goal counts.
        known = np.minimum(np.maximum(last, goals.min(axis=0)), goals.max(axis=0))
        blend = self._blend(np.hstack([starts - (first - last + known), goals - known]))
        if self.warps is None:
            return Selection(first, last, blend, self.weights)
        return Selection(first, last, blend, alignment.retimed(self.weights, self.warps, blend))

    def _blend(self, offsets: Array) -> Array:
        """For a point that lies `offsets` (demonstrations, values) from each demonstration."""
        if len(offsets) == 1:
            return np.ones(1)
        offsets = offsets * np.resize(self.scale, offsets.shape[1])
        blend = self._chooser.weights(offsets)
        if np.ptp(self.routes):
            same_route = self.routes[:, None] == self.routes
            support = same_route @ (blend + 1e-3 * self.default)  # the default breaks a tie
            chosen = same_route[support.argmax()]
            blend = np.zeros(len(offsets))
            blend[chosen] = self._chooser.weights(offsets[chosen])
        return blend

    @cached_property
    def _chooser(self) -> Chooser:
        weights = self.weights * self.scale
        starts, goals = weights[:, :1], weights[:, -1:]
        straight = starts + (goals - starts) * resting(self.bases).minimum_jerk[:, None]
        return Chooser(np.dstack([starts, goals])[:, 0], weights - straight)

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = super()._contents()
        arrays |= {"routes": self.routes, "default": self.default}
        return fields, arrays if self.warps is None else arrays | {"warps": self.warps}


def checked_demonstrations(pairs: Pairs, names: Sequence[str] | None = None) -> list[Demonstration]:
    """Users' pairs (time, position), which must have the same number of joints."""
    given = list(pairs)
    if not 1 <= len(given) <= MAX_DEMONSTRATIONS:
        raise InputError(f"give 1 to {MAX_DEMONSTRATIONS} demonstrations, not {len(given)}")
    shown = []
    for number, pair in enumerate(given, start=1):
        try:
            time, position = pair
            shown.append(demonstration(time, position, names))
        except (TypeError, ValueError) as error:
            raise InputError(f"demonstration {number} (time, position): {error}") from error
    joints = [len(one.names) for one in shown]
    if len(set(joints)) > 1:
        raise InputError(f"demonstrations need the same joints, but have {joints} of them")
    return shown
