"""The search for the most informative motion.

L-BFGS moves a spline's control points to lower the `DesignCriterion`. Each limit is a penalty,
whose weight grows from one round to the next. Those rounds are dear, so they stop short of the
limits; cheap ones then find the nearest motion that keeps to them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.excitation.clearance import Clearance
from learning_control.control.excitation.criterion import DesignCriterion
from learning_control.control.excitation.spline import RESTING_POINTS, UniformSpline
from learning_control.plants import UrdfModel, UrdfRobot

# The lead-in: slow reversals, whose speed grows. They show friction near rest.
_LEAD_IN_SHARE = 0.2  # of a lap
_LONGEST_LEAD_IN = 4.0  # s
_LEAD_IN_SPEEDS = (0.05, 0.25)  # rad/s, at its start and its end
_LEAD_IN_PERIODS = (1.3, 1.9)  # s, spread over the joints so that they reverse at different times
_LEAD_IN_WEIGHT = 0.01  # the cost of a control point that strays by the lead-in's amplitude
# A lap's last seconds are enough to show inertia. Until then, gentle reversals show friction.
_BRISK_SECONDS = 10.0
_GENTLE_ACCELERATION = 2.0  # rad/s²

# Control points are counted in steps: the distance that the limits allow between two of them.
_START_SPREAD = 0.3  # steps, of the random start; it is mostly within the limits
_TRUST_REGION = 2.0  # steps that a point may move in a round, over which distances are linear
_PENALTY_WEIGHTS = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)  # one for each round
# The rounds that only restore the limits. One or two are the rule.
_REPAIR_ROUNDS = 8
_REPAIR_ITERATIONS = 40
_REPAIR_WEIGHT = 10000.0
# Samples in each span of the spline: for the dear criterion, and for the limits.
_COARSE_SAMPLES = 2
_FINE_SAMPLES = 4
_DIFFERENCE_STEP = 1e-6  # for the derivatives of torque
_PENALTY_ONSET = 0.98  # of a limit, since a penalty is always passed a little
_TORQUE_ONSET = 0.97  # and of that: shrinking takes little off a torque that is mostly weight
# Regressors that a search may compute, times joints. It bounds the work, and not the time, so
# that a slow computer designs the same motion.
_MOST_WORK = 3_000_000
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 3, 25  # in each round

_Cost = Callable[[Array], tuple[float, Array]]  # a value and its gradient


class MotionBounds(NamedTuple):
    """What a motion must keep to. Each field is (joints,).

    Attributes:
        below: The lower position limit in rad, counted from home.
        above: The upper one, likewise.
        swing: The farthest from home, in rad.
        speed: In rad/s.
        acceleration: In rad/s².
        torque: In N m.
    """

    below: Array
    above: Array
    swing: Array
    speed: Array
    acceleration: Array
    torque: Array


class ExcitationSearch:
    """Finds a spline's control points, as offsets from home.

    Its variable `x` is the flattened offsets of the points between the resting ends, in steps.

    Args:
        arm: Gives the torques.
        clearance: Gives the distances.
        spline: The knots.
        home: (joints,) in rad.
        bounds: The limits.
        seed: Of the random start.
    """

    def __init__(
        self,
        arm: UrdfModel,
        clearance: Clearance,
        spline: UniformSpline,
        home: Array,
        bounds: MotionBounds,
        seed: int,
    ) -> None:
        self._arm = arm
        self._clearance = clearance
        self._home = home
        self._bounds = bounds
        self._criterion = DesignCriterion(UrdfRobot(arm.text, arm.names))
        free = slice(RESTING_POINTS, -RESTING_POINTS)
        self._coarse = spline.sampling(_COARSE_SAMPLES)[:, :, free]
        self._fine = spline.sampling(_FINE_SAMPLES)[:, :, free]

        sample_times = np.linspace(0, spline.duration, self._fine.shape[1])[:, None]
        is_gentle = sample_times < spline.duration - _BRISK_SECONDS
        gentle = np.minimum(bounds.acceleration, _GENTLE_ACCELERATION)
        acceleration = np.where(is_gentle, gentle, bounds.acceleration)
        self._limits = np.array(np.broadcast_arrays(bounds.swing, bounds.speed, acceleration))

        random = np.random.default_rng(seed)
        point_times = spline.spacing * np.arange(1, spline.points - 2 * RESTING_POINTS + 1)
        self._is_lead_in = point_times <= min(_LEAD_IN_SHARE * spline.duration, _LONGEST_LEAD_IN)
        self._lead_in = self._slow_reversals(point_times[self._is_lead_in], random)

        step = np.minimum(bounds.speed * spline.spacing, bounds.acceleration * spline.spacing**2)
        self._step = np.tile(np.minimum(step, bounds.swing), (len(point_times), 1))
        self._step[self._is_lead_in] = np.abs(self._lead_in).max(axis=0, initial=0.0)
        self._start = _START_SPREAD * self._step * random.standard_normal(self._step.shape)
        self._start[self._is_lead_in] = self._lead_in

    def candidates(self) -> Iterator[Array]:
        """The best offsets (points, joints) that were found, and then ones nearer to the limits."""
        joints = len(self._home)
        regressors = self._coarse.shape[1] * (3 * joints + 1)  # for the criterion and its gradient
        affordable = _MOST_WORK // (regressors * joints * len(_PENALTY_WEIGHTS))
        iterations = int(np.clip(affordable, _FEWEST_ITERATIONS, _MOST_ITERATIONS))
        x = np.ravel(self._start / self._step)
        for weight in _PENALTY_WEIGHTS:
            x = self._round(x, self._objective, self._coarse, weight, iterations)
        for _ in range(_REPAIR_ROUNDS):
            distance = partial(_mean_squared_distance, x)
            x = self._round(x, distance, self._fine, _REPAIR_WEIGHT, _REPAIR_ITERATIONS)
            yield np.pad(self._offsets(x), ((RESTING_POINTS, RESTING_POINTS), (0, 0)))

    def _slow_reversals(self, time: Array, random: np.random.Generator) -> Array:
        """The lead-in's offsets (points, joints): sines that use at most half of each limit."""
        joints = len(self._home)
        bounds = self._bounds
        rate = 2 * np.pi / random.permutation(np.linspace(*_LEAD_IN_PERIODS, joints))
        speed = np.geomspace(*_LEAD_IN_SPEEDS, len(time))[:, None]
        largest = np.min([bounds.swing, bounds.speed / rate, bounds.acceleration / rate**2], axis=0)
        amplitude = np.minimum(speed / rate, largest / 2)
        return amplitude * np.sin(rate * time[:, None]) * random.choice([-1.0, 1.0], joints)

    def _round(
        self, start: Array, objective: _Cost, sampling: Array, weight: float, iterations: int
    ) -> Array:
        """Lower `objective` plus `weight` times the mean penalty at the samples of `sampling`."""
        from scipy.optimize import Bounds, minimize  # slow to import

        sample_weight = weight / sampling.shape[1]

        def cost(x: Array) -> tuple[float, Array]:
            value, gradient = objective(x)
            penalty, penalty_gradient = self._penalty(x, sampling)
            return value + sample_weight * penalty, gradient + sample_weight * penalty_gradient

        # A B-spline stays between its control points, so bounding them keeps the position limits.
        below = np.ravel(self._bounds.below / self._step)
        above = np.ravel(self._bounds.above / self._step)
        start = np.clip(start, below, above)
        box = Bounds(
            np.maximum(below, start - _TRUST_REGION), np.minimum(above, start + _TRUST_REGION)
        )
        self._clearance.linearise(self._states(start, sampling)[0])
        options = {"maxfun": iterations, "maxiter": iterations}
        return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=box, options=options).x

    def _objective(self, x: Array) -> tuple[float, Array]:
        """The criterion, plus a pull on the lead-in, which can so give way to a limit."""
        value, by_state = self._criterion.log_variance(self._states(x, self._coarse))
        gradient = self._by_x(by_state, self._coarse).reshape(self._step.shape)
        is_lead_in = self._is_lead_in
        strayed = (self._offsets(x)[is_lead_in] - self._lead_in) / self._step[is_lead_in]
        gradient[is_lead_in] += 2 * _LEAD_IN_WEIGHT * strayed
        return value + _LEAD_IN_WEIGHT * np.sum(strayed**2), gradient.ravel()

    def _penalty(self, x: Array, sampling: Array) -> tuple[float, Array]:
        """The sum of the squares of how far each limit is passed, and its gradient."""
        states = self._states(x, sampling)
        too_strong, by_state = self._torque_penalty(states)
        too_close, by_position = self._clearance.penalty(states[0])
        by_state[0] += by_position
        too_far, by_offset = _squared_excess(self._fine @ self._offsets(x), self._limits)
        gradient = self._by_x(by_state, sampling) + self._by_x(by_offset, self._fine)
        return too_strong + too_close + too_far, gradient

    def _torque_penalty(self, states: Array) -> tuple[float, Array]:
        torque = self._arm.torque(*states)
        penalty, by_torque = _squared_excess(torque, _TORQUE_ONSET * self._bounds.torque)
        by_state = np.zeros_like(states)
        if not penalty:
            return penalty, by_state
        is_over = by_torque.any(axis=1)
        for order, joint in np.ndindex(3, len(self._home)):
            moved = states[:, is_over]
            moved[order, :, joint] += _DIFFERENCE_STEP
            slope = (self._arm.torque(*moved) - torque[is_over]) / _DIFFERENCE_STEP
            by_state[order, is_over, joint] = np.sum(by_torque[is_over] * slope, axis=1)
        return penalty, by_state

    def _offsets(self, x: Array) -> Array:
        """(free points, joints) in rad."""
        return x.reshape(self._step.shape) * self._step

    def _states(self, x: Array, sampling: Array) -> Array:
        """(3, samples, joints), of q, qd and qdd."""
        states = sampling @ self._offsets(x)
        states[0] += self._home
        return states

    def _by_x(self, by_state: Array, sampling: Array) -> Array:
        """Carry a derivative by the states (3, samples, joints) back to x."""
        return np.ravel((sampling.swapaxes(1, 2) @ by_state).sum(axis=0) * self._step)


def _mean_squared_distance(anchor: Array, x: Array) -> tuple[float, Array]:
    return float(np.mean((x - anchor) ** 2)), 2 * (x - anchor) / len(x)


def _squared_excess(values: Array, limit: Array) -> tuple[float, Array]:
    """The sum of the squared shares by which `values` pass ±limit, and its gradient."""
    excess = np.maximum(np.abs(values) / limit - _PENALTY_ONSET, 0.0)
    return float(np.sum(excess**2)), 2 * excess * np.sign(values) / limit
