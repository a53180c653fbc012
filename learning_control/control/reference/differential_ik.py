"""Differential inverse kinematics within an arm's limits, as a quadratic programme.

Each step finds the joint velocity v, and the rate s at which the task's own time passes, that

    minimise  |W (J v - s u - c)|² + w |N (v - v_posture)|² + e |W u|² (1 - s)² + d |v - v_brake|²

where u is the task's velocity, c closes its error, N projects on the null space of J, and d is a
small damping. So a motion that would break a limit or cross a singularity goes slower along its
path, and leaves the path only when that is not enough. Limits of position, of gravity's torque and
of distance are velocity dampers (Faverjon and Tournassoud 1987): the nearer, the slower.
"""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import require
from learning_control.plants.collision import CollisionModel
from learning_control.plants.limits import JointLimits
from learning_control.plants.urdf_model import UrdfModel

CLEARANCE = 0.02  # m to an obstacle, which covers the tracking error
_SELF_CLEARANCE = 0.005  # m between two links, some of which are built close together
_APPROACH_TIME = 0.2  # s: a limit is approached no faster than its distance in this time
_LAST_APPROACH = 0.05  # s, the same for a joint that has already braked for its limit
_SPEED_SHARE, _TORQUE_SHARE = 0.9, 0.9  # the rest is for feedback, friction and a payload
_BRAKING_SHARE = 0.5  # of the acceleration limit, on which the dampers count
_LONGEST_STOP = 0.7  # s: no joint goes so fast that it would take longer to stop
_SLOWING_COST = 0.01  # e: a miss of a tenth of the task's speed costs as much as standing still
_POSTURE_WEIGHT = 1e-3  # w
_LEAST_DAMPING, _DAMPING_PER_ERROR = 1e-7, 0.02  # which grows with the error (Sugihara 2011)
# Toward a singularity the joints go at most 1 rad/s where the least singular value of the balanced
# Jacobian is this share of the largest. A Panda's ready pose has 0.15.
_NEARLY_SINGULAR = 0.06
_SLOWEST_ESCAPE = 0.2  # rad/s, so that the arm can leave a singular pose
_AT_A_LIMIT = 0.02  # rad
_SOFT, _ENDLESS = 8, 1e30  # DAQP's code for a constraint that may yield, and its infinity


class Task(NamedTuple):
    """What the arm should do in this step, in m rows such as a pose's six.

    Attributes:
        jacobian: J (m, joints), with its rows scaled to be of one size.
        velocity: u (m,), at the task's own pace.
        correction: c (m,), the velocity that closes the error.
        weights: W (m,), for an arm that cannot meet all the rows.
        posture: v_posture (joints,), for the joints that the task leaves free.
    """

    jacobian: Array
    velocity: Array
    correction: Array
    weights: Array
    posture: Array


class _Rows(NamedTuple):
    """matrix @ v <= bounds."""

    matrix: Array
    bounds: Array


class DifferentialIk:
    """Steps a joint reference every `period` s.

    Args:
        model: The arm's rigid bodies, for the torque that a step needs.
        limits: Of position, speed and commanded torque.
        acceleration: The limit in rad/s².
        carried: Whether the drives carry the arm's weight, so that a command leaves it out.
        collisions: What the links keep clear of.

    Attributes:
        position, velocity: (joints,) of the reference.
        obstacle_velocity: (3,) in m/s, of the first `balls` obstacles.
    """

    def __init__(
        self,
        model: UrdfModel,
        limits: JointLimits,
        period: float,
        acceleration: float,
        carried: bool,
        collisions: CollisionModel,
    ) -> None:
        self._model, self.limits, self.period = model, limits, period
        self._acceleration, self._carried, self.collisions = acceleration, carried, collisions
        self._solver = require("daqp", "playing a primitive on an arm")
        self._deceleration = _BRAKING_SHARE * acceleration
        self.obstacle_velocity, self.balls = np.zeros(3), 0
        self.rest_at(model.home)

    def rest_at(self, position: Array) -> None:
        self.position, self.velocity = position, np.zeros(len(position))
        self._distances: _Rows | None = None
        self._torques: _Rows | None = None
        self._binding: list[Array] = []  # which bound the last step: joints, torques, distances

    @property
    def is_at_obstacle(self) -> bool:
        """Whether an obstacle, or one of its own links, held the last step back."""
        return bool(self._binding and self._binding[2].any())

    @property
    def hindrance(self) -> str:
        """What held the last step back, in words; "" if nothing did."""
        if not self._binding:
            return ""
        joints, torques, distances = self._binding
        room = np.minimum(self.position - self.limits.lower, self.limits.upper - self.position)
        at_limit = [self._model.names[j] for j in np.flatnonzero(joints & (room < _AT_A_LIMIT))]
        if distances.any():
            return "an obstacle or a link of its own is in the way"
        if at_limit:
            return f"{at_limit[0]} is at its limit"
        if torques.any():
            return "it would need too much torque"
        return "the arm is near a singularity" if self._is_singular else ""

    def is_clear(self, q: Array) -> bool:
        """Whether the arm may pass through the pose `q`, give or take the dampers' rounding."""
        distance = self.collisions.distances(q, CLEARANCE).distance
        return bool((distance > 0.75 * self._clearances()).all())

    def brake(self) -> None:
        """Advance by one period, slowing down along the present direction."""
        self._move(self._braked())

    def prepare(self) -> None:
        """Do a third of the next `step`'s work. A loop may call it in two of the ticks between."""
        if self._distances is None:
            self._distances = self._distance_limits()
        elif self._torques is None:
            self._torques = self._torque_limits()

    def step(self, task: Task, fastest: float, slowest: float) -> float:
        """Advance by one period. Return s, which is `fastest` or the share `slowest` of that."""
        distances = self._distances or self._distance_limits()
        torques = self._torques or self._torque_limits()
        count = len(self.position)
        _, singular_values, directions = np.linalg.svd(task.jacobian)
        hessian, gradient = self._cost(task, directions[len(singular_values) :], fastest)

        conditioning = singular_values[-1] / singular_values[0]
        top_speed = max(conditioning / _NEARLY_SINGULAR, _SLOWEST_ESCAPE)
        self._is_singular = top_speed < 1.0
        top_speed = min(top_speed, _LONGEST_STOP * self._deceleration)
        # Braking along the present direction is always allowed, so there always is a solution.
        braking = self._braked()
        lower, upper = self._joint_bounds(top_speed)
        lower = np.r_[np.minimum(lower, braking), slowest * fastest]
        upper = np.r_[np.maximum(upper, braking), fastest + 1e-9]
        hard = np.maximum(torques.bounds, torques.matrix @ braking)
        rows = np.vstack([torques.matrix, distances.matrix])
        sense = np.zeros(count + 1 + len(rows), np.intc)
        sense[count + 1 + len(hard) :] = _SOFT
        solution, _, status, details = self._solver.solve(
            hessian,
            gradient,
            np.hstack([rows, np.zeros((len(rows), 1))]),
            np.concatenate([upper, hard, distances.bounds]),
            np.concatenate([lower, np.full(len(rows), -_ENDLESS)]),
            sense,
            primal_tol=1e-9,
        )
        solved = status > 0
        self._move(solution[:count] if solved else braking)
        binds, torques_end = details["lam"] != 0, count + 1 + len(hard)
        self._binding = [binds[:count], binds[count + 1 : torques_end], binds[torques_end:]]
        return min(max(float(solution[count]), 0.0), fastest) if solved else 0.0

    def _move(self, velocity: Array) -> None:
        self.position, self.velocity = self.position + velocity * self.period, velocity
        self._distances = self._torques = None

    def _clearances(self) -> Array:
        return np.where(self.collisions.obstacle < 0, _SELF_CLEARANCE, CLEARANCE)

    def _cost(self, task: Task, null_space: Array, fastest: float) -> tuple[Array, Array]:
        """H and f of x' H x / 2 + f' x, for x = (v, s)."""
        count = len(self.position)
        velocity, correction = task.weights * task.velocity, task.weights * task.correction
        design = np.column_stack([task.weights[:, None] * task.jacobian, -velocity])
        hessian, gradient = design.T @ design, -design.T @ correction
        free = _POSTURE_WEIGHT * null_space.T @ null_space
        damping = _LEAST_DAMPING + _DAMPING_PER_ERROR * np.linalg.norm(task.weights * correction)
        hessian[:count, :count] += free + damping * np.eye(count)
        gradient[:count] -= free @ task.posture + damping * self._braked()
        slowing = _SLOWING_COST * (velocity @ velocity) + _LEAST_DAMPING
        hessian[count, count] += slowing
        gradient[count] -= slowing * fastest
        return hessian, gradient

    def _braked(self) -> Array:
        change = self._deceleration * self.period
        return self.velocity * (1 - change / max(np.abs(self.velocity).max(), change))

    def _joint_bounds(self, top_speed: float) -> Array:
        """The lowest and highest velocity (2, joints) of the next step."""
        limits = self.limits
        room = np.array([self.position - limits.lower, limits.upper - self.position]).clip(0)
        can_stop = np.sqrt(self._deceleration * room)
        speed = np.minimum(can_stop, room / _LAST_APPROACH)
        speed = np.minimum(speed, np.minimum(_SPEED_SHARE * limits.velocity, top_speed))
        change = self._acceleration * self.period
        return np.clip(speed * [[-1.0], [1.0]], self.velocity - change, self.velocity + change)

    def _distance_limits(self) -> _Rows:
        # Only what the arm could come near, even as it gathers speed, is worth measuring.
        closing = self.collisions.length * np.linalg.norm(self.velocity)
        sight = 2 * CLEARANCE + _APPROACH_TIME * (closing + np.linalg.norm(self.obstacle_velocity))
        found = self.collisions.distances(self.position, sight)
        obstacle = self.collisions.obstacle
        room = found.distance - self._clearances()
        is_ball = (obstacle >= 0) & (obstacle < self.balls)
        approach = room.clip(0) / _APPROACH_TIME - is_ball * (found.normal @ self.obstacle_velocity)
        near = np.flatnonzero(found.distance <= sight)
        return _Rows(-found.gradient[near], approach[near])

    def _torque_limits(self) -> _Rows:
        """Rows for torque = M (v - v_now) / period + bias, and for gravity's share of it ahead."""
        model, q, v = self._model, self.position, self.velocity
        gravity, limit = model.gravity(q), _TORQUE_SHARE * self.limits.effort
        above = below = limit
        if self._carried:
            whole = _TORQUE_SHARE * model.limits.effort
            above, below = np.minimum(limit + gravity, whole), np.minimum(limit - gravity, whole)
        # Each row is divided by its limit, as DAQP's tolerances are absolute.
        scale = np.minimum(limit, 1e6)
        inertia = model.inertia(q)
        per_velocity = inertia / self.period
        fixed = model.torque(q, v, -v / self.period)
        rows = [per_velocity / scale[:, None], -per_velocity / scale[:, None]]
        bounds = [(above - fixed) / scale, (below + fixed) / scale]
        room = np.where(gravity > 0, above, below) - np.abs(gravity)
        # A weak arm cannot brake as hard as its limit on acceleration says.
        affordable = (room / np.abs(inertia).sum(axis=1).clip(1e-9)).min()
        fullest = _BRAKING_SHARE * self._acceleration
        self._deceleration = min(max(float(affordable), 0.05 * fullest), fullest)
        heavy = np.flatnonzero(room < np.abs(gravity) / 2)
        if heavy.size:
            slope = (model.gravity(q + 1e-4 * np.eye(len(q))) - gravity).T / 1e-4
            rows.append((slope * (np.sign(gravity) / scale)[:, None])[heavy])
            bounds.append((room / scale - 0.02).clip(0)[heavy] / (2 * _APPROACH_TIME))
        return _Rows(np.vstack(rows), np.concatenate(bounds).clip(max=_ENDLESS))
