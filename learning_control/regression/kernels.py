"""Stationary kernels with a length scale for each input (Rasmussen and Williams 2006, section 4.2).

Each is a function of r² = Σ ((a_i - b_i) / length_scale_i)², and is 1 at r = 0. They work in
place, since a kernel matrix is the largest array of a fit.
"""

from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array

Kernel = Callable[[Array], tuple[Array, Array]]
"""Takes r², which it may overwrite, and returns k and the slope -2 dk/dr², in the same shape.

The two results may be one array.
"""


def squared_exponential(squared: Array) -> tuple[Array, Array]:
    """The `Kernel` k = exp(-r² / 2), whose slope is k itself."""
    squared *= -0.5
    value = np.exp(squared, out=squared)
    return value, value


def matern32(squared: Array) -> tuple[Array, Array]:
    """The `Kernel` k = (1 + s) exp(-s), with s = √3 r. Its slope is 3 exp(-s)."""
    squared *= 3.0
    s = np.sqrt(squared, out=squared)
    decay = np.exp(-s)
    value = np.add(s, 1.0, out=s)
    value *= decay
    slope = np.multiply(decay, 3.0, out=decay)
    return value, slope


def matern52(squared: Array) -> tuple[Array, Array]:
    """The `Kernel` k = (1 + s + s² / 3) exp(-s), with s = √5 r.

    Its slope is 5 / 3 (1 + s) exp(-s).
    """
    s_squared = np.multiply(squared, 5.0, out=squared)
    s = np.sqrt(s_squared)
    decay = np.exp(-s)
    first_terms = np.add(s, 1.0, out=s)
    first_terms *= decay
    value = np.multiply(s_squared, decay, out=s_squared)
    value /= 3.0
    value += first_terms
    slope = np.multiply(first_terms, 5 / 3, out=first_terms)
    return value, slope


KERNELS: dict[str, Kernel] = {
    "squared_exponential": squared_exponential,
    "matern32": matern32,
    "matern52": matern52,
}


def squared_distances(a: Array, b: Array) -> Array:
    """The squared distance between each pair of rows, as |a|² + |b|² - 2 a · b.

    That form loses precision far from the origin, so centre the rows first.

    Args:
        a: (n, d).
        b: (m, d).

    Returns:
        (n, m), never negative.
    """
    squared = a @ (-2.0 * b).T
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.maximum(squared, 0.0, out=squared)
