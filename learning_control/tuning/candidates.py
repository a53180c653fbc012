"""Ways to propose a point in the unit cube: without a model, and by a model's acquisition.

Each function returns one point (d,) that stands for a point of the space. The counts and sizes were
chosen on the benchmarks' functions and gaits, with other seeds.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.regression import minimise
from learning_control.regression.kernels import squared_distances
from learning_control.tuning.observations import Observations
from learning_control.tuning.surrogate import Surrogate

INITIAL_POINTS = 5

# The acquisition is sampled all over the cube, and around the best few points.
_GLOBAL_SAMPLES = 200
_OVERHANG = 0.1  # past the cube's sides, so that some samples are clipped onto the bounds
_LOCAL_SAMPLES = 150
_LOCAL_CENTRES = 5
_LOCAL_DECADES = 1.5  # the radii range from a length scale down by this many powers of ten

_GRADIENT_STEPS = 5  # of L-BFGS, from the best sample
_FINITE_DIFFERENCE = 1e-5  # in length scales

_RIDGE_PARENTS = 9  # the best points, from which pairs are drawn
_RIDGE_SAMPLES = 100
_RIDGE_STRIDES = (0.4, 1.7)  # in distances between the two points of a pair
_RIDGE_SCATTER = 0.02  # a standard deviation, so that the steps do not all lie in one plane
_RIDGE_CONFIDENCE = 2.5  # standard deviations of the upper confidence bound


def initial_point(observations: Observations, seed: int) -> Array:
    """The next point of the initial design, which is the centre and then a Latin hypercube."""
    random = np.random.default_rng(seed)
    space, count = observations.space, INITIAL_POINTS - 1
    strata = random.random((count, space.size)).argsort(axis=0)
    hypercube = (strata + random.random(strata.shape)) / count
    design = space.snap(np.vstack([np.full(space.size, 0.5), hypercube]))
    index = len(observations.visited)
    if observations.is_new(design)[index]:
        return design[index]
    return farthest_point(observations, random)


def farthest_point(observations: Observations, random: np.random.Generator) -> Array:
    """Of some random points, the farthest from all that were visited."""
    space = observations.space
    points = space.snap(random.random((_GLOBAL_SAMPLES, space.size)))
    nearest = squared_distances(points, observations.visited).min(axis=1)
    return points[nearest.argmax()]


def best_sample(model: Surrogate, random: np.random.Generator, on_faces: bool = False) -> Array:
    """Of new random points, the one with the highest acquisition.

    Args:
        on_faces: Move each sample onto a face of the cube. An optimum is often on a bound, where
            few samples would fall.
    """
    space = model.data.observations.space
    radii = model.length_scales * 10 ** random.uniform(-_LOCAL_DECADES, 0, (_LOCAL_SAMPLES, 1))
    centres = random.choice(model.data.best_points(_LOCAL_CENTRES), _LOCAL_SAMPLES)
    nearby = random.normal(centres, radii)
    anywhere = random.uniform(-_OVERHANG, 1 + _OVERHANG, (_GLOBAL_SAMPLES, space.size))
    points = np.vstack([anywhere, nearby])
    if on_faces and space.size > 1:
        rows = np.arange(len(points))
        axes = random.integers(space.size, size=len(rows))
        points[rows, axes] = rows % 2  # the lower and the upper face, in turn
    points = space.snap(points)
    return _best_new_point(model.data.observations, points, model.log_acquisition(points), random)


def acquisition_maximum(model: Surrogate, random: np.random.Generator) -> Array:
    """The best sample, with its continuous coordinates moved up the acquisition's gradient."""
    observations, scales = model.data.observations, model.length_scales
    start = best_sample(model, random)
    offsets = np.vstack([np.zeros(len(start)), _FINITE_DIFFERENCE * np.eye(len(start))])

    def cost_and_gradient(scaled_point: Array) -> tuple[float, Array]:
        costs = -model.log_acquisition((scaled_point + offsets) * scales)
        return costs[0], (costs[1:] - costs[0]) / _FINITE_DIFFERENCE

    lower = np.where(observations.space.is_continuous, 0.0, start)
    upper = np.where(observations.space.is_continuous, 1.0, start)
    bounds = np.column_stack([lower / scales, upper / scales])
    maximum = minimise(cost_and_gradient, start / scales, bounds, _GRADIENT_STEPS) * scales
    return maximum if observations.is_new(maximum[None])[0] else start


def ridge_step(model: Surrogate, random: np.random.Generator) -> Array:
    """A point on a line through two good ones, past one of them: a + stride (a - b).

    As in differential evolution (Storn and Price 1997), such steps follow a ridge that lies across
    the axes, which a length scale for each axis cannot describe. Of many such steps, the one with
    the highest upper confidence bound is taken.
    """
    observations = model.data.observations
    parents = model.data.best_points(_RIDGE_PARENTS)
    first = random.integers(len(parents), size=_RIDGE_SAMPLES)
    second = (first + random.integers(1, len(parents), size=_RIDGE_SAMPLES)) % len(parents)
    strides = random.uniform(*_RIDGE_STRIDES, (_RIDGE_SAMPLES, 1))
    on_line = parents[first] + strides * (parents[first] - parents[second])
    points = observations.space.snap(random.normal(on_line, _RIDGE_SCATTER))
    mean, std = model.process.predict(points)
    scores = mean + _RIDGE_CONFIDENCE * std + model.data.log_feasibility(points)
    return _best_new_point(observations, points, scores, random)


def _best_new_point(
    observations: Observations, points: Array, scores: Array, random: np.random.Generator
) -> Array:
    is_new = observations.is_new(points)
    if not is_new.any():  # whole numbers and choices can run out
        return farthest_point(observations, random)
    return points[is_new][scores[is_new].argmax()]
