"""The quadratic programme of a constrained motion (Krug and Dimitrov 2015), solved by DAQP.

Its unknowns are the change of the weights and, for each joint and each of 8 steps, a free input:
where the spring rests. The first step lasts 10 ms and is checked every millisecond. The others
grow longer, where the paper's stay at 10 ms, so that there is time to brake or swerve gently.
One more unknown for each joint, its restraint, takes away a share of the learned input. With it,
standing still is always a plan, which inputs held over long steps could not express.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import require
from learning_control.primitives import blending, spring
from learning_control.primitives.constraints import Constraint, Rows

PERIOD = 0.01  # s from one plan to the next
STEPS = 8
INPUT_COST = 1.0  # against the squared deviation
INPUT_CHANGE_COST = 1.0  # in (1 / w)²
RESTRAINT_COST = 100.0  # in the path's squared extent: it is the last resort
RESERVE = 0.7  # the share of an acceleration limit that later steps may count on
TOLERANCE = 1e-8
_FIRST_CHECKS = 10
_EQUALITY = 5  # DAQP's code for it


class Situation(NamedTuple):
    """What one plan starts from."""

    clock: float  # s since the motion began
    shown: Array  # each demonstration over the horizon (3, n, demonstrations, joints)
    weights: Array
    spring: Array  # deviation, its rate, and the last free input (3, joints)
    guess: Array  # the deviation expected over the horizon (2, n, joints)


class Forecast(NamedTuple):
    """The states over the horizon, which are linear in the unknowns."""

    drift: Array  # with all unknowns at zero (3, n, joints)
    per_weight: Array  # (3, n, demonstrations, joints)
    per_input: Array  # (3, n, STEPS + 1, joints); the last input is the restraint


class Solution(NamedTuple):
    weights: Array
    free_input: Array  # (joints,), to hold for the next period
    restraint: Array  # (joints,), likewise
    deviation: Array  # (2, n, joints), as planned


class Horizon:
    """Looks `length` s ahead for a motion whose spring has the frequency `w`."""

    def __init__(self, length: float, w: float, spread: float, extent: float) -> None:
        self._daqp = require("daqp", "a motion with constraints")
        later = np.geomspace(PERIOD, length, 3 * (STEPS - 1) + 1)
        self.times = np.r_[np.linspace(0, PERIOD, _FIRST_CHECKS, endpoint=False), later]
        edges = np.r_[0.0, later[::3]]
        since = self.times[:, None] - edges
        stepped = spring.response(w, since.clip(0))[..., 2] * (since > 0)[..., None]
        # How the deviation (3, n) answers the present state (2) and the inputs (STEPS).
        self._from_state = spring.response(w, self.times)[..., :2].transpose(1, 0, 2)
        self._from_input = (stepped[:, :-1] - stepped[:, 1:]).transpose(2, 0, 1)

        # One joint's cost as a quadratic form in (deviation, rate, last input, inputs).
        answer = np.dstack([self._from_state, 0 * self._from_input[..., :1], self._from_input])
        scale = np.outer([1.0, blending.VELOCITY_TIME / w], np.sqrt(np.gradient(self.times)))
        tracking = (answer[:2] * scale[..., None]).reshape(-1, STEPS + 3)
        spans, inputs = np.diff(edges)[:, None], np.eye(STEPS + 3)[2:]
        effort = np.sqrt(INPUT_COST * spans) * inputs[1:]
        change = np.sqrt(INPUT_CHANGE_COST / spans) / w * np.diff(inputs, axis=0)
        terms = np.vstack([tracking, effort, change]) * np.sqrt(w)
        self._cost = terms.T @ terms
        self._restraint_cost = RESTRAINT_COST * extent**2 + 1e-6
        self._reluctance = spread * blending.LAG / (w * PERIOD)

    def solve(self, now: Situation, constraints: Sequence[Constraint]) -> Solution | str:
        """The best plan, or the reason why there is none."""
        forecast = self._forecast(now)
        guess = now.weights @ now.shown[:2] + now.guess
        blocks = []
        for constraint in constraints:
            active = self._active(now.clock, constraint.during)
            for rows in constraint.rows(now.clock + self.times, guess):
                table = self._tabulate(rows, forecast)
                excess = max(table[0, :, 0].max(), -table[0, :, 1].min())
                if rows.order < 2 and active[0] and excess > 1e-6:
                    return f"{constraint} is already violated"
                blocks.append(table[1:][active[1:]].reshape(-1, table.shape[2]))
        best = self._minimise(now, np.vstack(blocks))
        if best is None:
            return f"no motion meets all the constraints in the next {self.times[-1]:.2g} s"
        change, inputs = best[: len(now.weights)], best[len(now.weights) :].reshape(STEPS + 1, -1)
        weights = (now.weights + change).clip(0)
        states = forecast.drift + change @ forecast.per_weight
        states += np.einsum("onsj,sj->onj", forecast.per_input, inputs)
        deviation = (states - weights @ now.shown)[:2]
        return Solution(weights / weights.sum(), inputs[0], inputs[-1], deviation)

    def _forecast(self, now: Situation) -> Forecast:
        nominal = now.weights @ now.shown
        learned = nominal - self._from_state[..., 1:] * nominal[1, 0]
        learned[0] -= nominal[0, 0]
        per_input = np.empty((3, len(self.times), STEPS + 1, nominal.shape[2]))
        per_input[:, :, :-1], per_input[:, :, -1] = self._from_input[..., None], -learned
        per_weight = now.shown - np.tensordot(self._from_state, now.shown[:2, 0], 1)
        return Forecast(nominal + self._from_state @ now.spring[:2], per_weight, per_input)

    def _tabulate(self, rows: Rows, forecast: Forecast) -> Array:
        """(n, rows, 2 + unknowns): the bounds on each row, then its coefficients."""
        drift, per_weight, per_input = (part[rows.order] for part in forecast)
        value = (rows.normal @ drift[..., None])[..., 0]
        share = np.where(self.times > PERIOD, RESERVE, 1)[:, None] if rows.order == 2 else 1
        by_weight = rows.normal @ per_weight.swapaxes(1, 2)
        by_input = (per_input[:, None] * rows.normal[:, :, None]).reshape(*value.shape, -1)
        return np.dstack(
            [share * rows.lower - value, share * rows.upper - value, by_weight, by_input]
        )

    def _active(self, clock: float, during: tuple[float, float]) -> Array:
        """A span begins at the last check before it, so that none falls between two checks."""
        times = clock + self.times
        return (np.r_[times[1:], times[-1]] > during[0] + 1e-9) & (times <= during[1] + 1e-9)

    def _objective(self, now: Situation) -> tuple[Array, Array]:
        count, joints = now.shown.shape[2:]
        per_weight = -now.shown[:2, 0]
        pull = self._cost[:, :3] @ now.spring
        coupling = np.tensordot(self._cost[:, :2], per_weight, 1).swapaxes(1, 2).reshape(-1, count)
        flat = per_weight.swapaxes(1, 2).reshape(-1, count)
        hessian = self._restraint_cost * np.eye(count + (STEPS + 1) * joints)
        inputs = slice(count, -joints)
        hessian[:count, :count] = flat.T @ coupling[: 2 * joints] + self._reluctance * np.eye(count)
        hessian[inputs, :count] = coupling[3 * joints :]
        hessian[:count, inputs] = coupling[3 * joints :].T
        hessian[inputs, inputs] = np.kron(self._cost[3:, 3:], np.eye(joints))
        return hessian, np.r_[pull[:2].ravel() @ flat, pull[3:].ravel(), np.zeros(joints)]

    def _minimise(self, now: Situation, table: Array) -> Array | None:
        """`table` has rows (lower, upper, coefficients). Few bind, so they join as they fail."""
        hessian, gradient = self._objective(now)
        count = len(now.weights)
        simplex = np.zeros((count + 1, table.shape[1]))
        simplex[0, 2 : 2 + count] = 1.0
        simplex[1:, : 2 + count] = np.c_[-now.weights, np.full(count, np.inf), np.eye(count)]
        chosen = (table[:, 0] > 0) | (table[:, 1] < 0)
        while True:
            rows = np.vstack([simplex, table[chosen]])
            # A millisecond ahead the coefficients are so small that DAQP would take them for zero.
            rows /= np.abs(rows[:, 2:]).max(axis=1, keepdims=True)
            lower, upper = rows[:, :2].T.clip(-1e30, 1e30).copy()
            sense = np.zeros(len(rows), np.intc)
            sense[0] = _EQUALITY
            best, _, status, _ = self._daqp.solve(
                hessian, gradient, rows[:, 2:].copy(), upper, lower, sense, primal_tol=1e-10
            )
            if status < 1:
                return None
            value = table[:, 2:] @ best
            failed = ~chosen & (np.maximum(table[:, 0] - value, value - table[:, 1]) > TOLERANCE)
            if not failed.any():
                return best
            chosen |= failed
