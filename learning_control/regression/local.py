"""Locally weighted regression (Atkeson, Moore and Schaal 1997). It needs only NumPy and SciPy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.regression.numerics import chunks, rms_scale, spread_rows

_JITTER = 1e-13  # on the diagonal of the normal equations, so that they are never singular
_TUNING_ROWS = 200  # enough to rank a few settings by their held-out error

# A batch of queries shares a table of products. That pays once there are this many more queries
# than inputs, and is exact enough only where the ridge is far larger than its rounding errors.
_FEWEST_BATCH_QUERIES = 4
_LEAST_BATCH_RIDGE = 1e-3
# Queries and rows at a time, so that their weights stay in the processor's cache.
_BATCH_QUERIES = 256
_BATCH_ROWS = 512
_FARTHEST = 60.0  # a squared distance; past it the weight is zero, not a slow subnormal number
_MOST_TABLE_BYTES = 2**27  # beyond this, the products are computed anew for each batch


@dataclass
class LocalRegression:
    """A weighted linear fit at each query.

    A row x has the weight exp(-d² / bandwidth), where d² = Σ metric_i (x_i - query_i)².

    Attributes:
        x: (n, d), the inputs of the training rows.
        y: (n, outputs).
        metric: (d,).
        bandwidth: In the units of d².
        ridge: It pulls the local value and slopes toward zero with the weight of this many rows.
            Far from the data, the prediction is then 0 with the variance noise / ridge. A ridge
            of 0 is plain least squares.
        noise: (outputs,), the variance of a measurement.
    """

    x: Array
    y: Array
    metric: Array
    bandwidth: float
    ridge: float
    noise: Array

    def __post_init__(self) -> None:
        rows, inputs = self.x.shape
        self._input_scale = np.sqrt(self.metric / self.bandwidth)
        # One column (scaled x, 1, y) for each training row.
        self._columns = np.vstack([(self.x * self._input_scale).T, np.ones(rows), self.y.T])
        self._columns = self._columns.copy("C")
        self._penalty = max(self.ridge, _JITTER) * np.eye(inputs + 1)
        self._minus_halves = np.full(inputs, -0.5)
        self._pick_intercept = np.eye(inputs + 1)[-1]

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The local fit at one query (d,), or at each of (m, d).

        Returns:
            The mean, and its variance without the noise. Each is (outputs,) or (m, outputs).
        """
        if x.ndim == 1:
            mean, leverage = self._fit_at(x, left_out=slice(0))
            return mean, leverage * self.noise
        means, leverages = self._fit_at_each(x, left_out=np.zeros((len(x), 2), int))
        return means, leverages[:, None] * self.noise

    def mean(self, x: Array) -> Array:
        """The mean of `predict` alone."""
        return self.predict(x)[0]

    def scaled(self, factors: Array) -> "LocalRegression":
        """The regression whose outputs are these times `factors` (outputs,)."""
        return replace(self, y=self.y * factors, noise=self.noise * factors**2)

    def leave_one_out(self, rows: Array | None = None, gap: int = 0) -> Array:
        """Each y minus its prediction from the other rows.

        Args:
            rows: The indices of the rows to predict; by default all.
            gap: This many rows on either side are left out too, as suits a time series.

        Returns:
            (rows, outputs).
        """
        chosen = np.arange(len(self.x)) if rows is None else rows
        left_out = np.column_stack([np.maximum(0, chosen - gap), chosen + gap + 1])
        return self.y[chosen] - self._fit_at_each(self.x[chosen], left_out)[0]

    def _fit_at(self, query: Array, left_out: slice) -> tuple[Array, float]:
        """The local intercept (outputs,), and its variance for a unit of noise."""
        inputs = len(query)
        columns = self._columns.copy()
        offsets = columns[:inputs]
        offsets -= (query * self._input_scale)[:, None]
        log_root_weights = self._minus_halves.dot(offsets * offsets)
        if self.ridge == 0.0:  # only the weights' ratios count, and far away all would underflow
            log_root_weights[left_out] = log_root_weights.min()
            log_root_weights -= log_root_weights.max()
        log_root_weights[left_out] = -np.inf
        columns *= np.exp(log_root_weights, out=log_root_weights)
        moments = columns.dot(columns.T)
        normal = moments[: inputs + 1, : inputs + 1] + self._penalty
        normal.flat[:: inputs + 2] *= 1.0 + _JITTER
        # The intercept needs only the last row of the normal equations' inverse.
        _, _, last_row, _ = lapack.dgesv(normal, self._pick_intercept)
        return moments[inputs + 1 :, : inputs + 1].dot(last_row), abs(last_row[-1])

    def _fit_at_each(self, queries: Array, left_out: Array) -> tuple[Array, Array]:
        """`_fit_at` for (m, d), each without the rows from left_out[:, 0] up to left_out[:, 1]."""
        count, inputs = queries.shape
        mean = np.empty((count, self.y.shape[1]))
        leverage = np.empty(count)
        if self.ridge < _LEAST_BATCH_RIDGE or count < _FEWEST_BATCH_QUERIES + inputs:
            for row, query in enumerate(queries):
                mean[row], leverage[row] = self._fit_at(query, slice(*left_out[row]))
            return mean, leverage
        table = _MomentTable(self._columns.T, inputs)
        for part in chunks(count, _BATCH_QUERIES):
            moments = table.about(queries[part] * self._input_scale, left_out[part])
            normal = moments[..., : inputs + 1] + self._penalty
            last_rows = np.linalg.solve(normal, self._pick_intercept[None, :, None])
            mean[part] = (moments[..., inputs + 1 :] * last_rows).sum(axis=1)
            leverage[part] = np.abs(last_rows[:, -1, 0])
        return mean, leverage


def cross_validated(candidates: Iterable[LocalRegression], gap: int = 0) -> LocalRegression:
    """The candidate with the least leave-one-out error, with that error as its noise.

    Args:
        candidates: Regressions on the same rows, with different settings.
        gap: As for `LocalRegression.leave_one_out`.
    """

    def with_error_as_noise(candidate: LocalRegression) -> LocalRegression:
        errors = candidate.leave_one_out(spread_rows(len(candidate.y), _TUNING_ROWS), gap)
        return replace(candidate, noise=np.mean(errors**2, axis=0))

    def relative_error(candidate: LocalRegression) -> float:
        return candidate.noise @ rms_scale(candidate.y) ** -2

    return min(map(with_error_as_noise, candidates), key=relative_error)


class _MomentTable:
    """The weighted sums of many local fits at once, as one product of matrices.

    Args:
        rows: (n, d + 1 + outputs). Each is (x, 1, y).
        inputs: d.
    """

    def __init__(self, rows: Array, inputs: int) -> None:
        self._inputs = inputs
        self._centre = rows[:, :inputs].mean(axis=0)
        self._rows = rows.copy("F")
        self._rows[:, :inputs] -= self._centre
        self._pairs = np.triu_indices(inputs + 1, m=rows.shape[1])
        self._cached_products: dict[int, Array] = {}

    def about(self, queries: Array, left_out: Array) -> Array:
        """Σ exp(-|x - q|²) (x - q, 1)ᵀ (x - q, 1, y) over the rows, for each query q.

        Args:
            queries: (m, d).
            left_out: (m, 2). A sum is without the rows from the first index up to the second.

        Returns:
            (m, d + 1, d + 1 + outputs).
        """
        inputs = self._inputs
        first, second = self._pairs
        queries = queries - self._centre
        sums = np.zeros((len(queries), len(first)))
        for part in chunks(len(self._rows), _BATCH_ROWS):
            sums += self._weights(queries, left_out, part) @ self._products(part)

        moments = np.empty((len(queries), inputs + 1, self._rows.shape[1]))
        is_mirrored = second <= inputs
        moments[:, second[is_mirrored], first[is_mirrored]] = sums[:, is_mirrored]
        moments[:, first, second] = sums
        # Move the origin from the rows' centre to each query.
        moments[:, :inputs] -= queries[:, :, None] * moments[:, inputs:]
        moments[..., :inputs] -= queries[:, None] * moments[..., inputs, None]
        return moments

    def _weights(self, queries: Array, left_out: Array, part: slice) -> Array:
        """(m, rows of `part`)."""
        squared = squared_distances(queries, self._rows[part, : self._inputs])
        leaves_some_out = (left_out[:, 0] < part.stop) & (left_out[:, 1] > part.start)
        for query in np.flatnonzero(leaves_some_out):
            start, stop = left_out[query] - part.start
            squared[query, max(start, 0) : stop] = _FARTHEST
        np.fmin(squared, _FARTHEST, out=squared)
        weights = np.exp(np.negative(squared, out=squared), out=squared)
        weights -= np.exp(-_FARTHEST)
        return weights

    def _products(self, part: slice) -> Array:
        """(rows of `part`, pairs): the product of each pair of a row's entries."""
        if part.start in self._cached_products:
            return self._cached_products[part.start]
        first, second = self._pairs
        columns = self._rows[part].T
        products = (columns[first] * columns[second]).T
        if len(self._cached_products) * products.nbytes < _MOST_TABLE_BYTES:
            self._cached_products[part.start] = products
        return products
