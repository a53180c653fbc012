"""Numerical routines that every fit uses: scales, subsets of rows, a minimiser and threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  # its BLAS must be loaded before ThreadpoolController looks
from threadpoolctl import ThreadpoolController

from learning_control.arrays import Array

# A column whose deviation is below this share of its RMS is constant but for rounding.
_CONSTANT_SHARE = 1e-10
# L-BFGS stops at a relative gain of this many machine epsilons, about 2e-6. No model gains more.
_STOPPING_FACTOR = 1e10

_thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds


def rms_scale(columns: Array) -> Array:
    """Each column's RMS, as a scale to divide by.

    Args:
        columns: (n, k).

    Returns:
        (k,). A column of zeros has the scale 1.
    """
    scale = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns))
    scale[scale == 0.0] = 1.0
    return scale


def std_scale(columns: Array) -> Array:
    """Each column's standard deviation, as a scale to divide by.

    Args:
        columns: (n, k).

    Returns:
        (k,). A constant column has its `rms_scale`.
    """
    size = rms_scale(columns)
    deviation = columns.std(axis=0)
    return np.where(deviation > _CONSTANT_SHARE * size, deviation, size)


def spread_rows(rows: int, most: int) -> Array:
    """A stratified sample of rows, which is the same on every call.

    One row is drawn from each of `most` equal stretches. Every k-th row would alias a periodic
    signal.

    Args:
        rows: How many there are.
        most: How many are wanted. If there are no more than that, all are taken.

    Returns:
        Their indices, rising.
    """
    if rows <= most:
        return np.arange(rows)
    edges = np.linspace(0, rows, most + 1).astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def chunks(rows: int, size: int) -> list[slice]:
    """Slices of at most `size` rows that together cover all `rows`."""
    return [slice(start, start + size) for start in range(0, rows, size)]


def minimise(
    cost: Callable[[Array], tuple[float, Array]], start: Array, bounds: Array, iterations: int
) -> Array:
    """Minimise a smooth cost within bounds, by L-BFGS-B.

    Args:
        cost: Takes a point (n,), and returns a value of order 1 and its gradient (n,).
        start: (n,). It is clipped to the bounds.
        bounds: (n, 2), the lowest and the highest value of each coordinate.
        iterations: The most to make.

    Returns:
        The best point (n,).
    """
    from scipy.optimize import fmin_l_bfgs_b  # slow to import, and not needed to predict

    start = start.clip(bounds[:, 0], bounds[:, 1])
    return fmin_l_bfgs_b(cost, start, bounds=bounds, maxiter=iterations, factr=_STOPPING_FACTOR)[0]


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS to one thread, as a `with` block or a decorator.

    NumPy and SciPy each bring a thread pool. The two spin against each other, which can make a
    fit 40 times slower.
    """
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield
