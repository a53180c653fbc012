"""Keeping very bad values from blinding the model.

Beside one cost of 1e6, all ordinary costs look alike to a Gaussian process. So the evaluations are
ranked by their loss, the distance from the best value, and explained like this:

    the best k:  knee · log(1 + loss / knee) is a Gaussian process (Snelson et al. 2004)
    the others:  log(loss) is uniform, wherever the point lies

The warp is linear below the knee and logarithmic above it. The k and the knee with the highest
marginal likelihood (the evidence) are taken. A smooth function keeps all its values as they are,
one with heavy tails gets a low knee, and penalties and outliers fall beyond k.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.special import gammaln

from learning_control.arrays import Array
from learning_control.regression.kernels import matern52, squared_distances
from learning_control.regression.likelihood import factorise

# Length scales as shares of the cube's diagonal, and noise as a share of the variance. These few
# stand in for a fit at each k and knee.
_KERNELS = ((0.15, 1e-6), (0.5, 1e-6), (2.0, 1e-8), (0.5, 1e-2))
_OUTLIER_SPAN = 20.0  # of log(loss): about nine orders of magnitude
_LOG_PRIOR_ODDS = 3.0  # for plain values against a knee, and for keeping all against a cut
_MAX_RANKS = 100  # that the evidence is computed from, which bounds the time
_LARGEST_LOSS = 1e100  # in units of the smallest, so that its square is finite
_NO_KNEE = 1e20 * _LARGEST_LOSS  # so far above all losses that the warp leaves them as they are


def screen(points: Array, scores: Array, must_keep: float = np.inf) -> Array:
    """Set penalties and outliers aside, and compress a heavy tail.

    Args:
        points: (n, d) in the unit cube.
        scores: (n,). More is better, and NaN is a failure. Units and origin make no difference.
        must_keep: No score from this one up is set aside.

    Returns:
        Values (n,) that rise with the scores from -1 to 0, and NaN for those that tell nothing.
    """
    values = np.full(len(scores), np.nan)
    successes = np.count_nonzero(np.isfinite(scores))
    ranking = np.argsort(-scores, kind="stable")[:successes]  # NaN is sorted last
    halves = scores[ranking] / 2  # whose differences cannot overflow
    losses = halves[:1] - halves
    if np.count_nonzero(losses) < 2:
        values[ranking] = -np.sign(losses)
        return values
    with np.errstate(over="ignore"):
        losses = np.minimum(losses / losses[losses > 0].min(), _LARGEST_LOSS)

    # Evenly spaced ranks stand for the others in a long run.
    ranks = np.unique(np.linspace(0, len(losses) - 1, _MAX_RANKS).round().astype(int))
    is_needed = scores[ranking] >= must_keep
    cutoff, knee = _cutoff_and_knee(points[ranking[ranks]], losses[ranks], is_needed[ranks])
    is_kept = (losses <= cutoff) | is_needed
    warped = np.log1p(losses[is_kept] / knee)
    values[ranking[is_kept]] = -warped / warped[-1]
    return values


def _cutoff_and_knee(points: Array, losses: Array, is_needed: Array) -> tuple[float, float]:
    """The largest of the rising `losses` (n,) to keep, and the knee, with the highest evidence."""
    cutoffs = losses[1:]  # at least two are kept
    knees = _knees(losses)

    # The log evidence has a row for each cutoff, and a column for each knee.
    evidence = _evidence_of_kept(points, knees * np.log1p(losses[:, None] / knees))
    evidence -= np.log1p(cutoffs[:, None] / knees).cumsum(axis=0)  # the warp's Jacobian
    evidence += _evidence_of_outliers(losses)[:, None]
    evidence[-1, :] += _LOG_PRIOR_ODDS  # all are kept
    evidence[:, 0] += _LOG_PRIOR_ODDS  # there is no knee

    splits_a_tie = cutoffs[:-1] == cutoffs[1:]
    keeps_only_the_best = cutoffs[:-1] == 0
    drops_a_needed_one = is_needed[2:]
    evidence[:-1][splits_a_tie | keeps_only_the_best | drops_a_needed_one] = -np.inf
    row, column = np.unravel_index(evidence.argmax(), evidence.shape)
    return cutoffs[row], knees[column]


def _knees(losses: Array) -> Array:
    """No knee, and then the first, second, fourth, eighth... loss above zero."""
    positive = losses[losses > 0]
    powers_of_two = 2 ** np.arange(len(positive).bit_length())
    return np.append(_NO_KNEE, positive[powers_of_two - 1])


def _evidence_of_kept(points: Array, warped: Array) -> Array:
    """log p(warped[1:k] | warped[0]) for k = 2...n and each column: (n - 1, columns).

    With L the covariance's Cholesky factor, e = L⁻¹ warped holds each row's innovation given the
    rows before it, so one factor serves all k. With m = k - 1, and the variance integrated out
    under Jeffreys' prior, p = Γ(m / 2) (π Σ e_i²)^(-m / 2) / Π L_ii.
    """
    squared = squared_distances(points, points) / points.shape[1]
    half_counts = np.arange(1, len(points))[:, None] / 2
    evidences = []
    for length_scale, noise in _KERNELS:
        correlation, _ = matern52(squared / length_scale**2)
        factor = factorise(correlation + 1.0, 1.0, noise)  # the constant is for an unknown mean
        innovations, _ = lapack.dtrtrs(factor, warped, lower=True)
        squares = np.cumsum(innovations[1:] ** 2, axis=0) + np.finfo(float).tiny
        log_determinants = np.log(factor.diagonal()[1:, None]).cumsum(axis=0)
        evidences.append(-half_counts * np.log(np.pi * squares) - log_determinants)
    return gammaln(half_counts) + np.max(evidences, axis=0)


def _evidence_of_outliers(losses: Array) -> Array:
    """log p(losses[k:]) for k = 2...n, if their logarithms are uniform: (n - 1,)."""
    log_densities = -np.log(_OUTLIER_SPAN * np.maximum(losses[1:], 1.0))
    return log_densities.sum() - log_densities.cumsum()
