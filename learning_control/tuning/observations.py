"""A search's trials as arrays in the unit cube."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.tuning.space import Space

_SAME_POINT = 1e-14  # a squared distance


class Observations(NamedTuple):
    """n evaluations that have ended, and m that are under way.

    Attributes:
        points: (n, d).
        scores: (n,). More is better, and NaN is a failure.
        constraints: (n,), NaN where none was measured.
        pending: (m, d).
    """

    space: Space
    points: Array
    scores: Array
    constraints: Array
    pending: Array

    @property
    def visited(self) -> Array:
        """(n + m, d)."""
        return np.vstack([self.points, self.pending])

    @property
    def is_feasible(self) -> Array:
        """(n,): whether each has a score and kept its constraint."""
        return np.isfinite(self.scores) & ~(self.constraints > 0)

    def is_new(self, points: Array) -> Array:
        """Whether each of `points` (k, d) has not been visited."""
        return squared_distances(points, self.visited).min(axis=1, initial=np.inf) > _SAME_POINT

    def random(self, seed: int) -> np.random.Generator:
        """A generator for the next suggestion, which a resumed run makes alike."""
        return np.random.default_rng([seed, len(self.points) + len(self.pending)])
