"""The quadratic programme of a constrained motion, solved by DAQP."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import require
from learning_control.primitives.constraints import Rows
from learning_control.primitives.horizon import PERIOD, Forecast

RESERVE = 0.7  # the share of an acceleration limit that later steps may count on
TOLERANCE = 1e-10
_ENDLESS = 1e30  # DAQP's infinity
_EQUALITY = 5  # DAQP's code for it


class Checks:
    """A constraint's `rows` at those of the horizon's `times` that lie within its `span`.

    The span's two ends are checked too, so that none falls between two checks.
    """

    def __init__(self, rows: Rows, times: Array, span: Array) -> None:
        self.order, self.normal = rows.order, rows.normal
        shape = len(times), rows.normal.shape[1]
        bounds = np.empty((2, *shape))
        bounds[0], bounds[1] = rows.lower, rows.upper
        bounds = bounds.clip(-_ENDLESS, _ENDLESS)
        if rows.order == 2:
            bounds[:, times > PERIOD] *= RESERVE
        self.times = times
        self.when = np.eye(len(times))
        if span[0] > 0 or span[1] < times[-1]:
            within = np.unique(times.clip(*span))
            self.times = within[(within >= 0) & (within <= times[-1])]
            self.when = interpolation(self.times, times)
            if len(self.normal) > 1:
                self.normal = np.tensordot(self.when, self.normal, 1)
        self._bounds = self.when @ bounds
        self._taken = np.zeros(self._bounds.shape[1:], dtype=bool)
        self._taken[self.times < 1e-9] = True  # the present cannot be changed

    def room(self, states: Array) -> Array:
        """(2, checks, rows): how far each value is from its lower bound, and from its upper."""
        return self._bounds - (self.normal @ (self.when @ states[self.order])[..., None])[..., 0]

    def violated_now(self, states: Array) -> bool:
        if self.order == 2 or not self.times.size or self.times[0] > 0:
            return False
        lower, upper = self.room(states)[:, 0]
        return bool(max(lower.max(), -upper.min()) > 1e-6)

    def failing(self, forecast: Forecast, x: Array, states: Array) -> Array:
        """(lower, upper, coefficients) of the rows that `x` fails, and that were not given yet."""
        room = self.room(states)
        check, row = np.nonzero((np.maximum(room[0], -room[1]) > TOLERANCE) & ~self._taken)
        if not check.size:
            return np.zeros((0, 2 + forecast.size))
        self._taken[check, row] = True
        normals = self.normal[check % len(self.normal), row]
        coefficients = forecast.coefficients(self.order, self.when[check], normals)
        return np.hstack([(room[:, check, row] + coefficients @ x).T, coefficients])


def solve(forecast: Forecast, checks: list[Checks]) -> Array | None:
    """The cheapest x that passes, if any does. Few rows bind, so they join as they fail."""
    weights = forecast.now.weights
    rows = np.zeros((1 + len(weights), 2 + forecast.size))  # the weights' sum, then their signs
    rows[:, 2 : 2 + len(weights)] = np.vstack([forecast.to_change.sum(axis=0), forecast.to_change])
    rows[1:, 0], rows[1:, 1] = -weights, _ENDLESS
    while (x := _least(forecast.gradient, rows)) is not None:
        states = forecast.states(x)
        failed = np.vstack([one.failing(forecast, x, states) for one in checks])
        if not len(failed):
            break
        # A millisecond ahead the coefficients are so small that DAQP would take them for zero.
        rows = np.vstack([rows, failed / np.abs(failed[:, 2:]).max(axis=1, keepdims=True)])
    return x


def interpolation(wanted: Array, known: Array) -> Array:
    """The matrix that takes values at the `known` times to the `wanted` ones, linearly."""
    rows = np.arange(len(known))
    return (1 - np.abs(np.interp(wanted, known, rows)[:, None] - rows)).clip(0)


def _least(gradient: Array, rows: Array) -> Array | None:
    """Unknowns that no row touches stay at zero, and out of the problem."""
    used = rows[:, 2:].any(axis=0)
    lower, upper = rows[:, :2].T.clip(-_ENDLESS, _ENDLESS).copy()
    sense = np.zeros(len(rows), np.intc)
    sense[0] = _EQUALITY
    matrix = np.ascontiguousarray(rows[:, 2:][:, used])
    x = np.zeros(len(gradient))
    x[used], _, status, _ = require("daqp", "a motion with constraints").solve(
        np.eye(used.sum()), gradient[used], matrix, upper, lower, sense, primal_tol=TOLERANCE
    )
    return x if status > 0 else None
