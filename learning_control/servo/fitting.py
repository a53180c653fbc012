"""The fit of a servo model: its delay and integral rate by search, and its weights by regression.

Both sides of the model's equation pass through the same filter, so smoothing biases no weight.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import LinearFit, LinearPrior, fit_linear
from learning_control.servo.model import ServoModel, ServoParameters
from learning_control.servo.regressor import FRICTION, OWN_TERMS, VELOCITY, ServoRegressor
from learning_control.servo.stretches import DELAYS, Stretch, stretches_of, usable_logs
from learning_control.storage.atomic import PathLike

# The search.
_INTEGRAL_RATES = (0.0, 0.5, 1.0, 1.5, 2.2, 3.3, 5.0, 7.5, 11.0, 17.0, 25.0)  # 1/s
_CLEARLY_LESS = math.log(0.8)  # what an integrator must leave of the residual, to be believed
_RIDGE = 1e-5  # the residual's variance over the error's, for the quick fits that choose the delay
_OWN_TERM_INFLATION = 10  # of their prior width in those fits, since they are sure to be needed

# Shares of the widest range of any joint.
_STILL_RANGE = 0.002  # a joint with less stands still
_SAGGING_RANGE = 0.1  # a joint with less may move only because its load changes
_LEAST_SPAN = 0.2  # so that the terms of a joint that barely moves are not magnified
_LEAST_USUAL_ERROR = 0.1  # of the other joints', for one that happened to be lightly loaded
# Swapped or reversed joints, or another unit, leave at least all of a joint's spread unexplained.
_MOST_UNEXPLAINED = 0.8
_ROUNDING = 1e-9  # a relative difference below this is none

# The regression.
_HUBER_THRESHOLD = 1.5  # standard deviations, beyond which a row counts for less
_DEVIATION_PER_MEDIAN = 1.48  # for the absolute values of normal noise
_SLOW = 0.2  # of a joint's RMS speed, below which friction may hold it
_REWEIGHTINGS = 3  # iteratively reweighted least squares changes little after so many
_FOLDS = 4  # blocks of time, since neighbouring rows are not independent


class Equations(NamedTuple):
    """The rows of all stretches, for one `integral_rate`.

    Attributes:
        integral_rate: In 1/s.
        terms: (joints, rows, terms).
        errors: (joints, rows, delays).
    """

    integral_rate: float
    terms: Array
    errors: Array

    @classmethod
    def of(cls, stretches: Sequence[Stretch], terms: Sequence[Array], rate: float) -> "Equations":
        """Gather the equations of `stretches`, and filter their `terms` for this `rate`."""
        filtered = [one.filtered(own, rate) for one, own in zip(stretches, terms, strict=True)]
        errors = [stretch.errors(rate) for stretch in stretches]
        by_joint = np.concatenate(filtered).transpose(1, 0, 2)
        return cls(rate, by_joint, np.concatenate(errors).transpose(2, 0, 1))

    def costs(self, priors: Sequence[LinearPrior], used: Array) -> Array:
        """(delays,): the mean logarithm of what a ridge regression leaves of a joint's errors.

        Only the rows that are `used` (joints, rows) count.
        """
        costs = []
        for joint in np.flatnonzero(used.any(axis=1)).tolist():
            width = priors[joint].width
            errors = self.errors[joint, used[joint]]
            scaled = self.terms[joint, used[joint]] * width / width[0]
            scaled[:, :OWN_TERMS] *= _OWN_TERM_INFLATION
            gram = scaled.T @ scaled + _RIDGE * len(scaled) * np.eye(len(width))
            residuals = errors - scaled @ np.linalg.solve(gram, scaled.T @ errors)
            costs.append(np.log(np.abs(residuals).mean(axis=0) + 1e-12 * width[0]))
        return np.asarray(np.mean(costs, axis=0))


def fit_servo(given: Sequence[Log], urdf: PathLike | None) -> ServoModel:
    """Fit a model to the logs `given`, as `ServoModel.fit` describes."""
    logs, notes = usable_logs(given, None if urdf is None else UrdfRobot(urdf))
    robot = None if urdf is None else UrdfRobot(urdf, logs[0].names)
    stretches = stretches_of(logs)
    errors = np.concatenate([stretch.errors() for stretch in stretches])  # (rows, delays, joints)
    position = np.concatenate([stretch.states[:, 0] for stretch in stretches])
    moves = _driven_joints(position, position + errors[:, 0])
    _check_commands(logs[0], position, errors, moves)
    for stretch in stretches:
        stretch.hold_still(~moves, position.mean(axis=0))

    states = np.concatenate([stretch.states for stretch in stretches])
    regressor = _regressor_for(states, robot)
    terms = [stretch.terms(regressor) for stretch in stretches]
    plain_error = _rms(errors[:, 0])
    # A joint that stood still shows no error, but would have one like the others if it moved.
    like_others = regressor.span * np.mean((plain_error / regressor.span)[moves])
    usual_error = np.maximum(plain_error, np.where(moves, _LEAST_USUAL_ERROR, 1.0) * like_others)
    all_terms = np.concatenate(terms)
    priors = [
        regressor.prior(all_terms[:, joint], error) for joint, error in enumerate(usual_error)
    ]
    velocity = states[:, 1]
    is_slow = (np.abs(velocity) < _SLOW * _rms(velocity)).T

    equations, delay = _best_equations(stretches, terms, priors, ~is_slow & moves[:, None])
    joints = [
        JointFit(equations.terms[joint], equations.errors[joint, :, delay], prior, is_slow[joint])
        for joint, prior in enumerate(priors)
    ]
    weights = np.array([joint.weights for joint in joints])
    figures = {
        "lag": DELAYS[delay] + weights[:, VELOCITY] / regressor.units[1],
        "friction": weights[:, FRICTION].sum(axis=1),
        "plain_error": plain_error,
        "shifted_error": _rms(errors).min(axis=0),
        "held_out_error": np.array([_rms(joint.held_out_errors()) for joint in joints]),
        "usual_error": usual_error,
        "largest_error": np.abs(errors[:, 0]).max(axis=0),
        "moved": moves,
    }
    summary: dict[str, Any] = {name: values.tolist() for name, values in figures.items()}
    summary["seconds"] = sum(stretch.step * len(stretch.position) for stretch in stretches)
    summary["notes"] = notes
    covariance = np.array([joint.covariance for joint in joints])
    parameters = ServoParameters(float(DELAYS[delay]), equations.integral_rate, weights, covariance)
    return ServoModel(logs[0].names, regressor, parameters, summary)


class JointFit:
    """The robust Bayesian regression of one joint's error on its terms.

    A joint at rest may have any error that its friction can hold, so slow rows count for less, as
    far as their residuals are larger. So do single rows with large residuals (Huber), as when the
    joint is saturated or touches something. No Dahl state gets a negative weight: such a mix fits
    the breakaway from rest a little better, but as a command it kicks the joint at each reversal.

    Args:
        terms: (rows, terms).
        errors: (rows,), the command minus the position.
        prior: That of the weights.
        is_slow: (rows,), whether friction may hold the joint.

    Attributes:
        weights: (terms,), the posterior mean.
        covariance: (terms, terms).
    """

    def __init__(self, terms: Array, errors: Array, prior: LinearPrior, is_slow: Array) -> None:
        self._terms = terms.copy()
        self._errors = errors
        self._prior = prior
        self._row_weights = np.ones(len(errors))
        self._refit()
        for _ in range(_REWEIGHTINGS):
            self._reweigh(is_slow)
            self._refit()
        dropped = []
        while self.weights[FRICTION].min() < 0:
            dropped.append(FRICTION.start + self.weights[FRICTION].argmin())
            self._terms[:, dropped] = 0.0
            self._refit()
        self.covariance[dropped] = self.covariance[:, dropped] = 0.0

    def held_out_errors(self) -> Array:
        """(rows,): the error in each quarter of the log, of weights fitted to the others."""
        terms, errors = self._weighted()
        left = []
        for rows in np.array_split(np.arange(len(errors)), _FOLDS):
            weights = self._fit.without(terms[rows], errors[rows]).posterior()[0]
            left.append(self._errors[rows] - self._terms[rows] @ weights)
        return np.concatenate(left)

    def _reweigh(self, is_slow: Array) -> None:
        """Weigh each row by Huber's rule, with a wider scale for the slow ones."""
        least = 1e-6 * self._prior.width[0]  # so that an exact fit divides by no zero
        residuals = np.abs(self._errors - self._terms @ self.weights) + least
        usual = np.median(residuals[~is_slow])
        scale = np.ones(len(residuals))
        if is_slow.any():
            scale[is_slow] = max(1.0, np.median(residuals[is_slow]) / usual)
        threshold = _HUBER_THRESHOLD * _DEVIATION_PER_MEDIAN * usual
        self._row_weights = np.sqrt(threshold / np.maximum(residuals / scale, threshold)) / scale

    def _weighted(self) -> tuple[Array, Array]:
        """The weighted terms (rows, 1, terms) and errors (rows, 1), as `fit_linear` takes them."""
        weights = self._row_weights[:, None]
        return (self._terms * weights)[:, None], self._errors[:, None] * weights

    def _refit(self) -> None:
        self._fit: LinearFit = fit_linear(*self._weighted(), self._prior)
        self.weights, self.covariance = self._fit.posterior()


def _driven_joints(position: Array, command: Array) -> Array:
    """(joints,): whether each is moved by its command, and not just by the others' weight."""
    moved, commanded = np.ptp(position, axis=0), np.ptp(command, axis=0)
    only_sags = (commanded < moved / 2) & (moved < _SAGGING_RANGE * moved.max())
    return np.asarray((moved > _STILL_RANGE * moved.max()) & ~only_sags)


def _check_commands(log: Log, position: Array, errors: Array, moves: Array) -> None:
    """Refuse commands that cannot be what moved these joints."""
    spread = position.std(axis=0)
    unexplained = errors.std(axis=0).min(axis=0)  # at the best delay
    commanded = (position + errors[:, 0]).std(axis=0)
    if commanded.max() <= _ROUNDING * np.abs(position).max() or not moves.any():
        raise InputError(f"{log.source}: the arm never moves; record it during a varied motion")
    if np.abs(errors[:, 0]).max() <= _ROUNDING * spread.max():
        raise InputError(
            f"{log.source}: its commands equal its positions, so there is nothing to learn; "
            "record a driver that reports what it measures"
        )
    is_judged = moves & (np.maximum(spread, commanded) > _SAGGING_RANGE * spread.max())
    ratios = np.where(is_judged, unexplained / np.maximum(spread, np.finfo(float).tiny), 0.0)
    if ratios.max() > _MOST_UNEXPLAINED:
        raise InputError(
            f"{log.source}: {log.names[ratios.argmax()]} does not follow its command; check the "
            "commands' order, sign and unit, or leave that joint out with --joints"
        )


def _regressor_for(states: Array, robot: UrdfRobot | None) -> ServoRegressor:
    """A regressor that is scaled to the ranges and the pace of `states` (rows, 3, joints)."""
    position, velocity = states[:, 0], states[:, 1]
    ranges = np.ptp(position, axis=0)
    frequency = float(np.linalg.norm(velocity.std(axis=0)) / np.linalg.norm(position.std(axis=0)))
    span = np.maximum(ranges, _LEAST_SPAN * ranges.max())
    return ServoRegressor(position.min(axis=0) + ranges / 2, span, frequency, robot)


def _best_equations(
    stretches: Sequence[Stretch], terms: Sequence[Array], priors: Sequence[LinearPrior], used: Array
) -> tuple[Equations, int]:
    """The equations of the integral rate that fits best, and the index of the best delay there."""
    costs = np.array(
        [Equations.of(stretches, terms, rate).costs(priors, used) for rate in _INTEGRAL_RATES]
    )
    costs[0] += _CLEARLY_LESS  # in favour of no integrator
    rate, delay = np.unravel_index(costs.argmin(), costs.shape)
    return Equations.of(stretches, terms, _INTEGRAL_RATES[rate]), int(delay)


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
