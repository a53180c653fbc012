"""`GPR` and `LWR` learn a function of six inputs with noise, at the usual size and at a tenth and
ten times that, with the default threads. Each cell gives the time of a fit; of one query and of
2,000, with their deviations; of those 2,000 means alone; and the RMS error. GPR's peer is
scikit-learn's GP with a length scale for each input, which is too slow to fit at 20,000 rows. LWR's
is the textbook loop in NumPy, one weighted least-squares fit for each query, given our metric and
bandwidth.
"""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from benchmarks._measure import Row, seconds
from learning_control.arrays import Array
from learning_control.regression import GPR, LWR
from support.learning import rms

INPUTS, QUERIES, MOST_PEER_ROWS = 6, 2000, 2000


class TextbookLWR:
    def __init__(self, x: Array, y: Array, ours: LWR) -> None:
        self._x, self._y, self._metric = x, y, ours.metric_ / ours.bandwidth_

    def predict(self, queries: Array, return_std: bool = False) -> tuple[Array, Array]:
        results = []
        for query in queries:
            offsets = self._x - query
            design = np.column_stack([np.ones(len(offsets)), offsets])
            weighted = design.T * np.exp(-(offsets**2) @ self._metric)
            inverse = np.linalg.pinv(weighted @ design)
            results.append((inverse[0] @ (weighted @ self._y), np.sqrt(abs(inverse[0, 0]))))
        return tuple(np.transpose(results))


def run() -> Iterator[Row]:
    random = np.random.default_rng(0)
    queries = random.uniform(-1, 1, (QUERIES, INPUTS))
    GPR().fit(queries[:20], _truth(queries[:20]))  # for its imports
    for rows in (200, 2000, 20_000):
        x = random.uniform(-1, 1, (rows, INPUTS))
        y = _truth(x) + random.normal(0, 0.05, rows)
        peer = GaussianProcessRegressor(1.0 * RBF(np.ones(INPUTS)) + WhiteKernel())
        theirs = _figures(peer, queries, _fit(peer, x, y)) if rows <= MOST_PEER_ROWS else ""
        gpr, lwr = GPR(), LWR()
        label = f"{rows:,} rows"
        yield Row(f"GPR, {label}", _figures(gpr, queries, _fit(gpr, x, y)), theirs)
        ours = _figures(lwr, queries, _fit(lwr, x, y))
        yield Row(f"LWR, {label}", ours, _figures(TextbookLWR(x, y, lwr), queries, "none"))


def _truth(x: Array) -> Array:
    return np.sin(3 * x[:, 0]) * x[:, 1] + np.abs(x[:, 2]) + 0.3 * x[:, 3] * x[:, 4]


def _fit(model: Any, x: Array, y: Array) -> str:
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(x, y)
    return f"{time.perf_counter() - start:.2f} s"


def _figures(model: Any, queries: Array, fit: str) -> str:
    time.sleep(0.5)  # until the threads of the last fit have stopped spinning
    predict = partial(model.predict, return_std=True)
    one, many = seconds(lambda: predict(queries[:1]), 20), seconds(lambda: predict(queries), 1, 3)
    error = rms(predict(queries)[0] - _truth(queries))
    means = seconds(lambda: model.predict(queries), 1, 3)
    return f"{fit}; {1e6 * one:,.0f} µs; {1e3 * many:,.1f} ms; {1e3 * means:,.1f} ms; {error:.3f}"
