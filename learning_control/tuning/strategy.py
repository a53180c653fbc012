"""Choosing the next point in the unit cube, and the one to recommend.

While the search gains, or its model predicts the values well, it climbs: it takes the point with
the highest expected improvement. Otherwise it explores. With small bumps taken for noise, the model
sees the lie of the land, and most steps carry on past the best points. Where the model predicts
poorly, rare high values are tamed, though not at first, when one that stands out is the best lead.

The constants were chosen on the benchmarks' functions and gaits, with other seeds.
"""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.tuning import candidates
from learning_control.tuning.observations import Observations
from learning_control.tuning.surrogate import Assumptions, Surrogate, TrainingSet, standardise

CLIMBING = Assumptions(noise=1e-7, longest_scale=5.0)
TAMED_CLIMBING = Assumptions(power=-0.5, longest_scale=0.5)
EXPLORING = Assumptions(power=-1.0, noise=0.05, longest_scale=0.4, margin=0.15)
JUDGING = Assumptions(noise=0.03)

JUDGED_AFTER = 20  # evaluations, before which a model's error says little
TRUSTED_ERROR = 0.2  # leave-one-out, in deviations of the values
CLEAR_GAIN, GAIN_POWER = 0.3, -0.25  # deviations of the values, tamed by this power
LEAST_PATIENCE = 6  # evaluations without a clear gain
CLIMB_EVERY = 5  # evaluations, while stalled
RIDGE_SHARE = 0.6  # of the exploring points; with more, a second peak is often missed
FACE_SHARE = 0.35  # of the others


def suggest(seen: Observations, acquisition: str, margin: float | None, seed: int) -> Array:
    """The point (d,) that promises most; while nothing tells points apart, an unvisited one."""
    turn, random = len(seen.visited), seen.random(seed)
    if turn < candidates.FIRST_POINTS:
        return candidates.first_point(seen, seed)
    succeeded = seen.scores[np.isfinite(seen.scores)]
    if not len(succeeded) or (seen.is_feasible.all() and succeeded.min() == succeeded.max()):
        return candidates.unvisited(seen, random)
    if acquisition == "pi":
        return candidates.summit(_classic_model(seen, margin), random)

    data, size = TrainingSet(seen), len(seen.space.parameters)
    is_climbing = turn % CLIMB_EVERY == 0 or not _has_stalled(data)
    if is_climbing or turn >= JUDGED_AFTER:
        model = Surrogate.improving(data, CLIMBING)
        is_early = turn < max(JUDGED_AFTER, 2 * size**2)
        if (is_climbing and is_early) or model.error < TRUSTED_ERROR:
            return candidates.summit(model, random)
    if is_climbing:
        return candidates.summit(Surrogate.improving(data, TAMED_CLIMBING), random)
    model = Surrogate.improving(data, EXPLORING)
    if random.random() < RIDGE_SHARE:
        return candidates.along_ridge(model, random)
    return candidates.best_sample(model, random, on_faces=random.random() < FACE_SHARE)


def most_promising(seen: Observations) -> int:
    """The index of the feasible evaluation to recommend. There must be one.

    The model only chooses among those that the measurements cannot tell from the best: within
    three deviations of the noise, in the best quarter, and at no point that once went wrong.
    """
    data = TrainingSet(seen)
    process = Surrogate.improving(data, JUDGING).process
    targets = standardise(data.values, JUDGING.power)
    went_wrong = seen.points[~(data.is_kept & seen.is_feasible)]
    is_sound = np.array([not (went_wrong == point).all(axis=1).any() for point in data.points])
    eligible = is_sound if is_sound.any() else data.is_feasible
    within_noise = targets[eligible].max() - 3 * math.sqrt(process.noise_variance)
    eligible = eligible & (targets >= max(within_noise, np.quantile(targets[eligible], 0.75)))
    means = np.where(eligible, process.predict(data.points)[0], -np.inf)
    return int(np.flatnonzero(data.is_kept)[means.argmax()])


def _classic_model(seen: Observations, margin: float | None) -> Surrogate:
    """On the scores as they are, but for a scale that keeps their squares finite."""
    size = float(np.nanmax(np.abs(seen.scores))) or 1.0
    data = TrainingSet(seen._replace(scores=seen.scores / size), is_screened=False)
    return Surrogate.classic(data, margin and min(margin / size, 1e6))


def _has_stalled(data: TrainingSet) -> bool:
    """A gain takes longer with more parameters."""
    patience = max(LEAST_PATIENCE, len(data.seen.space.parameters) ** 2 // 2)
    if len(data.values) <= patience:
        return False
    values = np.where(data.is_feasible, standardise(data.values, GAIN_POWER), -np.inf)
    return bool(values[:-patience].max() >= values.max() - CLEAR_GAIN)
