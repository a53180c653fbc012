"""The torque that the world puts on an arm, from its learned model and no force sensor.

    tau_ext = lowpass(model(q, qd, qdd) - effort)

The acceleration is the difference of the measured velocity. Through a linear filter, that is the
momentum observer of De Luca and Mattone (2005), with no need for a mass matrix of its own.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import InverseDynamics

OBSERVATION_PERIOD = 0.01  # s between observations; the states in between are averaged
_FILTER_SECONDS = 0.015  # of each of two first-order stages: a step is half read in 25 ms
_LONGEST_GAP = 0.1  # s without a state, after which the filter starts anew
_SETTLING_SECONDS = 0.1  # for the filter to forget how it started
# A joint at rest may hold any torque up to its stiction, either way. This share of its Coulomb
# friction is the least deviation of that, and it fades above the speed.
_STICTION_SHARE, _STICTION_SPEED = 0.45, 0.05  # 1, rad/s
_FRICTION_CHANGE = 0.08  # its deviation since the log, as a share: gears warm up and cool down
_COULOMB_SPEED = 0.1  # rad/s: past the stiction, and too slow for viscous friction to count
_NOISE_SECONDS = 1.0  # over which the noise of the velocity is averaged
# What is left of that noise after the filter, as a share of its change from period to period.
_FILTERED_NOISE = 0.1
# The prior of a wrench at the tool. It matters only where the joints cannot tell.
_TYPICAL_WRENCH = np.array([100.0, 100.0, 100.0, 5.0, 5.0, 5.0])  # N, N m
_MOMENT_STEP = 0.01  # m, by which a payload is shifted to find the effect of its first moment


class Observation(NamedTuple):
    """Vectors are (joints,), in the robot's order.

    Attributes:
        position, velocity: In rad and rad/s, averaged over the period.
        torque: The external torque in N m.
        deviation: Its standard deviation when nothing touches the arm.
        payload: (joints, 4): the external torque of each kg at the tool, and of each kg m of first
            moment about it, in the last link's frame. Zeros if the model has no URDF.
    """

    position: Array
    velocity: Array
    torque: Array
    deviation: Array
    payload: Array


class TorqueObserver:
    """Give it each measured state, and call `observe` once in each `OBSERVATION_PERIOD`.

    Args:
        model: The arm's learned dynamics.
        names: The robot's joints, in the order of the states.
        tool: (3,) in m: where a payload is expected, in the last link's frame.

    Attributes:
        coulomb: The model's Coulomb friction (joints,) in N m.
        effort_scale: (joints,) N m for each unit of the states' effort.
        has_effort: False while the states' effort is all zero, as when a driver measures none.
    """

    def __init__(
        self, model: InverseDynamics, names: Sequence[str], tool: Array | None = None
    ) -> None:
        self._names, self._tool = names, tool
        self._states: list[Array] = []
        self._times: list[float] = []
        self._before: tuple[float, Array] | None = None
        self._stages: tuple[Array, Array] | None = None
        self._error, self._noise_variance = np.zeros((2, len(names)))
        self._age = 0.0
        self.effort_scale, self.has_effort = np.ones(len(names)), True
        self.use(model)

    def use(self, model: InverseDynamics) -> None:
        """Go on with another model, with no gap in the observations."""
        self._to_model = np.array([self._names.index(name) for name in model.names])
        self._from_model = np.argsort(self._to_model)
        self._model, self._follower = model, model.follower()
        speed = np.full(len(self._names), _COULOMB_SPEED)
        coulomb = np.maximum(model.friction(speed) - model.friction(-speed), 0.0) / 2
        self.coulomb = coulomb[self._from_model]
        self._payload_basis = np.zeros((len(model.predictor.parameters.mean), 4))
        if self._tool is not None and model.urdf is not None:
            self._payload_basis = _payload_basis(model, self._tool)

    def add(self, time: float, state: Array) -> None:
        """Take a `state` (3, joints) of position, velocity and effort, at `time` in s."""
        self._times.append(time)
        self._states.append(state)

    def observe(self) -> Observation | None:
        """What the states since the last call show. None without any, or while it settles."""
        if not self._states:
            return None
        time, state = sum(self._times) / len(self._times), np.mean(self._states, axis=0)
        self._times, self._states = [], []
        state[2] *= self.effort_scale
        self.has_effort = bool(state[2].any())
        before, self._before = self._before, (time, state) if self.has_effort else None
        if before is None or not self.has_effort or not 0 < time - before[0] < _LONGEST_GAP:
            self._stages, self._age = None, 0.0
            return None
        seconds = time - before[0]
        q, qd, effort = (state + before[1]) / 2
        _, qdd, effort_rate = (state - before[1]) / seconds
        effort = effort - self._model.delay * effort_rate
        filtered = self._filter(self._compare(q, qd, qdd, effort), seconds)
        self._age += seconds
        if self._age < _SETTLING_SECONDS:
            return None
        deviation = np.sqrt(filtered[1] ** 2 + _FILTERED_NOISE**2 * self._noise_variance)
        return Observation(q, qd, filtered[0], deviation, filtered[2:].T)

    def _compare(self, q: Array, qd: Array, qdd: Array, effort: Array) -> Array:
        """The rows (6, joints) to filter: the error, its deviation and the payload's regressor."""
        order, back = self._to_model, self._from_model
        torque, variance = self._follower.step(q[order], qd[order], qdd[order])
        friction_change = _FRICTION_CHANGE * self._follower.friction()
        deviation = np.sqrt(variance + self._model.noise_variance + friction_change**2)[back]
        stiction = _STICTION_SHARE * self.coulomb * np.exp(-((qd / _STICTION_SPEED) ** 2))
        payload = -self._follower.features.dot(self._payload_basis)[back]
        return np.array([torque[back] - effort, np.maximum(deviation, stiction), *payload.T])

    def _filter(self, rows: Array, seconds: float) -> Array:
        first, second = self._stages or (rows, rows)
        if self._stages:
            weight = max(seconds / _NOISE_SECONDS, seconds / (self._age + seconds))
            self._noise_variance += weight * ((rows[0] - self._error) ** 2 - self._noise_variance)
        self._error = rows[0]
        share = 1 - math.exp(-seconds / _FILTER_SECONDS)
        first = first + share * (rows - first)
        self._stages = first, second + share * (first - second)
        return self._stages[1]


def explain(observation: Observation, regressor: Array, typical: Array) -> Array:
    """The causes x (n,) that best give the external torque as `regressor` (joints, n) times x.

    It is weighted least squares, with a prior of zero mean and the deviations `typical` (n,).
    """
    weighted = regressor * typical / observation.deviation[:, None]
    information = weighted.T.dot(weighted) + np.eye(len(typical))
    evidence = weighted.T.dot(observation.torque / observation.deviation)
    return typical * np.linalg.solve(information, evidence)


def tool_wrench(observation: Observation, jacobian: Array) -> Array:
    """The force in N and the moment in N m (6,) on the tool, from tau_ext = Jᵀ wrench."""
    return explain(observation, jacobian.T, _TYPICAL_WRENCH)


def _payload_basis(model: InverseDynamics, tool: Array) -> Array:
    """(parameters, 4): how the model's parameters change with a payload's mass and moments."""

    def added(centre: Array) -> Array:
        loaded = model.carrying(1.0, centre)
        return loaded.predictor.parameters.mean - model.predictor.parameters.mean

    mass = added(tool)
    moments = [(added(tool + shift) - mass) / _MOMENT_STEP for shift in _MOMENT_STEP * np.eye(3)]
    return np.column_stack([mass, *moments])
