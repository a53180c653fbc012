"""What the optimiser believes of the objective, and so how much each point promises."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from learning_control.arrays import Array
from learning_control.regression.gaussian_process import GaussianProcess, LogNormal, Priors
from learning_control.tuning.acquisition import (
    Acquisition,
    log_expected_improvement,
    log_probability_of_improvement,
)
from learning_control.tuning.feasibility import ConstraintModel, SuccessClassifier
from learning_control.tuning.observations import Observations
from learning_control.tuning.screening import screen

MARGIN_DECAY = 50  # evaluations, as in the classic experiment
_MAX_FITTED = 150  # rows that the hyperparameters are fitted to, which bounds the time
_FIT_STEPS = 8  # of L-BFGS; more make no better suggestions
_TYPICAL_SCALE = 0.17  # of the cube's diagonal: the median of the length scales' prior
# Past a cliff nothing is known of the value, so the expected improvement there is large enough to
# outweigh a small chance of success. Below this chance, a steep penalty keeps the search out.
_LEAST_CHANCE, _PENALTY_SLOPE = 0.3, 1e3


class Assumptions(NamedTuple):
    """What a model of the values assumes.

    Attributes:
        power: Of Box and Cox. 1 keeps the values' shape, and less tames rare high ones.
        noise: The likely variance of the noise, as a share of the values'.
        longest_scale: As a share of the cube's diagonal. It keeps a parameter that has not
            mattered so far from being ignored for good.
        margin: How far above the best value an improvement begins, in deviations of the values.
    """

    power: float = 1.0
    noise: float = 1e-6
    longest_scale: float = 0.9
    margin: float = 0.0


class TrainingSet:
    """The observations, sorted into those with a value to learn from and those without.

    Attributes:
        is_kept: (n,), for each of `seen`: it neither failed nor was screened out.
        points, values: (k, d) and (k,) of those.
        is_feasible: (k,), whether each kept its constraint.
        blanks: The points that will give no value: the others, and the pending ones.
        success: Where evaluations are kept; None if all were.
        constraint: None if none was measured.
    """

    def __init__(self, seen: Observations, is_screened: bool = True) -> None:
        self.seen, values = seen, seen.scores
        if is_screened:
            best = seen.scores[seen.is_feasible].max(initial=-np.inf)
            values = screen(seen.points, seen.scores, must_keep=best)
        self.is_kept = kept = np.isfinite(values)
        self.points, self.values = seen.points[kept], values[kept]
        self.is_feasible = seen.is_feasible[kept]
        self.blanks = np.vstack([seen.points[~kept], seen.pending])
        self.success = None if kept.all() else SuccessClassifier.fit(seen.points, kept)
        self.constraint = None
        if (measured := np.isfinite(seen.constraints)).any():
            self.constraint = ConstraintModel(seen.points[measured], seen.constraints[measured])

    def leaders(self, count: int) -> Array:
        """The best points (at most `count`, d), with the feasible ones first."""
        return self.points[np.lexsort((-self.values, ~self.is_feasible))[:count]]

    def log_chance(self, points: Array) -> Array | float:
        """log P(an evaluation is kept and feasible) at `points` (m, d), and the penalty."""
        models = [model for model in (self.success, self.constraint) if model]
        if not models:
            return 0.0
        logarithm = sum(log_ndtr(model.deviations(points)) for model in models)
        return logarithm + _PENALTY_SLOPE * np.minimum(logarithm - math.log(_LEAST_CHANCE), 0.0)


@dataclass(frozen=True)
class Surrogate:
    """A Gaussian `process` of the values in `data`, and a `threshold` to beat.

    Attributes:
        error: The RMS leave-one-out error of the process.
    """

    data: TrainingSet
    process: GaussianProcess
    threshold: float
    acquisition: Acquisition
    error: float

    @classmethod
    def improving(cls, data: TrainingSet, assumptions: Assumptions) -> "Surrogate":
        """Expected improvement on a Matérn 5/2 kernel, for values brought to unit variance."""
        targets = standardise(data.values, assumptions.power)
        process = GaussianProcess("matern52", mean="zero", scale_outputs=False)
        process = _fit(process, data.points, targets, assumptions)
        means = process.predict(data.points)[0]
        threshold = means[data.is_feasible].max(initial=means.min()) + assumptions.margin
        return cls._with_blanks(data, process, targets, threshold, log_expected_improvement)

    @classmethod
    def classic(cls, data: TrainingSet, margin: float | None) -> "Surrogate":
        """The probability of beating best + margin exp(-n / 50), on a Matérn 3/2 kernel."""
        values = data.values
        margin = values.std() if margin is None else margin
        best = values[data.is_feasible].max(initial=values.min())
        threshold = best + margin * math.exp(-len(values) / MARGIN_DECAY)
        process = _fit(GaussianProcess("matern32"), data.points, values, Assumptions(noise=1e-3))
        return cls._with_blanks(data, process, values, threshold, log_probability_of_improvement)

    @property
    def length_scales(self) -> Array:
        """(d,), but none longer than the cube."""
        return np.minimum(self.process.fitted.length_scales, 1.0)

    def promise(self, points: Array) -> Array:
        """The logarithm (m,) of the acquisition times the chance of success, at `points` (m, d)."""
        mean, std = self.process.predict(points)
        return self.acquisition(mean - self.threshold, std) + self.data.log_chance(points)

    @classmethod
    def _with_blanks(
        cls,
        data: TrainingSet,
        process: GaussianProcess,
        targets: Array,
        threshold: float,
        acquisition: Acquisition,
    ) -> "Surrogate":
        """Take each blank to have given what is predicted, so that no doubt draws us there."""
        error = math.sqrt(np.mean(process.leave_one_out() ** 2))
        if len(data.blanks):
            believed = process.predict(data.blanks)[0]
            points, targets = np.vstack([data.points, data.blanks]), np.append(targets, believed)
            process = replace(process, max_iterations=0).fit(points, targets)
            pending = believed[len(believed) - len(data.seen.pending) :]
            threshold = pending.max(initial=threshold)
        return cls(data, process, threshold, acquisition, error)


def standardise(values: Array, power: float) -> Array:
    """Box and Cox's u ** power, as an array (n,) with mean 0 and variance 1. It keeps the order.

    u is 1 at the least of `values` and 2 at their median. Values that are all alike give zeros.
    """
    lifted = values - values.min()
    if not lifted.any():
        return lifted
    if power != 1:
        unit = max(np.median(lifted) or lifted.max(), 1e-50 * lifted.max())
        lifted = np.expm1(power * np.log1p(lifted / unit)) / power
    return (lifted - lifted.mean()) / lifted.std()


def _fit(
    process: GaussianProcess, points: Array, targets: Array, assumptions: Assumptions
) -> GaussianProcess:
    """Always from the priors' medians, so that the fit depends on the data alone."""
    diagonal = math.sqrt(points.shape[1])
    process.max_iterations = _FIT_STEPS
    process.priors = Priors(
        length_scales=LogNormal(_TYPICAL_SCALE * diagonal, 1.2),
        variance=LogNormal(1.0, 1.0),
        noise=LogNormal(assumptions.noise, 3.0),
    )
    stride = math.ceil(len(points) / _MAX_FITTED)
    found = process.fit(points[::stride], targets[::stride]).fitted
    scales = np.minimum(found.length_scales, assumptions.longest_scale * diagonal)
    if stride == 1 and np.array_equal(scales, found.length_scales):
        return process
    held = replace(process, max_iterations=0, hyperparameters=found._replace(length_scales=scales))
    return held.fit(points, targets)
