"""A Gaussian process's hyperparameters, their priors, and their marginal likelihood.

These are equations 5.8 and 5.9 of Rasmussen and Williams 2006, summed over outputs that share one
kernel.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from learning_control.arrays import Array
from learning_control.regression.kernels import Kernel, squared_distances

JITTER = 1e-10  # the least noise, as a share of the signal variance: it keeps Cholesky from failing
_JITTER_GROWTH = 100.0  # after each failure, so that a few tries are enough


class Hyperparameters(NamedTuple):
    """The covariance of the data is variance · k(x / length_scales) + noise · I.

    Attributes:
        length_scales: One for all inputs, or (d,), in the inputs' units.
        variance: That of the signal.
        noise: The variance of the noise.
    """

    length_scales: Array | float
    variance: float
    noise: float

    def logarithms(self, inputs: int) -> Array:
        """(inputs + 2,): the logarithms of the length scales, the variance and the noise."""
        values = np.empty(inputs + 2)
        values[:-2] = self.length_scales
        values[-2] = self.variance
        values[-1] = self.noise
        return np.log(np.maximum(values, np.finfo(float).tiny))

    @classmethod
    def from_logarithms(cls, logarithms: Array) -> "Hyperparameters":
        """The reverse of `logarithms`."""
        values = np.exp(logarithms)
        return cls(values[:-2], float(values[-2]), float(values[-1]))


class LogNormal(NamedTuple):
    """A prior under which log(value) ~ N(log(median), width²). A width of 0 fixes the value."""

    median: Array | float
    width: float = 1.0


class Priors(NamedTuple):
    """A prior for each field of `Hyperparameters`. None is flat in the logarithm."""

    length_scales: LogNormal | None = None
    variance: LogNormal | None = None
    noise: LogNormal | None = None

    def on_logarithms(self, typical: Array) -> tuple[Array, Array]:
        """The priors as normal distributions of `Hyperparameters.logarithms`.

        Args:
            typical: (d + 2,), the logarithms that stand in for the mean of a flat prior.

        Returns:
            The means and the standard deviations, each (d + 2,). A flat prior's is infinite.
        """
        mean = typical.copy()
        width = np.full_like(typical, np.inf)
        places = (slice(-2), slice(-2, -1), slice(-1, None))
        for prior, place in zip(self, places, strict=True):
            if prior is not None:
                mean[place] = np.log(prior.median)
                width[place] = prior.width
        return mean, width


def factorise(correlation: Array, variance: float, noise: float) -> Array:
    """The lower Cholesky factor (n, n) of variance · correlation + noise · I.

    Where rounding leaves that matrix indefinite, the noise is raised until it is not.

    Raises:
        LinAlgError: The matrix is not finite.
    """
    diagonal = max(noise, JITTER * variance)
    while math.isfinite(diagonal):
        covariance = variance * correlation
        covariance.flat[:: len(covariance) + 1] += diagonal
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if not failed:
            return factor
        diagonal *= _JITTER_GROWTH
    raise np.linalg.LinAlgError("the covariance is not finite")


def log_likelihood(factor: Array, weights: Array, y: Array) -> float:
    """log p(y) = -½ yᵀ K⁻¹ y - ½ log det K - n / 2 log 2π, summed over the outputs.

    Args:
        factor: (n, n), the lower Cholesky factor of the covariance K.
        weights: (n, outputs), K⁻¹ y.
        y: (n, outputs).
    """
    misfit = 0.5 * np.vdot(y, weights)
    complexity = y.shape[1] * np.log(factor.diagonal()).sum()
    return float(-misfit - complexity - 0.5 * y.size * math.log(2 * math.pi))


def likelihood_and_gradient(
    logarithms: Array, kernel: Kernel, x: Array, y: Array
) -> tuple[float, Array]:
    """The log marginal likelihood and its gradient, in O(n²) memory.

    The derivative by a hyperparameter θ is ½ tr(A ∂K/∂θ), with A = Σ (K⁻¹ y) (K⁻¹ y)ᵀ - K⁻¹
    summed over the outputs.

    Args:
        logarithms: (d + 2,), as `Hyperparameters.logarithms` gives them.
        kernel: One of `KERNELS`.
        x: (n, d), centred.
        y: (n, outputs), with a prior mean of zero.

    Returns:
        log p(y | x), and its gradient (d + 2,) by the logarithms.
    """
    length_scales, variance, noise = Hyperparameters.from_logarithms(logarithms)
    z = x / length_scales
    correlation, slope = kernel(squared_distances(z, z))
    factor = factorise(correlation, variance, noise)
    weights, _ = lapack.dpotrs(factor, y, lower=True)
    value = log_likelihood(factor, weights, y)

    # A is symmetric, so only one triangle of it is computed. The other stays zero.
    inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    outputs = y.shape[1]
    triangle = blas.dsyrk(1.0, weights, beta=-outputs, c=inverse, lower=True, overwrite_c=True).T
    trace = triangle.trace()
    gradient = np.empty_like(logarithms)
    gradient[-1] = 0.5 * noise * trace
    gradient[-2] = variance * (np.vdot(triangle, correlation) - 0.5 * trace)

    # For input k, ∂K_ij is variance · slope_ij (z_ik - z_jk)². The square is multiplied out.
    triangle *= slope
    totals = triangle.sum(axis=0) + triangle.sum(axis=1)
    mixed_products = np.einsum("ik,ik->k", z, triangle @ z)
    gradient[:-2] = variance * (totals @ (z * z) - 2.0 * mixed_products)
    return value, gradient
