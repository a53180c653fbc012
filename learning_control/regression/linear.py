"""Bayesian linear regression of several outputs on shared parameters.

    y = F θ + noise,  with y (n, outputs), features F (n, outputs, P) and parameters θ (P,)

Each output's noise and the prior's widths are re-estimated from the data. That is automatic
relevance determination (MacKay 1992), except that a parameter must stand further out of the noise
to be kept. One that does not is pruned: its width shrinks, and it stays at its prior mean.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.regression.numerics import rms_scale

LEAST_NOISE = 1e-8  # as a share of an output's power; keeps exact data well conditioned
FIRST_NOISE = 0.01  # likewise; a fit that starts from little noise prunes nothing too early

# A lone parameter is kept if its square exceeds this many variances. MacKay's 1 would keep a third
# of those that are zero, and this keeps 1 in 40.
_RELEVANCE_THRESHOLD = 5.0
_SPARSE_PSEUDO_COUNT = 3e-5  # near 0, but a pruned width stays positive and can grow again
_ROUNDS = 24  # of re-estimation, by which the widths have settled
_NOISE_ROUNDS = 3  # the first ones leave the widths alone, since the noise is not known yet
_AUTOCORRELATION_ROUNDS = (2, 8, 14, 20)  # it is dear to compute, and changes slowly
# The autocorrelation is summed while it exceeds this many standard errors, over at most one part in
# so many of the rows. Longer lags are mostly chance.
_SIGNIFICANT_CORRELATION = 3.0
_ROWS_PER_LAG = 20
_ROUNDING = 1e-12  # of a diagonal entry, added so that rounding cannot make a matrix indefinite


class LinearPrior(NamedTuple):
    """θ ~ N(mean, width²), with widths that the fit rescales. Each field is (P,).

    Attributes:
        mean: The parameters' expected values.
        width: Their standard deviations, before the fit.
        group: A whole number. The widths of one group are rescaled by one factor.
        pseudo_count: The weight of `width` against the data, as a number of well-measured
            parameters. With more, a group's scale moves less.
        retained_share: The share of `width` that stays in the covariance of a pruned parameter.
    """

    mean: Array
    width: Array
    group: Array
    pseudo_count: Array
    retained_share: Array

    @classmethod
    def sparse(
        cls, width: Array, group: Array | None = None, retained_share: float = 0.0
    ) -> "LinearPrior":
        """Parameters that are zero unless the data show otherwise.

        Args:
            width: (P,), the size that each would have if it is there.
            group: (P,); by default each parameter is kept or pruned by itself.
            retained_share: For all of them.
        """
        return cls(
            mean=np.zeros_like(width),
            width=width,
            group=np.arange(len(width)) if group is None else group,
            pseudo_count=np.full_like(width, _SPARSE_PSEUDO_COUNT),
            retained_share=np.full_like(width, retained_share),
        )

    @property
    def retained_width(self) -> Array:
        """(P,): the width that a pruned parameter keeps in the covariance."""
        return self.retained_share * self.width

    def joined(self, other: "LinearPrior") -> "LinearPrior":
        """The prior of these parameters and then the other's, whose groups stay apart."""
        shifted = other._replace(group=other.group + self.group.max() + 1)
        return LinearPrior(*map(np.concatenate, zip(self, shifted, strict=True)))


@dataclass(frozen=True)
class LinearFit:
    """What `fit_linear` found, and the sums of the data that the posterior needs.

    Attributes:
        prior: As it was given.
        gram: (outputs, P, P), each output's FᵀF.
        cross: (outputs, P), each output's Fᵀ (y - F @ prior.mean).
        width: (P,), the prior's fitted widths.
        noise: (outputs,), the variance of each output's errors.
        autocorrelation_time: (outputs,), in rows. So many successive errors tell no more than one
            independent error, so each counts for that much less.
    """

    prior: LinearPrior
    gram: Array
    cross: Array
    width: Array
    noise: Array
    autocorrelation_time: Array

    @property
    def systematic_share(self) -> Array:
        """(outputs,): 0 where the errors are white noise, and near 1 where they persist."""
        return 1.0 - 1.0 / self.autocorrelation_time

    @property
    def weights(self) -> Array:
        """(outputs,): the precision that one row counts with."""
        return 1.0 / (self.noise * self.autocorrelation_time)

    def posterior(self) -> tuple[Array, Array]:
        """The mean (P,) and the covariance (P, P) of θ.

        Systematic errors can hide a parameter, so the mean prunes only as far as they are white.
        """
        retained = self.prior.retained_width
        mean, _ = self.solve(np.hypot(self.width, self.systematic_share.mean() * retained))
        _, covariance = self.solve(np.hypot(self.width, retained))
        return mean, covariance

    def solve(self, width: Array) -> tuple[Array, Array]:
        """The mean (P,) and the covariance (P, P) of θ under a prior of this `width` (P,)."""
        weights = self.weights
        precision = np.tensordot(weights, self.gram, 1) * np.outer(width, width)
        root = lapack.dtrtri(factor_with_unit_prior(precision), lower=True)[0] * width
        return self.prior.mean + root.T @ (root @ (weights @ self.cross)), root.T @ root

    def information(self, block: slice, width: Array) -> tuple[Array, Array]:
        """What the data alone say of a block of θ, with all other parameters integrated out.

        Args:
            block: Where it lies in θ.
            width: (P,), the prior under which the others are integrated.

        Returns:
            H and b, such that the log likelihood is bᵀ d - ½ dᵀ H d for d = θ[block] - prior mean.
        """
        precision = np.tensordot(self.weights, self.gram, 1)
        gradient = self.weights @ self.cross
        others_width = width.copy()
        others_width[block] = 0.0
        _, others_covariance = self.solve(others_width)
        coupling = precision[block] @ others_covariance
        return (
            precision[block, block] - coupling @ precision[:, block],
            gradient[block] - coupling @ gradient,
        )

    def without(self, features: Array, y: Array, scale: Array | None = None) -> "LinearFit":
        """The fit without some of its rows, with the same widths and noise.

        The arguments are those rows of the arguments of `fit_linear`.
        """
        gram, cross = normal_equations(features, y - features @ self.prior.mean, scale)
        return replace(self, gram=self.gram - gram, cross=self.cross - cross)


def fit_linear(
    features: Array, y: Array, prior: LinearPrior, scale: Array | None = None
) -> LinearFit:
    """Fit the noise, its autocorrelation time, and the prior's widths.

    Args:
        features: (n, outputs, P), with the rows in order of time.
        y: (n, outputs).
        prior: On the parameters.
        scale: (n, outputs). Each error counts times this, and the noise is that of the products.
    """
    power = rms_scale(y) ** 2
    prior_errors = y - features @ prior.mean
    gram, cross = normal_equations(features, prior_errors, scale)
    factors = 1.0 if scale is None else scale
    prior_squares = np.sum((factors * prior_errors) ** 2, axis=0)
    fit = LinearFit(prior, gram, cross, prior.width, FIRST_NOISE * power, np.ones_like(power))
    for round_number in range(_ROUNDS):
        mean, covariance = fit.solve(fit.width)
        change = mean - prior.mean
        # Each output's sum of squared errors, as it is expected under the posterior.
        squares = prior_squares + (gram @ change - 2.0 * cross) @ change
        squares += np.tensordot(gram, covariance)
        fit = replace(fit, noise=np.maximum(squares / len(y), LEAST_NOISE * power))
        if round_number in _AUTOCORRELATION_ROUNDS:
            errors = factors * (y - features @ mean)
            fit = replace(fit, autocorrelation_time=_autocorrelation_time(errors))
        if round_number >= _NOISE_ROUNDS:
            measured_share = (1.0 - covariance.diagonal() / fit.width**2).clip(0.0)
            fit = replace(fit, width=_reestimated_widths(prior, change, measured_share))
    return fit


def factor_with_unit_prior(precision: Array) -> Array:
    """The lower Cholesky factor of `precision` (P, P) plus the identity. It overwrites that."""
    precision.flat[:: len(precision) + 1] += 1.0 + _ROUNDING * np.abs(precision.diagonal())
    return lapack.dpotrf(precision.T, lower=True, overwrite_a=True)[0]


def normal_equations(features: Array, y: Array, scale: Array | None = None) -> tuple[Array, Array]:
    """The two sides of each output's normal equations.

    Args:
        features: F, (n, outputs, P).
        y: (n, outputs).
        scale: (n, outputs), a factor on each row of both.

    Returns:
        FᵀF (outputs, P, P) and Fᵀ y (outputs, P).
    """
    grams, crosses = [], []
    for output, column in enumerate(y.T):
        block = features[:, output]
        if scale is not None:
            block = block * scale[:, output, None]
            column = column * scale[:, output]
        grams.append(block.T @ block)
        crosses.append(column @ block)
    return np.array(grams), np.array(crosses)


def _autocorrelation_time(errors: Array) -> Array:
    """1 + 2 Σ ρ(lag) for each column of `errors` (n, outputs), in rows."""
    rows = len(errors)
    errors = errors - errors.mean(axis=0)  # or else a missed bias would count as persistence
    spectrum = np.fft.rfft(errors / rms_scale(errors), 2 * rows, axis=0)
    lags = slice(1, rows // _ROWS_PER_LAG + 1)
    correlation = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[lags] / rows
    is_significant = correlation > _SIGNIFICANT_CORRELATION / np.sqrt(rows)
    is_summed = np.logical_and.accumulate(is_significant, axis=0)
    return 1.0 + 2.0 * np.sum(np.where(is_summed, correlation, 0.0), axis=0)


def _reestimated_widths(prior: LinearPrior, change: Array, measured_share: Array) -> Array:
    """MacKay's update: a group's variance is Σ θ² over its number of well-measured parameters."""
    squares = np.bincount(prior.group, (change / prior.width) ** 2)[prior.group]
    count = _RELEVANCE_THRESHOLD * np.bincount(prior.group, measured_share)[prior.group]
    return prior.width * np.sqrt((squares + prior.pseudo_count) / (count + prior.pseudo_count))
