"""The project's one Gaussian process. It needs only NumPy and SciPy."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from learning_control.arrays import Array, finite
from learning_control.errors import InputError, choose
from learning_control.regression import likelihood
from learning_control.regression.kernels import KERNELS, squared_distances
from learning_control.regression.likelihood import Hyperparameters, LogNormal, Priors
from learning_control.regression.minimise import minimise
from learning_control.regression.scaling import spread

__all__ = ["GaussianProcess", "Hyperparameters", "LogNormal", "Priors"]

MEANS = ("zero", "constant", "linear")


@dataclass
class GaussianProcess:
    """Exact regression of y, (n,) or (n, outputs), on x (n, d). Outputs share one kernel.

    kernel: squared_exponential, matern32 or matern52, with a length scale for each input.
    mean: the prior mean, zero, constant or linear, found by least squares.
    noise: its variance, or None to fit it.
    scale_outputs: count `variance` and `noise` in units of each output's own variance.
    max_iterations: of L-BFGS on the marginal likelihood times `priors`; 0 keeps the start.
    hyperparameters: where the search starts. `fit` leaves its result here, so a refit is warm.

    >>> mean, std = GaussianProcess("matern52").fit(x, y).predict(queries)
    """

    kernel: str = "squared_exponential"
    mean: str = "constant"
    noise: float | None = None
    priors: Priors = field(default_factory=Priors)
    scale_outputs: bool = True
    max_iterations: int = 50
    hyperparameters: Hyperparameters | None = None

    def fit(self, x: ArrayLike, y: ArrayLike) -> "GaussianProcess":
        """Fit the hyperparameters and condition on the data. Sets `log_marginal_likelihood`.

        That is log p(y | x) in the units of y, without the priors, so it compares warpings of y.
        """
        self._kernel = KERNELS[choose(self.kernel, KERNELS, "kernel")]
        inputs, targets = finite(x, "x"), finite(y, "y")
        if inputs.ndim != 2 or not inputs.size or targets.shape[:1] != inputs.shape[:1]:
            raise InputError(f"x must be (n, d) and y have n rows: {inputs.shape}, {targets.shape}")
        self._output_shape = targets.shape[1:]
        self._centre = inputs.mean(axis=0)
        inputs = inputs - self._centre
        scaled = self._remove_prior_mean(inputs, targets.reshape(len(inputs), -1))

        self.hyperparameters = Hyperparameters.from_logarithms(self._search(inputs, scaled))
        self._length_scales, self._variance, noise = self.hyperparameters
        self._points = inputs / self._length_scales
        correlation, _ = self._kernel(squared_distances(self._points, self._points))
        factor = likelihood.factorise(correlation, self._variance, noise)
        self._weights, _ = lapack.dpotrs(factor, scaled, lower=True)
        self.log_marginal_likelihood = likelihood.log_likelihood(factor, self._weights, scaled)
        self.log_marginal_likelihood -= len(inputs) * float(np.log(self._scale).sum())
        self._whitener, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        self.noise_variance = (noise * self._scale**2).reshape(self._output_shape)
        return self

    def predict(self, x: ArrayLike) -> tuple[Array, Array]:
        """Mean and standard deviation, without the noise, at x (m, d); each is shaped like y."""
        centred = np.asarray(x) - self._centre
        correlation, _ = self._correlate(centred)
        mean, std, _ = self._moments(centred, correlation)
        return self._like_y(mean), self._like_y(std[:, None] * self._scale)

    def predict_with_gradients(self, x: ArrayLike) -> tuple[Array, Array, Array, Array]:
        """As `predict`, then the gradients of both in x: (m, d) or (m, outputs, d)."""
        centred = np.asarray(x) - self._centre
        correlation, slope = self._correlate(centred)
        mean, std, whitened = self._moments(centred, correlation)
        offsets = self._points - (centred / self._length_scales)[:, None]
        d_covariance = slope[:, :, None] * offsets * (self._variance / self._length_scales)
        d_mean = (self._weights * self._scale).T @ d_covariance + self._trend.T
        d_std = (whitened @ self._whitener / -std[:, None])[:, None] @ d_covariance
        return (
            self._like_y(mean),
            self._like_y(std[:, None] * self._scale),
            self._like_y(d_mean),
            self._like_y(d_std * self._scale[:, None]),
        )

    def leave_one_out(self) -> Array:
        """Each y minus its prediction from the other rows, in closed form.

        Rasmussen and Williams, equation 5.12; hyperparameters and prior mean are held.
        """
        precision = np.einsum("ij,ij->j", self._whitener, self._whitener)
        return self._like_y(self._weights / precision[:, None] * self._scale)

    def _remove_prior_mean(self, centred: Array, y: Array) -> Array:
        has_offset = choose(self.mean, MEANS, "prior mean") != "zero"
        self._offset = y.mean(axis=0) * has_offset
        self._scale = spread(y, has_offset) if self.scale_outputs else np.ones(y.shape[1])
        self._trend = np.zeros((centred.shape[1], y.shape[1]))
        if self.mean == "linear":
            widths = spread(centred)
            slopes = np.linalg.lstsq(centred / widths, y - self._offset, rcond=1e-8)[0]
            self._trend = slopes / widths[:, None]
        return (y - self._offset - centred @ self._trend) / self._scale

    def _search(self, x: Array, y: Array) -> Array:
        """Logarithms of the most probable hyperparameters."""
        inputs = x.shape[1]
        power = 1.0 if self.scale_outputs else float(np.mean(y * y)) or 1.0
        guess = Hyperparameters(spread(x) * math.sqrt(inputs), power, 0.03 * power)
        centre, precision = self.priors.on_logarithms(guess.logarithms(inputs))
        start = centre if self.hyperparameters is None else self.hyperparameters.logarithms(inputs)
        bounds = centre[:, None] + np.array([(-7.0, 7.0)] * inputs + [(-14.0, 9.0), (-16.0, 7.0)])
        if self.noise is not None:
            start = np.append(start[:-1], math.log(max(self.noise, likelihood.JITTER * power)))
            bounds[-1] = start[-1]
        if self.max_iterations == 0:
            return start

        def cost(logarithms: Array) -> tuple[float, Array]:
            value, gradient = likelihood.likelihood_and_gradient(logarithms, self._kernel, x, y)
            pull = precision * (logarithms - centre)
            value -= 0.5 * pull @ (logarithms - centre)
            return -value / y.size, (pull - gradient) / y.size

        return minimise(cost, start, bounds, self.max_iterations)

    def _correlate(self, centred: Array) -> tuple[Array, Array]:
        return self._kernel(squared_distances(centred / self._length_scales, self._points))

    def _moments(self, centred: Array, correlation: Array) -> tuple[Array, Array, Array]:
        """The mean, the unscaled standard deviation, and the whitened covariance with the data."""
        covariance = self._variance * correlation
        mean = covariance @ self._weights * self._scale + self._offset + centred @ self._trend
        whitened = covariance @ self._whitener.T
        variance = self._variance - np.einsum("ij,ij->i", whitened, whitened)
        return mean, np.sqrt(np.maximum(variance, 1e-16 * self._variance)), whitened

    def _like_y(self, values: Array) -> Array:
        return values.reshape(len(values), *self._output_shape, *values.shape[2:])
