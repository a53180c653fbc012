"""Locally weighted regression as a scikit-learn estimator."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.regression.estimator import Estimator
from learning_control.regression.local import LocalRegression, tune
from learning_control.regression.scaling import spread

_BANDWIDTHS = 3.0 ** np.arange(-6, 3)  # as shares of the mean squared distance from the centre
_RIDGES = (0.01, 1.0)
_STRETCHES = (1.0, 0.05, 3.0)  # tried on each input's metric in turn
_ROWS_AN_INPUT = 25  # fewer would fit the metric to noise


class LWR(Estimator):
    """A linear fit at each query, with weights exp(-d² / bandwidth), d² = Σ metric_i (x_i - q_i)².

    Settings left at None are chosen by leave-one-out; the metric starts at 1 / variance of x_i.
    ridge: how many rows' worth of pull there is toward `mean`, which is zero, constant or linear.
    It is what keeps predictions from running away; 0 is plain least squares.

    Fitting sets `bandwidth_`, `metric_`, `ridge_` and `noise_variance_`. The classic setting is
    LWR(bandwidth=h, metric=[200, 200, 10, 10, 1, 1], ridge=0).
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
        metric, ridge = (self._setting(name, may_be_zero=True) for name in ("metric", "ridge"))
        variances = spread(x) ** 2
        start = 1.0 / variances if metric is None else np.broadcast_to(metric, x.shape[1])
        bandwidths = [bandwidth] if bandwidth else _BANDWIDTHS * (start @ variances or 1.0)
        plain = LocalRegression(x, y, start, 1.0, 0.0, np.ones(y.shape[1]))
        best = tune(
            replace(plain, bandwidth=float(width), ridge=pull)
            for width in bandwidths
            for pull in (_RIDGES if ridge is None else [ridge])
        )
        if metric is None and bandwidth is None and len(x) >= _ROWS_AN_INPUT * x.shape[1]:
            for one_input in np.eye(x.shape[1]):
                best = tune([replace(best, metric=best.metric * k**one_input) for k in _STRETCHES])
        self.bandwidth_, self.metric_, self.ridge_ = best.bandwidth, best.metric, best.ridge
        self._local = best
        return best

    def _leave_one_out(self) -> Array:
        return self._local.leave_one_out()
