"""A Gaussian process on inducing points, whose queries cost the same however many rows it saw.

This is the projected process of Rasmussen and Williams 2006, section 8.3.4. A pivoted Cholesky
factorisation picks the points, most useful first, until they explain the kernel on the data.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, lapack

from learning_control.arrays import Array
from learning_control.regression.kernels import KERNELS, squared_distances
from learning_control.regression.likelihood import Hyperparameters
from learning_control.regression.sampling import chunks, spread_rows

_CHUNK = 1000  # rows at a time, to bound memory


@dataclass
class SparseProcess:
    """With k the kernel between a query and `points` (M, d), and k' its first m entries:

    mean = k @ weights, and variance = prior_variance - (k' @ basis)² @ explained.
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
        self._kernel = KERNELS[self.kernel]
        self._centre = self.points.mean(axis=0)
        scaled = (self.points - self._centre) / self.length_scales
        self._doubled = np.ascontiguousarray(-2.0 * scaled.T)
        self._norms = np.sum(scaled**2, axis=1)
        self._ones = np.ones((len(self._centre), 1))

    def predict(self, x: Array) -> tuple[Array, Array]:
        """Mean and variance, without the noise, at one query (d,) or at each of (n, d)."""
        correlation = self._correlation(x)
        projected = correlation[..., : len(self.basis)].dot(self.basis)
        projected *= projected
        variance = self.prior_variance - projected.dot(self.explained)
        return correlation.dot(self.weights), np.abs(variance)  # rounding may pass below zero

    def mean(self, x: Array) -> Array:
        """The mean alone, which costs O(M) for each query where the variance costs O(m²)."""
        return self._correlation(x).dot(self.weights)

    def scaled(self, factors: Array) -> "SparseProcess":
        """The process of each output times its factor."""
        return replace(
            self,
            weights=self.weights * factors,
            explained=self.explained * factors**2,
            prior_variance=self.prior_variance * factors**2,
            noise=self.noise * factors**2,
        )

    def _correlation(self, x: Array) -> Array:
        z = (x - self._centre) / self.length_scales
        squared = z.dot(self._doubled)
        squared += self._norms
        squared += (z * z).dot(self._ones)
        return self._kernel(np.abs(squared, out=squared))[0]


@dataclass(frozen=True)
class SparseDesign:
    """A zero-mean process, with `variance` and `noise` in units of each output's scale²."""

    kernel: str
    hyperparameters: Hyperparameters
    scale: Array
    mean_points: int
    variance_points: int
    slack: float = 1e-3
    """What the points may leave unexplained, as a share of noise / rows: the posterior's floor."""

    def condition(self, x: Array, y: Array) -> SparseProcess:
        """The posterior given y (n, outputs) at x (n, d), in O(n M²) time and O(M²) memory."""
        length_scales, variance, noise = self.hyperparameters
        z, ratio = (x - x.mean(axis=0)) / length_scales, max(noise / variance, 1e-10)
        pivots, factor = self._pivots(z, np.clip(self.slack * ratio / len(x), 1e-10, 0.1))
        gram, cross = np.zeros((len(pivots),) * 2), np.zeros((len(pivots), y.shape[1]))
        for part in chunks(len(x), _CHUNK):
            correlation = self._correlate(z[part], z[pivots]).T
            features = blas.dtrsm(1.0, factor, correlation, lower=True, overwrite_b=True)
            gram += features @ features.T
            cross += features @ y[part]

        few = slice(self.variance_points)
        energies, directions = np.linalg.eigh(gram[few, few])
        gram.flat[:: len(gram) + 1] += ratio
        whitened_weights = cho_solve(cho_factor(gram.T, overwrite_a=True), cross)
        prior_variance = variance * self.scale**2
        return SparseProcess(
            self.kernel,
            np.broadcast_to(length_scales, x.shape[1]),
            points=x[pivots],
            weights=blas.dtrsm(1.0, factor, whitened_weights, lower=True, trans_a=True),
            basis=blas.dtrsm(1.0, factor[few, few], directions, lower=True, trans_a=True),
            explained=np.outer(abs(energies) / (abs(energies) + ratio), prior_variance),
            prior_variance=prior_variance,
            noise=noise * self.scale**2,
        )

    def _pivots(self, z: Array, tolerance: float) -> tuple[Array, Array]:
        """Rows to use as inducing points, and their kernel's Cholesky factor (the lower half)."""
        candidates = spread_rows(len(z), max(3 * self.mean_points // 2, 600))
        pool, correlation = z[candidates], np.empty((len(candidates),) * 2)
        for part in chunks(len(pool), _CHUNK):
            correlation[part] = self._correlate(pool[part], pool)
        np.fill_diagonal(correlation, 1.0)  # so that rounding does not pick the first
        factor, order, rank, _ = lapack.dpstrf(correlation.T, tolerance, lower=1, overwrite_a=1)
        count = min(rank, self.mean_points)
        return candidates[order[:count] - 1], np.asfortranarray(factor[:count, :count])

    def _correlate(self, a: Array, b: Array) -> Array:
        return KERNELS[self.kernel](squared_distances(a, b))[0]
