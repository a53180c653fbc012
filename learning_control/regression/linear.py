"""Bayesian linear regression of several outputs on shared parameters: y (n, outputs) = F θ + noise.

F is (n, outputs, parameters). Each output's noise and the prior's widths are re-estimated from the
data as in MacKay 1992, except that a parameter must stand further out of the noise to be kept.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.regression.scaling import spread

LEAST_NOISE = 1e-8  # as a share of an output's power; keeps exact data well conditioned
_SCEPTICISM = 5.0  # a lone parameter is kept if its square exceeds this many variances
_ROUNDS = 24


class LinearPrior(NamedTuple):
    """θ ~ N(mean, width²). Each field is (parameters,); those of one `group` share a fitted scale.

    firmness: how many well-measured parameters a group needs before its scale moves much.
    doubt: the share of `width` that stays in the covariance when the data would prune a parameter.
    """

    mean: Array
    width: Array
    group: Array
    firmness: Array
    doubt: Array

    @classmethod
    def sparse(cls, width: Array, group: Array | None = None, doubt: float = 0.0) -> "LinearPrior":
        """Parameters that are zero unless the data show otherwise."""
        ones = np.ones_like(width)
        groups = np.arange(len(width)) if group is None else group
        return cls(0.0 * ones, width, groups, 3e-5 * ones, doubt * ones)

    def joined(self, other: "LinearPrior") -> "LinearPrior":
        shifted = other._replace(group=other.group + self.group.max() + 1)
        return LinearPrior(*map(np.concatenate, zip(self, shifted, strict=True)))


@dataclass(frozen=True)
class LinearFit:
    """`gram` and `cross` are each output's FᵀF and Fᵀ(y - F @ prior mean).

    `width` is the fitted one. `redundancy` is, for each output, how many successive rows tell no
    more than one independent row: their errors count for that much less.
    """

    prior: LinearPrior
    gram: Array
    cross: Array
    width: Array
    noise: Array
    redundancy: Array

    @property
    def systematic(self) -> Array:
        """For each output: 0 if its errors are white noise, and near 1 if they persist."""
        return 1.0 - 1.0 / self.redundancy

    def posterior(self) -> tuple[Array, Array]:
        """Mean and covariance of θ. Pruning is trusted only as far as the errors are white."""
        doubt = self.prior.doubt * self.prior.width
        mean, _ = self.solve(np.hypot(self.width, self.systematic.mean() * doubt))
        return mean, self.solve(np.hypot(self.width, doubt))[1]

    @property
    def weights(self) -> Array:
        """For each output, the precision of one row."""
        return 1.0 / (self.noise * self.redundancy)

    def information(self, block: slice, width: Array) -> tuple[Array, Array]:
        """What the data alone say of a block of θ, with all other parameters integrated out.

        Args:
            block: Where it lies in θ.
            width: (parameters,), the prior under which the others are integrated.

        Returns:
            H and b, such that the log likelihood is bᵀ d - ½ dᵀ H d for d = θ[block] - prior mean.
        """
        precision, gradient = np.tensordot(self.weights, self.gram, 1), self.weights @ self.cross
        width = width.copy()
        width[block] = 0.0
        others = self.solve(width)[1]
        coupling = precision[block] @ others
        return (
            precision[block, block] - coupling @ precision[:, block],
            gradient[block] - coupling @ gradient,
        )

    def without(self, features: Array, y: Array, scale: Array | None = None) -> "LinearFit":
        """The fit as it would be without these rows, with the same widths and noise."""
        gram, cross = moments(features, y - features @ self.prior.mean, scale)
        return replace(self, gram=self.gram - gram, cross=self.cross - cross)

    def solve(self, width: Array) -> tuple[Array, Array]:
        """Mean and covariance of θ under a prior of this width."""
        weights = self.weights
        precision = np.tensordot(weights, self.gram, 1) * np.outer(width, width)
        root = lapack.dtrtri(factor_with_unit_prior(precision), lower=True)[0] * width
        return self.prior.mean + root.T @ (root @ (weights @ self.cross)), root.T @ root


def fit_linear(
    features: Array, y: Array, prior: LinearPrior, scale: Array | None = None
) -> LinearFit:
    """Fit noise, redundancy and widths. Rows are in order of time, and errors may be correlated.

    Each error counts times its `scale` (n, outputs), and the noise is that of the products.
    """
    power, errors = spread(y, centred=False) ** 2, y - features @ prior.mean
    gram, cross = moments(features, errors, scale)
    factors = 1.0 if scale is None else scale
    energy = np.sum((factors * errors) ** 2, axis=0)
    fit = LinearFit(prior, gram, cross, prior.width, 0.01 * power, np.ones_like(power))
    for count in range(_ROUNDS):
        mean, covariance = fit.solve(fit.width)
        change = mean - prior.mean
        squares = energy + (gram @ change - 2.0 * cross) @ change + np.tensordot(gram, covariance)
        fit = replace(fit, noise=np.maximum(squares / len(y), LEAST_NOISE * power))
        if count % 6 == 2:
            fit = replace(fit, redundancy=_redundancy(factors * (y - features @ mean)))
        if count > 2:
            measured = (1.0 - covariance.diagonal() / fit.width**2).clip(0.0)
            fit = replace(fit, width=_widths(prior, change, measured))
    return fit


def factor_with_unit_prior(precision: Array) -> Array:
    """Lower Cholesky factor of precision + I, in place, with room for rounding errors."""
    precision.flat[:: len(precision) + 1] += 1.0 + 1e-12 * np.abs(precision.diagonal())
    return lapack.dpotrf(precision.T, lower=True, overwrite_a=True)[0]


def moments(features: Array, errors: Array, scale: Array | None = None) -> tuple[Array, Array]:
    """FᵀF and Fᵀ errors for each output, with each row times its `scale` (n, outputs)."""
    grams, crosses = [], []
    for output, column in enumerate(errors.T):
        block = features[:, output]
        if scale is not None:
            block, column = block * scale[:, output, None], column * scale[:, output]
        grams.append(block.T @ block)
        crosses.append(column @ block)
    return np.array(grams), np.array(crosses)


def _redundancy(errors: Array) -> Array:
    """Each column's integrated autocorrelation time in rows, summed while it is significant."""
    rows, errors = len(errors), errors - errors.mean(axis=0)  # else a missed bias excuses itself
    spectrum = np.fft.rfft(errors / spread(errors, centred=False), 2 * rows, axis=0)
    correlation = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[1 : rows // 20 + 1] / rows
    counts = np.cumprod(correlation > 3.0 / np.sqrt(rows), axis=0)
    return 1.0 + 2.0 * np.sum(correlation * counts, axis=0)


def _widths(prior: LinearPrior, change: Array, measured: Array) -> Array:
    squares = np.bincount(prior.group, (change / prior.width) ** 2)[prior.group]
    count = _SCEPTICISM * np.bincount(prior.group, measured)[prior.group]
    return prior.width * np.sqrt((squares + prior.firmness) / (count + prior.firmness))
