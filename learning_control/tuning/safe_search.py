"""Choosing the next point so that it keeps the constraint (Berkenkamp, Schoellig and Krause 2016).

As in SafeOpt, a point is safe if the constraint's upper confidence bound there is below zero, and
each trial either may be the best of the safe points or widens their region. Here the safe points
are sampled, not kept on a grid, and the models' scales are learned, not given. A scale that was
learned from few points can be wrong, so no step is longer than the measurements so far justify.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.tuning.observations import Observations
from learning_control.tuning.surrogate import Assumptions, Surrogate, TrainingSet

CONFIDENCE = 3.0  # standard deviations
# From the nearest safe measurement, in the unit cube. It doubles with each one.
FIRST_STEP, LONGEST_STEP = 0.02, 0.25
_ASSUMPTIONS = Assumptions(noise=1e-4)
_CANDIDATES, _LEADERS = 300, 3
_REFINEMENTS = 0.3, 0.1  # the radii of further samples around the best so far, in steps
# Below this expected improvement, in deviations of the values, most trials widen the region.
_NEGLIGIBLE, _WIDENING_SHARE = 0.04, 0.8
_OPTIMISM = 6.0  # deviations: uncertainty decides where to widen, and the mean breaks near ties


class SafeRegion:
    """The points that may be tried, given the `data`.

    Attributes:
        anchors: (k, d), the points that were measured as safe.
        step: How far from those the region reaches at most.
    """

    def __init__(self, data: TrainingSet) -> None:
        self._space, self.anchors = data.seen.space, data.seen.points[data.seen.is_feasible]
        self.step = min(FIRST_STEP * 2.0 ** min(len(self.anchors) - 1, 10), LONGEST_STEP)
        self._models = [model for model in (data.constraint, data.success) if model]

    def sample(self, centres: Array, radius: float, random: np.random.Generator) -> Array:
        """Safe points (k, d) within `radius` of some of the `centres`; k may be zero."""
        continuous = self._space.is_continuous
        directions = random.normal(size=(_CANDIDATES, self._space.size))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        lengths = radius * 10 ** random.uniform(-1.3, 0, (_CANDIDATES, 1))
        # A whole number or a choice has no short step, so only the models limit those.
        lengths = np.where(continuous, lengths, random.random((_CANDIDATES, 1)))
        points = self._space.snap(random.choice(centres, _CANDIDATES) + lengths * directions)
        squared = squared_distances(points[:, continuous], self.anchors[:, continuous])
        points = points[squared.min(axis=1) <= self.step**2]
        for model in self._models:
            points = points[model.deviations(points) >= CONFIDENCE]
        return points


def suggest(seen: Observations, seed: int) -> Array:
    """The next point (d,). At least one of the observations must be feasible."""
    random, data = seen.random(seed), TrainingSet(_with_failures_unsafe(seen))
    region, model = SafeRegion(data), Surrogate.improving(data, _ASSUMPTIONS)
    leaders = data.leaders(min(_LEADERS, data.is_feasible.sum()))
    safe = np.vstack([region.sample(at, region.step, random) for at in (region.anchors, leaders)])
    if not len(safe):  # measuring the safest point again tells noise from slope
        return region.anchors[seen.constraints[seen.is_feasible].argmin()]
    points, promises = safe, model.promise(safe)
    if promises.max() < np.log(_NEGLIGIBLE) and random.random() < _WIDENING_SHARE:
        mean, std = model.process.predict(safe)
        return safe[(mean + _OPTIMISM * std).argmax()]
    for share in _REFINEMENTS:
        best = points[promises.argmax()][None]
        points = np.vstack([best, region.sample(best, share * region.step, random)])
        promises = model.promise(points)
    return points[promises.argmax()]


def _with_failures_unsafe(seen: Observations) -> Observations:
    """A failure counts as a breach that is at least as large as the widest margin."""
    margin = -seen.constraints[seen.is_feasible].min() or 1.0
    breaches = np.fmax(seen.constraints, margin)
    return seen._replace(constraints=np.where(np.isnan(seen.scores), breaches, seen.constraints))
