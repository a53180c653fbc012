"""Differential inverse kinematics within an arm's limits, as a quadratic programme.

Each step finds the joint velocity v, and the rate s at which the task's own time passes, that

    minimise  |W (J v - s u - c)|² + w |N (v - v_posture)|² + e |W u|² (1 - s)² + d |v - v_brake|²

where u is the task's velocity, c closes its error, N projects on the null space of J, and d is a
small damping. So a motion that would break a limit or cross a singularity goes slower along its
path, and leaves the path only when that is not enough. Limits of position, of gravity's torque and
of distance are velocity dampers (Faverjon and Tournassoud 1987): the nearer, the slower.
"""

import math
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.errors import require
from learning_control.plants.collision import CollisionModel
from learning_control.plants.limits import JointLimits
from learning_control.plants.urdf_model import UrdfModel

CLEARANCE = 0.02  # m to an obstacle, which covers the tracking error
_SELF_CLEARANCE = 0.005  # m between two links, some of which are built close together
_CLEAR_SHARE = 0.75  # of those, since a damper is linearised and may end a little inside

_DAMPER_TIME = 0.2  # s: a limit is approached no faster than its distance in this time
_JOINT_DAMPER_TIME = 0.05  # s, the same for a joint, which has already braked for its limit
_LIMIT_SHARE = 0.9  # of speed and torque; the rest is for feedback, friction and a payload
_GRAVITY_MARGIN = 0.02  # of the torque limit, which gravity leaves free so that the arm can move
_BRAKING_SHARE = 0.5  # of the acceleration limit, on which the dampers count
_WEAKEST_BRAKING = 0.05  # of that, so that an arm at its torque limit still comes to rest
_LONGEST_STOP = 0.7  # s: no joint goes so fast that it would take longer to stop

_SLOWING_COST = 0.01  # e: a miss of a tenth of the task's speed costs as much as standing still
_POSTURE_WEIGHT = 1e-3  # w, which only has to outweigh the damping
_LEAST_DAMPING = 1e-7  # d, which keeps the programme strictly convex
_DAMPING_PER_ERROR = 0.02  # d grows with the error, for a goal out of reach (Sugihara 2011)

# Toward a singularity the joints go at most 1 rad/s where the least singular value of the balanced
# Jacobian is this share of the largest. A Panda's ready pose has 0.15.
_NEARLY_SINGULAR = 0.06
_SLOWEST_ESCAPE = 0.2  # rad/s, so that the arm can leave a singular pose
_AT_A_LIMIT = 0.02  # rad, within which a joint's limit is named as the hindrance

_DIFFERENCE_STEP = 1e-4  # rad, for the slope of gravity
_LARGEST_TORQUE = 1e6  # N m, which stands in for no limit where rows are scaled
_TOLERANCE = 1e-9
_SOFT = 8  # DAQP's code for a constraint that may yield
_INFINITY = 1e30  # DAQP's


class IkTask(NamedTuple):
    """What the arm should do in one step, in m rows such as a pose's six.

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


class _Inequalities(NamedTuple):
    """matrix @ v <= bounds."""

    matrix: Array
    bounds: Array


class _ActiveLimits(NamedTuple):
    """What held a step back."""

    joints: Array  # (joints,) of truth values
    torque: bool
    distance: bool
    singularity: bool


class DifferentialIk:
    """Steps a joint reference.

    Args:
        model: The arm's rigid bodies, for the torque that a step needs.
        limits: Of position, speed and commanded torque.
        period: Of a step, in s.
        acceleration: The limit in rad/s².
        drives_carry_weight: If so, the limit on commanded torque leaves gravity out.
        collisions: What the links keep clear of.

    Attributes:
        position, velocity: (joints,) of the reference, in rad and rad/s.
        moving_obstacles: How many of the collision model's obstacles, from the first, may move.
        obstacle_velocity: Theirs (3,), in m/s.
    """

    def __init__(
        self,
        model: UrdfModel,
        limits: JointLimits,
        period: float,
        acceleration: float,
        drives_carry_weight: bool,
        collisions: CollisionModel,
    ) -> None:
        self.limits = limits
        self.period = period
        self.collisions = collisions
        self.moving_obstacles = 0
        self.obstacle_velocity = np.zeros(3)
        self._model = model
        self._acceleration = acceleration
        self._deceleration = _BRAKING_SHARE * acceleration
        self._drives_carry_weight = drives_carry_weight
        self._daqp = require("daqp", "playing a primitive on an arm")
        self.rest_at(model.home)

    @property
    def is_at_obstacle(self) -> bool:
        """Whether an obstacle, or one of its own links, held the last step back."""
        return self._active is not None and self._active.distance

    @property
    def hindrance(self) -> str:
        """What held the last step back, in words; "" if nothing did."""
        active = self._active
        if active is None:
            return ""
        if active.distance:
            return "an obstacle, the floor or a link of its own is in the way"
        room = np.minimum(self.position - self.limits.lower, self.limits.upper - self.position)
        at_limit = np.flatnonzero(active.joints & (room < _AT_A_LIMIT))
        if at_limit.size:
            return f"{self._model.names[at_limit[0]]} is at its limit"
        if active.torque:
            return "it would need too much torque"
        return "the arm is near a singularity" if active.singularity else ""

    def rest_at(self, position: Array) -> None:
        """Stand at the joint angles `position` (joints,) at once."""
        self.position = position
        self.velocity = np.zeros(len(position))
        self._distance_rows: _Inequalities | None = None
        self._torque_rows: _Inequalities | None = None
        self._active: _ActiveLimits | None = None

    def is_clear(self, q: Array) -> bool:
        """Whether the arm may pass through the pose `q` (joints,)."""
        distance = self.collisions.distances(q, CLEARANCE).distance
        return bool((distance > _CLEAR_SHARE * self._clearances()).all())

    def brake(self) -> None:
        """Advance by one period, slowing down along the present direction."""
        self._move(self._braking_velocity())

    def prepare(self) -> None:
        """Do a third of the next `step`'s work. A loop may call it in two of the ticks between."""
        if self._distance_rows is None:
            self._distance_rows = self._distance_limits()
        elif self._torque_rows is None:
            self._torque_rows = self._torque_limits()

    def step(self, task: IkTask, fastest: float, slowest_share: float) -> float:
        """Advance by one period.

        Args:
            task: What to do.
            fastest: The highest rate s of the task's time, from 0 to 1.
            slowest_share: The lowest, as a share of that.

        Returns:
            The rate s. It is 0 if the programme had no solution, and the arm brakes.
        """
        distances = self._distance_rows or self._distance_limits()
        torques = self._torque_rows or self._torque_limits()
        joints = len(self.position)
        braking = self._braking_velocity()
        _, singular_values, directions = np.linalg.svd(task.jacobian)
        null_space = directions[len(singular_values) :]
        hessian, gradient = self._cost(task, null_space, fastest, braking)

        conditioning = singular_values[-1] / singular_values[0]
        top_speed = max(conditioning / _NEARLY_SINGULAR, _SLOWEST_ESCAPE)
        lowest, highest = self._velocity_bounds(min(top_speed, _LONGEST_STOP * self._deceleration))

        # DAQP takes the bounds on (v, s) first, and then those of the rows. Braking along the
        # present direction is always allowed and distances may yield, so there is a solution.
        upper = np.concatenate(
            [
                np.maximum(highest, braking),
                [fastest + _TOLERANCE],
                np.maximum(torques.bounds, torques.matrix @ braking),
                distances.bounds,
            ]
        )
        lower = np.full(len(upper), -_INFINITY)
        lower[:joints] = np.minimum(lowest, braking)
        lower[joints] = slowest_share * fastest
        rows = np.zeros((len(upper) - joints - 1, joints + 1))
        rows[: len(torques.bounds), :joints] = torques.matrix
        rows[len(torques.bounds) :, :joints] = distances.matrix
        first_distance = joints + 1 + len(torques.bounds)
        codes = np.zeros(len(upper), np.intc)
        codes[first_distance:] = _SOFT
        solution, _, status, details = self._daqp.solve(
            hessian, gradient, rows, upper, lower, codes, primal_tol=_TOLERANCE
        )

        is_active = details["lam"] != 0
        self._active = _ActiveLimits(
            joints=is_active[:joints],
            torque=bool(is_active[joints + 1 : first_distance].any()),
            distance=bool(is_active[first_distance:].any()),
            singularity=conditioning < _NEARLY_SINGULAR,
        )
        if status <= 0:
            self._move(braking)
            return 0.0
        self._move(solution[:joints])
        return min(max(float(solution[joints]), 0.0), fastest)

    def _move(self, velocity: Array) -> None:
        self.position = self.position + velocity * self.period
        self.velocity = velocity
        self._distance_rows = self._torque_rows = None

    def _clearances(self) -> Array:
        is_pair_of_links = self.collisions.obstacle < 0
        return np.where(is_pair_of_links, _SELF_CLEARANCE, CLEARANCE)

    def _cost(
        self, task: IkTask, null_space: Array, fastest: float, braking: Array
    ) -> tuple[Array, Array]:
        """H and f of x' H x / 2 + f' x, for x = (v, s)."""
        joints = len(self.position)
        velocity = task.weights * task.velocity
        correction = task.weights * task.correction
        design = np.column_stack([task.weights[:, None] * task.jacobian, -velocity])
        hessian = design.T @ design
        gradient = -design.T @ correction

        posture_cost = _POSTURE_WEIGHT * null_space.T @ null_space
        damping = _LEAST_DAMPING + _DAMPING_PER_ERROR * np.linalg.norm(task.weights * correction)
        hessian[:joints, :joints] += posture_cost + damping * np.eye(joints)
        gradient[:joints] -= posture_cost @ task.posture + damping * braking

        slowing_cost = _SLOWING_COST * (velocity @ velocity) + _LEAST_DAMPING
        hessian[joints, joints] += slowing_cost
        gradient[joints] -= slowing_cost * fastest
        return hessian, gradient

    def _braking_velocity(self) -> Array:
        change = self._deceleration * self.period
        return self.velocity * (1 - change / max(np.abs(self.velocity).max(), change))

    def _velocity_bounds(self, top_speed: float) -> Array:
        """The lowest and the highest velocity (2, joints) of the next step."""
        limits = self.limits
        room = np.maximum([self.position - limits.lower, limits.upper - self.position], 0.0)
        speed = np.minimum(np.sqrt(self._deceleration * room), room / _JOINT_DAMPER_TIME)
        speed = np.minimum(speed, np.minimum(_LIMIT_SHARE * limits.velocity, top_speed))
        speed[0] *= -1
        change = self._acceleration * self.period
        return clip(speed, self.velocity - change, self.velocity + change)

    def _distance_limits(self) -> _Inequalities:
        # Only what the arm could come near, even as it gathers speed, is worth measuring.
        joint_speed = np.sqrt(self.collisions.joints_between @ self.velocity**2)
        closing_speed = self.collisions.length * joint_speed + math.hypot(*self.obstacle_velocity)
        within = 2 * CLEARANCE + _DAMPER_TIME * closing_speed
        pairs = self.collisions.distances(self.position, within)

        allowed_speed = np.maximum(pairs.distance - self._clearances(), 0.0) / _DAMPER_TIME
        if self.moving_obstacles:
            obstacle = self.collisions.obstacle
            is_moving = (obstacle >= 0) & (obstacle < self.moving_obstacles)
            allowed_speed[is_moving] -= pairs.normal[is_moving] @ self.obstacle_velocity
        is_near = pairs.distance <= within
        return _Inequalities(-pairs.gradient[is_near], allowed_speed[is_near])

    def _torque_limits(self) -> _Inequalities:
        """Rows for torque = M (v - v_now) / period + bias, and dampers for gravity's share."""
        model, q, v = self._model, self.position, self.velocity
        gravity = model.gravity(q)
        inertia = model.inertia(q)
        limit = _LIMIT_SHARE * self.limits.effort
        most_positive = most_negative = limit
        if self._drives_carry_weight:
            motor_limit = _LIMIT_SHARE * model.limits.effort
            most_positive = np.minimum(limit + gravity, motor_limit)
            most_negative = np.minimum(limit - gravity, motor_limit)

        # Each row is divided by its limit, as DAQP's tolerances are absolute.
        scale = np.minimum(limit, _LARGEST_TORQUE)
        per_velocity = inertia / (self.period * scale[:, None])
        bias = model.torque(q, v, -v / self.period)
        rows = [per_velocity, -per_velocity]
        bounds = [(most_positive - bias) / scale, (most_negative + bias) / scale]

        # A weak arm cannot brake as hard as its limit on acceleration says.
        spare_torque = np.where(gravity > 0, most_positive, most_negative) - np.abs(gravity)
        affordable = float((spare_torque / np.abs(inertia).sum(axis=1).clip(1e-9)).min())
        hardest = _BRAKING_SHARE * self._acceleration
        self._deceleration = min(max(affordable, _WEAKEST_BRAKING * hardest), hardest)

        is_loaded = spare_torque < np.abs(gravity) / 2
        if is_loaded.any():
            nudged = model.gravity(q + _DIFFERENCE_STEP * np.eye(len(q)))
            slope = (nudged - gravity).T / _DIFFERENCE_STEP
            rows.append((slope * (np.sign(gravity) / scale)[:, None])[is_loaded])
            room = (spare_torque / scale - _GRAVITY_MARGIN).clip(0)
            bounds.append(room[is_loaded] / (2 * _DAMPER_TIME))
        return _Inequalities(np.concatenate(rows), np.minimum(np.concatenate(bounds), _INFINITY))
