"""Points in the unit cube: the first ones, unvisited ones, and those that a model favours."""

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.regression.minimise import minimise
from learning_control.tuning.observations import Observations
from learning_control.tuning.surrogate import Surrogate

FIRST_POINTS = 5
# These counts and sizes were chosen on the benchmarks' functions and gaits.
FAR_CANDIDATES, NEAR_CANDIDATES, LEADERS = 200, 150, 5
POLISH_STEPS = 5
RIDGE_POINTS, RIDGE_CANDIDATES, RIDGE_SCATTER = 9, 100, 0.02
RIDGE_STRIDES = 0.4, 1.7  # in distances between the two points
RIDGE_OPTIMISM = 2.5  # standard deviations
_NUDGE = 1e-5  # of a length scale, for finite differences


def first_point(seen: Observations, seed: int) -> Array:
    """The next of the first ones, which are the centre and then a Latin hypercube."""
    random, count, size = np.random.default_rng(seed), FIRST_POINTS - 1, seen.space.size
    strata = random.random((count, size)).argsort(axis=0)
    design = np.vstack([np.full(size, 0.5), (strata + random.random(strata.shape)) / count])
    point = seen.space.snap(design[[len(seen.visited)]])
    return point[0] if seen.is_new(point)[0] else unvisited(seen, random)


def unvisited(seen: Observations, random: np.random.Generator) -> Array:
    """Of some random points, the farthest from all that were visited."""
    points = seen.space.snap(random.random((FAR_CANDIDATES, seen.space.size)))
    return points[squared_distances(points, seen.visited).min(axis=1).argmax()]


def best_sample(model: Surrogate, random: np.random.Generator, on_faces: bool = False) -> Array:
    """The most promising of new points all over the cube and around the best ones.

    An optimum is often on a bound, where few samples fall: `on_faces` puts each on one.
    """
    space = model.data.seen.space
    radii = model.length_scales * 10 ** random.uniform(-1.5, 0, (NEAR_CANDIDATES, 1))
    near = random.normal(random.choice(model.data.leaders(LEADERS), NEAR_CANDIDATES), radii)
    points = np.vstack([random.uniform(-0.1, 1.1, (FAR_CANDIDATES, space.size)), near])
    if on_faces and space.size > 1:
        rows = np.arange(len(points))
        points[rows, random.integers(space.size, size=len(rows))] = rows % 2
    points = space.snap(points)
    return _best_new(model, points, model.promise(points), random)


def along_ridge(model: Surrogate, random: np.random.Generator) -> Array:
    """A point on a line through two good ones, past one of them, with the highest upper bound.

    As in differential evolution (Storn and Price 1997), such steps follow a ridge that lies across
    the axes, which a length scale for each axis cannot describe.
    """
    good = model.data.leaders(RIDGE_POINTS)
    first = random.integers(len(good), size=RIDGE_CANDIDATES)
    second = (first + random.integers(1, len(good), size=RIDGE_CANDIDATES)) % len(good)
    strides = random.uniform(*RIDGE_STRIDES, (RIDGE_CANDIDATES, 1))
    ahead = good[first] + strides * (good[first] - good[second])
    points = model.data.seen.space.snap(random.normal(ahead, RIDGE_SCATTER))
    mean, std = model.process.predict(points)
    bounds = mean + RIDGE_OPTIMISM * std + model.data.log_chance(points)
    return _best_new(model, points, bounds, random)


def summit(model: Surrogate, random: np.random.Generator) -> Array:
    """The best sample, with its continuous coordinates moved up the acquisition's gradient."""
    seen, start, scales = model.data.seen, best_sample(model, random), model.length_scales
    nudges = np.vstack([np.zeros(len(start)), _NUDGE * np.eye(len(start))])

    def cost(scaled: Array) -> tuple[float, Array]:
        costs = -model.promise((scaled + nudges) * scales)
        return costs[0], (costs[1:] - costs[0]) / _NUDGE

    bounds = np.where(seen.space.is_continuous, [[0.0], [1.0]], start) / scales
    top = minimise(cost, start / scales, bounds.T, POLISH_STEPS) * scales
    return top if seen.is_new(top[None])[0] else start


def _best_new(model: Surrogate, points: Array, scores: Array, random: np.random.Generator) -> Array:
    is_new = model.data.seen.is_new(points)
    if not is_new.any():  # whole numbers and choices can run out
        return unvisited(model.data.seen, random)
    return points[is_new][scores[is_new].argmax()]
