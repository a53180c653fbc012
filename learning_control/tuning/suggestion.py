"""Choosing the next point in the unit cube.

The default is expected improvement, in one of three manners. A model that predicts the values
well is simply trusted. Otherwise, while the search gains, it climbs: at first on the values as
they are, so that one high value stands out, and later with the high values tamed. Once it stalls,
it explores: with small bumps taken for noise too, the model sees the lie of the land, and most
steps carry on past the best points so far.
"""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.threads import one_thread
from learning_control.tuning import candidates
from learning_control.tuning.surrogate import Outlook, Surrogate
from learning_control.tuning.warping import warp

TRUSTING = Outlook(noise=1e-7, longest_scale=5.0)
CLIMBING = Outlook(longest_scale=0.5)
EXPLORING = Outlook(margin=0.15, noise=0.05, longest_scale=0.4)
JUDGING = Outlook(noise=0.03)

TRUST_AFTER = 20  # evaluations
TRUSTED_ERROR = 0.1  # leave-one-out, in deviations of the values
CLEAR_GAIN = 0.3  # deviations of the warped values
LEAST_PATIENCE = 6  # evaluations without a clear gain
CLIMB_EVERY = 5  # evaluations, while stalled
RIDGE_SHARE = 0.6  # of the exploring points; with more, a second peak is often missed
FACE_SHARE = 0.35  # of the others


class Observations(NamedTuple):
    """`scores` (n,) at `points` (n, d), NaN where it failed, and the points (m, d) under way."""

    points: Array
    scores: Array
    pending: Array

    @property
    def size(self) -> float:
        """The largest score's magnitude, or 1."""
        return float(np.fmax.reduce(np.abs(self.scores), initial=0.0)) or 1.0

    def values(self) -> Array | None:
        """The scores over `size`, with each failure as the worst; None if they are all alike."""
        failed, values = np.isnan(self.scores), self.scores / self.size
        if failed.all():
            return None
        worst = values[~failed].min()
        alike = values[~failed].max() - worst < 1e-14
        values[failed] = worst - alike
        return None if alike and not failed.any() else values


@one_thread()
def suggest(seen: Observations, acquisition: str, margin: float | None, seed: int) -> Array:
    """The point (d,) that promises most; on a flat objective, an unvisited one."""
    points, values, turn = seen.points, seen.values(), len(seen.points) + len(seen.pending)
    if turn < candidates.FIRST_POINTS:
        return candidates.first_points(points.shape[1], seed)[turn]
    random = np.random.default_rng([seed, turn])
    if values is None:
        return candidates.unvisited(np.vstack([points, seen.pending]), random)
    if acquisition == "pi":
        model = Surrogate.classic(points, values, margin and min(margin / seen.size, 1e6))
    elif trusted := _trusted_model(points, values):
        model = trusted
    elif turn % CLIMB_EVERY == 0 or not _has_stalled(values, points.shape[1]):
        power = 1.0 if turn < max(TRUST_AFTER, 2 * points.shape[1] ** 2) else -0.5
        model = Surrogate.improving(points, warp(values, power), CLIMBING)
    else:
        model = Surrogate.improving(points, warp(values, -1.0), EXPLORING).expecting(seen.pending)
        if random.random() < RIDGE_SHARE:
            return candidates.along_ridge(model, random)
        return candidates.best_sample(model, random, on_faces=random.random() < FACE_SHARE)
    return candidates.summit(model.expecting(seen.pending), random)


def most_promising(seen: Observations) -> int:
    """The index of the successful evaluation with the highest mean under a model with noise."""
    values = seen.values()
    if values is None:
        return 0
    means, _ = Surrogate.improving(seen.points, warp(values), JUDGING).process.predict(seen.points)
    return int(np.where(np.isnan(seen.scores), -np.inf, means).argmax())


def _trusted_model(points: Array, values: Array) -> Surrogate | None:
    if len(values) < TRUST_AFTER:
        return None
    model = Surrogate.improving(points, warp(values, 1.0), TRUSTING)
    return model if np.mean(model.process.leave_one_out() ** 2) < TRUSTED_ERROR**2 else None


def _has_stalled(values: Array, size: int) -> bool:
    """A gain takes longer with more parameters."""
    warped, patience = warp(values), max(LEAST_PATIENCE, size**2 // 2)
    return bool(warped[:-patience].max(initial=-np.inf) >= warped.max() - CLEAR_GAIN)
