"""Where an evaluation is likely to be of use: it does not fail, and it keeps its constraint.

Each model gives, for points (k, d) in the unit cube, `deviations` (k,): by how many standard
deviations a point lies on the good side. Φ of that is the probability that it does.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from learning_control.arrays import Array
from learning_control.regression.gaussian_process import GaussianProcess, LogNormal, Priors
from learning_control.regression.kernels import matern52, squared_distances
from learning_control.regression.sampling import spread_rows

_LENGTH_SCALES = (0.05, 0.2, 0.8)  # of the cube's diagonal: for thin strips, patches, one cliff
_SPORADIC = 0.05  # the chance of a failure at a good point
_BLUR = 1e-5  # the variance of noise on the latent function: an edge may be all but sharp
_RECENT_ROWS = 100  # and as many earlier ones are fitted to, which bounds the time
_SWEEPS, _DAMPING = 12, 0.6  # undamped, updates of all the sites at once can oscillate


class SuccessClassifier:
    """A point succeeds where a latent Gaussian process is above zero, but for sporadic failures.

    It is fitted by expectation propagation (Rasmussen and Williams 2006, section 3.6), which puts
    an edge midway between the nearest success and failure, so that a search can close in on it.

    Attributes:
        log_predictive: The log probability of the labels, each given all the others.
    """

    def __init__(self, points: Array, succeeded: Array, length_scale: float) -> None:
        self._points, self._length_scale = points, length_scale
        covariance = self._covariance(points)
        sign = np.where(succeeded, 1.0, -1.0)
        floor = np.where(succeeded, 1e-12, _SPORADIC)
        # Each label acts as a Gaussian measurement (a site), with mean shift / precision.
        precision, shift = np.ones(len(sign)), sign.copy()
        for _ in range(_SWEEPS):
            self._condition(covariance, shift / precision, 1 / precision)
            # The cavity: the latent function at each point, given the other sites (equation 5.12).
            inverse_diagonal = np.einsum("ij,ij->j", self._whitener, self._whitener)
            mean = shift / precision - self._weights / inverse_diagonal
            variance = np.maximum(1 / inverse_diagonal - 1 / precision, 1e-9)
            # The label's probability under the cavity, and its logarithm's derivatives by the mean.
            std = np.sqrt(variance + _BLUR)
            z = sign * mean / std
            probability = floor + (1 - floor) * ndtr(z)
            ratio = (1 - floor) * np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * probability)
            slope = sign * ratio / std
            curvature = np.clip(ratio * (z + ratio), 1e-4, 0.99) / std**2  # keeps precision > 0
            matched = curvature / (1 - curvature * variance)
            precision += _DAMPING * (matched - precision)
            shift += _DAMPING * (matched * (mean + slope / curvature) - shift)
        self._condition(covariance, shift / precision, 1 / precision)
        self.log_predictive = float(np.log(probability).sum())

    @classmethod
    def fit(cls, points: Array, succeeded: Array) -> "SuccessClassifier":
        """With the length scale that predicts the labels (n,) at `points` (n, d) best."""
        rows = _bounded_rows(len(points))
        fits = (cls(points[rows], succeeded[rows], scale) for scale in _LENGTH_SCALES)
        return max(fits, key=lambda fit: fit.log_predictive)

    def deviations(self, points: Array) -> Array:
        covariance = self._covariance(points)
        whitened = covariance @ self._whitener.T
        variance = np.maximum(1 - np.einsum("ij,ij->i", whitened, whitened), 0)
        return covariance @ self._weights / np.sqrt(variance + _BLUR)

    def _covariance(self, points: Array) -> Array:
        squared_scale = self._length_scale**2 * points.shape[1]
        return matern52(squared_distances(points, self._points) / squared_scale)[0]

    def _condition(self, covariance: Array, means: Array, variances: Array) -> None:
        factor, _ = lapack.dpotrf(covariance + np.diag(variances), lower=True)
        self._whitener, _ = lapack.dtrtri(factor, lower=True)
        self._weights = self._whitener.T @ (self._whitener @ means)


# In units of the widest margin by which the constraint was kept. Its variance is taken to be larger
# than has been seen, since a safe search sees only the flat inside of the safe region.
_CONSTRAINT_PRIORS = Priors(
    length_scales=LogNormal(0.4, 0.3), variance=LogNormal(6.0, 0.7), noise=LogNormal(1e-4, 3.0)
)
_CONSTRAINT_KNEE = 3.0  # margins, beyond which a breach counts by its logarithm
_CONSTRAINT_FIT_STEPS = 10


class ConstraintModel:
    """A Gaussian process of `constraints` (n,), measured at `points` (n, d).

    Its prior mean is zero, so far from all measurements the odds are even.
    """

    def __init__(self, points: Array, constraints: Array) -> None:
        margin = -constraints.min() if constraints.min() < 0 else np.median(constraints) or 1.0
        with np.errstate(over="ignore"):
            relative = np.minimum(constraints / margin, 1e6)
        targets = _CONSTRAINT_KNEE * np.arcsinh(relative / _CONSTRAINT_KNEE)
        self.process = GaussianProcess(
            "matern52",
            mean="zero",
            priors=_CONSTRAINT_PRIORS,
            scale_outputs=False,
            max_iterations=_CONSTRAINT_FIT_STEPS,
        )
        rows = _bounded_rows(len(points))
        self.process.fit(points[rows], targets[rows])
        if len(rows) < len(points):
            self.process = replace(self.process, max_iterations=0).fit(points, targets)

    def deviations(self, points: Array) -> Array:
        """Of a new measurement, with its noise."""
        mean, std = self.process.predict(points)
        return -mean / np.sqrt(std**2 + self.process.noise_variance)


def _bounded_rows(count: int) -> Array:
    """Indices of the latest evaluations, which are where the search is, and of some earlier."""
    earlier = max(count - _RECENT_ROWS, 0)
    return np.append(spread_rows(earlier, _RECENT_ROWS), np.arange(earlier, count))
