"""Choosing the next point in the unit cube, and the evaluation to recommend.

While the search improves, or its model predicts the values well, it exploits the model: it takes
the point with the highest expected improvement. Otherwise it explores, with a model that takes
small bumps for noise and so shows the broad trend. Most exploring steps follow a ridge through the
best points.

Where the model predicts poorly, rare high values are compressed, since one of them would dominate
the fit. That is not done early in a search, when a value that stands out is the best lead.

The constants were chosen on the benchmarks' functions and gaits, with other seeds.
"""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.tuning import candidates
from learning_control.tuning.observations import Observations
from learning_control.tuning.surrogate import Surrogate, SurrogateSettings, TrainingSet, standardise

_EXPLOITING = SurrogateSettings(noise=1e-7, max_length_scale=5.0)
_EXPLOITING_COMPRESSED = SurrogateSettings(power=-0.5, max_length_scale=0.5)
_EXPLORING = SurrogateSettings(power=-1.0, noise=0.05, max_length_scale=0.4, margin=0.15)
_RECOMMENDING = SurrogateSettings(noise=0.03)

# A model predicts well if its leave-one-out error is below this many standard deviations of the
# values. With few evaluations, that error says little.
_TRUSTED_ERROR = 0.2
_EVALUATIONS_TO_VALIDATE = 20

# A search has stalled if its latest evaluations did not raise the best value by this many standard
# deviations. The values are compressed first, so that one peak does not set the scale.
_CLEAR_IMPROVEMENT = 0.3
_IMPROVEMENT_POWER = -0.25
_LEAST_PATIENCE = 6  # evaluations

_EXPLOITING_PERIOD = 5  # a stalled search still exploits at every fifth evaluation
_RIDGE_SHARE = 0.6  # of the exploring points; with more, a second peak is often missed
_FACE_SHARE = 0.35  # of the other exploring points

# An evaluation may be recommended if it is within this many standard deviations of the noise from
# the best, and above this quantile of the values.
_NOISE_DEVIATIONS = 3
_RECOMMENDED_QUANTILE = 0.75

_LARGEST_MARGIN = 1e6  # times the largest score, so that the threshold's square is finite


def suggest(observations: Observations, acquisition: str, margin: float | None, seed: int) -> Array:
    """Choose the next point of an ordinary search.

    Args:
        observations: All trials so far.
        acquisition, margin, seed: As `Optimizer` takes them.

    Returns:
        A point (d,) in the unit cube.
    """
    if len(observations.visited) < candidates.INITIAL_POINTS:
        return candidates.initial_point(observations, seed)
    random = observations.random_generator(seed)
    if _is_flat(observations):
        return candidates.farthest_point(observations, random)
    if acquisition == "pi":
        return candidates.acquisition_maximum(_classic_model(observations, margin), random)
    data = TrainingSet(observations)
    model = _model_to_exploit(data)
    if model is None:
        return _explore(data, random)
    return candidates.acquisition_maximum(model, random)


def recommend(observations: Observations) -> int:
    """Choose the evaluation to use.

    The model only chooses among those that the measurements cannot tell from the best: within
    three standard deviations of the noise, in the best quarter, and at no point that once failed,
    broke the constraint or gave an outlier.

    Args:
        observations: At least one of them must be feasible.

    Returns:
        An index into `observations.points`.
    """
    data = TrainingSet(observations)
    process = Surrogate.for_expected_improvement(data, _RECOMMENDING).process
    values = standardise(data.values, _RECOMMENDING.power)

    is_eligible = observations.always_held(data.is_kept & observations.is_feasible)[data.is_kept]
    least_value = max(
        values[is_eligible].max() - _NOISE_DEVIATIONS * math.sqrt(process.noise_variance),
        np.quantile(values[is_eligible], _RECOMMENDED_QUANTILE),
    )
    means, _ = process.predict(data.points)
    chosen = np.where(is_eligible & (values >= least_value), means, -np.inf).argmax()
    return int(np.flatnonzero(data.is_kept)[chosen])


def _is_flat(observations: Observations) -> bool:
    """Whether nothing tells the points apart: all failed, or all gave one value."""
    scores = observations.scores[np.isfinite(observations.scores)]
    if not len(scores):
        return True
    return bool(observations.is_feasible.all() and scores.min() == scores.max())


def _model_to_exploit(data: TrainingSet) -> Surrogate | None:
    """None if it is time to explore."""
    count = len(data.observations.visited)
    parameters = len(data.observations.space.parameters)
    is_due = count % _EXPLOITING_PERIOD == 0 or not _has_stalled(data)
    if not is_due and count < _EVALUATIONS_TO_VALIDATE:
        return None
    model = Surrogate.for_expected_improvement(data, _EXPLOITING)
    if model.error < _TRUSTED_ERROR:
        return model
    if not is_due:
        return None
    is_early = count < max(_EVALUATIONS_TO_VALIDATE, 2 * parameters**2)
    return model if is_early else Surrogate.for_expected_improvement(data, _EXPLOITING_COMPRESSED)


def _explore(data: TrainingSet, random: np.random.Generator) -> Array:
    model = Surrogate.for_expected_improvement(data, _EXPLORING)
    if random.random() < _RIDGE_SHARE:
        return candidates.ridge_step(model, random)
    return candidates.best_sample(model, random, on_faces=random.random() < _FACE_SHARE)


def _has_stalled(data: TrainingSet) -> bool:
    # An improvement takes longer with more parameters.
    patience = max(_LEAST_PATIENCE, len(data.observations.space.parameters) ** 2 // 2)
    if len(data.values) <= patience:
        return False
    values = np.where(data.is_feasible, standardise(data.values, _IMPROVEMENT_POWER), -np.inf)
    return bool(values[:-patience].max() >= values.max() - _CLEAR_IMPROVEMENT)


def _classic_model(observations: Observations, margin: float | None) -> Surrogate:
    """A model of the scores as they are, but for a scale that keeps their squares finite."""
    scale = float(np.nanmax(np.abs(observations.scores))) or 1.0
    scaled = observations._replace(scores=observations.scores / scale)
    if margin is not None:
        margin = min(margin / scale, _LARGEST_MARGIN)
    return Surrogate.classic(TrainingSet(scaled, is_screened=False), margin)
