"""A search's trials as arrays in the unit cube, which is how the models see them."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.tuning.space import Space

# Points whose squared distance is below this differ only by rounding.
_SAME_POINT = 1e-14


class Observations(NamedTuple):
    """n evaluations that have ended, and m that are under way, in a cube of d dimensions.

    Attributes:
        space: The parameters that the cube stands for.
        points: (n, d).
        scores: (n,). More is better, and NaN is a failure.
        constraints: (n,), NaN where none was measured.
        pending: (m, d), the points that have no result yet.
    """

    space: Space
    points: Array
    scores: Array
    constraints: Array
    pending: Array

    @property
    def visited(self) -> Array:
        """All points (n + m, d), whether their evaluation has ended or not."""
        return np.vstack([self.points, self.pending])

    @property
    def is_feasible(self) -> Array:
        """Whether each evaluation (n,) has a score and kept its constraint."""
        broke_constraint = self.constraints > 0
        return np.isfinite(self.scores) & ~broke_constraint

    def is_new(self, points: Array) -> Array:
        """Whether each of `points` (k, d) has not been visited, as an array (k,)."""
        nearest = squared_distances(points, self.visited).min(axis=1, initial=np.inf)
        return nearest > _SAME_POINT

    def always_held(self, condition: Array) -> Array:
        """Narrow a `condition` (n,) to the points at which it held in every evaluation.

        If there is no such point, the condition is returned as it is.
        """
        distances = squared_distances(self.points, self.points[~condition])
        always = condition & (distances.min(axis=1, initial=np.inf) > _SAME_POINT)
        return always if always.any() else condition

    def random_generator(self, seed: int) -> np.random.Generator:
        """The generator for the next suggestion. A resumed run gets the same one."""
        return np.random.default_rng([seed, len(self.points) + len(self.pending)])
