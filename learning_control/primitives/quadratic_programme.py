"""Model predictive control of a blend: its quadratic programme (Krug and Dimitrov 2015).

A plan decides the change of the weights and, for each joint and each of 8 steps, a free input:
where the spring rests. The first step lasts 10 ms and is checked every millisecond. The others grow
longer, where the paper's stay at 10 ms, so that there is time to brake or swerve gently. One more
input for each joint, its restraint, takes away a share of the learned input. With it, standing
still is always a plan, which inputs held over long steps could not express.
"""

import itertools
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import require
from learning_control.primitives import blending, transformation_system
from learning_control.primitives.constraints import SLACK, Rows

PERIOD = 0.01  # s from one plan to the next
STEPS = 8
INPUT_COST = 1.0  # against the squared deviation
INPUT_CHANGE_COST = 1.0  # in (1 / w)²
RESTRAINT_COST = 100.0  # in the path's squared extent: it is the last resort
_FIRST_CHECKS = 10
RESERVE = 0.7  # the share of an acceleration limit that later steps may count on
TOLERANCE = 1e-10
_ENDLESS = 1e30  # DAQP's infinity
_AT_UPPER, _AT_LOWER, _EQUALITY = 1, 3, 5  # DAQP's codes for a row that binds


class Situation(NamedTuple):
    """What one plan starts from."""

    shown: Array  # each demonstration over the horizon (3, n, demonstrations, joints)
    weights: Array
    spring: Array  # deviation, its rate, and the last free input (3, joints)


class Decision(NamedTuple):
    """What to hold for the next period."""

    weights: Array
    free_input: Array  # (joints,)
    restraint: Array  # (joints,)


class Horizon:
    """Looks `length` s ahead for a motion whose spring has the frequency `w`.

    The cost sums the squared deviation, the free input and its change. Completing its square once
    splits it into the best inputs without constraints, and departures that cost their own square.
    """

    def __init__(self, length: float, w: float, spread: float, extent: float) -> None:
        later = np.geomspace(PERIOD, length, 3 * (STEPS - 1) + 1)
        self.times = np.r_[np.linspace(0, PERIOD, _FIRST_CHECKS, endpoint=False), later]
        edges = np.r_[0.0, later[::3]]
        since = self.times[:, None] - edges
        stepped = transformation_system.response(w, since.clip(0))[..., 2] * (since > 0)[..., None]
        # How one joint's deviation (3, n) answers its spring's three values, then its inputs.
        self.unforced = transformation_system.response(w, self.times).transpose(1, 0, 2) * [1, 1, 0]
        answer = np.dstack([self.unforced, -np.diff(stepped, axis=1).transpose(2, 0, 1)])

        scale = np.outer([1.0, blending.VELOCITY_TIME / w], np.sqrt(np.gradient(self.times)))
        tracking = (answer[:2] * scale[..., None]).reshape(-1, STEPS + 3)
        spans, inputs = np.diff(edges)[:, None], np.eye(STEPS + 3)[2:]
        effort = np.sqrt(INPUT_COST * spans) * inputs[1:]
        change = np.sqrt(INPUT_CHANGE_COST / spans) / w * np.diff(inputs, axis=0)
        terms = np.vstack([tracking, effort, change]) * np.sqrt(w)
        cost = terms.T @ terms

        self.best_inputs = -np.linalg.solve(cost[3:, 3:], cost[3:, :3])  # (STEPS, 3)
        self.departures = _whitening(cost[3:, 3:])
        self.spring_cost = cost[:3, :3] + cost[:3, 3:] @ self.best_inputs
        self.from_spring = self.unforced + answer[..., 3:] @ self.best_inputs
        self.from_departure = answer[..., 3:] @ self.departures
        self.restraint_unit = (RESTRAINT_COST * extent**2 + 1e-6) ** -0.5
        self.reluctance = spread * blending.LAG / (w * PERIOD)


class Forecast:
    """The states (3, n, joints), linear in unknowns x whose cost is |x|² / 2 + gradient . x.

    x holds one value for each demonstration, then (STEPS + 1, joints): departures and restraint.
    """

    def __init__(self, horizon: Horizon, now: Situation) -> None:
        self._horizon, self.now = horizon, now
        count, joints = now.shown.shape[2:]
        self.size = count + (STEPS + 1) * joints
        # A change of the weights moves the blend, and the deviation takes up the difference.
        taken_up = -now.shown[:2, 0]
        weighted = np.tensordot(horizon.spring_cost[:2, :2], taken_up, 1)
        curvature = (taken_up @ weighted.swapaxes(1, 2)).sum(axis=0)
        self.to_change = _whitening(curvature + horizon.reluctance * np.eye(count))
        self._spring_per_weight = self.to_change.T @ taken_up
        self.gradient = np.zeros(self.size)
        pull = horizon.spring_cost[:2] @ now.spring
        self.gradient[:count] = np.einsum("odj,oj->d", self._spring_per_weight, pull)

        nominal = now.weights @ now.shown
        self._drift = nominal + horizon.from_spring @ now.spring
        self._per_weight = self.to_change.T @ now.shown
        self._per_weight += np.tensordot(horizon.from_spring[..., :2], self._spring_per_weight, 1)
        self._per_restraint = horizon.unforced[..., 1:2] * nominal[1, 0] - nominal
        self._per_restraint[0] += nominal[0, 0]
        self._per_restraint *= horizon.restraint_unit

    def states(self, x: Array) -> Array:
        change, departures, restraint = self._split(x)
        steered = self._horizon.from_departure @ departures + restraint * self._per_restraint
        return self._drift + change @ self._per_weight + steered

    def coefficients(self, order: int, when: Array, normals: Array) -> Array:
        """How x moves `normals` (m, joints) . derivative `order`, at times picked by (m, n)."""
        by_weight = np.einsum("mdj,mj->md", np.tensordot(when, self._per_weight[order], 1), normals)
        by_departure = (when @ self._horizon.from_departure[order])[..., None] * normals[:, None]
        by_restraint = when @ self._per_restraint[order] * normals
        return np.hstack([by_weight, by_departure.reshape(len(when), -1), by_restraint])

    def decision(self, x: Array) -> Decision:
        change, departures, restraint = self._split(x)
        horizon, weights = self._horizon, (self.now.weights + self.to_change @ change).clip(0)
        free_input = horizon.best_inputs[0] @ self.now.spring + horizon.departures[0] @ departures
        free_input += horizon.best_inputs[0, :2] @ (change @ self._spring_per_weight)
        return Decision(weights / weights.sum(), free_input, restraint * horizon.restraint_unit)

    def _split(self, x: Array) -> tuple[Array, Array, Array]:
        count = len(self.to_change)
        inputs = x[count:].reshape(STEPS + 1, -1)
        return x[:count], inputs[:-1], inputs[-1]


def _whitening(cost: Array) -> Array:
    """The matrix T for which T' cost T is the identity."""
    return np.linalg.inv(np.linalg.cholesky(cost)).T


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
        self.shape = self._bounds.shape[1:]
        self._taken = np.zeros(self.shape, dtype=bool)
        self._taken[self.times < 1e-9] = True  # the present cannot be changed

    def room(self, states: Array) -> Array:
        """(2, checks, rows): how far each value is from its lower bound, and from its upper."""
        return self._bounds - (self.normal @ (self.when @ states[self.order])[..., None])[..., 0]

    def violated_now(self, states: Array) -> bool:
        if self.order == 2 or not self.times.size or self.times[0] > 0:
            return False
        lower, upper = self.room(states)[:, 0]
        return bool(max(lower.max(), -upper.min()) > SLACK)

    def failing(self, states: Array) -> Array:
        """Which rows (checks, rows) the `states` fail."""
        room = self.room(states)
        return np.maximum(room[0], -room[1]) > TOLERANCE

    def take(
        self, wanted: Array, forecast: Forecast, x: Array, states: Array
    ) -> tuple[Array, Array]:
        """Those of the `wanted` rows that were not given yet, about `x` and its `states`.

        Returns their flat indices, and for each its lower bound, upper bound and coefficients.
        """
        check, row = np.nonzero(wanted & ~self._taken)
        if not check.size:
            return check, np.zeros((0, 2 + forecast.size))
        self._taken[check, row] = True
        normals = self.normal[check % len(self.normal), row]
        coefficients = forecast.coefficients(self.order, self.when[check], normals)
        rows = np.hstack([(self.room(states)[:, check, row] + coefficients @ x).T, coefficients])
        # A millisecond ahead the coefficients are so small that DAQP would take them for zero.
        rows /= np.abs(coefficients).max(axis=1, keepdims=True)
        return check * self.shape[1] + row, rows


class Solver:
    """Finds the cheapest x that passes all checks. Few rows bind, so they join as they fail.

    Each solution starts from the rows that bound the last, which are nearly the same.
    """

    def __init__(self) -> None:
        self._daqp = require("daqp", "a motion with constraints")
        self._bound: list[Array] = []  # for each of the checks, DAQP's code of each row

    def solve(self, forecast: Forecast, checks: list[Checks]) -> Array | None:
        weights = forecast.now.weights
        rows = np.zeros((1 + len(weights), 2 + forecast.size))  # the weights' sum, then their signs
        changes = np.vstack([forecast.to_change.sum(axis=0), forecast.to_change])
        rows[:, 2 : 2 + len(weights)] = changes
        rows[1:, 0], rows[1:, 1] = -weights, _ENDLESS
        sense = np.r_[_EQUALITY, np.zeros(len(weights))]

        before, self._bound = self._bound, [np.zeros(one.shape) for one in checks]
        if [codes.shape for codes in before] != [one.shape for one in checks]:
            before = self._bound
        x: Array = np.zeros(forecast.size)
        states, wanted = forecast.states(x), [codes > 0 for codes in before]
        origins = []  # of the checks' rows: the checks' index, flat indices, and the first row
        for attempt in itertools.count():
            count = len(rows)
            for index, one in enumerate(checks):
                taken, more = one.take(wanted[index], forecast, x, states)
                origins.append((index, taken, len(rows)))
                rows, sense = np.vstack([rows, more]), np.r_[sense, before[index].flat[taken]]
            if attempt and len(rows) == count:
                break
            found = self._least(forecast.gradient, rows, sense)
            if found is None:
                return None
            x, sense = found
            states = forecast.states(x)
            wanted = [one.failing(states) for one in checks]
        for index, taken, first in origins:
            self._bound[index].flat[taken] = sense[first : first + len(taken)]
        return x

    def _least(self, gradient: Array, rows: Array, sense: Array) -> tuple[Array, Array] | None:
        """x, and which rows bind. Unknowns that no row touches stay at zero, and are left out."""
        used = rows[:, 2:].any(axis=0)
        lower, upper = rows[:, :2].T.clip(-_ENDLESS, _ENDLESS).copy()
        problem = np.eye(used.sum()), gradient[used], np.ascontiguousarray(rows[:, 2:][:, used])
        is_bounded = np.abs(np.where(sense == _AT_LOWER, lower, upper)) < _ENDLESS**0.5
        x = np.zeros(len(gradient))
        # A start from rows that depend on each other can fail where one from none does not.
        for start in (sense * is_bounded, sense * (sense == _EQUALITY)):
            x[used], _, status, details = self._daqp.solve(
                *problem, upper, lower, start.astype(np.intc), primal_tol=TOLERANCE
            )
            if status > 0:
                binding = np.select(
                    [details["lam"] > 0, details["lam"] < 0], [_AT_UPPER, _AT_LOWER]
                )
                return x, np.r_[_EQUALITY, binding[1:]]
        return None


def interpolation(wanted: Array, known: Array) -> Array:
    """The matrix that takes values at the `known` times to the `wanted` ones, linearly."""
    rows = np.arange(len(known))
    return (1 - np.abs(np.interp(wanted, known, rows)[:, None] - rows)).clip(0)
