"""A Gaussian process on inducing points, whose queries cost the same however many rows it saw.

This is the projected process of Rasmussen and Williams 2006, section 8.3.4. A pivoted Cholesky
factorisation picks the points, most useful first, until they explain the kernel on the data.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, lapack

from learning_control.arrays import Array
from learning_control.regression.kernels import KERNELS, squared_distances
from learning_control.regression.likelihood import JITTER, Hyperparameters
from learning_control.regression.numerics import chunks, spread_rows

_CHUNK = 1000  # rows at a time, to bound memory
# The points are picked from a sample of the rows, since picking costs the cube of its size.
_CANDIDATES_PER_POINT = 1.5
_FEWEST_CANDIDATES = 600  # so few cost nothing
_LOOSEST_TOLERANCE = 0.1  # of the kernel's variance, which the points may leave unexplained


@dataclass
class SparseProcess:
    """The posterior of a Gaussian process, as `SparseDesign.condition` gives it.

    With k the kernel between a query and the M points, and k' its first m entries,

        mean = k @ weights
        variance = prior_variance - (k' @ basis)² @ explained

    Attributes:
        kernel: The name of one of `KERNELS`.
        length_scales: (d,).
        points: (M, d), the inducing points, most useful first.
        weights: (M, outputs).
        basis: (m, m), the directions in which the data reduce the variance independently.
        explained: (m, outputs), the variance that the data remove in each of those.
        prior_variance: (outputs,).
        noise: (outputs,), the variance of a measurement.
    """

    kernel: str
    length_scales: Array
    points: Array
    weights: Array
    basis: Array
    explained: Array
    prior_variance: Array
    noise: Array

    def __post_init__(self) -> None:
        # The points' part of `squared_distances` is computed once, for the control loop's sake.
        self._kernel = KERNELS[self.kernel]
        self._centre = self.points.mean(axis=0)
        scaled = (self.points - self._centre) / self.length_scales
        self._minus_twice_points = np.ascontiguousarray(-2.0 * scaled.T)
        self._squared_norms = np.sum(scaled**2, axis=1)
        self._ones = np.ones((len(self._centre), 1))

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The posterior at one query (d,), or at each of (n, d).

        Returns:
            The mean, and its variance without the noise. Each is (outputs,) or (n, outputs).
        """
        correlation = self._correlation(x)
        projected = correlation[..., : len(self.basis)].dot(self.basis)
        projected *= projected
        variance = self.prior_variance - projected.dot(self.explained)
        return correlation.dot(self.weights), np.abs(variance)  # rounding may pass below zero

    def mean(self, x: Array) -> Array:
        """The mean of `predict` alone. It costs O(M) a query, where the variance costs O(m²)."""
        return self._correlation(x).dot(self.weights)

    def scaled(self, factors: Array) -> "SparseProcess":
        """The process whose outputs are these times `factors` (outputs,)."""
        return replace(
            self,
            weights=self.weights * factors,
            explained=self.explained * factors**2,
            prior_variance=self.prior_variance * factors**2,
            noise=self.noise * factors**2,
        )

    def _correlation(self, x: Array) -> Array:
        z = (x - self._centre) / self.length_scales
        squared = z.dot(self._minus_twice_points)
        squared += self._squared_norms
        squared += (z * z).dot(self._ones)
        return self._kernel(np.abs(squared, out=squared))[0]


@dataclass(frozen=True)
class SparseDesign:
    """The settings of a sparse process with a prior mean of zero.

    Attributes:
        kernel: The name of one of `KERNELS`.
        hyperparameters: With the variance and the noise in units of each output's scale².
        scale: (outputs,).
        mean_points: The most inducing points, M.
        variance_points: How many of them, m, the variance uses.
        tolerance: No more points are picked once the kernel's unexplained variance is below this
            share of noise / rows, which is the least variance that the posterior could have.
    """

    kernel: str
    hyperparameters: Hyperparameters
    scale: Array
    mean_points: int
    variance_points: int
    tolerance: float = 1e-3

    def condition(self, x: Array, y: Array) -> SparseProcess:
        """The posterior given `y` (n, outputs) at `x` (n, d), in O(n M²) time and O(M²) memory."""
        length_scales, variance, noise = self.hyperparameters
        z = (x - x.mean(axis=0)) / length_scales
        noise_ratio = max(noise / variance, JITTER)
        tolerance = np.clip(self.tolerance * noise_ratio / len(x), JITTER, _LOOSEST_TOLERANCE)
        chosen, factor = self._inducing_rows(z, tolerance)

        # On the features factor⁻¹ k, the process is a ridge regression.
        gram = np.zeros((len(chosen), len(chosen)))
        cross = np.zeros((len(chosen), y.shape[1]))
        for part in chunks(len(x), _CHUNK):
            correlation = self._correlation(z[part], z[chosen]).T
            features = blas.dtrsm(1.0, factor, correlation, lower=True, overwrite_b=True)
            gram += features @ features.T
            cross += features @ y[part]

        first = slice(self.variance_points)
        eigenvalues, directions = np.linalg.eigh(gram[first, first])
        eigenvalues = np.abs(eigenvalues)  # rounding may pass below zero
        gram.flat[:: len(gram) + 1] += noise_ratio
        feature_weights = cho_solve(cho_factor(gram.T, overwrite_a=True), cross)
        prior_variance = variance * self.scale**2
        return SparseProcess(
            self.kernel,
            np.broadcast_to(length_scales, x.shape[1]),
            points=x[chosen],
            weights=blas.dtrsm(1.0, factor, feature_weights, lower=True, trans_a=True),
            basis=blas.dtrsm(1.0, factor[first, first], directions, lower=True, trans_a=True),
            explained=np.outer(eigenvalues / (eigenvalues + noise_ratio), prior_variance),
            prior_variance=prior_variance,
            noise=noise * self.scale**2,
        )

    def _inducing_rows(self, z: Array, tolerance: float) -> tuple[Array, Array]:
        """The rows to use as inducing points, and the lower Cholesky factor of their kernel."""
        wanted = max(int(_CANDIDATES_PER_POINT * self.mean_points), _FEWEST_CANDIDATES)
        candidates = spread_rows(len(z), wanted)
        pool = z[candidates]
        correlation = np.empty((len(pool), len(pool)))
        for part in chunks(len(pool), _CHUNK):
            correlation[part] = self._correlation(pool[part], pool)
        np.fill_diagonal(correlation, 1.0)  # so that rounding does not pick the first
        factor, pivots, rank, _ = lapack.dpstrf(correlation.T, tolerance, lower=1, overwrite_a=1)
        count = min(rank, self.mean_points)
        order = pivots[:count] - 1  # LAPACK counts from 1
        return candidates[order], np.asfortranarray(factor[:count, :count])

    def _correlation(self, a: Array, b: Array) -> Array:
        return KERNELS[self.kernel](squared_distances(a, b))[0]
