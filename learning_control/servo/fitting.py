"""From logs of commanded and measured positions to the weights of a servo model.

Both sides of the model's equation pass through the same filter, so smoothing biases no weight.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.friction_memory import dahl_states
from learning_control.errors import InputError
from learning_control.logs.cleaning import clean
from learning_control.logs.log import Log
from learning_control.logs.smoothing import lowpass, step_of
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import LinearFit, LinearPrior, fit_linear
from learning_control.servo.motion import CUTOFF, interpolated, smooth_states
from learning_control.servo.regressor import (
    DAHL_WIDTHS,
    FRICTION,
    OWN_TERMS,
    VELOCITY,
    ServoRegressor,
)

_DELAYS = np.arange(0.0, 0.301, 0.005)  # s; a servo on a slow serial bus has about 0.1
_FINEST_STEP = 0.005  # s; the filter leaves nothing that closer rows would show
_EDGE_SECONDS = 0.1  # at each end of a stretch, where the filter has not settled
_SHORTEST_STRETCH, _SHORTEST_LOG = 0.5, 2.0  # s
_MOST_ROWS = 3000  # spread over the whole log; more only take longer
_LEAST_SPAN = 0.2  # of the widest range, for a joint that barely moves
_IDLE_SPAN = 0.01  # of the widest range, below which a joint counts as not moved
# Swapped or reversed joints, or another unit, leave at least all of a joint's spread unexplained.
_MOST_UNEXPLAINED = 0.8
_HUBER_THRESHOLD = 1.5  # standard deviations, beyond which a row counts for less
_DEVIATION_PER_MEDIAN = 1.48  # for the absolute values of normal noise
_SLOW = 0.2  # of a joint's RMS speed
_REWEIGHTINGS, _FOLDS = 3, 4


class Fitted(NamedTuple):
    """What `ServoModel` is made of; see there."""

    regressor: ServoRegressor
    delay: float
    weights: Array
    covariance: Array
    summary: dict[str, Any]


class Stretch:
    """Unbroken motion on even steps, and the `rows` of it that are learned from."""

    def __init__(self, log: Log, spacing: float) -> None:
        assert log.time is not None
        assert log.command is not None
        stride = max(1, int(_FINEST_STEP / step_of(log)))
        self.step = stride * step_of(log)
        self.position = log.position[::stride]
        self._time = self.step * np.arange(len(self.position))
        self._command = lowpass(_without_steps(log.command)[::stride], self.step, CUTOFF)
        edge = math.ceil(_EDGE_SECONDS / self.step)
        self.rows = np.arange(edge, len(self._time) - edge, max(1, round(spacing / self.step)))
        self.states = smooth_states(self.position, self.step)[self.rows]

    def friction(self, span: Array) -> Array:
        """Dahl's states (rows, joints, widths), smoothed as the motion is."""
        states = dahl_states(self.position / span, DAHL_WIDTHS)
        return lowpass(states, self.step, CUTOFF)[self.rows]

    def errors(self, delays: Array) -> Array:
        """(delays, rows, joints): the command of so many seconds before, minus the position."""
        times = self._time[self.rows] - delays[:, None]
        return interpolated(times, self._time, self._command) - self.states[:, 0]


def fit_servo(logs: Sequence[Log], robot: UrdfRobot | None) -> Fitted:
    """Learn from `logs`, which have the same joints as each other and as `robot`."""
    stretches = _stretches(logs)
    states = np.concatenate([stretch.states for stretch in stretches])
    errors = np.concatenate([stretch.errors(_DELAYS) for stretch in stretches], axis=1)
    ranges = np.ptp(states[:, 0], axis=0)
    moves = ranges > _IDLE_SPAN * ranges.max()
    _check_commands(logs[0], states[:, 0], errors, moves)

    regressor = _regressor_for(states, robot)
    friction = np.concatenate([stretch.friction(regressor.span) for stretch in stretches])
    by_joint = regressor.terms(states, friction).transpose(1, 0, 2)
    usual_error = _rms(errors[0])
    # A joint that stood still shows no error, but would have one like the others if it moved.
    like_others = regressor.span * np.mean((usual_error / regressor.span)[moves])
    usual_error = np.maximum(usual_error, np.where(moves, 0.1, 1.0) * like_others)
    priors = list(map(regressor.prior, by_joint, usual_error))

    widths = np.array([prior.width for prior in priors])
    chosen = _best_delay(by_joint[moves], errors[:, :, moves], widths[moves])
    joints = list(map(JointFit, by_joint, errors[chosen].T, priors))
    weights = np.array([joint.weights for joint in joints])
    figures = {
        "lag": _DELAYS[chosen] + weights[:, VELOCITY] / regressor.units[1],
        "friction": weights[:, FRICTION].sum(axis=1),
        "plain_error": _rms(errors[0]),
        "shifted_error": np.sqrt(np.mean(errors**2, axis=1)).min(axis=0),
        "held_out_error": np.array([_rms(joint.held_out_errors()) for joint in joints]),
        "usual_error": usual_error,
        "largest_error": np.abs(errors[0]).max(axis=0),
        "moved": moves,
    }
    summary = {name: values.tolist() for name, values in figures.items()}
    summary["seconds"] = sum(stretch.step * len(stretch.position) for stretch in stretches)
    covariance = np.array([joint.covariance for joint in joints])
    return Fitted(regressor, float(_DELAYS[chosen]), weights, covariance, summary)


class JointFit:
    """One joint's weights, from its `terms` (rows, terms) and its `errors` (rows,).

    A joint at rest may have any error that its friction can hold, so slow rows count for less, as
    far as their residuals are larger. So do single rows with large residuals (Huber), as when the
    joint is saturated or touches something. No Dahl state gets a negative weight: such a mix fits
    the breakaway from rest a little better, but as a command it kicks the joint at each reversal.
    """

    def __init__(self, terms: Array, errors: Array, prior: LinearPrior) -> None:
        self._terms, self._errors, self._prior = terms.copy(), errors, prior
        self._row_weights = np.ones(len(errors))
        self._refit()
        for _ in range(_REWEIGHTINGS):
            self._reweigh(_is_slow(terms))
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
        residuals = np.abs(self._errors - self._terms @ self.weights) + 1e-6 * self._prior.width[0]
        usual = np.median(residuals[~is_slow])
        scale = np.ones(len(residuals))
        if is_slow.any():
            scale[is_slow] = max(1.0, np.median(residuals[is_slow]) / usual)
        threshold = _HUBER_THRESHOLD * _DEVIATION_PER_MEDIAN * usual
        self._row_weights = np.sqrt(threshold / np.maximum(residuals / scale, threshold)) / scale

    def _weighted(self) -> tuple[Array, Array]:
        weights = self._row_weights[:, None]
        return (self._terms * weights)[:, None], self._errors[:, None] * weights

    def _refit(self) -> None:
        self._fit: LinearFit = fit_linear(*self._weighted(), self._prior)
        self.weights, self.covariance = self._fit.posterior()


def _stretches(logs: Sequence[Log]) -> list[Stretch]:
    pieces = [piece for log in logs for piece in clean(_commanded_rows(log))[0]]
    pieces = [piece for piece in pieces if len(piece) * step_of(piece) >= _SHORTEST_STRETCH]
    seconds = sum(len(piece) * step_of(piece) for piece in pieces)
    if seconds < _SHORTEST_LOG:
        raise InputError(
            f"{logs[0].source}: has under {_SHORTEST_LOG:g} s of unbroken rows with commands; "
            "record 30 s or more of varied motion"
        )
    spacing = max(1 / (4 * CUTOFF), seconds / _MOST_ROWS)
    return [Stretch(piece, spacing) for piece in pieces]


def _commanded_rows(log: Log) -> Log:
    """Time, position and command, of the rows that have a command for each joint."""
    assert log.command is not None
    known = np.isfinite(log.command).all(axis=1)
    if not known.any():
        raise InputError(f"{log.source}: no row has a command for every joint; pick with --joints")
    return log.replace(velocity=None, acceleration=None, effort=None).rows(np.flatnonzero(known))


def _without_steps(command: Array) -> Array:
    """Where a log repeats each command for several rows, the line through the rows that sent one.

    A wanted path is commanded by its values at the moments of sending, so the model's delay must
    include the time for which a command is held, however often the states were logged.
    """
    rows = np.arange(len(command))
    is_new = np.append(True, np.diff(command, axis=0).any(axis=1))
    period = np.median(np.diff(rows[is_new])) if is_new.sum() > 1 else 1
    if period < 2:
        return command
    age = rows - np.maximum.accumulate(np.where(is_new, rows, 0))
    sent = is_new | (age > 1.5 * period)
    return np.transpose([np.interp(rows, rows[sent], column[sent]) for column in command.T])


def _check_commands(log: Log, position: Array, errors: Array, moves: Array) -> None:
    """Refuse commands that cannot be what moved these joints."""
    spread, unexplained = position.std(axis=0), errors.std(axis=1).min(axis=0)
    commanded = (position + errors[0]).std(axis=0)
    if commanded.max() <= 1e-9 * np.abs(position).max() or not moves.any():
        raise InputError(f"{log.source}: the arm never moves; record it during a varied motion")
    if np.abs(errors[0]).max() <= 1e-9 * spread.max():
        raise InputError(
            f"{log.source}: its commands equal its positions, so there is nothing to learn; "
            "record a driver that reports what it measures"
        )
    ratios = np.where(moves, unexplained / np.maximum(spread, 1e-300), 0.0)
    if ratios.max() > _MOST_UNEXPLAINED:
        raise InputError(
            f"{log.source}: {log.names[ratios.argmax()]} does not follow its command; check the "
            "commands' order, sign and unit, or leave that joint out with --joints"
        )


def _regressor_for(states: Array, robot: UrdfRobot | None) -> ServoRegressor:
    position, velocity = states[:, 0], states[:, 1]
    ranges = np.ptp(position, axis=0)
    frequency = float(np.linalg.norm(velocity.std(axis=0)) / np.linalg.norm(position.std(axis=0)))
    span = np.maximum(ranges, _LEAST_SPAN * ranges.max())
    return ServoRegressor(position.min(axis=0) + ranges / 2, span, frequency, robot)


def _best_delay(by_joint: Array, errors: Array, widths: Array) -> int:
    """The index of the delay at which a ridge regression leaves the least, over all joints.

    Args:
        by_joint: (joints, rows, terms).
        errors: (delays, rows, joints).
        widths: (joints, terms) of the prior.
    """
    costs = np.zeros(len(errors))
    for all_terms, all_errors, width in zip(by_joint, errors.T, widths, strict=True):
        moving = ~_is_slow(all_terms)
        terms, error = all_terms[moving], all_errors[moving]
        scaled = terms * width / width[0]
        scaled[:, :OWN_TERMS] *= 10
        gram = scaled.T @ scaled + 1e-5 * len(terms) * np.eye(len(width))
        residuals = error - scaled @ np.linalg.solve(gram, scaled.T @ error)
        costs += np.log(np.abs(residuals).mean(axis=0) + 1e-12 * width[0])
    return int(costs.argmin())


def _is_slow(terms: Array) -> Array:
    """The rows of a joint's `terms` (rows, terms) at which friction may be holding it."""
    speed = np.abs(terms[:, VELOCITY])
    return np.asarray(speed < _SLOW * _rms(speed))


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
