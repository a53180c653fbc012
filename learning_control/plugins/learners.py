"""Any scikit-learn regressor as a learner of torques."""

import inspect
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import Rows
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.plugins.guard import HANG_SECONDS, checked_torques, guarded

MOST_ROWS = 2000  # an exact Gaussian process still fits this many in seconds

# A query is timed at 25 states. A slow learner ends sooner: after 5, once 0.3 s have passed.
_TIMED_QUERIES = 25
_LEAST_TIMED_QUERIES = 5
_TIMING_SECONDS = 0.3
_TIMED_QUERY_LIMIT = 10 * HANG_SECONDS  # so that a slow learner is reported as slow, not as hung


def training_rows(log: Log) -> Rows:
    """What a learner is given: at most `MOST_ROWS` cleaned and smoothed rows of `log`.

    Raises:
        InputError: The log has no effort.
    """
    if log.effort is None:
        raise InputError(f"{log.source}: has no effort to learn from; give a log with torques")
    return Rows.of([prepare(log)], MOST_ROWS)


def time_query(query: Callable[[Array], object], states: Array) -> float:
    """How long one query takes, in s: the least of several, since a busy machine only adds time.

    Args:
        query: Predicts the torque for one state (3 joints,).
        states: (n, 3 joints). It is timed on some, evenly spread.
    """
    query(states[0])  # the first may import or compile something
    durations: list[float] = []
    for state in states[:: max(1, len(states) // _TIMED_QUERIES)]:
        began = time.perf_counter()
        query(state)
        durations.append(time.perf_counter() - began)
        if len(durations) >= _LEAST_TIMED_QUERIES and sum(durations) > _TIMING_SECONDS:
            break
    return min(durations)


class Learner:
    """A regressor that was fitted from states, which are q, qd and qdd side by side, to torques.

    A regressor that takes only one output is fitted once for each joint. One whose `predict` takes
    `return_std` has a variance.

    Args:
        name: For messages.
        regressor_class: A class with `fit` and `predict`, which is built without arguments.
        rows: What it learns from.

    Attributes:
        has_variance: Whether it predicts one.
        noise_variance: The regressor's `noise_variance_` in (N m)² if it has one, and otherwise 0.

    Raises:
        PluginError: The regressor failed. So does each method.
    """

    def __init__(self, name: str, regressor_class: type, rows: Rows) -> None:
        self.name = name
        self._joints = rows.torque.shape[1]
        self._regressors = guarded(name, lambda: _fit_regressors(regressor_class, rows))
        self.has_variance = guarded(name, lambda: self._accepts_return_std(rows.states[:1]))
        noises = [getattr(regressor, "noise_variance_", 0.0) for regressor in self._regressors]
        self.noise_variance = np.hstack(noises)

    def predict(
        self, states: Array, with_variance: bool = True, seconds: float | None = None
    ) -> tuple[Array, Array]:
        """The torques at some states.

        Args:
            states: (n, 3 joints) of q, qd and qdd.
            with_variance: False saves the time that the variance takes.
            seconds: How long the regressor may take; by default for ever.

        Returns:
            The torque in N m and its variance, each (n, joints). The variance is zero if the
            regressor has none, or if it is not wanted.
        """
        shape = (len(states), self._joints)
        if not (with_variance and self.has_variance):
            torque = guarded(self.name, lambda: self._means(states), seconds)
            return checked_torques(self.name, torque, shape), np.zeros(shape)
        torque, deviation = guarded(self.name, lambda: self._means_and_deviations(states), seconds)
        torque = checked_torques(self.name, torque, shape)
        return torque, checked_torques(self.name, deviation, shape) ** 2

    def query_seconds(self, states: Array) -> float:
        """How long one prediction with its variance takes, at some of `states` (n, 3 joints)."""
        return time_query(
            lambda state: self.predict(state[None], seconds=_TIMED_QUERY_LIMIT), states
        )

    def _means(self, states: Array) -> Any:
        means = [regressor.predict(states.copy()) for regressor in self._regressors]
        return means[0] if len(means) == 1 else np.column_stack(means)

    def _means_and_deviations(self, states: Array) -> tuple[Any, Any]:
        answers = [
            regressor.predict(states.copy(), return_std=True) for regressor in self._regressors
        ]
        if len(answers) > 1:
            means, deviations = zip(*answers, strict=True)
            return np.column_stack(means), np.column_stack(deviations)
        mean, deviation = answers[0]
        # Some regressors give one deviation for all their outputs.
        deviation = np.reshape(deviation, (len(states), -1))
        return mean, np.broadcast_to(deviation, (len(states), self._joints))

    def _accepts_return_std(self, states: Array) -> bool:
        predict = self._regressors[0].predict
        parameters = inspect.signature(predict).parameters
        if "return_std" in parameters:
            return True
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            return False
        try:  # a Pipeline passes its keywords on to a last step that may or may not take this one
            return isinstance(predict(states, return_std=True), tuple)
        except (TypeError, ValueError):
            return False


def _fit_regressors(regressor_class: type, rows: Rows) -> list[Any]:
    """One regressor for all the joints, or else one for each."""

    def fit(torque: Array) -> Any:
        regressor = regressor_class()
        regressor.fit(rows.states.copy(), torque.copy())
        return regressor

    try:
        return [fit(rows.torque)]
    except ValueError as first_error:  # which is how scikit-learn refuses several outputs
        try:
            return [fit(column) for column in rows.torque.T]
        except Exception:
            raise first_error from None  # so the number of outputs was not the cause
