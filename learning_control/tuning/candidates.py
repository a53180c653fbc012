"""Points in the unit cube: the first ones, unvisited ones, and the summit of an acquisition."""

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.regression.minimise import minimise
from learning_control.tuning.surrogate import Surrogate

FIRST_POINTS = 5
FAR_CANDIDATES, NEAR_CANDIDATES, LEADERS = 200, 150, 5
POLISH_STEPS = 5
_SAME_POINT = 1e-14  # a squared distance


def first_points(size: int, seed: int) -> Array:
    """The centre, and then a Latin hypercube."""
    random, count = np.random.default_rng(seed), FIRST_POINTS - 1
    strata = random.random((count, size)).argsort(axis=0)
    return np.vstack([np.full(size, 0.5), (strata + random.random(strata.shape)) / count])


def unvisited(visited: Array, random: np.random.Generator) -> Array:
    """The farthest of a few random points."""
    points = random.random((10, visited.shape[1]))
    return points[squared_distances(points, visited).min(axis=1).argmax()]


def best_sample(model: Surrogate, random: np.random.Generator, on_faces: bool = False) -> Array:
    """The most promising of new points all over the cube and around the best ones.

    An optimum is often on a bound, where few samples fall: `on_faces` puts each on one.
    """
    size = model.points.shape[1]
    leaders = model.points[np.argsort(-model.targets, kind="stable")[:LEADERS]]
    radii = _scales(model) * 10 ** random.uniform(-1.5, 0, (NEAR_CANDIDATES, 1))
    near = random.normal(random.choice(leaders, NEAR_CANDIDATES), radii)
    points = np.vstack([random.uniform(-0.1, 1.1, (FAR_CANDIDATES, size)), near]).clip(0, 1)
    if on_faces and size > 1:
        rows = np.arange(len(points))
        points[rows, random.integers(size, size=len(rows))] = rows % 2
    return points[np.where(_is_new(model, points), model.promise(points), -np.inf).argmax()]


def summit(model: Surrogate, random: np.random.Generator) -> Array:
    """The best sample, moved up the acquisition's gradient."""
    start, scales = best_sample(model, random), _scales(model)

    def cost(scaled: Array) -> tuple[float, Array]:
        value, gradient = model.promise_with_gradient(scaled * scales)
        return -value, -gradient * scales

    bounds = np.column_stack([np.zeros_like(start), 1 / scales])
    top = minimise(cost, start / scales, bounds, POLISH_STEPS) * scales
    return top if _is_new(model, top[None])[0] else start


def _is_new(model: Surrogate, points: Array) -> Array:
    return squared_distances(points, model.points).min(axis=1) > _SAME_POINT


def _scales(model: Surrogate) -> Array:
    return np.minimum(model.process.fitted.length_scales, 1.0)
