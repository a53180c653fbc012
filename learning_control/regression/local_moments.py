"""LWR's weighted sums for many queries at once, as one product of matrices."""

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.kernels import squared_distances
from learning_control.regression.sampling import chunks

_ROWS = 512  # at a time, so that their weights stay in the cache
_FARTHEST = 60.0  # a squared distance; past it the weight is zero, not a slow subnormal number
_KEPT_BYTES = 2**27


class MomentTable:
    """Each of the `rows` is (x, 1, y), with x of length `inputs`."""

    def __init__(self, rows: Array, inputs: int) -> None:
        self._centre = rows[:, :inputs].mean(axis=0)
        self._rows, self._inputs = rows.copy("F"), inputs
        self._rows[:, :inputs] -= self._centre
        self._pairs = np.triu_indices(inputs + 1, m=rows.shape[1])
        self._kept: dict[int, Array] = {}

    def about(self, queries: Array, left_out: Array) -> Array:
        """Σ exp(-|x - q|²) (x - q, 1)ᵀ (x - q, 1, y) for each query q: (m, d + 1, d + 1 + outputs).

        Each sum is without the rows from left_out[:, 0] up to left_out[:, 1].
        """
        inputs, (first, second) = self._inputs, self._pairs
        queries = queries - self._centre
        sums = np.zeros((len(queries), len(first)))
        for part in chunks(len(self._rows), _ROWS):
            squared = squared_distances(queries, self._rows[part, :inputs])
            for query in np.flatnonzero(
                (left_out[:, 0] < part.stop) & (left_out[:, 1] > part.start)
            ):
                start, stop = left_out[query] - part.start
                squared[query, max(start, 0) : stop] = _FARTHEST
            np.negative(np.fmin(squared, _FARTHEST, out=squared), out=squared)
            weights = np.exp(squared, out=squared)
            weights -= np.exp(-_FARTHEST)
            sums += weights @ self._products(part)
        moments = np.empty((len(queries), inputs + 1, self._rows.shape[1]))
        square = second <= inputs
        moments[:, second[square], first[square]] = sums[:, square]
        moments[:, first, second] = sums
        # From the rows' centre to each query's.
        moments[:, :inputs] -= queries[:, :, None] * moments[:, inputs:]
        moments[..., :inputs] -= queries[:, None] * moments[..., inputs, None]
        return moments

    def _products(self, part: slice) -> Array:
        if part.start in self._kept:
            return self._kept[part.start]
        columns, (first, second) = self._rows[part].T, self._pairs
        products = (columns[first] * columns[second]).T
        if len(self._kept) * products.nbytes < _KEPT_BYTES:
            self._kept[part.start] = products
        return products
