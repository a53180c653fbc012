"""Locally weighted regression (Atkeson, Moore and Schaal 1997). It needs only NumPy and SciPy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.regression.local_moments import MomentTable
from learning_control.regression.sampling import chunks, spread_rows
from learning_control.regression.scaling import spread

_LEAST_BATCH, _BATCH = 4, 256  # queries
_LEAST_BATCH_RIDGE = 1e-3  # a batch's rounding errors must be small beside the ridge


@dataclass
class LocalRegression:
    """A linear fit of y (n, outputs) on x (n, d) at each query, with weights exp(-d² / bandwidth).

    d² = Σ metric_i (x_i - query_i)². `ridge` pulls the local value and slopes toward zero with the
    weight of that many rows, so far from the data the prediction is 0 with variance noise / ridge.
    A ridge of 0 is plain least squares. `noise` is the variance of each output.
    """

    x: Array
    y: Array
    metric: Array
    bandwidth: float
    ridge: float
    noise: Array

    def __post_init__(self) -> None:
        rows, inputs = self.x.shape
        self._stretch = np.sqrt(self.metric / self.bandwidth)
        self._columns = np.vstack([(self.x * self._stretch).T, np.ones(rows), self.y.T]).copy("C")
        self._penalty = max(self.ridge, 1e-13) * np.eye(inputs + 1)
        self._halves, self._unit = np.full(inputs, -0.5), np.eye(inputs + 1)[-1]

    def predict(self, x: Array) -> tuple[Array, Array]:
        """Mean and its variance at one query (d,), or at each of (m, d)."""
        if x.ndim == 1:
            mean, leverage = self._fit_at(x, slice(0))
            return mean, leverage * self.noise
        means, leverages = self._fit_at_each(x, np.zeros((len(x), 2), int))
        return means, leverages[:, None] * self.noise

    def mean(self, x: Array) -> Array:
        return self.predict(x)[0]

    def scaled(self, factors: Array) -> "LocalRegression":
        """The regression of each output times its factor."""
        return replace(self, y=self.y * factors, noise=self.noise * factors**2)

    def leave_one_out(self, rows: Array | None = None, gap: int = 0) -> Array:
        """y minus its prediction without that row and `gap` rows either side, for `rows` or all."""
        chosen = np.arange(len(self.x)) if rows is None else rows
        left_out = np.column_stack([np.maximum(0, chosen - gap), chosen + gap + 1])
        return self.y[chosen] - self._fit_at_each(self.x[chosen], left_out)[0]

    def _fit_at_each(self, queries: Array, left_out: Array) -> tuple[Array, Array]:
        """`_fit_at` for (m, d), each without the rows from left_out[:, 0] up to left_out[:, 1]."""
        inputs = queries.shape[1]
        mean, leverage = np.empty((len(queries), self.y.shape[1])), np.empty(len(queries))
        if self.ridge < _LEAST_BATCH_RIDGE or len(queries) < _LEAST_BATCH + inputs:
            for row, query in enumerate(queries):
                mean[row], leverage[row] = self._fit_at(query, slice(*left_out[row]))
            return mean, leverage
        table = MomentTable(self._columns.T, inputs)
        for part in chunks(len(queries), _BATCH):
            moments = table.about(queries[part] * self._stretch, left_out[part])
            influence = np.linalg.solve(
                moments[..., : inputs + 1] + self._penalty, self._unit[None, :, None]
            )
            mean[part] = (moments[..., inputs + 1 :] * influence).sum(axis=1)
            leverage[part] = np.abs(influence[:, -1, 0])
        return mean, leverage

    def _fit_at(self, query: Array, left_out: slice) -> tuple[Array, float]:
        """The local intercept, and its variance for a unit of noise."""
        inputs = len(query)
        columns = self._columns.copy()
        offsets = columns[:inputs]
        offsets -= (query * self._stretch)[:, None]
        exponent = self._halves.dot(offsets * offsets)
        if self.ridge == 0.0:  # only the weights' ratios count, and far away all would underflow
            exponent[left_out] = exponent.min()
            exponent -= exponent.max()
        exponent[left_out] = -np.inf
        columns *= np.exp(exponent, out=exponent)
        moments = columns.dot(columns.T)
        normal = moments[: inputs + 1, : inputs + 1] + self._penalty
        normal.flat[:: inputs + 2] *= 1.0 + 1e-13
        _, _, influence, _ = lapack.dgesv(normal, self._unit)
        return moments[inputs + 1 :, : inputs + 1].dot(influence), abs(influence[-1])


def tune(candidates: Iterable[LocalRegression], gap: int = 0, most: int = 200) -> LocalRegression:
    """The candidate with the least held-out error on `most` rows; that error becomes its noise."""

    def scored(one: LocalRegression) -> LocalRegression:
        errors = one.leave_one_out(spread_rows(len(one.y), most), gap)
        return replace(one, noise=np.mean(errors**2, axis=0))

    return min(map(scored, candidates), key=lambda one: one.noise @ spread(one.y, False) ** -2)
