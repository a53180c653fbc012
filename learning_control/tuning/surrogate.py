"""What the optimiser believes of the objective: a Gaussian process, and a threshold to beat."""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.gaussian_process import (
    GaussianProcess,
    Hyperparameters,
    LogNormal,
    Priors,
)
from learning_control.tuning.acquisition import (
    Acquisition,
    log_expected_improvement,
    log_probability_of_improvement,
)
from learning_control.tuning.warping import warp

MARGIN_DECAY = 50  # evaluations
MAX_FITTED = 150  # rows that the hyperparameters are fitted to


@dataclass(frozen=True)
class Surrogate:
    """`process` models `targets` (n,) at `points` (n, d) in the unit cube."""

    process: GaussianProcess
    points: Array
    targets: Array
    threshold: float
    acquisition: Acquisition

    @classmethod
    def default(cls, points: Array, values: Array) -> "Surrogate":
        """Expected improvement, on warped values and a Matérn 5/2 kernel."""
        targets = warp(values)
        process = _fit("matern52", points, targets)
        threshold = process.predict(points)[0].max()
        return cls(process, points, targets, threshold, log_expected_improvement)

    @classmethod
    def classic(cls, points: Array, values: Array, margin: float | None) -> "Surrogate":
        """The probability of beating best + margin exp(-n / 50), on a Matérn 3/2 kernel."""
        margin = values.std() if margin is None else margin
        threshold = values.max() + margin * math.exp(-len(values) / MARGIN_DECAY)
        process = _fit("matern32", points, values)
        return cls(process, points, values, threshold, log_probability_of_improvement)

    @property
    def length_scales(self) -> Array | float:
        return cast(Hyperparameters, self.process.hyperparameters).length_scales

    def expecting(self, pending: Array) -> "Surrogate":
        """As if the points (m, d) now being evaluated had given what the model predicts."""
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


def _fit(kernel: str, points: Array, targets: Array) -> GaussianProcess:
    priors = Priors(
        length_scales=LogNormal(0.25 * math.sqrt(points.shape[1] / 3), 1.2),
        variance=LogNormal(1.0, 1.0),
        noise=LogNormal(1e-6, 3.0),
    )
    stride = math.ceil(len(points) / MAX_FITTED)
    process = GaussianProcess(kernel, priors=priors, max_iterations=15)
    process.fit(points[::stride], targets[::stride])
    return process if stride == 1 else replace(process, max_iterations=0).fit(points, targets)
