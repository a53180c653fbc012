"""Any scikit-learn regressor as a learner of torques."""

import inspect
import time
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import Rows
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.plugins.guard import HANG_SECONDS, guarded, torques

MOST_ROWS = 2000  # an exact Gaussian process still fits this many in seconds
_LEAST_QUERIES, _TIMED_QUERIES, _TIMING_SECONDS = 5, 25, 0.3


def training_rows(log: Log) -> Rows:
    """What a learner is given: at most `MOST_ROWS` cleaned and smoothed rows of `log`."""
    if log.effort is None:
        raise InputError(f"{log.source}: has no effort to learn from; give a log with torques")
    return Rows.of([prepare(log)], MOST_ROWS)


class Learner:
    """Fits a regressor from states (n, 3 joints), which are q, qd and qdd, to torques (n, joints).

    A regressor that takes only one output is fitted once for each joint. One whose `predict` takes
    `return_std` has a variance. Whatever goes wrong in it is a PluginError.

    Args:
        name: For messages.
        kind: The regressor's class, which is built without arguments.
        rows: What it learns from.

    Attributes:
        noise_variance: The regressor's `noise_variance_` if it has one, and otherwise 0.
    """

    def __init__(self, name: str, kind: type, rows: Rows) -> None:
        self.name, self._joints = name, rows.torque.shape[1]
        self._regressors = guarded(name, lambda: _fitted(kind, rows))
        self.has_variance = guarded(name, lambda: self._offers_deviation(rows.states[:1]))
        noises = [getattr(regressor, "noise_variance_", 0.0) for regressor in self._regressors]
        self.noise_variance = np.hstack(noises)

    def predict(
        self, states: Array, with_variance: bool = True, seconds: float | None = None
    ) -> tuple[Array, Array]:
        """Torque and variance (n, joints) at `states` (n, 3 joints), within `seconds`.

        The variance is zero if the regressor has none, or if it is not wanted.
        """
        shape = (len(states), self._joints)
        if not (with_variance and self.has_variance):
            torque = guarded(self.name, lambda: self._means(states), seconds)
            return torques(self.name, torque, shape), np.zeros(shape)
        torque, deviation = guarded(self.name, lambda: self._with_deviations(states), seconds)
        return torques(self.name, torque, shape), torques(self.name, deviation, shape) ** 2

    def query_seconds(self, states: Array) -> float:
        """The time of one prediction with its variance: the least, since a busy machine adds."""
        self.predict(states[:1])  # the first may import or compile something
        times: list[float] = []
        for state in states[:: max(1, len(states) // _TIMED_QUERIES)]:
            began = time.perf_counter()
            self.predict(state[None], seconds=10 * HANG_SECONDS)
            times.append(time.perf_counter() - began)
            if len(times) >= _LEAST_QUERIES and sum(times) > _TIMING_SECONDS:
                break
        return min(times)

    def _means(self, states: Array) -> Any:
        means = [regressor.predict(states.copy()) for regressor in self._regressors]
        return means[0] if len(means) == 1 else np.column_stack(means)

    def _with_deviations(self, states: Array) -> tuple[Any, Any]:
        pairs = [one.predict(states.copy(), return_std=True) for one in self._regressors]
        if len(pairs) > 1:
            means, deviations = zip(*pairs, strict=True)
            return np.column_stack(means), np.column_stack(deviations)
        mean, deviation = pairs[0]
        # Some regressors give one deviation for all their outputs.
        deviation = np.reshape(deviation, (len(states), -1))
        return mean, np.broadcast_to(deviation, (len(states), self._joints))

    def _offers_deviation(self, state: Array) -> bool:
        parameters = inspect.signature(self._regressors[0].predict).parameters
        if "return_std" in parameters:
            return True
        if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
            return False
        try:  # a Pipeline passes its keywords on to a last step that may or may not take this one
            return isinstance(self._regressors[0].predict(state, return_std=True), tuple)
        except (TypeError, ValueError):
            return False


def _fitted(kind: type, rows: Rows) -> list[Any]:
    """One regressor for all the joints, or else one for each."""

    def fit(torque: Array) -> Any:
        regressor = kind()
        regressor.fit(rows.states.copy(), torque.copy())
        return regressor

    try:
        return [fit(rows.torque)]
    except ValueError as for_all:  # how scikit-learn refuses several outputs
        try:
            return [fit(column) for column in rows.torque.T]
        except Exception:
            raise for_all from None
