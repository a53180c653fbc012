"""Bayesian linear regression of several outputs on shared parameters: y (n, outputs) = F θ + noise.

F is (n, outputs, parameters). The noise of each output and the prior's width for each group of
parameters are those that make the data most probable (MacKay 1992).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.regression.scaling import spread

LEAST_NOISE = 1e-8  # as a share of an output's power; keeps exact data well conditioned


class LinearPrior(NamedTuple):
    """θ ~ N(mean, width²). Parameters with the same `group` number widen or narrow together.

    `firmness` is how many well-measured parameters it takes to move a group's width halfway.
    """

    mean: Array
    width: Array
    group: Array
    firmness: Array

    def __add__(self, other: "LinearPrior") -> "LinearPrior":  # type: ignore[override]
        shifted = other._replace(group=other.group + self.group.max(initial=-1) + 1)
        return LinearPrior(*map(np.concatenate, zip(self, shifted, strict=True)))


class Moments(NamedTuple):
    """For each output, FᵀF, Fᵀe and eᵀe over some rows, where e = y - F @ prior mean."""

    gram: Array
    cross: Array
    energy: Array
    rows: int

    @classmethod
    def of(cls, features: Array, errors: Array) -> "Moments":
        by_output = features.transpose(1, 0, 2)
        gram = np.array([block.T @ block for block in by_output])
        cross = (errors.T[:, None] @ by_output)[:, 0]
        return cls(gram, cross, np.sum(errors**2, axis=0), len(errors))

    def without(self, part: "Moments") -> "Moments":
        return Moments(*(whole - some for whole, some in zip(self, part, strict=True)))  # type: ignore[operator,arg-type]


@dataclass(frozen=True)
class LinearFit:
    """θ ~ N(mean, covariance), under `prior` with its fitted widths."""

    prior: LinearPrior
    moments: Moments
    noise: Array
    redundancy: Array
    """For each output, how many successive rows tell no more than one independent row."""

    def posterior(self) -> tuple[Array, Array]:
        """Mean and covariance of θ."""
        width, weights = self.prior.width, 1.0 / (self.noise * self.redundancy)
        precision = np.tensordot(weights, self.moments.gram, 1) * np.outer(width, width)
        precision.flat[:: len(width) + 1] += 1.0 + 1e-13 * precision.diagonal()
        factor, _ = lapack.dpotrf(precision, lower=True)
        root = lapack.dtrtri(factor, lower=True)[0] * width
        return self.prior.mean + root.T @ (root @ (weights @ self.moments.cross)), root.T @ root

    def held_out(self, features: Array, y: Array) -> tuple[Array, Array]:
        """The posterior as it would be without these rows."""
        part = Moments.of(features, y - features @ self.prior.mean)
        return replace(self, moments=self.moments.without(part)).posterior()


def fit_linear(features: Array, y: Array, prior: LinearPrior) -> LinearFit:
    """Fit noise, redundancy and widths. Rows are in order of time, and errors may be correlated."""
    power = spread(y, centred=False) ** 2
    moments = Moments.of(features, y - features @ prior.mean)
    fit = LinearFit(prior, moments, 0.01 * power, np.ones_like(power))
    for step in range(24):
        mean, covariance = fit.posterior()
        if step % 6 == 2:
            fit = replace(fit, redundancy=redundancy(y - features @ mean))
        change = mean - prior.mean
        squares = moments.energy + (moments.gram @ change - 2.0 * moments.cross) @ change
        squares += np.tensordot(moments.gram, covariance, 2)
        fit = replace(fit, noise=np.maximum(squares / len(y), LEAST_NOISE * power))
        if step > 2:
            measured = 1.0 - covariance.diagonal() / fit.prior.width**2
            fit = replace(fit, prior=prior._replace(width=_widths(prior, change, measured)))
    return fit


def redundancy(errors: Array) -> Array:
    """Each column's integrated autocorrelation time in rows, summed while it is significant."""
    rows = len(errors)
    spectrum = np.fft.rfft(errors / spread(errors, centred=False), 2 * rows, axis=0)
    correlation = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[1 : rows // 20 + 1] / rows
    counts = np.cumprod(correlation > 2.0 / np.sqrt(rows), axis=0)
    return 1.0 + 2.0 * np.sum(correlation * counts, axis=0)


def _widths(prior: LinearPrior, change: Array, measured: Array) -> Array:
    squares = np.bincount(prior.group, (change / prior.width) ** 2)[prior.group]
    count = np.bincount(prior.group, measured.clip(0.0))[prior.group]
    return prior.width * np.sqrt((squares + prior.firmness) / (count + prior.firmness))
