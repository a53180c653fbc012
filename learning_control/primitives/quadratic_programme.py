"""The quadratic programme of predictive control (after Krug and Dimitrov 2015).

A plan decides the change of the blend's weights and, for each joint and each of 8 steps, a free
input, which is where the spring rests. It minimises the squared deviation from the blend, the free
input and its change, within the constraints' half-spaces.

It departs from the paper in two ways. The first step lasts 10 ms and is checked every millisecond,
but the others grow longer, so that there is time to brake or swerve gently. And each joint has one
more input, its attenuation, which takes away a share of the forcing term. With that, standing still
is always a plan, which inputs that are held over long steps could not express.

The unknowns x are whitened, so that the cost is |x|² / 2 + gradient . x. In their order:

    (demonstrations,)    the change of the weights
    (8, joints)          the free inputs' departures from what is best without constraints
    (joints,)            the attenuations
"""

import itertools
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import require
from learning_control.primitives import blending, transformation_system
from learning_control.primitives.constraints import ACCELERATION, SLACK, LinearBounds

PLANNING_PERIOD = 0.01  # s from one plan to the next, as in the paper

_STEPS = 8  # within the paper's 5 to 10
_FIRST_STEP_CHECKS = 10  # one for each tick of a controller at 1 kHz
_LATER_STEP_CHECKS = 3
_INPUT_COST = 1.0  # against the squared deviation
_INPUT_CHANGE_COST = 1.0  # likewise, for the change within the spring's time constant
_ATTENUATION_COST = 100.0  # in the path's squared extent: it is the last resort
# The share of an acceleration limit that later steps may count on. The rest lets the next plan,
# which is checked more finely, still be feasible.
_ACCELERATION_RESERVE = 0.7
_TOLERANCE = 1e-10  # by which a solution may pass a bound: far within SLACK
_MANY_ROWS = 64  # from which one factorisation takes longer than all else in a round
_GROUP_SIZE = 6  # joints that are then solved for at once: with fewer, the calls cost more

_INFINITY = 1e30  # DAQP's
_FREE, _AT_UPPER, _AT_LOWER, _EQUALITY = 0, 1, 3, 5  # DAQP's codes for the state of a row


class FirstInputs(NamedTuple):
    """What a plan holds for the next period.

    Attributes:
        weights: (demonstrations,) of the blend.
        rest: (joints,), the free input in rad or m.
        attenuation: (joints,), the share of the forcing term that is withheld.
    """

    weights: Array
    rest: Array
    attenuation: Array


class ProgrammeRows(NamedTuple):
    """Some rows of the programme, which come from one constraint's bounds.

    Attributes:
        indices: (m,), the flat index of each among those bounds.
        rows: (m, 2 + size) of the lower bound, the upper bound and the coefficients of x.
        joints: (m, joints), whether each row depends on each joint.
    """

    indices: Array
    rows: Array
    joints: Array


class Horizon:
    """The part of the programme that is the same for each plan and each joint.

    Completing the square of the cost once splits it into the best inputs without constraints, and
    departures from them that cost their own square.

    Args:
        length: How far it looks ahead, in s.
        w: The spring's natural frequency in rad/s.
        spread: The mean squared distance of the demonstrations from their mean.
        extent: The path's widest range, in rad or m.

    Attributes:
        times: (n,) in s from now, at which constraints are checked.
        unforced: (3, n, 3), a joint's deviation for its spring's state, with no input.
        from_spring: The same under the best inputs.
        from_departure: (3, n, steps), what each departure adds to that.
        best_inputs: (steps, 3), for the spring's state.
        departure_inputs: (steps, steps), what each departure adds to them.
        spring_cost: (3, 3), the quadratic form of the spring's state under the best inputs.
        attenuation_unit: The attenuation for an unknown of one.
        weight_change_cost: For a squared change of the weights.
    """

    def __init__(self, length: float, w: float, spread: float, extent: float) -> None:
        first = np.linspace(0, PLANNING_PERIOD, _FIRST_STEP_CHECKS, endpoint=False)
        later = np.geomspace(PLANNING_PERIOD, length, _LATER_STEP_CHECKS * (_STEPS - 1) + 1)
        self.times = np.concatenate([first, later])
        edges = np.append(0.0, later[::_LATER_STEP_CHECKS])

        # An input that is held over a step is one step function minus the next.
        since = self.times[:, None] - edges
        step_responses = transformation_system.transition(w, since.clip(0))[..., 2]
        step_responses[since <= 0] = 0.0
        from_inputs = -np.diff(step_responses, axis=1).transpose(2, 0, 1)
        self.unforced = transformation_system.transition(w, self.times).transpose(1, 0, 2)
        self.unforced[..., 2] = 0.0  # the last plan's input has ended
        response = np.dstack([self.unforced, from_inputs])

        cost = self._cost(response, np.diff(edges)[:, None], w)
        self.best_inputs = -np.linalg.solve(cost[3:, 3:], cost[3:, :3])
        self.departure_inputs = _whitening(cost[3:, 3:])
        self.spring_cost = cost[:3, :3] + cost[:3, 3:] @ self.best_inputs
        self.from_spring = self.unforced + from_inputs @ self.best_inputs
        self.from_departure = from_inputs @ self.departure_inputs
        self.attenuation_unit = (_ATTENUATION_COST * extent**2 + SLACK) ** -0.5
        self.weight_change_cost = spread * blending.WEIGHT_LAG / (w * PLANNING_PERIOD)

    def _cost(self, response: Array, step_lengths: Array, w: float) -> Array:
        """The cost as a quadratic form of one joint's three spring values and then its inputs."""
        size = 3 + _STEPS
        quadrature = np.sqrt(np.gradient(self.times))
        scale = np.outer([1.0, blending.VELOCITY_WEIGHT / w], quadrature)
        deviation = (response[:2] * scale[..., None]).reshape(-1, size)
        inputs = np.eye(size)[2:]  # the last plan's, and then this one's
        effort = np.sqrt(_INPUT_COST * step_lengths) * inputs[1:]
        change = np.sqrt(_INPUT_CHANGE_COST / step_lengths) / w * np.diff(inputs, axis=0)
        residuals = np.vstack([deviation, effort, change]) * np.sqrt(w)
        return residuals.T @ residuals


class Forecast:
    """The states over the horizon, as a linear function of the unknowns x of one plan.

    Args:
        horizon: Whose n times it covers.
        demonstrations: (3, n, demonstrations, joints), the state of each at those times.
        weights: (demonstrations,), the present blend.
        spring: (3, joints) of the deviation, its rate and the last free input.

    Attributes:
        joints: How many there are.
        size: Of x.
        gradient: (size,) of the cost at x = 0.
        to_weight_change: (demonstrations, demonstrations), from the first unknowns.
    """

    def __init__(
        self, horizon: Horizon, demonstrations: Array, weights: Array, spring: Array
    ) -> None:
        self._horizon = horizon
        self.weights = weights
        self._spring = spring
        count, joints = demonstrations.shape[2:]
        self.joints = joints
        self.size = count + (_STEPS + 1) * joints

        # A change of the weights moves the blend, and the deviation takes up the difference.
        taken_up = -demonstrations[:2, 0]
        weighted = np.tensordot(horizon.spring_cost[:2, :2], taken_up, 1)
        curvature = (taken_up @ weighted.swapaxes(1, 2)).sum(axis=0)
        self.to_weight_change = _whitening(curvature + horizon.weight_change_cost * np.eye(count))
        self._spring_per_weight = self.to_weight_change.T @ taken_up
        spring_gradient = horizon.spring_cost[:2] @ spring
        self.gradient = np.zeros(self.size)
        # Summed over the orders of derivative o and the joints j, for each demonstration d.
        self.gradient[:count] = np.einsum("odj,oj->d", self._spring_per_weight, spring_gradient)

        blend = weights @ demonstrations
        self._unconstrained = blend + horizon.from_spring @ spring
        self._per_weight = self.to_weight_change.T @ demonstrations
        self._per_weight += np.tensordot(horizon.from_spring[..., :2], self._spring_per_weight, 1)
        # With no forcing term at all, the blend would coast to rest where it now is.
        coasting = horizon.unforced[..., 1:2] * blend[1, 0]
        coasting[0] += blend[0, 0]
        self._per_attenuation = (coasting - blend) * horizon.attenuation_unit

    def states(self, x: Array) -> Array:
        """The position, velocity and acceleration (3, n, joints) for the unknowns `x`."""
        change, departures, attenuation = self._split(x)
        steered = self._horizon.from_departure @ departures + attenuation * self._per_attenuation
        return self._unconstrained + change @ self._per_weight + steered

    def scaled_rows(
        self, order: int, sampling: Array, checks: Array, normals: Array, limits: Array
    ) -> Array:
        """The programme's m rows for lower <= normal . (a change of a derivative) <= upper.

        Each is scaled to a largest coefficient of one. A millisecond ahead, the coefficients are
        so small that DAQP would otherwise take them for zero.

        Args:
            order: Of the derivative.
            sampling: (checks, n), which takes values at the horizon's times to those of the checks.
            checks: (m,), the index of each row's check.
            normals: (m, joints).
            limits: (m, 2) of lower and upper.

        Returns:
            (m, 2 + size) of the lower bound, the upper bound and the coefficients of x.
        """
        per_weight = np.tensordot(sampling, self._per_weight[order], 1)[checks]
        by_weight = (per_weight @ normals[:, :, None])[:, :, 0]
        per_departure = (sampling @ self._horizon.from_departure[order])[checks]
        by_attenuation = (sampling @ self._per_attenuation[order])[checks] * normals
        largest_by_departure = np.abs(per_departure).max(axis=1) * np.abs(normals).max(axis=1)
        largest = np.abs(np.column_stack([by_weight, largest_by_departure, by_attenuation]))
        scale = 1 / largest.max(axis=1, keepdims=True)
        # The outer product of steps s and joints j, for each row m.
        by_departure = np.einsum("ms,mj->msj", per_departure * scale, normals)
        parts = [limits * scale, by_weight * scale, by_departure.reshape(len(normals), -1)]
        return np.hstack([*parts, by_attenuation * scale])

    def first_inputs(self, x: Array) -> FirstInputs:
        """What the solution `x` holds for the next period."""
        horizon = self._horizon
        change, departures, attenuation = self._split(x)
        weights = (self.weights + self.to_weight_change @ change).clip(0)
        rest = horizon.best_inputs[0] @ self._spring + horizon.departure_inputs[0] @ departures
        rest += horizon.best_inputs[0, :2] @ (change @ self._spring_per_weight)
        return FirstInputs(weights / weights.sum(), rest, attenuation * horizon.attenuation_unit)

    def _split(self, x: Array) -> tuple[Array, Array, Array]:
        count = len(self.weights)
        inputs = x[count:].reshape(_STEPS + 1, -1)
        return x[:count], inputs[:-1], inputs[-1]


class SampledBounds:
    """A constraint's bounds, at those of the horizon's times at which it holds.

    The two ends of its span are checked too, so that a short span cannot fall between two checks.

    Args:
        bounds: At all of the `times`.
        times: (n,) in s from now.
        span: From and until when the constraint holds, in s from now.

    Attributes:
        shape: (checks, rows).
    """

    def __init__(self, bounds: LinearBounds, times: Array, span: Array) -> None:
        self._order = bounds.order
        self._normal = bounds.normal
        limits = np.empty((2, len(times), bounds.normal.shape[1]))
        limits[0] = bounds.lower
        limits[1] = bounds.upper
        limits = limits.clip(-_INFINITY, _INFINITY)
        if bounds.order == ACCELERATION:
            limits[:, times > PLANNING_PERIOD] *= _ACCELERATION_RESERVE

        self._times = times
        self._sampling = np.eye(len(times))
        if span[0] > 0 or span[1] < times[-1]:
            within = np.unique(times.clip(*span))
            self._times = within[(within >= 0) & (within <= times[-1])]
            self._sampling = interpolation_matrix(self._times, times)
            if len(self._normal) > 1:
                self._normal = np.tensordot(self._sampling, self._normal, 1)
        self._limits = self._sampling @ limits
        self.shape = self._limits.shape[1:]
        self._is_taken = np.zeros(self.shape, dtype=bool)
        self._is_taken[self._times < 1e-9] = True  # the present cannot be changed

    def is_violated_now(self, states: Array) -> bool:
        """Whether the first of the positions and velocities `states` (2, n, joints) is outside."""
        if self._order == ACCELERATION or not self._times.size or self._times[0] > 0:
            return False
        to_lower, to_upper = self._distances(states)[:, 0]
        return bool(max(to_lower.max(), -to_upper.min()) > SLACK)

    def violated(self, states: Array) -> Array:
        """Which rows (checks, rows) the `states` (3, n, joints) violate."""
        to_lower, to_upper = self._distances(states)
        return np.maximum(to_lower, -to_upper) > _TOLERANCE

    def take_rows(
        self, wanted: Array, forecast: Forecast, unconstrained: Array
    ) -> ProgrammeRows | None:
        """Build those of the `wanted` rows of the programme that have not been taken yet, if any.

        Args:
            wanted: (checks, rows) of truth values.
            forecast: Of this plan.
            unconstrained: Its states (3, n, joints) for x = 0.
        """
        check, row = np.nonzero(wanted & ~self._is_taken)
        if not check.size:
            return None
        self._is_taken[check, row] = True
        normals = self._normal[check % len(self._normal), row]
        limits = self._distances(unconstrained)[:, check, row].T
        rows = forecast.scaled_rows(self._order, self._sampling, check, normals, limits)
        return ProgrammeRows(check * self.shape[1] + row, rows, normals != 0)

    def _distances(self, states: Array) -> Array:
        """The lower and the upper bound minus the value, (2, checks, rows)."""
        sampled = self._sampling @ states[self._order]
        if len(self._normal) == 1:  # one product is far quicker than one for each check
            return self._limits - sampled @ self._normal[0].T
        return self._limits - (self._normal @ sampled[..., None])[..., 0]


class ActiveSetSolver:
    """Finds the cheapest x within all bounds, with DAQP.

    Few rows are ever active, so a row joins the programme only once a solution violates it. Each
    plan starts from the rows that were active in the last, which are nearly the same.

    Each round factorises all the active rows, which is slow if there are many. Then the later
    rounds hold the weights, which leaves small, independent programmes for the joints of the new
    rows. The weights answer to those rows in the next plan.
    """

    def __init__(self) -> None:
        self._daqp = require("daqp", "a motion with constraints")
        self._last_codes: list[Array] = []  # DAQP's code of each row of each of the bounds
        self._memory = np.empty((0, 0))

    def solve(self, forecast: Forecast, all_bounds: list[SampledBounds]) -> Array | None:
        """The unknowns x (size,) of the best plan; None if no plan is feasible."""
        last_codes = self._last_codes
        self._last_codes = [np.full(bounds.shape, _FREE) for bounds in all_bounds]
        if [last.shape for last in last_codes] != [bounds.shape for bounds in all_bounds]:
            last_codes = self._last_codes

        rows, codes = self._rows_for_weights(forecast)
        joints = np.zeros((len(rows), forecast.joints), dtype=bool)
        x: Array = np.zeros(forecast.size)
        unconstrained = forecast.states(x)
        wanted = [last != _FREE for last in last_codes]
        origins = []  # for each block of rows: the index of its bounds, its indices, its first row
        for attempt in itertools.count():
            first_new = len(rows)
            for index, bounds in enumerate(all_bounds):
                if new := bounds.take_rows(wanted[index], forecast, unconstrained):
                    origins.append((index, new.indices, len(rows)))
                    rows = self._appended(rows, new.rows)
                    joints = np.vstack([joints, new.joints])
                    codes = np.append(codes, last_codes[index].flat[new.indices])
            if attempt and len(rows) == first_new:
                break
            solution = None
            if attempt and first_new > _MANY_ROWS:
                solution = self._solve_by_joints(x, rows, codes, joints, first_new)
            solution = solution or self._solve_rows(forecast.gradient, rows, codes)
            if solution is None:
                return None
            x, codes = solution
            states = forecast.states(x)
            wanted = [bounds.violated(states) for bounds in all_bounds]

        for index, indices, first in origins:
            self._last_codes[index].flat[indices] = codes[first : first + len(indices)]
        return x

    def _appended(self, rows: Array, new_rows: Array) -> Array:
        """`rows` and then `new_rows`, in memory that is kept, so that they are copied only once."""
        count = len(rows) + len(new_rows)
        if count > len(self._memory) or rows.shape[1] != self._memory.shape[1]:
            self._memory = np.empty((2 * count, rows.shape[1]))
        if rows.base is not self._memory:
            self._memory[: len(rows)] = rows
        self._memory[len(rows) : count] = new_rows
        return self._memory[:count]

    def _rows_for_weights(self, forecast: Forecast) -> tuple[Array, Array]:
        """The rows that keep the weights' sum and then their signs, and DAQP's codes for them."""
        count = len(forecast.weights)
        rows = np.zeros((1 + count, 2 + forecast.size))
        rows[0, 2 : 2 + count] = forecast.to_weight_change.sum(axis=0)
        rows[1:, 0] = -forecast.weights
        rows[1:, 1] = _INFINITY
        rows[1:, 2 : 2 + count] = forecast.to_weight_change
        return rows, np.append(_EQUALITY, np.full(count, _FREE))

    def _solve_by_joints(
        self, x: Array, rows: Array, codes: Array, joints: Array, first_new: int
    ) -> tuple[Array, Array] | None:
        """As `_solve_rows`, but with the weights held, and only for the joints of the new rows.

        `joints` (rows, joints) marks those that each row depends on.
        """
        count = joints.shape[1]
        first_input = len(x) - (_STEPS + 1) * count
        limits = rows[:, :2] - (rows[:, 2 : 2 + first_input] @ x[:first_input])[:, None]
        x = x.copy()
        codes = codes.copy()
        in_new_rows = np.asarray(joints[first_new:].any(axis=0))
        for group in _independent_groups(joints, wanted=in_new_rows):
            own_rows = np.flatnonzero(joints[:, group].any(axis=1))
            inputs = first_input + (count * np.arange(_STEPS + 1)[:, None] + group).ravel()
            part = np.hstack([limits[own_rows], rows[own_rows[:, None], 2 + inputs]])
            solution = self._solve_rows(np.zeros(len(inputs)), part, codes[own_rows])
            if solution is None:
                return None
            x[inputs], codes[own_rows] = solution
        return x, codes

    def _solve_rows(self, gradient: Array, rows: Array, codes: Array) -> tuple[Array, Array] | None:
        """x, and the code of each row. Unknowns that no row touches stay zero, and are left out."""
        is_used = rows[:, 2:].any(axis=0)
        lower, upper = rows[:, :2].T.clip(-_INFINITY, _INFINITY).copy()
        matrix = rows[:, 2:].compress(is_used, axis=1)
        is_bounded = np.abs(np.where(codes == _AT_LOWER, lower, upper)) < _INFINITY**0.5
        warm_start = np.where(is_bounded, codes, _FREE)
        cold_start = np.where(codes == _EQUALITY, codes, _FREE)
        x = np.zeros(len(gradient))
        # A start from rows that depend on each other can fail where one from none does not.
        for start in (warm_start, cold_start):
            x[is_used], _, status, details = self._daqp.solve(
                np.eye(matrix.shape[1]),
                gradient[is_used],
                matrix,
                upper,
                lower,
                start.astype(np.intc),
                primal_tol=_TOLERANCE,
            )
            if status > 0:
                multipliers = details["lam"]
                cases = [codes == _EQUALITY, multipliers > 0, multipliers < 0]
                return x, np.select(cases, [_EQUALITY, _AT_UPPER, _AT_LOWER], _FREE)
        return None


def interpolation_matrix(wanted: Array, known: Array) -> Array:
    """The matrix (m, n) that takes values at the `known` times (n,) to the `wanted` ones (m,)."""
    indices = np.arange(len(known))
    return (1 - np.abs(np.interp(wanted, known, indices)[:, None] - indices)).clip(0)


def _independent_groups(joints: Array, wanted: Array) -> list[Array]:
    """Groups of joints that share no row, and between them hold all that are `wanted` (joints,).

    `joints` (rows, joints) marks those that each row depends on. All that an obstacle or a wall
    ties to others form one group.
    """
    is_tied = joints[joints.sum(axis=1) > 1].any(axis=0)
    single = np.flatnonzero(wanted & ~is_tied)
    groups = [single[first : first + _GROUP_SIZE] for first in range(0, len(single), _GROUP_SIZE)]
    if (wanted & is_tied).any():
        groups.append(np.flatnonzero(is_tied))
    return groups


def _whitening(cost: Array) -> Array:
    """The matrix T for which T' cost T is the identity."""
    return np.linalg.inv(np.linalg.cholesky(cost)).T
