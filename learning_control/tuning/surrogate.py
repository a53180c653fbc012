"""The surrogate: a Gaussian process of the objective, and the acquisition function on it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from learning_control.arrays import Array
from learning_control.regression import GaussianProcess, LogNormal, Priors
from learning_control.tuning.acquisition import (
    Acquisition,
    log_expected_improvement,
    log_probability_of_improvement,
)
from learning_control.tuning.feasibility import ConstraintModel, SuccessClassifier
from learning_control.tuning.observations import Observations
from learning_control.tuning.screening import screen

_MARGIN_DECAY = 50  # evaluations, as in the classic experiment
_MAX_FITTED_ROWS = 150  # that the hyperparameters are fitted to, which bounds the time
_FIT_STEPS = 8  # of L-BFGS; more make no better suggestions
_LARGEST_RATIO = 1e50  # of a value to the median, so that its square is finite

# Past a cliff nothing is known of the value, so the expected improvement there is large enough to
# outweigh a small probability of success. Below this one, a steep penalty keeps the search out.
_LEAST_PROBABILITY = 0.3
_PENALTY_SLOPE = 1e3


class SurrogateSettings(NamedTuple):
    """How the values are transformed and modelled.

    Attributes:
        power: Of the Box-Cox transform. 1 keeps the values' shape, and less compresses high ones.
        noise: The median of the noise variance's prior, as a share of the values' variance.
        length_scale: The prior of each length scale, as a share of the cube's diagonal.
        variance: The prior of the function's variance, as a share of the values'.
        max_length_scale: As a share of the cube's diagonal. It keeps a parameter that has not
            mattered so far from being ignored for good.
        margin: How far above the best value an improvement begins, in standard deviations of the
            values.
    """

    power: float = 1.0
    noise: float = 1e-6
    length_scale: LogNormal = LogNormal(0.17, 1.2)
    variance: LogNormal = LogNormal(1.0, 1.0)
    max_length_scale: float = 0.9
    margin: float = 0.0


_CLASSIC_SETTINGS = SurrogateSettings(noise=1e-3)


class TrainingSet:
    """The n observations, sorted into the k with a value to learn from and those without.

    Args:
        observations: All trials so far.
        is_screened: Whether to set penalties and outliers aside, and to compress heavy tails.

    Attributes:
        is_kept: (n,), whether each observation neither failed nor was screened out.
        points: (k, d), of those that were kept.
        values: (k,), likewise. More is better.
        is_feasible: (k,), whether each of those kept its constraint.
        points_without_value: The points that were not kept, and then the pending ones.
        classifier: Of where evaluations are kept; None if all were.
        constraint_model: None if no constraint was measured.
    """

    def __init__(self, observations: Observations, is_screened: bool = True) -> None:
        self.observations = observations
        points, values = observations.points, observations.scores
        if is_screened:
            best = values[observations.is_feasible].max(initial=-np.inf)
            values = screen(points, values, must_keep=best)
        self.is_kept = np.isfinite(values)
        self.points = points[self.is_kept]
        self.values = values[self.is_kept]
        self.is_feasible = observations.is_feasible[self.is_kept]
        self.points_without_value = np.vstack([points[~self.is_kept], observations.pending])

        self.classifier: SuccessClassifier | None = None
        if not self.is_kept.all():
            self.classifier = SuccessClassifier.fit(points, self.is_kept)
        self.constraint_model: ConstraintModel | None = None
        is_measured = np.isfinite(observations.constraints)
        if is_measured.any():
            constraints = observations.constraints[is_measured]
            self.constraint_model = ConstraintModel(points[is_measured], constraints)

    def best_points(self, count: int) -> Array:
        """The best points (at most `count`, d), with the feasible ones first."""
        ranking = np.lexsort((-self.values, ~self.is_feasible))
        return self.points[ranking[:count]]

    def log_feasibility(self, points: Array) -> Array | float:
        """log P(an evaluation is kept and feasible) (m,) at `points` (m, d), with its penalty."""
        models = [model for model in (self.classifier, self.constraint_model) if model]
        if not models:
            return 0.0
        log_probability = sum(log_ndtr(model.z_score(points)) for model in models)
        shortfall = np.minimum(log_probability - math.log(_LEAST_PROBABILITY), 0.0)
        return log_probability + _PENALTY_SLOPE * shortfall


@dataclass(frozen=True)
class Surrogate:
    """A model of the objective. Make one with `for_expected_improvement` or `classic`.

    Attributes:
        data: What it was fitted to.
        process: The Gaussian process of the values.
        threshold: The value above which a result is an improvement, in the process's units.
        acquisition: The logarithm of the acquisition function.
        error: The RMS leave-one-out error of the process.
    """

    data: TrainingSet
    process: GaussianProcess
    threshold: float
    acquisition: Acquisition
    error: float

    @classmethod
    def for_expected_improvement(
        cls, data: TrainingSet, settings: SurrogateSettings
    ) -> "Surrogate":
        """Expected improvement on a Matérn 5/2 kernel, for values brought to unit variance."""
        targets = standardise(data.values, settings.power)
        process = GaussianProcess("matern52", mean="zero", scale_outputs=False)
        process = _fit(process, data.points, targets, settings)
        means, _ = process.predict(data.points)
        threshold = means[data.is_feasible].max(initial=means.min()) + settings.margin
        return cls._with_believed_values(
            data, process, targets, threshold, log_expected_improvement
        )

    @classmethod
    def classic(cls, data: TrainingSet, margin: float | None) -> "Surrogate":
        """The probability of beating best + margin exp(-n / 50), on a Matérn 3/2 kernel.

        Args:
            data: n values, as they were measured.
            margin: In the values' units. None stands for their standard deviation.
        """
        values = data.values
        if margin is None:
            margin = values.std()
        best = values[data.is_feasible].max(initial=values.min())
        threshold = best + margin * math.exp(-len(values) / _MARGIN_DECAY)
        process = _fit(GaussianProcess("matern32"), data.points, values, _CLASSIC_SETTINGS)
        return cls._with_believed_values(
            data, process, values, threshold, log_probability_of_improvement
        )

    @property
    def length_scales(self) -> Array:
        """The process's length scales (d,), but none longer than a side of the cube."""
        return np.minimum(self.process.fitted.length_scales, 1.0)

    def log_acquisition(self, points: Array) -> Array:
        """log(acquisition × probability of feasibility) (m,), at `points` (m, d)."""
        mean, std = self.process.predict(points)
        return self.acquisition(mean - self.threshold, std) + self.data.log_feasibility(points)

    @classmethod
    def _with_believed_values(
        cls,
        data: TrainingSet,
        process: GaussianProcess,
        targets: Array,
        threshold: float,
        acquisition: Acquisition,
    ) -> "Surrogate":
        """Take each point without a value to have given the predicted one (a kriging believer).

        Its uncertainty would otherwise draw the search back to it.
        """
        error = math.sqrt(np.mean(process.leave_one_out() ** 2))
        if len(data.points_without_value):
            believed, _ = process.predict(data.points_without_value)
            points = np.vstack([data.points, data.points_without_value])
            process = replace(process, max_iterations=0).fit(points, np.append(targets, believed))
            first_pending = len(believed) - len(data.observations.pending)
            threshold = believed[first_pending:].max(initial=threshold)
        return cls(data, process, threshold, acquisition, error)


def standardise(values: Array, power: float) -> Array:
    """The Box-Cox transform (u^power - 1) / power, brought to mean 0 and variance 1.

    u is linear in the values: 1 at the least of them, and 2 at their median. The order is kept.

    Args:
        values: (n,).
        power: Not 0. Below 1, it compresses high values.

    Returns:
        (n,). Values that are all alike give zeros.
    """
    excess = values - values.min()
    if not excess.any():
        return excess
    if power != 1:
        unit = max(np.median(excess) or excess.max(), excess.max() / _LARGEST_RATIO)
        excess = np.expm1(power * np.log1p(excess / unit)) / power
    return (excess - excess.mean()) / excess.std()


def _fit(
    process: GaussianProcess, points: Array, targets: Array, settings: SurrogateSettings
) -> GaussianProcess:
    """The fit always starts from the priors' medians, so that it depends on the data alone."""
    diagonal = math.sqrt(points.shape[1])
    median, width = settings.length_scale
    process.max_iterations = _FIT_STEPS
    process.priors = Priors(
        length_scales=LogNormal(median * diagonal, width),
        variance=settings.variance,
        noise=LogNormal(settings.noise, 3.0),
    )
    stride = math.ceil(len(points) / _MAX_FITTED_ROWS)
    fitted = process.fit(points[::stride], targets[::stride]).fitted
    length_scales = np.minimum(fitted.length_scales, settings.max_length_scale * diagonal)
    if stride == 1 and np.array_equal(length_scales, fitted.length_scales):
        return process
    hyperparameters = fitted._replace(length_scales=length_scales)
    return replace(process, max_iterations=0, hyperparameters=hyperparameters).fit(points, targets)
