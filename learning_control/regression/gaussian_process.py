"""Exact Gaussian process regression (Rasmussen and Williams 2006, algorithm 2.1).

It needs only NumPy and SciPy.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from learning_control.arrays import Array, finite
from learning_control.errors import InputError, choose
from learning_control.regression import likelihood
from learning_control.regression.kernels import KERNELS, squared_distances
from learning_control.regression.likelihood import JITTER, Hyperparameters, LogNormal, Priors
from learning_control.regression.numerics import minimise, one_thread, std_scale
from learning_control.regression.prior_mean import PriorMean

_FIRST_NOISE = 0.03  # of the outputs' power: a search from here explains the data as signal
# How far the search may take each logarithm below and above its typical value. These keep the
# covariance finite, and leave room for an input that does not matter and for data without noise.
_LENGTH_SCALE_RANGE = (-7.0, 7.0)
_VARIANCE_RANGE = (-14.0, 9.0)
_NOISE_RANGE = (-16.0, 7.0)
_LEAST_VARIANCE = 1e-16  # of the prior's: below this, a predicted variance is rounding


@dataclass
class GaussianProcess:
    """A Gaussian process whose outputs share one kernel, with a length scale for each input.

    >>> mean, std = GaussianProcess("matern52").fit(x, y).predict(queries)

    Attributes:
        kernel: "squared_exponential", "matern32" or "matern52".
        mean: The prior mean, "zero", "constant" or "linear". It is fitted by least squares.
        noise: The variance of the noise, or None to fit it.
        priors: On the hyperparameters.
        scale_outputs: Whether the hyperparameters count in units of each output's own variance.
        max_iterations: Of L-BFGS on the marginal likelihood times the priors. With 0 the
            hyperparameters stay as they start.
        hyperparameters: Where the search starts. `fit` leaves its result here, so that the next
            fit starts from it.
        fitted: The hyperparameters of the last fit.
        noise_variance: After a fit, that of each output, in the units of y².
        log_marginal_likelihood: After a fit, log p(y | x) without the priors. It is in the units
            of y, so it can compare transformations of y.
    """

    kernel: str = "squared_exponential"
    mean: str = "constant"
    noise: float | None = None
    priors: Priors = field(default_factory=Priors)
    scale_outputs: bool = True
    max_iterations: int = 50
    hyperparameters: Hyperparameters | None = None

    @one_thread()
    def fit(self, x: ArrayLike, y: ArrayLike) -> "GaussianProcess":
        """Fit the hyperparameters and condition on the data, in O(n³) time.

        Args:
            x: (n, d).
            y: (n,) or (n, outputs).

        Returns:
            The process itself.

        Raises:
            InputError: The data are not finite or their shapes differ, or a setting is unknown.
        """
        self._kernel = KERNELS[choose(self.kernel, KERNELS, "kernel")]
        inputs = finite(x, "x")
        targets = finite(y, "y")
        if inputs.ndim != 2 or not inputs.size or targets.shape[:1] != inputs.shape[:1]:
            raise InputError(f"x must be (n, d) and y have n rows: {inputs.shape}, {targets.shape}")
        self._output_shape = targets.shape[1:]
        targets = targets.reshape(len(inputs), -1)
        self._prior = prior = PriorMean.fit(self.mean, inputs, targets, self.scale_outputs)
        remainder = prior.remove(inputs, targets)
        centred = inputs - prior.centre

        self.fitted = Hyperparameters.from_logarithms(self._search(centred, remainder))
        self.hyperparameters = self.fitted
        length_scales, variance, noise = self.fitted
        self._points = centred / length_scales
        correlation, _ = self._kernel(squared_distances(self._points, self._points))
        factor = likelihood.factorise(correlation, variance, noise)
        self._weights, _ = lapack.dpotrs(factor, remainder, lower=True)
        self.log_marginal_likelihood = likelihood.log_likelihood(factor, self._weights, remainder)
        self.log_marginal_likelihood -= len(inputs) * float(np.log(prior.scale).sum())
        self._inverse_factor, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        self.noise_variance = (noise * prior.scale**2).reshape(self._output_shape)
        return self

    def predict(self, x: ArrayLike) -> tuple[Array, Array]:
        """The posterior at the queries `x` (m, d).

        Returns:
            The mean, and its standard deviation without the noise. Each is (m,) or (m, outputs),
            as y was.
        """
        queries = np.asarray(x)
        length_scales, prior_variance, _ = self.fitted
        scaled = (queries - self._prior.centre) / length_scales
        correlation, _ = self._kernel(squared_distances(scaled, self._points))
        covariance = prior_variance * correlation
        mean = self._prior.restore(queries, covariance @ self._weights)
        whitened = covariance @ self._inverse_factor.T
        variance = prior_variance - np.einsum("ij,ij->i", whitened, whitened)
        std = np.sqrt(np.maximum(variance, _LEAST_VARIANCE * prior_variance))
        return self._shaped_like_y(mean), self._shaped_like_y(std[:, None] * self._prior.scale)

    def leave_one_out(self) -> Array:
        """Each y minus its prediction from the other rows, in the shape of y.

        This is the closed form of Rasmussen and Williams, equation 5.12. The hyperparameters and
        the prior mean stay as they were fitted to all rows.
        """
        precision = np.einsum("ij,ij->j", self._inverse_factor, self._inverse_factor)
        return self._shaped_like_y(self._weights / precision[:, None] * self._prior.scale)

    def _search(self, x: Array, y: Array) -> Array:
        """The logarithms of the most probable hyperparameters."""
        inputs = x.shape[1]
        power = 1.0
        if not self.scale_outputs:
            power = float(np.mean(y * y)) or 1.0
        typical = Hyperparameters(std_scale(x) * math.sqrt(inputs), power, _FIRST_NOISE * power)
        priors = self.priors
        if self.noise is not None:
            priors = priors._replace(noise=LogNormal(max(self.noise, JITTER * power), 0.0))
        centre, width = priors.on_logarithms(typical.logarithms(inputs))
        is_free = width > 0.0

        start = centre
        if self.hyperparameters is not None:
            start = np.where(is_free, self.hyperparameters.logarithms(inputs), centre)
        if self.max_iterations == 0 or not is_free.any():
            return start

        precision = np.where(is_free, width, np.inf) ** -2.0
        ranges = np.array([_LENGTH_SCALE_RANGE] * inputs + [_VARIANCE_RANGE, _NOISE_RANGE])
        ranges[~is_free] = 0.0

        def negative_log_posterior(logarithms: Array) -> tuple[float, Array]:
            value, gradient = likelihood.likelihood_and_gradient(logarithms, self._kernel, x, y)
            prior_gradient = precision * (logarithms - centre)
            value -= 0.5 * prior_gradient @ (logarithms - centre)
            return -value / y.size, (prior_gradient - gradient) / y.size

        bounds = centre[:, None] + ranges
        return minimise(negative_log_posterior, start, bounds, self.max_iterations)

    def _shaped_like_y(self, values: Array) -> Array:
        return values.reshape(len(values), *self._output_shape)
