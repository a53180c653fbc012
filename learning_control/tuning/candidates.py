"""Points in the unit cube: the first ones, unvisited ones, and those that a model favours."""

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.regression.minimise import minimise
from learning_control.tuning.surrogate import Surrogate

FIRST_POINTS = 5
FAR_CANDIDATES, NEAR_CANDIDATES, LEADERS = 200, 150, 5
POLISH_STEPS = 5
RIDGE_POINTS, RIDGE_CANDIDATES, RIDGE_SCATTER, DARING = 9, 100, 0.02, 2.5
RIDGE_STRIDES = 0.4, 1.7  # in distances between the two points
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
    leaders = _leaders(model, LEADERS)
    radii = _scales(model) * 10 ** random.uniform(-1.5, 0, (NEAR_CANDIDATES, 1))
    near = random.normal(random.choice(leaders, NEAR_CANDIDATES), radii)
    points = np.vstack([random.uniform(-0.1, 1.1, (FAR_CANDIDATES, size)), near]).clip(0, 1)
    if on_faces and size > 1:
        rows = np.arange(len(points))
        points[rows, random.integers(size, size=len(rows))] = rows % 2
    return _best_new(model, points, model.promise(points))


def along_ridge(model: Surrogate, random: np.random.Generator) -> Array:
    """A point on a line through two good ones, past one of them, where mean + DARING σ is highest.

    As in differential evolution (Storn and Price 1997), such steps follow a ridge that lies across
    the axes, which a length scale for each axis cannot describe.
    """
    good = _leaders(model, RIDGE_POINTS)
    first = random.integers(len(good), size=RIDGE_CANDIDATES)
    second = (first + random.integers(1, len(good), size=RIDGE_CANDIDATES)) % len(good)
    strides = random.uniform(*RIDGE_STRIDES, (RIDGE_CANDIDATES, 1))
    ahead = good[first] + strides * (good[first] - good[second])
    points = random.normal(ahead, RIDGE_SCATTER).clip(0, 1)
    mean, std = model.process.predict(points)
    return _best_new(model, points, mean + DARING * std)


def summit(model: Surrogate, random: np.random.Generator) -> Array:
    """The best sample, moved up the acquisition's gradient."""
    start, scales = best_sample(model, random), _scales(model)

    def cost(scaled: Array) -> tuple[float, Array]:
        value, gradient = model.promise_with_gradient(scaled * scales)
        return -value, -gradient * scales

    bounds = np.column_stack([np.zeros_like(start), 1 / scales])
    top = minimise(cost, start / scales, bounds, POLISH_STEPS) * scales
    return top if _is_new(model, top[None])[0] else start


def _leaders(model: Surrogate, count: int) -> Array:
    return model.points[np.argsort(-model.targets, kind="stable")[:count]]


def _best_new(model: Surrogate, points: Array, scores: Array) -> Array:
    return points[np.where(_is_new(model, points), scores, -np.inf).argmax()]


def _is_new(model: Surrogate, points: Array) -> Array:
    return squared_distances(points, model.points).min(axis=1) > _SAME_POINT


def _scales(model: Surrogate) -> Array:
    return np.minimum(model.process.fitted.length_scales, 1.0)
