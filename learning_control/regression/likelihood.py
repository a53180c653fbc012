"""A Gaussian process's marginal likelihood, its gradient, and the hyperparameters that maximise it.

Rasmussen and Williams 2006, equations 5.8 and 5.9, summed over outputs that share one kernel.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from learning_control.arrays import Array
from learning_control.regression.kernels import Kernel, squared_distances

JITTER = 1e-10  # the least noise, as a share of the signal variance


class Hyperparameters(NamedTuple):
    """Covariance = variance · k(x / length_scales) + noise · I."""

    length_scales: Array | float
    variance: float
    noise: float

    def logarithms(self, inputs: int) -> Array:
        """One vector: (log length scales, log variance, log noise)."""
        values = np.empty(inputs + 2)
        values[:-2], values[-2], values[-1] = self
        return np.log(np.maximum(values, np.finfo(float).tiny))

    @classmethod
    def from_logarithms(cls, logarithms: Array) -> "Hyperparameters":
        values = np.exp(logarithms)
        return cls(values[:-2], float(values[-2]), float(values[-1]))


class LogNormal(NamedTuple):
    """A prior under which log(value) ~ N(log(median), width²). A width of 0 fixes the value."""

    median: Array | float
    width: float = 1.0


class Priors(NamedTuple):
    """Beliefs about the hyperparameters; None is flat."""

    length_scales: LogNormal | None = None
    variance: LogNormal | None = None
    noise: LogNormal | None = None

    def on_logarithms(self, typical: Array) -> tuple[Array, Array]:
        """Mean and width of the logarithms. Flat priors have mean `typical` and no bound."""
        mean, width = typical.copy(), np.full_like(typical, np.inf)
        parts = (slice(-2), slice(-2, -1), slice(-1, None))
        for prior, part in zip(self, parts, strict=True):
            if prior is not None:
                mean[part], width[part] = np.log(prior.median), prior.width
        return mean, width


def factorise(correlation: Array, variance: float, noise: float) -> Array:
    """Lower Cholesky factor of variance · correlation + noise · I, with jitter where it must."""
    extra = max(noise, JITTER * variance)
    while math.isfinite(extra):
        covariance = variance * correlation
        covariance.flat[:: len(covariance) + 1] += extra
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if not failed:
            return factor
        extra *= 100.0
    raise np.linalg.LinAlgError("the covariance is not finite")


def log_likelihood(factor: Array, weights: Array, y: Array) -> float:
    """log p(y), from the covariance's factor and weights = covariance⁻¹ y, both (n, outputs)."""
    determinant = y.shape[1] * np.log(factor.diagonal()).sum()
    return float(-0.5 * np.vdot(y, weights) - determinant - 0.5 * y.size * math.log(2 * math.pi))


def likelihood_and_gradient(
    logarithms: Array, kernel: Kernel, x: Array, y: Array
) -> tuple[float, Array]:
    """log p(y | x) and its gradient in `Hyperparameters.logarithms`, in O(n²) memory."""
    length_scales, variance, noise = Hyperparameters.from_logarithms(logarithms)
    z = x / length_scales
    correlation, slope = kernel(squared_distances(z, z))
    factor = factorise(correlation, variance, noise)
    weights, _ = lapack.dpotrs(factor, y, lower=True)
    value = log_likelihood(factor, weights, y)

    # The lower triangle of weights weightsᵀ - outputs · covariance⁻¹; the upper stays zero.
    inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    half = blas.dsyrk(1.0, weights, beta=-y.shape[1], c=inverse, lower=True, overwrite_c=True).T
    trace = half.trace()
    gradient = np.empty_like(logarithms)
    gradient[-1] = 0.5 * noise * trace
    gradient[-2] = variance * (np.vdot(half, correlation) - 0.5 * trace)
    half *= slope
    totals = half.sum(axis=0) + half.sum(axis=1)
    gradient[:-2] = variance * (totals @ (z * z) - 2.0 * np.einsum("ij,ij->j", z, half @ z))
    return value, gradient
