"""Models of where an evaluation is of use: it does not fail, and it keeps its constraint.

Each model gives a `z_score`: by how many standard deviations a point lies on the good side. The
probability that it does is Φ(z).
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from learning_control.arrays import Array
from learning_control.regression import GaussianProcess, LogNormal, Priors, spread_rows
from learning_control.regression.kernels import matern52, squared_distances

# The models are fitted to this many of the latest evaluations and as many earlier ones, which
# bounds the time of a suggestion.
_RECENT_ROWS = 100


class SuccessClassifier:
    """A point succeeds where a latent Gaussian process is above zero, but for sporadic failures.

    It is fitted by expectation propagation (Rasmussen and Williams 2006, section 3.6), which puts
    a boundary midway between the nearest success and failure, so that a search can close in on it.

    Args:
        points: (n, d) in the unit cube.
        succeeded: (n,), the label of each.
        length_scale: Of the Matérn 5/2 kernel, as a share of the cube's diagonal.

    Attributes:
        log_predictive: The leave-one-out log probability of the labels.
    """

    _LENGTH_SCALES = (0.05, 0.2, 0.8)  # for failures in thin strips, in patches, or past one cliff
    _SPORADIC_FAILURE = 0.05  # the probability of a failure at a good point
    _SPORADIC_SUCCESS = 1e-12  # there are none; this only keeps the logarithm finite
    _LATENT_NOISE = 1e-5  # a variance, so small that a boundary may be all but sharp
    _LEAST_VARIANCE = 1e-9  # of a cavity distribution, which rounding could make negative
    _CURVATURE_RANGE = (1e-4, 0.99)  # times 1 / variance: in it, a site's precision is positive
    _SWEEPS = 12
    _DAMPING = 0.6  # undamped, updates of all the sites at once can oscillate

    def __init__(self, points: Array, succeeded: Array, length_scale: float) -> None:
        self._points = points
        self._length_scale = length_scale
        self.log_predictive = self._propagate_expectations(succeeded)

    @classmethod
    def fit(cls, points: Array, succeeded: Array) -> "SuccessClassifier":
        """The classifier whose length scale predicts the labels best."""
        rows = _rows_to_fit(len(points))
        fits = (cls(points[rows], succeeded[rows], scale) for scale in cls._LENGTH_SCALES)
        return max(fits, key=lambda fit: fit.log_predictive)

    def z_score(self, points: Array) -> Array:
        """The latent function's mean over its standard deviation (k,), at `points` (k, d)."""
        covariance = self._covariance(points)
        whitened = covariance @ self._inverse_factor.T
        explained = np.einsum("ij,ij->i", whitened, whitened)  # each row's sum of squares
        variance = np.maximum(1 - explained, 0)
        return covariance @ self._weights / np.sqrt(variance + self._LATENT_NOISE)

    def _propagate_expectations(self, succeeded: Array) -> float:
        """Fit the labels, and return their leave-one-out log probability.

        Each label acts as a Gaussian measurement, its site, whose mean is shift / precision.
        """
        covariance = self._covariance(self._points)
        sign = np.where(succeeded, 1.0, -1.0)
        sporadic = np.where(succeeded, self._SPORADIC_SUCCESS, self._SPORADIC_FAILURE)
        precision = np.ones(len(sign))
        shift = sign.copy()
        for _ in range(self._SWEEPS):
            self._condition(covariance, shift / precision, 1 / precision)

            # The cavity: the latent function at each point, given the other sites (equation 5.12).
            inverse_diagonal = np.einsum("ij,ij->j", self._inverse_factor, self._inverse_factor)
            mean = shift / precision - self._weights / inverse_diagonal
            variance = np.maximum(1 / inverse_diagonal - 1 / precision, self._LEAST_VARIANCE)

            # The label's probability under the cavity, and its logarithm's derivatives by the mean.
            std = np.sqrt(variance + self._LATENT_NOISE)
            z = sign * mean / std
            probability = sporadic + (1 - sporadic) * ndtr(z)
            ratio = (1 - sporadic) * np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * probability)
            slope = sign * ratio / std
            curvature = np.clip(ratio * (z + ratio), *self._CURVATURE_RANGE) / std**2

            # Move each site toward the one that matches the posterior's mean and variance.
            matched_precision = curvature / (1 - curvature * variance)
            matched_shift = matched_precision * (mean + slope / curvature)
            precision += self._DAMPING * (matched_precision - precision)
            shift += self._DAMPING * (matched_shift - shift)
        self._condition(covariance, shift / precision, 1 / precision)
        return float(np.log(probability).sum())

    def _covariance(self, points: Array) -> Array:
        squared_scale = self._length_scale**2 * points.shape[1]
        correlation, _ = matern52(squared_distances(points, self._points) / squared_scale)
        return correlation

    def _condition(self, covariance: Array, site_means: Array, site_variances: Array) -> None:
        factor, _ = lapack.dpotrf(covariance + np.diag(site_variances), lower=True)
        self._inverse_factor, _ = lapack.dtrtri(factor, lower=True)
        self._weights = self._inverse_factor.T @ (self._inverse_factor @ site_means)


class ConstraintModel:
    """A Gaussian process of the constraint, in units of the widest margin by which it was kept.

    Its prior mean is zero, so far from all measurements the odds are even.

    Args:
        points: (n, d) in the unit cube.
        constraints: (n,), as measured there. At most 0 is feasible.
    """

    # The variance is taken to be larger than has been seen, since a safe search sees only the flat
    # inside of the safe region.
    _PRIORS = Priors(
        length_scales=LogNormal(0.4, 0.3), variance=LogNormal(6.0, 0.7), noise=LogNormal(1e-4, 3.0)
    )
    _LINEAR_RANGE = 3.0  # margins. A larger violation counts by its logarithm.
    _LARGEST_VIOLATION = 1e6  # margins, so that an overflow to infinity does no harm
    _FIT_STEPS = 10  # of L-BFGS

    def __init__(self, points: Array, constraints: Array) -> None:
        unit = -constraints.min()
        if unit <= 0:  # it has never been kept by any margin
            unit = np.median(constraints) or 1.0
        with np.errstate(over="ignore"):
            relative = np.minimum(constraints / unit, self._LARGEST_VIOLATION)
        targets = self._LINEAR_RANGE * np.arcsinh(relative / self._LINEAR_RANGE)
        self._process = GaussianProcess(
            "matern52",
            mean="zero",
            priors=self._PRIORS,
            scale_outputs=False,
            max_iterations=self._FIT_STEPS,
        )
        rows = _rows_to_fit(len(points))
        self._process.fit(points[rows], targets[rows])
        if len(rows) < len(points):
            self._process = replace(self._process, max_iterations=0).fit(points, targets)

    def z_score(self, points: Array) -> Array:
        """How far below zero a new measurement at `points` (k, d) will be, with its noise: (k,)."""
        mean, std = self._process.predict(points)
        return -mean / np.sqrt(std**2 + self._process.noise_variance)


def _rows_to_fit(count: int) -> Array:
    """Indices of the latest evaluations, which are where the search is, and of some earlier."""
    earlier = max(count - _RECENT_ROWS, 0)
    return np.append(spread_rows(earlier, _RECENT_ROWS), np.arange(earlier, count))
