"""Making a model's variance as wide as its errors on held-out motion."""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows
from learning_control.dynamics.identification.candidate import Candidate
from learning_control.dynamics.predictor import Calibration, Predictor
from learning_control.dynamics.residual import ResidualLearner
from learning_control.dynamics.scores import Scores, rms
from learning_control.regression.linear import LEAST_NOISE
from learning_control.regression.numerics import rms_scale, std_scale
from learning_control.regression.online import OnlineLinear

# The variance is widened until this share of the held-out errors lies within so many deviations.
_COVERAGE, _DEVIATIONS = 0.95, 2.0
_NEW_MOTION = 0.45  # how much larger systematic errors are on a new motion than within one log
_FOLD_ROWS = 1000  # for the residual of each fold; more would cost most of the fit's time
_USEFUL_SHARE = 0.3  # a residual that carries over this far costs little, and helps on known motion

_USUAL_AT_REST = 2.0  # variances: a joint at rest adds only what its errors have beyond these
_PSEUDO_ROWS_AT_REST = 3.0  # with fewer rows than this, what they add stays near zero
_FRICTION_AT_REST = 0.5  # of its sliding value: it may be anywhere between plus and minus that

# A found chain may be the wrong kind of robot, as for an arm on a rail, so its variance grows
# beyond the log. These were chosen by the likelihood of the errors far from the data, on simulated
# arms (plain, on rails, in pairs and flexible) and on later parts of real training logs.
_EXTRAPOLATION = 2.0  # times the parameters' variance, where the errors persist
# Where some terms stand in for missing ones, the error grows by this many times the held-out one.
# Noise can hide that, so it also grows by a share of the deviation of the joint's torque.
_MISFIT_GROWTH = 10.0
_HIDDEN_MISFIT = 0.1
# A term is a stand-in not at all at the first of these sizes, and surely at the second.
_STAND_IN_PARAMETER = (4.0, 10.0)  # in its prior's widths
_STAND_IN_SPRING = (0.1, 0.3)  # as a share of the deviation of its joint's torque
# Every mechanism's torque is linear in its accelerations and quadratic in its speeds, as a chain's
# is. So leaving the log's rates counts for far less than leaving its positions.
_RATE_WEIGHT = 0.03
_CHANCE_PERSISTENCE = 1.5  # by chance, noise can seem to persist this much longer than it does


def calibrated(
    best: Candidate, learner: ResidualLearner, errors: Rows, noise_autocorrelation_time: float
) -> tuple[Predictor, Scores]:
    """Finish a model: add the residual, and calibrate the variance.

    Args:
        best: The structure and its fit.
        learner: Of the residual.
        errors: What its physical parameters leave, at the rows that the residual is to learn.
        noise_autocorrelation_time: The rows for which smoothing alone makes an error persist.

    Returns:
        The model of all rows, and its scores on held-out stretches.
    """
    structure = best.structure
    states, torque = best.rows
    systematic_share = best.fit.systematic_share

    residual = learner(errors)
    correction, residual_variance = _held_out_residual(best, learner)
    weight = _residual_weight(correction, best.physical_held_out_errors)
    held_out_errors = best.physical_held_out_errors - weight * correction

    # The part of the residual that is not used counts as noise.
    noise_without_residual = np.maximum(best.fit.noise, np.mean(best.errors() ** 2, axis=0))
    noise = weight**2 * residual.noise + (1.0 - weight**2) * noise_without_residual
    noise += LEAST_NOISE * rms_scale(torque) ** 2
    variance = best.held_out_variance() + weight**2 * residual_variance + noise

    stillness = structure.terms.stillness(states)
    at_rest = _mean_at_rest(held_out_errors**2 - _USUAL_AT_REST * variance, stillness)
    at_rest[systematic_share == 0.0] = 0.0  # white errors are no sticking
    variance += at_rest * stillness

    needed = np.quantile(held_out_errors**2 / variance, _COVERAGE, axis=0) / _DEVIATIONS**2
    inflation = np.maximum(1.0, needed) * (1.0 + _NEW_MOTION * systematic_share) ** 2
    calibration = Calibration(
        inflation=inflation,
        noise=noise * inflation,
        at_rest=np.maximum(at_rest, _friction_at_rest(best) ** 2 / inflation),
        without_memory=_variance_without_memory(best, stillness) / inflation,
        visited=np.array([states.min(axis=0), states.max(axis=0)]),
        spring=_spring_variance(best, noise) / inflation,
        extrapolation=_extrapolation(best, noise_autocorrelation_time),
        misfit=_misfit(best) / inflation,
        distance_weights=_distance_weights(torque),
    )
    parameters = OnlineLinear.starting(
        best.physical_mean, best.covariance(), best.fit.prior.width**2, structure.terms.joints
    )
    predictor = Predictor(structure, parameters, residual.scaled(weight), calibration, best.delay)
    return predictor, Scores.of(torque, torque - held_out_errors, variance * inflation)


def _held_out_residual(best: Candidate, learner: ResidualLearner) -> tuple[Array, Array]:
    """The residual's mean and variance (n, J) on each fold, as learned from the other folds."""
    states = best.rows.states
    correction = np.zeros_like(best.rows.torque)
    variance = np.zeros_like(best.rows.torque)
    for fold, fold_mean in zip(best.folds, best.fold_means, strict=True):
        errors = best.learnable_errors(fold_mean + best.physical_mean - best.mean)
        others = Rows(states, errors).take(np.delete(np.arange(len(states)), fold))
        if len(others.states):
            residual = learner(others.thinned(_FOLD_ROWS))
            correction[fold], variance[fold] = residual.predict(states[fold])
    return correction, variance


def _residual_weight(correction: Array, errors: Array) -> Array:
    """(J,): the share of each joint's residual to use. It is all, unless it fails when held out.

    A vibration, for one, is learned well and then carried to motions that do not have it.
    """
    best_share = np.mean(correction * errors, axis=0) / rms_scale(correction) ** 2
    return (best_share / _USEFUL_SHARE).clip(0.0, 1.0) ** 2


def _mean_at_rest(squares: Array, stillness: Array) -> Array:
    """(J,): the mean of `squares` (n, J) over the rows at rest, shrunk where those are few."""
    total = np.sum(stillness * squares, axis=0).clip(0.0)
    return total / (stillness.sum(axis=0) + _PSEUDO_ROWS_AT_REST)


def _friction_at_rest(best: Candidate) -> Array:
    """(J,): the least deviation at rest of friction that has memory, and so sticks."""
    structure = best.structure
    if structure.memory is None:
        return np.zeros(structure.terms.joints)
    sizes = best.mean[structure.blocks["memory"]].reshape(structure.shapes["memory"])
    return _FRICTION_AT_REST * sizes.sum(axis=0)


def _variance_without_memory(best: Candidate, stillness: Array) -> Array:
    """(2, J): the mean square error of the stand-in for Dahl's states, at rest and moving."""
    structure = best.structure
    if structure.memory is None:
        return np.zeros((2, structure.terms.joints))
    rigid = None if structure.bodies is None else best.rigid_features
    stateless = structure.features(best.rows.states, None, rigid) @ best.mean
    squares = (best.features @ best.mean - stateless) ** 2
    return np.array([_mean_at_rest(squares, stillness), np.mean(squares * (1 - stillness), axis=0)])


def _spring_variance(best: Candidate, noise: Array) -> Array:
    """(J,): the square of each joint's stiffness, all of which is in doubt beyond the log.

    A spring that is lost in the `noise` (J,) counts as none, which saves time in each prediction.
    """
    squared_stiffness = best.physical_mean[best.structure.blocks["stiffness"]] ** 2
    travel = np.ptp(best.structure.terms.spring_range, axis=0)
    return np.where(squared_stiffness * travel**2 < noise, 0.0, squared_stiffness)


def _extrapolation(best: Candidate, noise_autocorrelation_time: float) -> float:
    """0 for a URDF's bodies, and for a structure whose errors persist no longer than noise does."""
    if best.structure.kind == "urdf":
        return 0.0
    by_chance = _CHANCE_PERSISTENCE * noise_autocorrelation_time
    persistence = 1.0 - (by_chance / best.fit.autocorrelation_time.max()) ** 2
    return float(_EXTRAPOLATION * max(persistence, 0.0))


def _misfit(best: Candidate) -> Array:
    """(J,): how the variance grows beyond the log, if some terms stand in for missing ones.

    A very long link can stand in for a rail, and a spring for the weight of a second arm. They
    match only near the log, and what they miss there is the start of what they miss further out.
    """
    structure = best.structure
    joints = structure.terms.joints
    if structure.kind == "urdf":
        return np.zeros(joints)
    parameter_sizes = (np.abs(best.mean) / best.fit.prior.width)[structure.rigid]
    spring_torque = np.abs(best.mean[structure.blocks["stiffness"]]) * structure.terms.size[:joints]
    load = std_scale(best.rows.torque)
    doubt = max(
        np.interp(parameter_sizes.max(initial=0.0), _STAND_IN_PARAMETER, (0.0, 1.0)),
        np.interp(np.max(spring_torque / load), _STAND_IN_SPRING, (0.0, 1.0)),
    )
    growth = np.hypot(_MISFIT_GROWTH * rms(best.held_out_errors), _HIDDEN_MISFIT * load)
    return doubt * growth**2


def _distance_weights(torque: Array) -> Array:
    """(3 J, J): how much each entry of the state matters to each joint, from the `torque` (n, J).

    A joint changes a stronger one's torque only by about its own load. So a wrist that turns
    further than it did in the log casts little doubt on a shoulder.
    """
    load = std_scale(torque)
    by_position = np.minimum(load[:, None] / load, 1.0)
    by_rate = _RATE_WEIGHT * by_position
    return np.vstack([by_position, by_rate, by_rate])
