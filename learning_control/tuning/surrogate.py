"""What the optimiser believes of the objective: a Gaussian process, and a threshold to beat."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.gaussian_process import (
    GaussianProcess,
    LogNormal,
    Priors,
)
from learning_control.tuning.acquisition import (
    Acquisition,
    log_expected_improvement,
    log_probability_of_improvement,
)

MARGIN_DECAY = 50  # evaluations
MAX_FITTED = 150  # rows that the hyperparameters are fitted to
FIT_STEPS = 8
TYPICAL_SCALE = 0.17  # of the cube's diagonal


class Outlook(NamedTuple):
    """What a model assumes, and asks for.

    margin: how far above the best value an improvement begins, in deviations of the targets.
    noise: the likely variance of the noise, as a share of the targets'.
    longest_scale: as a share of the cube's diagonal. It keeps a parameter that has not mattered
    so far from being ignored for good.
    """

    margin: float = 0.0
    noise: float = 1e-6
    longest_scale: float = 0.9


@dataclass(frozen=True)
class Surrogate:
    """`process` models `targets` (n,) at `points` (n, d) in the unit cube."""

    process: GaussianProcess
    points: Array
    targets: Array
    threshold: float
    acquisition: Acquisition

    @classmethod
    def improving(cls, points: Array, targets: Array, outlook: Outlook) -> "Surrogate":
        """Expected improvement on a Matérn 5/2 kernel, for `targets` of about unit spread."""
        process = GaussianProcess("matern52", mean="zero", scale_outputs=False)
        process = _fit(process, points, targets, outlook)
        threshold = process.predict(points)[0].max() + outlook.margin
        return cls(process, points, targets, threshold, log_expected_improvement)

    @classmethod
    def classic(cls, points: Array, values: Array, margin: float | None) -> "Surrogate":
        """The probability of beating best + margin exp(-n / 50), on a Matérn 3/2 kernel."""
        margin = values.std() if margin is None else margin
        threshold = values.max() + margin * math.exp(-len(values) / MARGIN_DECAY)
        process = _fit(GaussianProcess("matern32"), points, values, Outlook(noise=1e-3))
        return cls(process, points, values, threshold, log_probability_of_improvement)

    def expecting(self, pending: Array) -> "Surrogate":
        """As if the points (m, d) now being evaluated had given what the model predicts."""
        if not len(pending):
            return self
        believed = self.process.predict(pending)[0]
        points, targets = np.vstack([self.points, pending]), np.append(self.targets, believed)
        process = replace(self.process, max_iterations=0).fit(points, targets)
        threshold = max(self.threshold, believed.max())
        return Surrogate(process, points, targets, threshold, self.acquisition)

    def promise(self, points: Array) -> Array:
        """The logarithm (m,) of the acquisition at `points` (m, d)."""
        mean, std = self.process.predict(points)
        return self.acquisition(mean - self.threshold, std)[0]

    def promise_with_gradient(self, point: Array) -> tuple[float, Array]:
        mean, std, d_mean, d_std = self.process.predict_with_gradients(point[None])
        value, by_mean, by_std = self.acquisition(mean - self.threshold, std)
        return value[0], by_mean * d_mean[0] + by_std * d_std[0]


def _fit(
    process: GaussianProcess, points: Array, targets: Array, outlook: Outlook
) -> GaussianProcess:
    """Always from the priors' medians, so that the fit depends on the data alone."""
    diagonal = math.sqrt(points.shape[1])
    process.max_iterations = FIT_STEPS
    process.priors = Priors(
        length_scales=LogNormal(TYPICAL_SCALE * diagonal, 1.2),
        variance=LogNormal(1.0, 1.0),
        noise=LogNormal(outlook.noise, 3.0),
    )
    stride = math.ceil(len(points) / MAX_FITTED)
    found = process.fit(points[::stride], targets[::stride]).fitted
    scales = np.minimum(found.length_scales, outlook.longest_scale * diagonal)
    if stride == 1 and np.array_equal(scales, found.length_scales):
        return process
    held = replace(process, max_iterations=0, hyperparameters=found._replace(length_scales=scales))
    return held.fit(points, targets)
