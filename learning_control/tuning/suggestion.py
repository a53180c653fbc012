"""Choosing the next point in the unit cube."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.regression.minimise import minimise
from learning_control.tuning.surrogate import Surrogate

FIRST_POINTS = 5
FAR_CANDIDATES, NEAR_CANDIDATES, LEADERS = 300, 200, 5
POLISH_STEPS = 8


class Observations(NamedTuple):
    """`scores` (n,) at `points` (n, d), NaN where it failed, and the points (m, d) under way."""

    points: Array
    scores: Array
    pending: Array

    def values(self) -> Array | None:
        """The scores with each failure as a poor one, or None if nothing tells them apart."""
        failed = np.isnan(self.scores)
        if failed.all():
            return None
        worst, best = np.nanmin(self.scores), np.nanmax(self.scores)
        values = np.where(failed, worst if worst < best else worst - abs(worst) - 1, self.scores)
        return values if np.ptp(values) > 1e-14 * np.abs(values).max() else None


def suggest(
    seen: Observations, acquisition: str, margin: float | None, random: np.random.Generator
) -> Array:
    """The point (d,) that promises most; at first, and on a flat objective, an unvisited one."""
    values = seen.values()
    if values is None or len(values) < FIRST_POINTS:
        return _unvisited(np.vstack([seen.points, seen.pending]), random)
    if acquisition == "pi":
        surrogate = Surrogate.classic(seen.points, values, margin)
    else:
        surrogate = Surrogate.default(seen.points, values)
    if len(seen.pending):
        surrogate = surrogate.expecting(seen.pending)
    return _summit(surrogate, random)


def most_promising(seen: Observations) -> int:
    """The index of the successful evaluation with the highest mean under the model."""
    values = seen.values()
    if values is None:
        return int(np.nanargmax(seen.scores))
    means = Surrogate.default(seen.points, values).process.predict(seen.points)[0]
    return int(np.where(np.isnan(seen.scores), -np.inf, means).argmax())


def _unvisited(visited: Array, random: np.random.Generator) -> Array:
    candidates = random.random((5, visited.shape[1]))
    gaps = squared_distances(candidates, visited).min(axis=1, initial=np.inf)
    return candidates[gaps.argmax()]


def _summit(surrogate: Surrogate, random: np.random.Generator) -> Array:
    """Sample the whole cube and around the best points, then climb from the best sample."""
    size = surrogate.points.shape[1]
    scales = np.minimum(surrogate.length_scales, 1.0)
    leaders = surrogate.points[np.argsort(-surrogate.targets, kind="stable")[:LEADERS]]
    radii = scales * 10 ** random.uniform(-1.5, 0, (NEAR_CANDIDATES, 1))
    near = random.normal(random.choice(leaders, NEAR_CANDIDATES), radii)
    candidates = np.vstack([random.random((FAR_CANDIDATES, size)), near.clip(0, 1)])
    start = candidates[surrogate.promise(candidates).argmax()]

    def cost(scaled: Array) -> tuple[float, Array]:
        value, gradient = surrogate.promise_with_gradient(scaled * scales)
        return -value, -gradient * scales

    bounds = np.column_stack([np.zeros(size), 1 / scales])
    return minimise(cost, start / scales, bounds, POLISH_STEPS) * scales
