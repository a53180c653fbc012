"""Making a model's variance as wide as its errors on held-out motion."""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.candidate import Candidate
from learning_control.dynamics.predictor import Calibration, Predictor
from learning_control.dynamics.residuals import Learner
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.regression.linear import LEAST_NOISE
from learning_control.regression.online import OnlineLinear
from learning_control.regression.scaling import spread

_NEW_MOTION = 0.45  # how much larger systematic errors are on a new motion than within one log
_FEW_STILL_ROWS = 3.0
_USEFUL_SHARE = 0.3  # a residual that carries over this far costs little, and helps on known motion
_RESIDUAL_ROWS = 1000
_FRICTION_AT_REST = 0.5  # of its sliding value: it may be anywhere between plus and minus that
# A found chain may be the wrong kind of robot, as for an arm on a rail. These are its
# `extrapolation` for each sign of that, chosen on simulated arms.
_IF_PERSISTENT, _IF_IMPLAUSIBLE = 2.0, 20.0
_IMPLAUSIBLE_SIZES = 4.0, 7.0  # prior widths; simulated chains reach 3, and rails 7 or more
_CHANCE_REDUNDANCY = 1.5  # by chance, noise can seem to persist this much longer than it does


def calibrated(
    best: Candidate, learner: Learner, errors: Rows, noise_redundancy: float
) -> tuple[Predictor, Scores]:
    """The finished model and its held-out scores.

    Args:
        best: The structure and its fit.
        learner: Of the residual.
        errors: What its physical parameters leave, at the rows that the residual is to learn.
        noise_redundancy: The rows for which smoothing alone makes an error persist.
    """
    structure, fit, (states, torque) = best.structure, best.fit, best.rows
    mean, residual = best.physical_mean, learner(errors)
    correction, residual_variance = _held_out_residual(best, learner)
    trust = _trust(correction, best.physical_held_out_errors)
    missed = best.physical_held_out_errors - trust * correction
    noise = trust**2 * residual.noise + (1.0 - trust**2) * np.maximum(
        fit.noise, np.mean(best.errors() ** 2, axis=0)
    )
    noise += LEAST_NOISE * spread(torque, centred=False) ** 2
    variance = best.held_out_variance() + trust**2 * residual_variance + noise

    stillness = structure.terms.stillness(states)
    at_rest = _mean_at_rest(missed**2 - 2.0 * variance, stillness) * (fit.systematic > 0.0)
    variance += at_rest * stillness

    inflation = np.maximum(1.0, np.quantile(missed**2 / variance, 0.95, axis=0) / 4.0)
    inflation *= (1.0 + _NEW_MOTION * fit.systematic) ** 2
    visited = structure.terms.spring_range
    spring = mean[structure.blocks["stiffness"]] ** 2
    spring[spring * np.ptp(visited, axis=0) ** 2 < noise] = 0.0  # too weak to be worth the time
    calibration = Calibration(
        inflation,
        noise * inflation,
        np.maximum(at_rest, _friction_at_rest(best) ** 2 / inflation),
        _variance_without_memory(best, stillness) / inflation,
        visited,
        spring / inflation,
        _extrapolation(best, noise_redundancy),
    )
    parameters = OnlineLinear.starting(mean, best.covariance(), fit.prior.width**2, len(noise))
    predictor = Predictor(structure, parameters, residual.scaled(trust), calibration, best.delay)
    return predictor, Scores.of(torque, torque - missed, variance * inflation)


def _held_out_residual(best: Candidate, learner: Learner) -> Array:
    """Mean and variance (2, n, J) of the residual on each stretch, learned from the others."""
    states = best.rows.states
    moments = np.zeros((2, *best.rows.torque.shape))
    for part, mean in zip(best.stretches, best.means_without, strict=True):
        errors = best.learnable_errors(mean + best.physical_mean - best.mean)
        others = Rows(states, errors).take(np.delete(np.arange(len(states)), part))
        if len(others.states):
            moments[:, part] = learner(others.thinned(_RESIDUAL_ROWS)).predict(states[part])
    return moments


def _trust(correction: Array, errors: Array) -> Array:
    """The share of each joint's residual to use: all, unless it fails on held-out motion.

    A vibration, for one, is learned well and then carried to motions that do not have it.
    """
    best_share = np.mean(correction * errors, axis=0) / spread(correction, centred=False) ** 2
    return (best_share / _USEFUL_SHARE).clip(0.0, 1.0) ** 2


def _mean_at_rest(squares: Array, stillness: Array) -> Array:
    """(J,): the mean of `squares` (n, J) over the rows at rest, shrunk where those are few."""
    return np.sum(stillness * squares, axis=0).clip(0.0) / (stillness.sum(axis=0) + _FEW_STILL_ROWS)


def _friction_at_rest(best: Candidate) -> Array:
    """(J,): the least deviation at rest of friction that has memory, and so sticks."""
    structure = best.structure
    if structure.memory is None:
        return np.zeros(structure.terms.joints)
    sizes = best.mean[structure.blocks["memory"]].reshape(structure.shapes["memory"])
    return _FRICTION_AT_REST * sizes.sum(axis=0)


def _extrapolation(best: Candidate, noise_redundancy: float) -> float:
    """0 for a URDF's bodies, and for a structure that gives no sign of being the wrong one.

    One sign is errors that persist. Another is parameters that are far too large and cancel, as
    when a long link stands in for a rail.
    """
    if best.structure.kind == "urdf":
        return 0.0
    chance = _CHANCE_REDUNDANCY * noise_redundancy
    persistence = 1.0 - (chance / best.fit.redundancy.max()) ** 2
    sizes = (np.abs(best.mean) / best.fit.prior.width)[best.structure.rigid]
    implausibility = np.interp(sizes.max(initial=0.0), _IMPLAUSIBLE_SIZES, (0.0, _IF_IMPLAUSIBLE))
    return float(max(_IF_PERSISTENT * persistence, implausibility))


def _variance_without_memory(best: Candidate, stillness: Array) -> Array:
    """(2, J): the mean square error of the stand-in for Dahl's states, at rest and moving."""
    structure = best.structure
    if structure.memory is None:
        return np.zeros((2, structure.terms.joints))
    rigid = None if structure.bodies is None else best.features[..., structure.rigid]
    stateless = structure.features(best.rows.states, None, rigid) @ best.mean
    squares = (best.features @ best.mean - stateless) ** 2
    return np.array([_mean_at_rest(squares, stillness), np.mean(squares * (1 - stillness), axis=0)])
