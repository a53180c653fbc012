"""Gaussian process regression as a scikit-learn estimator."""

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.regression.estimator import Estimator
from learning_control.regression.gaussian_process import GaussianProcess
from learning_control.regression.likelihood import LogNormal, Priors
from learning_control.regression.numerics import spread_rows
from learning_control.regression.sparse import SparseDesign, SparseProcess

# (rows, iterations) of each search for the hyperparameters. An iteration costs the cube of its
# rows, so most are spent on a few rows, and the last ones on more.
_SEARCHES = ((300, 60), (1200, 10))
_MOST_EXACT_ROWS = 4000  # for exact leave-one-out errors, whose matrices then take 128 MB each
_MOST_LEVERAGE = 0.5  # the sparse variance overstates a lone row's leverage, and may pass 1


class GPR(Estimator):
    """Gaussian process regression on inducing points. All outputs share the kernel.

    Settings that are left at None are fitted by the marginal likelihood. The classic setting is
    `GPR(mean="zero", length_scale=p2, signal_variance=20, noise=1)`.

    Args:
        kernel: "squared_exponential", "matern32" or "matern52".
        mean: The prior mean: "zero", "constant" or "linear".
        length_scale: One for all inputs, or (d,), in the inputs' units.
        signal_variance: In the units of y².
        noise: Its variance, in the units of y².
        max_points: The most inducing points. With as many as there are rows, the result is exact.

    Attributes:
        length_scale_: (d,), after a fit.
        signal_variance_: That of each output, after a fit.
        noise_variance_: Likewise.
    """

    def __init__(
        self,
        kernel: str = "squared_exponential",
        *,
        mean: str = "constant",
        length_scale: ArrayLike | None = None,
        signal_variance: float | None = None,
        noise: float | None = None,
        max_points: int = 2000,
    ) -> None:
        self.kernel = kernel
        self.mean = mean
        self.length_scale = length_scale
        self.signal_variance = signal_variance
        self.noise = noise
        self.max_points = max_points

    def _scales_outputs(self) -> bool:
        return self.signal_variance is None and self.noise is None

    def _fit_remainder(self, x: Array, y: Array) -> SparseProcess:
        process = self._exact_process()
        for most_rows, iterations in _SEARCHES:
            process.max_iterations = iterations
            rows = spread_rows(len(x), most_rows)
            process.fit(x[rows], y[rows])
            if len(x) <= most_rows:
                break
        self.hyperparameters_ = process.fitted
        self.length_scale_ = process.fitted.length_scales
        self.signal_variance_ = self._in_units_of_y_squared(process.fitted.variance)
        points = max(1, int(self._setting("max_points")))
        design = SparseDesign(self.kernel, process.fitted, np.ones(y.shape[1]), points, points)
        return design.condition(x, y)

    def _leave_one_out(self) -> Array:
        if len(self._x) <= _MOST_EXACT_ROWS:
            process = self._exact_process()
            process.hyperparameters = self.hyperparameters_
            process.max_iterations = 0
            return process.fit(self._x, self._remainder).leave_one_out()
        mean, variance = self._predict_remainder(self._x)
        leverage = np.minimum(variance / self.model_.noise, _MOST_LEVERAGE)
        return (self._remainder - mean) / (1.0 - leverage)

    def _exact_process(self) -> GaussianProcess:
        """One in which the settings that the user gave are fixed."""
        priors = Priors(
            length_scales=_fixed_at(self._setting("length_scale", per_input=True)),
            variance=_fixed_at(self._setting("signal_variance")),
        )
        noise = self._setting("noise", may_be_zero=True)
        return GaussianProcess(self.kernel, "zero", noise, priors, scale_outputs=False)


def _fixed_at(value: Array | float | None) -> LogNormal | None:
    return None if value is None else LogNormal(value, width=0.0)
