"""A URDF arm's reference that tracks a primitive, of its joints or of its tool's pose.

A hundred times a second, differential inverse kinematics takes a step within the arm's limits and
clear of obstacles. A smooth curve through those steps gives the reference of each tick.
"""

import math
from collections.abc import Generator

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.differential_ik import CLEARANCE, DifferentialIk, IkTask
from learning_control.control.reference.via_points import search_via_points
from learning_control.control.trajectory import Trajectory, at_rest
from learning_control.primitives.playback.spaces import ToolSpace
from learning_control.primitives.predictive_control import ARRIVED

SMOOTHED_STEPS = 4  # a change of acceleration is spread over these, for the limit on torque rate
_PREPARING_TICKS = (3, 6)  # of each period take a share of its work, so that no tick is late

_ERROR_GAIN = 20.0  # 1/s, with which the reference closes on the primitive: a fifth in each step
# A reference that had to leave the path comes back no faster than this.
_TOOL_CATCH_UP_SPEED = 0.15  # m/s
_JOINT_CATCH_UP_SPEED = 0.5  # rad/s
_POSTURE_GAIN = 5.0  # 1/m: spare joints return to the posture within about 20 cm of the tool's way
_SLOWEST_RATE = 0.05  # of the phase while the arm keeps to the path, so that it always gets on
_OFF_THE_PATH = 0.1  # m or rad away, at which the phase no longer waits

# Past the primitive's end, the reference has stalled unless it gets this much nearer in this time.
_LEAST_PROGRESS = 0.02  # of the distance
_STALL_TIME = 0.7  # s
_MOST_DETOURS = 2  # to one goal, so that a way that the arm cannot take is given up
_DETOUR_SPEED = 0.6  # rad/s, a calm pace for a way that nobody has shown

# Friction stops an arm some mm from its reference. So at a goal, integral action on the measured
# pose offsets the reference. The bounds are (6,), in m and in rad.
_SETTLED_ERROR = np.repeat([0.0007, 0.004], 3)  # well within 2 mm and 1°
_LARGEST_OFFSET = np.repeat([0.012, 0.04], 3)  # past stiction, yet little to press on a thing with
_INTEGRAL_GAIN = 3.0  # 1/s, slow beside the joints' PD
_LONGEST_INTEGRATION = 2.5  # s, after which it would only hunt


class IkTracker:
    """Call `tick` for each tick's reference. When a step `is_due`, call `follow` or `stand` first.

    Args:
        ik: Whose period is a whole number of ticks.
        space: The arm's tool.
        dt: The tick in s.

    Attributes:
        state: (3, joints) of q, qd and qdd in the last tick.
        has_ended: Whether the arm has come as near to the primitive's end as it will.
        problem: Why that is not near enough; "" if it is.
    """

    def __init__(self, ik: DifferentialIk, space: ToolSpace, dt: float) -> None:
        self.ik = ik
        self._space = space
        self._tool = space.tool
        self._smoothing = _smoothing_matrices(round(ik.period / dt), ik.period)
        self._distance = 0.0  # from the reference to the primitive, in m or rad
        self.rest_at(ik.position)

    @property
    def is_due(self) -> bool:
        """Whether the next tick begins a period."""
        return self._tick == 0

    def rest_at(self, q: Array) -> None:
        """Stand at the joint angles `q` (joints,) at once."""
        self.ik.rest_at(q)
        self._last_steps = np.tile(q, (self._smoothing.shape[2], 1))
        self.state = at_rest(q)
        self._tick = 0
        self._is_moving = False
        self.begin()

    def defer(self, ticks: int) -> None:
        """Let so many `ticks` pass before the next step. Call it only after `rest_at`."""
        self._tick = -ticks % len(self._smoothing)

    def begin(self, origin: Array | None = None) -> None:
        """Track a new motion, and keep the present posture with any spare joints.

        Args:
            origin: For a pose in tangent coordinates, the rotation (3, 3) from which they are
                measured. None for a motion of the joints.
        """
        self._origin = origin
        self._posture = self.ik.position
        self._offset = np.zeros(6)
        self.try_again()

    def try_again(self) -> None:
        """Head for the goal afresh, since it or the obstacles have changed."""
        self.has_ended = False
        self.problem = ""
        self._least_distance = math.inf
        self._stalled_for = 0.0
        self._integrated_for = 0.0
        self._detours = 0
        self._detour_search: Generator[None, None, None] | None = None
        self._detour: Trajectory | None = None

    def tick(self) -> Array:
        """The reference (3, joints) of q, qd and qdd for this tick."""
        if self.is_due:
            self._last_steps = np.vstack([self._last_steps[1:], self.ik.position])
        elif self._tick in _PREPARING_TICKS and self._is_moving:
            self.ik.prepare()
        elif self._detour_search:
            next(self._detour_search, None)
        # Measured from the newest step, an arm at rest has rates of exactly zero.
        newest = self._last_steps[-1]
        self.state = self._smoothing[self._tick].dot(self._last_steps - newest)
        self.state[0] += newest
        self._tick = (self._tick + 1) % len(self._smoothing)
        return self.state

    def stand(self) -> None:
        """Take a step toward rest, or stay there."""
        self._is_moving = bool(self.ik.velocity.any())
        if self._is_moving:
            self.ik.brake()

    def follow(self, wanted: Array, pace: float, keeps_path: bool = False) -> float:
        """Take a step toward the primitive.

        Args:
            wanted: The primitive's state (3, joints), or (3, 6) in tangent coordinates.
            pace: The highest rate of its phase, from 0 to 1.
            keeps_path: Whether the phase stops at a hindrance, which the arm would else go round.

        Returns:
            The rate of the phase in this step.
        """
        ik = self.ik
        self._is_moving = True
        self._wanted = wanted
        if self._detour_search:
            next(self._detour_search, None)
        if self._detour_search or self.problem:  # it only gives way to what comes at it
            ik.step(self._joint_task(at_rest(ik.position), pace=0.0), pace, slowest_share=1.0)
            return pace

        if self._detour:
            task = self._joint_task(self._detour.at(self._detour_time), pace)
        elif self._origin is None:
            task = self._joint_task(wanted, pace)
        else:
            task = self._pose_task(wanted, pace)
        # Slowing down keeps the arm on the path. Once it has had to leave it, waiting is no use.
        slowest = 0.0 if keeps_path else min(_SLOWEST_RATE + self._distance / _OFF_THE_PATH, 1.0)
        rate = ik.step(task, pace, slowest)

        if self._detour:
            self._detour_time += rate * ik.period
            if self._detour_time > self._detour.duration:
                self._detour = None
                self._posture = ik.position
                self._distance = self._least_distance = math.inf
        elif not self._integrated_for:
            self._offset *= 1 - _INTEGRAL_GAIN * ik.period  # that of an earlier goal fades
        return rate

    def arrive(self, measured: Array) -> None:
        """Call after each step past the primitive's end, to bring the reference and the arm there.

        Args:
            measured: The arm's joints (joints,).
        """
        if self.has_ended or self._detour_search or self._detour:
            return
        if self._distance < ARRIVED or self._integrated_for:
            self.has_ended = self._origin is None or self._integrate_error(measured)
        elif self._distance <= (1 - _LEAST_PROGRESS) * self._least_distance:
            self._least_distance = self._distance
            self._stalled_for = 0.0
        elif self._stalled_for < _STALL_TIME:
            self._stalled_for += self.ik.period
        elif self.ik.is_at_obstacle and self._detours < _MOST_DETOURS:
            self._detour_search = self._search_for_detour()
            self._detours += 1
        else:
            self._give_up(self.ik.hindrance or "it is out of reach")

    def _joint_task(self, state: Array, pace: float) -> IkTask:
        joints = state.shape[1]
        error = state[0] - self.ik.position
        self._distance = float(np.abs(error).max())
        return IkTask(
            jacobian=np.eye(joints),
            velocity=self._mean_velocity(state),
            correction=pace * _correction(error, _JOINT_CATCH_UP_SPEED),
            weights=np.ones(joints),
            posture=np.zeros(joints),
        )

    def _pose_task(self, state: Array, pace: float) -> IkTask:
        space, tool, q = self._space, self._tool, self.ik.position
        rotation_vector = state[0, 3:]
        self._wanted_pose = state[0, :3], tool.pin.exp3(rotation_vector) @ self._origin
        tool.update(q)
        self._pose_error = tool.error_to(*self._wanted_pose) + self._offset
        error = space.scale * self._pose_error
        self._distance = float(np.linalg.norm(space.weights**2 * error))
        correction = [_correction(part, _TOOL_CATCH_UP_SPEED) for part in (error[:3], error[3:])]

        velocity = self._mean_velocity(state)
        # The derivative of a rotation vector becomes an angular velocity by the left Jacobian.
        velocity[3:] = tool.pin.Jexp3(rotation_vector).T @ velocity[3:]
        velocity *= space.scale
        posture = _POSTURE_GAIN * np.linalg.norm(velocity) * (self._posture - q)
        return IkTask(
            jacobian=space.scale[:, None] * tool.jacobian,
            velocity=velocity,
            correction=pace * np.concatenate(correction),
            weights=space.weights,
            posture=pace * posture.clip(-_JOINT_CATCH_UP_SPEED, _JOINT_CATCH_UP_SPEED),
        )

    def _mean_velocity(self, state: Array) -> Array:
        """Over the coming period."""
        return state[1] + state[2] * self.ik.period / 2

    def _integrate_error(self, measured: Array) -> bool:
        """One step of integral action on the measured pose. Return whether that is over."""
        self._tool.update(measured)
        error = self._tool.error_to(*self._wanted_pose) - self._pose_error
        self._integrated_for += self.ik.period
        if (np.abs(error) < _SETTLED_ERROR).all() or self._integrated_for > _LONGEST_INTEGRATION:
            return True
        offset = self._offset + _INTEGRAL_GAIN * self.ik.period * error
        self._offset = offset.clip(-_LARGEST_OFFSET, _LARGEST_OFFSET)
        return False

    def _search_for_detour(self) -> Generator[None, None, None]:
        """A generator, so that each tick does only a little of the search."""
        ik, tool = self.ik, self._tool
        start = ik.position
        goal: Array | None = self._wanted[0]
        if self._origin is not None:
            goal = self._space.inverse_kinematics(*self._wanted_pose, [self._posture, start])
        if goal is None or not ik.is_clear(goal):
            self._give_up("an obstacle is too near to it")
            return
        # The tool never dips below both ends, where there may be a table.
        lowest = tool.poses(np.array([start, goal]))[:, 2].min() - CLEARANCE

        def is_free(q: Array) -> bool:
            tool.update(q)
            return bool(tool.position[2] > lowest) and ik.is_clear(q)

        corners = yield from search_via_points(start, goal, ik.limits, is_free)
        if corners is None:
            self._give_up("an obstacle blocks the way")
            return
        self._detour = Trajectory.via(corners, _DETOUR_SPEED)
        self._detour_time = 0.0
        self._detour_search = None

    def _give_up(self, reason: str) -> None:
        self.has_ended = True
        self.problem = f"short of the goal, since {reason}"
        self._detour_search = None


def _correction(error: Array, top_speed: float) -> Array:
    """The velocity that closes `error` at the error gain, but no faster than `top_speed`."""
    speed = _ERROR_GAIN * math.sqrt(error @ error)
    return error * (_ERROR_GAIN * top_speed / max(speed, top_speed))


def _smoothing_matrices(ticks: int, period: float) -> Array:
    """For each tick of a period, the matrix (3, steps) from the last steps to q, qd and qdd.

    The curve is a cubic B-spline on the running mean of the steps. Both are weighted means, so it
    keeps to every limit of position, speed and acceleration that the steps keep to.
    """
    u = np.arange(ticks) / ticks
    one, zero = np.ones(ticks), np.zeros(ticks)
    powers = np.array(
        [
            [one, u, u**2, u**3],
            [zero, one, 2 * u, 3 * u**2],
            [zero, zero, 2 * one, 6 * u],
        ]
    )
    spline = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
    shifts = [np.eye(4, 3 + SMOOTHED_STEPS, shift) for shift in range(SMOOTHED_STEPS)]
    running_mean = np.mean(shifts, axis=0)
    per_second = period ** -np.arange(3.0)[:, None]
    return powers.transpose(2, 0, 1) @ spline @ running_mean * per_second
