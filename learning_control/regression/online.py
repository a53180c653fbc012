"""A linear model that keeps learning at a fixed cost, and follows a plant that changes."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from learning_control.arrays import Array

# The weight of each new sample in the two running means. The innovations' reacts within a few
# samples. The noise's is slow, so that a change is learned before it is taken for noise.
_INNOVATION_RATE = 0.2
_NOISE_RATE = 0.015
_OUTLIER = 16.0  # a squared error counts up to this many variances, which is 4 σ
# A mean normalised innovation above this shows a change. One outlier cannot raise it so far.
_CHANGE_THRESHOLD = 6.0
_MOST_RESET = 0.1  # of the way to the prior, for each sample: a short burst erases little


def linear_variance(features: Array, covariance: Array) -> Array:
    """The variance of F θ.

    Args:
        features: F, (..., P).
        covariance: That of θ, (P, P).

    Returns:
        (...), the diagonal of F covariance Fᵀ.
    """
    if features.ndim > 2:  # one large product is far quicker than a stack of small ones
        flat = linear_variance(features.reshape(-1, len(covariance)), covariance)
        return flat.reshape(features.shape[:-1])
    products = features.dot(covariance)
    products *= features
    return np.abs(np.add.reduce(products, -1))  # rounding may pass below zero


@dataclass
class OnlineLinear:
    """A Kalman filter on the parameters θ of y = F θ + noise.

    It forgets only while its errors stay larger than it expects. It then moves the covariance
    toward the prior's, and never beyond, so it does not wind up at rest or on a repeated motion.
    Errors that jump from sample to sample are taken for noise, and not for a change.

    Attributes:
        mean: (P,), of θ.
        covariance: (P, P), of θ.
        drift: (P,), the variance by which each parameter may change, which is that of its prior.
        normalised_innovation: (outputs,), the running mean of error² over its expected variance.
        observed_noise: (outputs,), the running mean of half the squared step between errors.
        last_error: (outputs,).
        initial_mean: (P,), θ before any update.
    """

    mean: Array
    covariance: Array
    drift: Array
    normalised_innovation: Array
    observed_noise: Array
    last_error: Array
    initial_mean: Array

    def __post_init__(self) -> None:
        self.covariance = np.ascontiguousarray(self.covariance, dtype=float)  # BLAS updates it

    @classmethod
    def starting(cls, mean: Array, covariance: Array, drift: Array, outputs: int) -> "OnlineLinear":
        """A filter for so many `outputs` that has seen no sample yet."""
        return cls(
            mean,
            covariance,
            drift,
            normalised_innovation=np.ones(outputs),
            observed_noise=np.zeros(outputs),
            last_error=np.zeros(outputs),
            initial_mean=mean,
        )

    def variance(self, features: Array) -> Array:
        """The variance (...) of F θ, for `features` F (..., P)."""
        return linear_variance(features, self.covariance)

    def update(self, features: Array, y: Array, noise: Array) -> None:
        """Learn from one sample.

        Args:
            features: (outputs, P).
            y: (outputs,).
            noise: (outputs,), the least variance of y. More is assumed if the errors show more.
        """
        error = y - features @ self.mean
        noise = np.maximum(noise, self.observed_noise)
        step = np.minimum(0.5 * (error - self.last_error) ** 2, _OUTLIER * noise)
        self.observed_noise = self.observed_noise + _NOISE_RATE * (step - self.observed_noise)
        self.last_error = error

        expected_square = self.variance(features) + noise
        innovation = error * error / expected_square
        bounded = np.minimum(innovation, _OUTLIER)
        self.normalised_innovation += _INNOVATION_RATE * (bounded - self.normalised_innovation)
        if self.normalised_innovation.max() > _CHANGE_THRESHOLD:
            has_changed = self.normalised_innovation > _CHANGE_THRESHOLD
            self._widen_covariance(features, np.where(has_changed, error, 0.0))

        # An outlier gets as much more noise as brings it back to the bound.
        outlier_noise = expected_square * np.maximum(innovation / _OUTLIER - 1.0, 0.0)
        self._correct(features, error, noise + outlier_noise)

    def _widen_covariance(self, features: Array, error: Array) -> None:
        """Move it toward the prior's, until errors of this size are to be expected."""
        prior_variance = (features * features).dot(self.drift)
        share = min(float((error * error / prior_variance).max()), _MOST_RESET)
        self.covariance *= 1.0 - share
        self.covariance.flat[:: len(self.mean) + 1] += share * self.drift

    def _correct(self, features: Array, error: Array, noise: Array) -> None:
        """The Kalman filter's measurement update, in a form that keeps the covariance symmetric."""
        cross = features.dot(self.covariance)
        innovation_covariance = cross.dot(features.T)
        innovation_covariance.flat[:: len(error) + 1] += noise
        factor, failed = lapack.dpotrf(innovation_covariance, lower=True)
        if failed:  # rounding has cost the covariance its definiteness
            self.covariance = np.diag(np.abs(self.covariance.diagonal()))
            return
        whitener, _ = lapack.dtrtri(factor, lower=True)
        gain = whitener.dot(cross)
        self.mean = self.mean + whitener.dot(error).dot(gain)
        # covariance -= gainᵀ gain, in place
        blas.dgemm(-1.0, gain.T, gain.T, 1.0, self.covariance.T, trans_b=True, overwrite_c=True)
