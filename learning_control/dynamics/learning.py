"""The default way to learn: choose a structure, fit its residual, and calibrate the variance."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.chain_search import MAX_CHAIN_JOINTS, ChainSearch
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.structure import Bodies, Structure
from learning_control.dynamics.validation import Candidate
from learning_control.regression.linear import LEAST_NOISE
from learning_control.regression.online import OnlineLinear
from learning_control.regression.scaling import spread

Progress: TypeAlias = Callable[[str, float], None]

_OTHER_BODIES = 0.9  # the held-out error that they must reach, as a share of the square chain's
_MORE_TERMS = 0.97  # the same, for friction that grows with the load
_CAUTION = 1.4  # times the estimate's σ, since widths and structure were fitted as well
_NEW_MOTION = 0.7  # how much larger systematic errors are on a new motion than within one log


def learn(
    rows: Rows, method: str, bodies: Bodies | None, progress: Progress
) -> tuple[Predictor, Scores]:
    """A model of all `rows`, and its scores on held-out stretches. Without `bodies`, find some."""
    terms = JointTerms.sized_for(rows.states)
    if bodies is None:
        best = _best_bodies(rows, terms, progress)
    else:
        progress("correcting the URDF's inertias and friction", 0.3)
        best = Candidate.fitted(Structure(terms, bodies), rows)
    best = _with_gear_losses(best, rows)

    progress("learning the residual", 0.65)
    errors = Rows(rows.states, best.errors)
    learner = LEARNERS[method](errors, terms.size)
    residual = learner(errors)

    progress("scoring on held-out motion", 0.85)
    correction, residual_variance = best.held_out_residual(learner, rows.states)
    trust = _trust(correction, best.held_out)
    missed = best.held_out - trust * correction
    noise = trust**2 * residual.noise + (1.0 - trust**2) * best.fit.noise
    noise += LEAST_NOISE * spread(rows.torque, centred=False) ** 2
    variance = _CAUTION**2 * (best.variance + trust**2 * residual_variance) + noise
    widening = np.maximum(1.0, np.quantile(missed**2 / variance, 0.95, axis=0) / 4.0)
    widening *= (1.0 + _NEW_MOTION * best.fit.systematic) ** 2

    drift = best.fit.prior.width**2
    parameters = OnlineLinear(*best.fit.posterior(), drift, surprise=np.ones_like(noise))
    caution = _CAUTION**2 * widening
    predictor = Predictor(
        best.structure, parameters, residual.scaled(trust), caution, noise * widening
    )
    return predictor, Scores.of(rows.torque, rows.torque - missed, variance * widening)


def _best_bodies(rows: Rows, terms: JointTerms, progress: Progress) -> Candidate:
    """A chain with square axes, unless tilted axes or independent joints are clearly better."""
    if rows.torque.shape[1] > MAX_CHAIN_JOINTS:
        return Candidate.fitted(Structure(terms), rows)
    search = ChainSearch(*rows, terms)
    square = search.square(lambda done: progress("finding the arm's structure", 0.2 + 0.35 * done))
    best = Candidate.fitted(Structure(terms, square), rows)
    for bodies in (search.tilted(square), None):
        rival = Candidate.fitted(Structure(terms, bodies), rows)
        best = rival if rival.error_ratio(best) < _OTHER_BODIES else best
    return best


def _with_gear_losses(plain: Candidate, rows: Rows) -> Candidate:
    bodies = plain.structure.bodies
    if bodies is None:
        return plain
    load = plain.fit.posterior()[0][: len(bodies.prior(rows.torque).mean)]
    rival = Candidate.fitted(replace(plain.structure, load=load), rows)
    return rival if rival.error_ratio(plain) < _MORE_TERMS else plain


def _trust(correction: Array, errors: Array) -> Array:
    """The share of each joint's residual to use: all, unless that harms held-out motion.

    A vibration, for one, is learned well and then carried to motions that do not have it.
    """
    size = spread(correction, centred=False) ** 2
    best_share = np.mean(correction * errors, axis=0) / size
    return np.where(best_share >= 0.5, 1.0, best_share.clip(0.0))
