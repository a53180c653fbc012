"""Making a model's variance as wide as its errors on held-out motion."""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import Residual
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.validation import Candidate
from learning_control.regression.linear import LEAST_NOISE
from learning_control.regression.online import OnlineLinear
from learning_control.regression.scaling import spread

_CAUTION = 1.4**2  # on the parameters' covariance, since widths and structure were fitted as well
_NEW_MOTION = 0.6  # how much larger systematic errors are on a new motion than within one log
_FEW_STILL_ROWS = 3.0
_USEFUL_SHARE = 0.3  # a residual that carries over this far costs little, and helps on known motion


def calibrated(
    best: Candidate, residual: Residual, held_out_residual: Array, rows: Rows
) -> tuple[Predictor, Scores]:
    """The finished model and its scores, given the residual's held-out mean and variance."""
    correction, residual_variance = held_out_residual
    trust = _trust(correction, best.held_out)
    missed = best.held_out - trust * correction
    noise = trust**2 * residual.noise + (1.0 - trust**2) * best.fit.noise
    noise += LEAST_NOISE * spread(rows.torque, centred=False) ** 2
    variance = _CAUTION * best.variance + trust**2 * residual_variance + noise

    stillness = best.structure.terms.stillness(rows.states)
    excess = np.sum(stillness * (missed**2 - 2.0 * variance), axis=0).clip(0.0)
    stiction = excess / (stillness.sum(axis=0) + _FEW_STILL_ROWS) * (best.fit.systematic > 0.0)
    variance += stiction * stillness

    widening = np.maximum(1.0, np.quantile(missed**2 / variance, 0.95, axis=0) / 4.0)
    widening *= (1.0 + _NEW_MOTION * best.fit.systematic) ** 2
    mean, covariance = best.fit.posterior()
    predictor = Predictor(
        best.structure,
        OnlineLinear.starting(mean, _CAUTION * covariance, best.fit.prior.width**2, len(noise)),
        residual.scaled(trust),
        widening,
        noise * widening,
        stiction if stiction.any() else None,
    )
    return predictor, Scores.of(rows.torque, rows.torque - missed, variance * widening)


def _trust(correction: Array, errors: Array) -> Array:
    """The share of each joint's residual to use: all, unless it fails on held-out motion.

    A vibration, for one, is learned well and then carried to motions that do not have it.
    """
    best_share = np.mean(correction * errors, axis=0) / spread(correction, centred=False) ** 2
    return (best_share / _USEFUL_SHARE).clip(0.0, 1.0) ** 2
