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

# A joint at rest may hold any torque up to its stiction, either way. The standard deviation of that
# is at least this share of its Coulomb friction, and it fades out above this speed.
_STICTION_SHARE = 0.45
_STICTION_SPEED = 0.05  # rad/s
# The standard deviation of friction since the log, as a share: gears warm up and cool down.
_FRICTION_CHANGE = 0.08
_COULOMB_SPEED = 0.1  # rad/s: past the stiction, and too slow for viscous friction to count
_NOISE_SECONDS = 1.0  # over which the noise of the velocity is averaged
# What is left of that noise after the filter, as a share of its change from period to period.
_FILTERED_NOISE = 0.1

# The prior's standard deviations of a wrench at the tool, in N and N m. They matter only in the
# directions that the joints cannot tell apart.
_WRENCH_PRIOR = np.array([100.0, 100.0, 100.0, 5.0, 5.0, 5.0])
_PAYLOAD_PARAMETERS = 4  # its mass, and its first moment
_MOMENT_STEP = 0.01  # m, by which a payload is shifted to find the effect of its first moment


class Observation(NamedTuple):
    """The external torque in one period. Vectors are (joints,), in the robot's order.

    Attributes:
        position: In rad, averaged over the period.
        velocity: In rad/s, likewise.
        torque: The external torque in N m.
        deviation: Its standard deviation in N m when nothing touches the arm.
        payload_regressor: (joints, 4): the external torque of each kg at the tool, and of each kg m
            of first moment about it, in the last link's frame. Zeros if the model has no URDF.
    """

    position: Array
    velocity: Array
    torque: Array
    deviation: Array
    payload_regressor: Array


class TorqueObserver:
    """Estimates the external torque.

    Give it each measured state with `add`, and call `observe` once in each `OBSERVATION_PERIOD`.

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
        self._names = names
        self._tool = tool
        self.effort_scale = np.ones(len(names))
        self.has_effort = True

        # The states of this period, and the mean time and state of the last.
        self._times: list[float] = []
        self._states: list[Array] = []
        self._previous: tuple[float, Array] | None = None

        self._filter_stages: tuple[Array, Array] | None = None
        self._filter_age = 0.0
        self._last_error = np.zeros(len(names))
        self._noise_variance = np.zeros(len(names))
        self.use(model)

    def use(self, model: InverseDynamics) -> None:
        """Go on with another model, with no gap in the observations."""
        self._model = model
        self._follower = model.follower()
        self._to_model = np.array([self._names.index(name) for name in model.names])
        self._from_model = np.argsort(self._to_model)
        speed = np.full(len(self._names), _COULOMB_SPEED)
        coulomb = np.maximum(model.friction(speed) - model.friction(-speed), 0.0) / 2
        self.coulomb = coulomb[self._from_model]
        self._payload_basis = _payload_basis(model, self._tool)

    def add(self, time: float, state: Array) -> None:
        """Take a `state` (3, joints) of position, velocity and effort, at `time` in s."""
        self._times.append(time)
        self._states.append(state)

    def observe(self) -> Observation | None:
        """What the states since the last call show. None without any, or while it settles."""
        if not self._states:
            return None
        time, state = self._take_mean_state()
        self.has_effort = bool(state[2].any())
        previous = self._previous
        self._previous = (time, state) if self.has_effort else None
        if previous is None or not self.has_effort or not 0 < time - previous[0] < _LONGEST_GAP:
            self._filter_stages = None
            self._filter_age = 0.0
            return None

        previous_time, previous_state = previous
        seconds = time - previous_time
        q, qd, effort = (state + previous_state) / 2
        _, qdd, effort_rate = (state - previous_state) / seconds
        effort = effort - self._model.delay * effort_rate  # the effort that goes with this motion
        filtered = self._filter(self._compare(q, qd, qdd, effort), seconds)
        self._filter_age += seconds
        if self._filter_age < _SETTLING_SECONDS:
            return None
        torque, model_deviation, payload_regressor = filtered[0], filtered[1], filtered[2:].T
        deviation = np.sqrt(model_deviation**2 + _FILTERED_NOISE**2 * self._noise_variance)
        return Observation(q, qd, torque, deviation, payload_regressor)

    def _take_mean_state(self) -> tuple[float, Array]:
        """The mean time and state of this period, with the effort in N m. A new period begins."""
        time = sum(self._times) / len(self._times)
        state = np.add.reduce(self._states) / len(self._states)
        state[2] *= self.effort_scale
        self._times.clear()
        self._states.clear()
        return time, state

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
        """Pass `rows` through both stages, and keep track of how noisy the error is."""
        error = rows[0]
        if self._filter_stages is None:
            first = second = rows
        else:
            first, second = self._filter_stages
            # A plain mean at first, and a moving one once there is enough to average.
            weight = seconds / min(_NOISE_SECONDS, self._filter_age + seconds)
            squared_change = (error - self._last_error) ** 2
            self._noise_variance += weight * (squared_change - self._noise_variance)
        self._last_error = error

        share = 1 - math.exp(-seconds / _FILTER_SECONDS)
        first = first + share * (rows - first)
        second = second + share * (first - second)
        self._filter_stages = first, second
        return second


def fit_external_torque(
    observation: Observation, regressor: Array, prior_deviation: Array
) -> Array:
    """The x with which tau_ext = regressor x fits best, by regularised least squares.

    Each joint is weighted by its standard deviation, and x has a Gaussian prior of zero mean.

    Args:
        observation: The external torque.
        regressor: (joints, n): the torque in N m for each unit of x.
        prior_deviation: (n,): the prior's standard deviations.

    Returns:
        The posterior mean of x, (n,).
    """
    whitened = regressor * prior_deviation / observation.deviation[:, None]
    information = whitened.T.dot(whitened) + np.eye(len(prior_deviation))
    evidence = whitened.T.dot(observation.torque / observation.deviation)
    return prior_deviation * np.linalg.solve(information, evidence)


def tool_wrench(observation: Observation, jacobian: Array) -> Array:
    """The wrench on the tool, from tau_ext = Jᵀ wrench.

    Args:
        observation: The external torque.
        jacobian: The tool's J, (6, joints), at the observed pose.

    Returns:
        (6,): the force in N and the moment in N m, in the axes of the Jacobian.
    """
    return fit_external_torque(observation, jacobian.T, _WRENCH_PRIOR)


def _payload_basis(model: InverseDynamics, tool: Array | None) -> Array:
    """(parameters, 4): how the model's parameters change with a payload's mass and moments."""
    parameters = model.predictor.parameters.mean
    if tool is None or model.urdf is None:
        return np.zeros((len(parameters), _PAYLOAD_PARAMETERS))

    def one_kg_at(centre: Array) -> Array:
        return model.carrying(1.0, centre).predictor.parameters.mean - parameters

    mass = one_kg_at(tool)
    shifts = _MOMENT_STEP * np.eye(3)
    moments = [(one_kg_at(tool + shift) - mass) / _MOMENT_STEP for shift in shifts]
    return np.column_stack([mass, *moments])
