"""The default way to learn: choose a structure, fit its residual, and calibrate the variance.

Every choice and every score is made on stretches of time that were left out, never on single rows,
whose neighbours would give them away.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.chain_search import MAX_CHAIN_JOINTS, ChainSearch
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS, Learner
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.structure import Bodies, Structure
from learning_control.regression.linear import LinearFit, fit_linear
from learning_control.regression.online import OnlineLinear, linear_moments
from learning_control.regression.scaling import spread

Progress: TypeAlias = Callable[[str, float], None]

_FOLDS = 5
_FOLD_ROWS = 1000
_WORTHWHILE = 0.97  # a freer structure must bring the held-out error down to this share
_CAUTION = 1.3**2


class _Candidate(NamedTuple):
    """A fitted structure. `errors` remain on the rows it saw, and `held_out` on rows it did not."""

    structure: Structure
    fit: LinearFit
    errors: Array
    held_out: Array
    held_out_variance: Array
    fold_errors: list[Array]


def learn(
    rows: Rows, method: str, bodies: Bodies | None, progress: Progress
) -> tuple[Predictor, Scores]:
    """A model of all `rows`, and its scores on held-out stretches. Without `bodies`, find some."""
    terms = JointTerms.sized_for(rows.states)
    if bodies is None:
        best = _best_structure(rows, terms, progress)
    else:
        progress("correcting the URDF's inertias and friction", 0.3)
        best = _fitted(Structure(terms, bodies), rows)

    progress("learning the residual", 0.7)
    errors = Rows(rows.states, best.errors)
    learner = LEARNERS[method](errors, terms.size)
    residual = learner(errors)

    progress("scoring on held-out motion", 0.85)
    missed, variance = _held_out(best, learner, rows)
    variance += residual.noise
    widening = np.maximum(1.0, np.quantile(missed**2 / variance, 0.97, axis=0) / 4.0)
    drift = best.structure.prior(rows.torque).width ** 2
    parameters = OnlineLinear(*best.fit.posterior(), drift, np.ones_like(widening))
    predictor = Predictor(
        best.structure,
        parameters,
        residual,
        caution=_CAUTION * widening,
        noise=residual.noise * widening,
        redundancy=best.fit.redundancy,
    )
    return predictor, Scores.of(rows.torque, rows.torque - missed, variance * widening)


def _best_structure(rows: Rows, terms: JointTerms, progress: Progress) -> _Candidate:
    def report(fraction: float) -> None:
        progress("finding the arm's structure", 0.2 + 0.4 * fraction)

    best = _fitted(Structure(terms), rows)
    if rows.torque.shape[1] > MAX_CHAIN_JOINTS:
        return best
    search = ChainSearch(*rows, terms)
    square = search.square(report)
    for chain in (square, search.tilted(square)):
        rival = _fitted(Structure(terms, chain), rows)
        ratios = spread(rival.held_out, centred=False) / spread(best.held_out, centred=False)
        if np.exp(np.log(ratios).mean()) < _WORTHWHILE:
            best = rival
    return best


def _folds(rows: int) -> list[slice]:
    edges = np.unique(np.linspace(0, rows, _FOLDS + 1).astype(int))
    return list(map(slice, edges[:-1], edges[1:]))


def _fitted(structure: Structure, rows: Rows) -> _Candidate:
    folds = _folds(len(rows.states))
    features = np.concatenate([structure.features(rows.states[fold]) for fold in folds])
    fit = fit_linear(features, rows.torque, structure.prior(rows.torque))
    held_out, variance = np.empty((2, *rows.torque.shape))
    fold_errors = []
    for fold in folds:
        mean, covariance = fit.held_out(features[fold], rows.torque[fold])
        fold_errors.append(rows.torque - features @ mean)
        held_out[fold] = fold_errors[-1][fold]
        _, variance[fold] = linear_moments(features[fold], mean, covariance)
    errors = rows.torque - features @ fit.posterior()[0]
    return _Candidate(structure, fit, errors, held_out, variance, fold_errors)


def _held_out(best: _Candidate, learner: Learner, rows: Rows) -> tuple[Array, Array]:
    """Error and variance of the whole model on each fold, when it has learned from the others."""
    missed, variance = best.held_out.copy(), best.held_out_variance.copy()
    for fold, errors in zip(_folds(len(missed)), best.fold_errors, strict=True):
        others = np.delete(np.arange(len(missed)), fold)
        if len(others):
            residual = learner(Rows(rows.states, errors).take(others).thinned(_FOLD_ROWS))
            correction, extra = residual.predict(rows.states[fold])
            missed[fold] -= correction
            variance[fold] += extra
    return missed, _CAUTION * variance
