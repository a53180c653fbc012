"""A linear model that keeps learning at a fixed cost, and follows a plant that changes."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from learning_control.arrays import Array

_MEMORY = 0.8  # of the running mean of squared errors, per sample
_NOISE_RATE = 0.015  # slow, so that a change is learned before it is taken for noise
_OUTLIER = 16.0  # squared errors count up to this many variances
_ALARM = 6.0  # a running mean above this means change; one outlier cannot raise it so far
_MOST_REOPENING = 0.1  # of the way to `drift`, per sample


def linear_moments(features: Array, mean: Array, covariance: Array) -> tuple[Array, Array]:
    """Mean and variance of F θ, for F (..., parameters) and θ ~ N(mean, covariance)."""
    return features @ mean, linear_variance(features, covariance)


def linear_variance(features: Array, covariance: Array) -> Array:
    """The variance alone."""
    if features.ndim > 2:  # one large product is far quicker than a stack of small ones
        flat = linear_variance(features.reshape(-1, len(covariance)), covariance)
        return flat.reshape(features.shape[:-1])
    spread = features.dot(covariance)
    spread *= features
    return np.abs(np.add.reduce(spread, -1))  # rounding may pass below zero


@dataclass
class OnlineLinear:
    """y (outputs,) = F (outputs, parameters) @ θ + noise, with θ ~ N(mean, covariance).

    `update` is a Kalman filter that forgets only when errors stay larger than expected. It then
    moves the covariance toward diag(`drift`), and never beyond: there is no wind-up at rest or on a
    repeated motion. Errors that jump from sample to sample are taken for noise, not for change.

    For each output, `surprise` is the running mean of error² / expected variance, and `scatter`
    that of half the squared step from `last_error`. `initial_mean` is θ before any update.
    """

    mean: Array
    covariance: Array
    drift: Array
    surprise: Array
    scatter: Array
    last_error: Array
    initial_mean: Array

    @classmethod
    def starting(cls, mean: Array, covariance: Array, drift: Array, outputs: int) -> "OnlineLinear":
        scatter, last_error = np.zeros((2, outputs))
        return cls(mean, covariance, drift, np.ones(outputs), scatter, last_error, mean)

    def __post_init__(self) -> None:
        self.covariance = np.ascontiguousarray(self.covariance, dtype=float)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """Mean and variance of F θ, for F of shape (..., parameters)."""
        return linear_moments(features, self.mean, self.covariance)

    def variance(self, features: Array) -> Array:
        return linear_variance(features, self.covariance)

    def update(self, features: Array, y: Array, noise: Array) -> None:
        """Learn from one sample, whose outputs have at least the variances `noise`."""
        mean, variance = self.predict(features)
        error = y - mean
        noise = np.maximum(noise, self.scatter)
        step = np.minimum(0.5 * (error - self.last_error) ** 2, _OUTLIER * noise)
        self.scatter = self.scatter + _NOISE_RATE * (step - self.scatter)
        self.last_error = error
        excess = error * error / (variance + noise)
        self.surprise += (1.0 - _MEMORY) * (np.minimum(excess, _OUTLIER) - self.surprise)
        if self.surprise.max() > _ALARM:
            self._reopen(features, error * (self.surprise > _ALARM))
        noise = noise + (variance + noise) * np.maximum(excess / _OUTLIER - 1.0, 0.0)

        cross = features.dot(self.covariance)
        expected = cross.dot(features.T)
        expected.flat[:: len(y) + 1] += noise
        factor, failed = lapack.dpotrf(expected, lower=True)
        if failed:  # rounding has cost the covariance its definiteness
            self.covariance = np.diag(np.abs(self.covariance.diagonal()))
            return
        whitener, _ = lapack.dtrtri(factor, lower=True)
        gain = whitener.dot(cross)
        self.mean = self.mean + whitener.dot(error).dot(gain)
        blas.dgemm(-1.0, gain.T, gain.T, 1.0, self.covariance.T, trans_b=True, overwrite_c=True)

    def _reopen(self, features: Array, error: Array) -> None:
        """Widen the covariance until errors of this size are to be expected."""
        reach = (features * features).dot(self.drift)
        share = min(float((error * error / reach).max()), _MOST_REOPENING)
        self.covariance *= 1.0 - share
        self.covariance.flat[:: len(self.mean) + 1] += share * self.drift
