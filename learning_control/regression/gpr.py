"""Gaussian process regression as a scikit-learn estimator."""

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.regression.estimator import Estimator
from learning_control.regression.gaussian_process import GaussianProcess, LogNormal, Priors
from learning_control.regression.sampling import spread_rows
from learning_control.regression.sparse import SparseDesign, SparseProcess

_SEARCHES = ((300, 60), (1200, 10))  # (rows, iterations): a rough search, and then a polish
_EXACT_ROWS = 4000


class GPR(Estimator):
    """Settings left at None are fitted by the marginal likelihood; outputs share the kernel.

    kernel: squared_exponential, matern32 or matern52. mean: zero, constant or linear.
    length_scale: one, or one for each input. signal_variance and noise: in units of y².
    max_points: the most inducing points. With as many as there are rows, the result is exact.

    Fitting sets `length_scale_`, `signal_variance_` and `noise_variance_`. The classic setting is
    GPR(mean="zero", length_scale=p2, signal_variance=20, noise=1).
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
        search = self._process()
        for most, search.max_iterations in _SEARCHES:
            rows = spread_rows(len(x), most)
            found = search.fit(x[rows], y[rows]).fitted
            if len(x) <= most:
                break
        self.hyperparameters_ = found
        self.length_scale_ = found.length_scales
        self.signal_variance_ = self._like_y(found.variance * self.prior_mean_.scale**2)[0]
        points = max(1, int(self._setting("max_points")))
        return SparseDesign(self.kernel, found, np.ones(y.shape[1]), points, points).condition(x, y)

    def _leave_one_out(self) -> Array:
        if len(self._x) <= _EXACT_ROWS:
            exact = self._process()
            exact.max_iterations, exact.hyperparameters = 0, self.hyperparameters_
            return exact.fit(self._x, self._remainder).leave_one_out()
        mean, variance = self._predict_remainder(self._x)
        leverage = np.minimum(variance / self.model_.noise, 0.5)
        return (self._remainder - mean) / (1.0 - leverage)

    def _process(self) -> GaussianProcess:
        given = map(self._setting, ("length_scale", "signal_variance"))
        priors = Priors(*(None if value is None else LogNormal(value, 0.0) for value in given))
        noise = self._setting("noise", may_be_zero=True)
        return GaussianProcess(self.kernel, "zero", noise, priors, scale_outputs=False)
