"""Locally weighted regression as a scikit-learn estimator."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.regression.estimator import Estimator
from learning_control.regression.local import LocalRegression, cross_validated
from learning_control.regression.numerics import std_scale

# As shares of the mean squared distance from the centre: from a few neighbours to one plane.
_BANDWIDTHS = 3.0 ** np.arange(-6, 3)
_RIDGES = (0.01, 1.0)  # for clean data, and for noisy data
# Tried on each input's metric in turn: as it is, nearly ignored, and more local.
_METRIC_FACTORS = (1.0, 0.05, 3.0)
_ROWS_PER_INPUT = 25  # with fewer, the metric would be fitted to noise


class LWR(Estimator):
    """A weighted linear fit at each query. All outputs share the weights.

    A row x has the weight exp(-d² / bandwidth), where d² = Σ metric_i (x_i - query_i)². Settings
    that are left at None are chosen by leave-one-out. The classic setting is
    `LWR(bandwidth=h, metric=[200, 200, 10, 10, 1, 1], ridge=0)`.

    Args:
        bandwidth: In the units of d².
        metric: One value for all inputs, or (d,). The search starts at 1 / each input's variance.
        ridge: It pulls each fit toward the prior mean with the weight of this many rows, which
            keeps predictions from running away. 0 is plain least squares.
        mean: The prior mean: "zero", "constant" or "linear".

    Attributes:
        bandwidth_: As it was given or chosen, after a fit.
        metric_: Likewise, (d,).
        ridge_: Likewise.
        noise_variance_: Each output's mean square leave-one-out error.
    """

    def __init__(
        self,
        bandwidth: float | None = None,
        *,
        metric: ArrayLike | None = None,
        ridge: float | None = None,
        mean: str = "linear",
    ) -> None:
        self.bandwidth = bandwidth
        self.metric = metric
        self.ridge = ridge
        self.mean = mean

    def _fit_remainder(self, x: Array, y: Array) -> LocalRegression:
        bandwidth = self._setting("bandwidth")
        metric = self._setting("metric", may_be_zero=True, per_input=True)
        ridge = self._setting("ridge", may_be_zero=True)
        rows, inputs = x.shape

        variances = std_scale(x) ** 2
        first_metric = 1.0 / variances if metric is None else np.broadcast_to(metric, inputs)
        mean_squared_distance = first_metric @ variances or 1.0
        bandwidths = _BANDWIDTHS * mean_squared_distance if bandwidth is None else [bandwidth]
        ridges = _RIDGES if ridge is None else [ridge]
        best = cross_validated(
            LocalRegression(
                x, y, first_metric, float(one_bandwidth), one_ridge, np.ones(y.shape[1])
            )
            for one_bandwidth in bandwidths
            for one_ridge in ridges
        )
        if metric is None and bandwidth is None and rows >= _ROWS_PER_INPUT * inputs:
            for index in range(inputs):
                best = cross_validated([_reweighted(best, index, k) for k in _METRIC_FACTORS])

        self.bandwidth_ = best.bandwidth
        self.metric_ = best.metric
        self.ridge_ = best.ridge
        self._local = best
        return best

    def _leave_one_out(self) -> Array:
        return self._local.leave_one_out()


def _reweighted(regression: LocalRegression, index: int, factor: float) -> LocalRegression:
    """The same with one input's metric times `factor`."""
    metric = regression.metric.copy()
    metric[index] *= factor
    return replace(regression, metric=metric)
