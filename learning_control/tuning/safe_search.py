"""Choosing the next point so that it keeps the constraint (Berkenkamp, Schoellig and Krause 2016).

As in SafeOpt, a point is safe if the constraint's upper confidence bound there is below zero, and
each trial either may be the best of the safe points or expands their region. Here the safe points
are sampled, not kept on a grid, and the models' length scales are learned, not given. A scale that
was learned from few points can be wrong, so no step is longer than the measurements so far justify.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from learning_control.arrays import Array
from learning_control.regression import LogNormal
from learning_control.regression.kernels import squared_distances
from learning_control.tuning.acquisition import log_augmented_expected_improvement
from learning_control.tuning.feasibility import SuccessClassifier
from learning_control.tuning.observations import Observations
from learning_control.tuning.surrogate import Surrogate, SurrogateSettings, TrainingSet

_CONFIDENCE = 3.0  # standard deviations between a safe point's constraint and zero

# The longest step from a safe measurement, in the unit cube. It doubles with each of them.
_FIRST_STEP = 0.02
_LONGEST_STEP = 0.25
_DOUBLINGS = math.ceil(math.log2(_LONGEST_STEP / _FIRST_STEP))

# A safe search begins with steps so short that its values differ mostly by noise. A model that was
# free to would fit that noise with a short length scale, and chase it near the start for good. So
# the prior holds the length scales long, and expects more variation than has been seen so far.
_SETTINGS = SurrogateSettings(
    noise=1e-2, length_scale=LogNormal(0.25, 0.4), variance=LogNormal(4.0, 1.0)
)

_SAMPLES = 300
_SAMPLE_DECADES = 1.3  # the samples' distances range from the radius down to a twentieth of it
_BEST_CENTRES = 3  # the best points, around which as many samples are drawn as around all
_REFINING_RADII = (0.3, 0.1)  # of further samples around the best one so far, in steps

# Once the expected improvement is below this many standard deviations of the values, this share of
# the trials expands the region.
_NEGLIGIBLE_IMPROVEMENT = 0.04
_EXPANDING_SHARE = 0.8
# In standard deviations. It is so high that uncertainty decides, and the mean breaks near ties.
_EXPANDING_CONFIDENCE = 6.0


class SafeRegion:
    """The points that may be tried.

    Args:
        data: The trials so far, of which at least one must be feasible.

    Attributes:
        safe_points: (k, d), the points that were measured as safe, and never as unsafe.
        step: How far from those the region reaches at most.
    """

    def __init__(self, data: TrainingSet) -> None:
        assert data.constraint_model is not None
        observations = data.observations
        self._space = observations.space
        self._constraint = data.constraint_model
        # A failure may lie past a jump that the constraint did not foretell. A value that was only
        # screened out says nothing of safety, so the data's own classifier will not do.
        succeeded = np.isfinite(observations.scores)
        self._classifier = None
        if not succeeded.all():
            self._classifier = SuccessClassifier.fit(observations.points, succeeded)
        self.safe_points = observations.points[observations.always_held(observations.is_feasible)]
        doublings = min(len(self.safe_points) - 1, _DOUBLINGS)
        self.step = min(_FIRST_STEP * 2.0**doublings, _LONGEST_STEP)

    def sample(self, centres: Array, radius: float, random: np.random.Generator) -> Array:
        """Safe points (m, d) within `radius` of some of the `centres` (k, d). m may be zero."""
        is_continuous = self._space.is_continuous
        directions = random.normal(size=(_SAMPLES, self._space.size))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        lengths = radius * 10 ** random.uniform(-_SAMPLE_DECADES, 0, (_SAMPLES, 1))
        # A whole number or a choice has no short step, so only the models limit those.
        lengths = np.where(is_continuous, lengths, random.random((_SAMPLES, 1)))
        points = self._space.snap(random.choice(centres, _SAMPLES) + lengths * directions)

        squared = squared_distances(points[:, is_continuous], self.safe_points[:, is_continuous])
        points = points[squared.min(axis=1) <= self.step**2]
        if self._classifier:
            points = points[self._classifier.z_score(points) >= _CONFIDENCE]
        return points[self._constraint.z_score(points) >= _CONFIDENCE]

    def safest_point(self) -> Array:
        """The one (d,) of the `safe_points` that the model is most confident of."""
        return self.safe_points[self._constraint.z_score(self.safe_points).argmax()]


def suggest(observations: Observations, seed: int) -> Array:
    """Choose the next point of a safe search.

    Args:
        observations: All trials so far, of which at least one must be feasible.
        seed: The search's.

    Returns:
        A point (d,) in the unit cube.
    """
    random = observations.random_generator(seed)
    data = TrainingSet(_with_failures_as_violations(observations))
    region = SafeRegion(data)
    model = _objective_model(data)

    best_points = data.best_points(min(_BEST_CENTRES, data.is_feasible.sum()))
    around_all = region.sample(region.safe_points, region.step, random)
    around_best = region.sample(best_points, region.step, random)
    points = np.vstack([around_all, around_best])
    if not len(points):  # measuring the safest point again tells noise from slope
        return region.safest_point()

    scores = model.log_acquisition(points)
    if scores.max() < math.log(_NEGLIGIBLE_IMPROVEMENT) and random.random() < _EXPANDING_SHARE:
        mean, std = model.process.predict(points)
        return points[(mean + _EXPANDING_CONFIDENCE * std).argmax()]
    for radius in _REFINING_RADII:
        best = points[[scores.argmax()]]
        points = np.vstack([best, region.sample(best, radius * region.step, random)])
        scores = model.log_acquisition(points)
    return points[scores.argmax()]


def _objective_model(data: TrainingSet) -> Surrogate:
    """Under noise, plain expected improvement would measure a lesser peak again and again."""
    model = Surrogate.for_expected_improvement(data, _SETTINGS)
    noise = model.process.noise_variance
    acquisition = partial(log_augmented_expected_improvement, noise_variance=noise)
    return replace(model, acquisition=acquisition)


def _with_failures_as_violations(observations: Observations) -> Observations:
    """A failure counts as a violation that is at least as large as the widest margin."""
    constraints = observations.constraints
    widest_margin = -constraints[observations.is_feasible].min() or 1.0
    violations = np.fmax(constraints, widest_margin)
    has_failed = np.isnan(observations.scores)
    return observations._replace(constraints=np.where(has_failed, violations, constraints))
