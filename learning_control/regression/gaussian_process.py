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
from learning_control.regression.likelihood import JITTER, Hyperparameters, LogNormal, Priors
from learning_control.regression.minimise import minimise
from learning_control.regression.prior_mean import PriorMean
from learning_control.regression.scaling import spread
from learning_control.regression.threads import one_thread

__all__ = ["GaussianProcess", "Hyperparameters", "LogNormal", "Priors"]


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

    @one_thread()
    def fit(self, x: ArrayLike, y: ArrayLike) -> "GaussianProcess":
        """Fit the hyperparameters and condition on the data.

        Sets `fitted`, `noise_variance` and `log_marginal_likelihood`. The last is log p(y | x) in
        the units of y, without the priors, so it compares warpings of y.
        """
        self._kernel = KERNELS[choose(self.kernel, KERNELS, "kernel")]
        inputs, targets = finite(x, "x"), finite(y, "y")
        if inputs.ndim != 2 or not inputs.size or targets.shape[:1] != inputs.shape[:1]:
            raise InputError(f"x must be (n, d) and y have n rows: {inputs.shape}, {targets.shape}")
        self._output_shape = targets.shape[1:]
        targets = targets.reshape(len(inputs), -1)
        self._prior = PriorMean.fit(self.mean, inputs, targets, self.scale_outputs)
        self._scale, scaled = self._prior.scale, self._prior.remove(inputs, targets)
        inputs = inputs - self._prior.centre

        self.fitted = Hyperparameters.from_logarithms(self._search(inputs, scaled))
        self.hyperparameters = self.fitted
        self._length_scales, self._variance, noise = self.fitted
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
        queries = np.asarray(x)
        correlation, _ = self._kernel(squared_distances(self._scaled(queries), self._points))
        mean, std, _ = self._moments(queries, correlation)
        return self._like_y(mean), self._like_y(std[:, None] * self._scale)

    def predict_with_gradients(self, x: ArrayLike) -> tuple[Array, Array, Array, Array]:
        """As `predict`, then the gradients of both in x: (m, d) or (m, outputs, d)."""
        queries = np.asarray(x)
        scaled = self._scaled(queries)
        correlation, slope = self._kernel(squared_distances(scaled, self._points))
        mean, std, whitened = self._moments(queries, correlation)
        offsets = self._points - scaled[:, None]
        d_covariance = slope[:, :, None] * offsets * (self._variance / self._length_scales)
        d_mean = (self._weights * self._scale).T @ d_covariance + self._prior.trend.T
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

    def _search(self, x: Array, y: Array) -> Array:
        """Logarithms of the most probable hyperparameters."""
        inputs = x.shape[1]
        power = 1.0 if self.scale_outputs else float(np.mean(y * y)) or 1.0
        guess = Hyperparameters(spread(x) * math.sqrt(inputs), power, 0.03 * power)
        priors = self.priors
        if self.noise is not None:
            priors = priors._replace(noise=LogNormal(max(self.noise, JITTER * power), 0.0))
        centre, width = priors.on_logarithms(guess.logarithms(inputs))
        start = centre if self.hyperparameters is None else self.hyperparameters.logarithms(inputs)
        free = width > 0.0
        start, precision = np.where(free, start, centre), np.where(free, width, np.inf) ** -2.0
        room = np.array([(-7.0, 7.0)] * inputs + [(-14.0, 9.0), (-16.0, 7.0)]) * free[:, None]
        if self.max_iterations == 0 or not free.any():
            return start

        def cost(logarithms: Array) -> tuple[float, Array]:
            value, gradient = likelihood.likelihood_and_gradient(logarithms, self._kernel, x, y)
            pull = precision * (logarithms - centre)
            value -= 0.5 * pull @ (logarithms - centre)
            return -value / y.size, (pull - gradient) / y.size

        return minimise(cost, start, centre[:, None] + room, self.max_iterations)

    def _scaled(self, x: Array) -> Array:
        return (x - self._prior.centre) / self._length_scales

    def _moments(self, x: Array, correlation: Array) -> tuple[Array, Array, Array]:
        """The mean, the unscaled standard deviation, and the whitened covariance with the data."""
        covariance = self._variance * correlation
        mean = self._prior.restore(x, covariance @ self._weights)
        whitened = covariance @ self._whitener.T
        variance = self._variance - np.einsum("ij,ij->i", whitened, whitened)
        return mean, np.sqrt(np.maximum(variance, 1e-16 * self._variance)), whitened

    def _like_y(self, values: Array) -> Array:
        return values.reshape(len(values), *self._output_shape, *values.shape[2:])
