"""Stationary kernels with a length scale for each input.

Each is a function of r² = Σ ((a_i - b_i) / length_scale_i)², and is 1 at r = 0
(Rasmussen and Williams 2006, section 4.2).
"""

from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array

Kernel = Callable[[Array], tuple[Array, Array]]
"""r² -> (k, slope), where slope = -2 dk/dr². It may overwrite r², and return one array twice."""


def squared_exponential(squared: Array) -> tuple[Array, Array]:
    """k = exp(-r² / 2)."""
    squared *= -0.5
    value = np.exp(squared, out=squared)
    return value, value


def matern32(squared: Array) -> tuple[Array, Array]:
    """k = (1 + s) exp(-s), with s = √3 r."""
    squared *= 3.0
    s = np.sqrt(squared, out=squared)
    decay = np.exp(-s)
    s += 1.0
    s *= decay
    decay *= 3.0
    return s, decay


def matern52(squared: Array) -> tuple[Array, Array]:
    """k = (1 + s + s² / 3) exp(-s), with s = √5 r."""
    squared *= 5.0
    s = np.sqrt(squared)
    decay = np.exp(-s)
    s += 1.0
    s *= decay
    squared *= decay
    squared /= 3.0
    squared += s
    s *= 5 / 3
    return squared, s


KERNELS: dict[str, Kernel] = {
    "squared_exponential": squared_exponential,
    "matern32": matern32,
    "matern52": matern52,
}


def squared_distances(a: Array, b: Array) -> Array:
    """r² (n, m) between the rows of a (n, d) and b (m, d). Centre them first, for precision."""
    squared = a @ (-2.0 * b).T
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.maximum(squared, 0.0, out=squared)
