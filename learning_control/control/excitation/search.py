"""The search for the most informative motion.

L-BFGS moves a spline's control points to lower the variance that would be left in the model
(criterion.py). Each limit is a penalty, which grows from one round to the next.
Those rounds are dear, so they stop short of the limits; cheap ones then find the nearest motion
that keeps to them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.excitation.clearance import Clearance
from learning_control.control.excitation.criterion import DesignCriterion
from learning_control.control.excitation.spline import RESTING_POINTS, Spline
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import UrdfModel

# The lead-in: slow reversals, whose speed grows. They show friction near rest.
_LEAD_IN_SHARE, _LONGEST_LEAD_IN = 0.2, 4.0  # of a lap; s
_LEAD_IN_SPEEDS = 0.05, 0.25  # rad/s
_LEAD_IN_PERIODS = 1.3, 1.9  # s, spread over the joints so that they reverse at different times
_LEAD_IN_PULL = 0.01  # the cost of a control point that strays by the lead-in's amplitude
# A lap's last seconds are enough to show inertia. Until then, gentle reversals show friction.
_BRISK_SECONDS, _GENTLE_ACCELERATION = 10.0, 2.0  # s; rad/s²

_FIRST_GUESS = 0.3  # of a step that the limits allow: the size of the random start
_PENALTIES = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)  # one for each round of the search
_REPAIRS, _REPAIR_STEPS, _REPAIR_PENALTY = 8, 40, 10000.0
_TRUST = 2.0  # steps that a control point may move in a round, in which distances are linear
_DIFFERENCE = 1e-6  # for the derivatives of torque
_AIM = 0.98  # of a limit, where its penalty sets in
_TORQUE_AIM = 0.97  # and of that: shrinking takes little off a torque that is mostly weight
# Regressors that a search may compute, times joints. It bounds the work, and not the time, so
# that a slow computer designs the same motion.
_WORK = 3_000_000
_FEWEST_STEPS, _MOST_STEPS = 3, 25  # in each round


Cost = Callable[[Array], tuple[float, Array]]  # a value and its gradient


class MotionBounds(NamedTuple):
    """Each is (joints,). `below` and `above` are the position limits, counted from home."""

    below: Array
    above: Array
    swing: Array
    speed: Array
    acceleration: Array
    torque: Array


class Search:
    """Finds the control points (points, joints), as offsets from home."""

    def __init__(
        self,
        arm: UrdfModel,
        room: Clearance,
        spline: Spline,
        home: Array,
        bounds: MotionBounds,
        seed: int,
    ) -> None:
        self._arm, self._room, self._home, self._bounds = arm, room, home, bounds
        self._information = DesignCriterion(UrdfRobot(arm.text, arm.names))
        self._free = slice(RESTING_POINTS, -RESTING_POINTS)
        self._coarse = spline.sampling(2)[:, :, self._free]
        self._fine = spline.sampling(4)[:, :, self._free]
        samples = np.linspace(0, spline.duration, self._fine.shape[1])[:, None]
        most = np.where(samples < spline.duration - _BRISK_SECONDS, _GENTLE_ACCELERATION, np.inf)
        acceleration = np.minimum(bounds.acceleration, most)
        self._limits = np.array(np.broadcast_arrays(bounds.swing, bounds.speed, acceleration))

        time = spline.spacing * np.arange(1, spline.points - 2 * RESTING_POINTS + 1)
        random = np.random.default_rng(seed)
        self._is_lead_in = time <= min(_LEAD_IN_SHARE * spline.duration, _LONGEST_LEAD_IN)
        self._lead_in = self._slow_reversals(time[self._is_lead_in], random)
        # The search works in units of a step that the limits allow, so that all weigh alike.
        step = np.minimum(bounds.speed * spline.spacing, bounds.acceleration * spline.spacing**2)
        self._unit = np.tile(np.minimum(step, bounds.swing), (len(time), 1))
        self._unit[self._is_lead_in] = np.abs(self._lead_in).max(axis=0, initial=0.0)
        self._start = _FIRST_GUESS * self._unit * random.standard_normal(self._unit.shape)
        self._start[self._is_lead_in] = self._lead_in

    def candidates(self) -> Iterator[Array]:
        """The best control points that were found, and then ones ever nearer to the limits."""
        joints = len(self._home)
        work = self._coarse.shape[1] * (3 * joints + 1) * joints * len(_PENALTIES)
        steps = int(np.clip(_WORK // work, _FEWEST_STEPS, _MOST_STEPS))
        scaled = np.ravel(self._start / self._unit)
        for penalty in _PENALTIES:
            scaled = self._round(scaled, self._variance, self._coarse, penalty, steps)
        for _ in range(_REPAIRS):
            nearness = partial(_squared_distance, scaled)
            scaled = self._round(scaled, nearness, self._fine, _REPAIR_PENALTY, _REPAIR_STEPS)
            yield np.pad(self._offsets(scaled), ((RESTING_POINTS, RESTING_POINTS), (0, 0)))

    def _round(self, start: Array, aim: Cost, sampling: Array, penalty: float, steps: int) -> Array:
        """Lower `aim` plus `penalty` times the mean excess over the limits at `sampling`."""
        from scipy.optimize import Bounds, minimize

        def cost(scaled: Array) -> tuple[float, Array]:
            (value, gradient), (excess, by_point) = aim(scaled), self._excess(scaled, sampling)
            weight = penalty / sampling.shape[1]
            return value + weight * excess, gradient + weight * by_point

        # A B-spline stays between its control points, so bounding them keeps the position limits.
        below, above = (np.ravel(one / self._unit) for one in self._bounds[:2])
        start = np.clip(start, below, above)
        bounds = Bounds(np.maximum(below, start - _TRUST), np.minimum(above, start + _TRUST))
        self._room.linearise(self._states(start, sampling)[0])
        options = {"maxfun": steps, "maxiter": steps}
        return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x

    def _offsets(self, scaled: Array) -> Array:
        return scaled.reshape(self._unit.shape) * self._unit

    def _slow_reversals(self, time: Array, random: np.random.Generator) -> Array:
        joints = len(self._home)
        rate = 2 * np.pi / random.permutation(np.linspace(*_LEAD_IN_PERIODS, joints))
        speed = np.geomspace(*_LEAD_IN_SPEEDS, len(time))[:, None]
        bounds = self._bounds
        largest = np.min([bounds.swing, bounds.speed / rate, bounds.acceleration / rate**2], axis=0)
        amplitude = np.minimum(speed / rate, largest / 2)
        return amplitude * np.sin(rate * time[:, None]) * random.choice([-1.0, 1.0], joints)

    def _states(self, scaled: Array, sampling: Array) -> Array:
        states = sampling @ self._offsets(scaled)
        states[0] += self._home
        return states

    def _by_point(self, by_state: Array, sampling: Array) -> Array:
        """Carry a derivative by the states (3, samples, joints) back to the scaled points."""
        return np.ravel((sampling.swapaxes(1, 2) @ by_state).sum(axis=0) * self._unit)

    def _variance(self, scaled: Array) -> tuple[float, Array]:
        """The log variance, and its gradient by `scaled`."""
        cost, by_state = self._information.log_variance(self._states(scaled, self._coarse))
        gradient = self._by_point(by_state, self._coarse).reshape(self._unit.shape)
        # The lead-in is only drawn to its shape, so that it can give way to a limit.
        lead_in = self._is_lead_in
        strayed = (self._offsets(scaled)[lead_in] - self._lead_in) / self._unit[lead_in]
        gradient[lead_in] += 2 * _LEAD_IN_PULL * strayed
        return cost + _LEAD_IN_PULL * np.sum(strayed**2), gradient.ravel()

    def _excess(self, scaled: Array, sampling: Array) -> tuple[float, Array]:
        """The sum of squares of how far each limit is passed, and its gradient by `scaled`."""
        states = self._states(scaled, sampling)
        too_strong, by_state = self._torque_excess(states)
        too_close, by_position = self._room.excess(states[0])
        by_state[0] += by_position
        too_far, by_offset = _beyond(self._fine @ self._offsets(scaled), self._limits)
        gradient = self._by_point(by_state, sampling) + self._by_point(by_offset, self._fine)
        return too_strong + too_close + too_far, gradient

    def _torque_excess(self, states: Array) -> tuple[float, Array]:
        torque = self._arm.torque(*states)
        excess, by_torque = _beyond(torque, _TORQUE_AIM * self._bounds.torque)
        by_state, over = np.zeros_like(states), by_torque.any(axis=1)
        for order, joint in np.ndindex(3, len(self._home)) if excess else ():
            moved = states[:, over]
            moved[order, :, joint] += _DIFFERENCE
            slope = (self._arm.torque(*moved) - torque[over]) / _DIFFERENCE
            by_state[order, over, joint] = np.sum(by_torque[over] * slope, axis=1)
        return excess, by_state


def _squared_distance(anchor: Array, point: Array) -> tuple[float, Array]:
    """Its mean, and the gradient of that."""
    return float(np.mean((point - anchor) ** 2)), 2 * (point - anchor) / len(point)


def _beyond(values: Array, limit: Array) -> tuple[float, Array]:
    """The sum of the squared shares by which `values` pass ±limit, and its gradient."""
    over = np.maximum(np.abs(values) / limit - _AIM, 0.0)
    return float(np.sum(over**2)), 2 * over * np.sign(values) / limit
