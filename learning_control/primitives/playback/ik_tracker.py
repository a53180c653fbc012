"""A URDF arm's reference that follows a primitive, in joints or as the pose of its tool.

A hundred times a second, differential inverse kinematics takes a step within the arm's limits and
clear of obstacles. A smooth curve through those steps gives the reference of each tick.
"""

import math
from collections.abc import Generator
from contextlib import suppress

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.differential_ik import CLEARANCE, DifferentialIk, Task
from learning_control.control.reference.via_points import search_via_points
from learning_control.control.trajectory import Trajectory, at_rest
from learning_control.errors import InputError
from learning_control.primitives.coordinates import ToolSpace

SMOOTHED_STEPS = 4  # a change of acceleration is spread over these, for the limit on torque rate
_PREPARING_TICKS = (3, 6)  # of each period share its work, so that no tick is late
_GAIN = 20.0  # 1/s, with which the reference closes on the primitive
_CATCH_UP, _JOINT_CATCH_UP = 0.15, 0.5  # m/s and rad/s at most
_POSTURE_GAIN = 5.0  # the share of the way to the posture for each m that the tool moves
_SLOWEST_RATE = 0.05  # of the phase, while the arm keeps to the path
_OFF_THE_PATH = 0.1  # m or rad away, at which the phase no longer waits
_ARRIVED = 1e-3  # m or rad from the goal
_PATIENCE, _PROGRESS = 0.7, 0.02  # s within which the distance must shrink by this share
_MOST_DETOURS, _DETOUR_SPEED = 2, 0.6  # rad/s
# Friction stops an arm some mm from its reference. So at a goal the reference leans on it.
_SETTLED = np.repeat([0.0007, 0.004], 3)  # m and rad
_MOST_LEAN = np.repeat([0.012, 0.04], 3)
_LEAN_GAIN, _LONGEST_LEAN = 3.0, 2.5  # 1/s and s


class Follower:
    """Call `tick` for each tick's reference. When it `is_due`, call `follow` or `stand` first.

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
        self.ik, self._space, self._tool = ik, space, space.tool
        self._curve = _smooth_curve(round(ik.period / dt), ik.period)
        self._error = 0.0  # how far the reference is from the primitive, in m or rad
        self.rest_at(ik.position)

    @property
    def is_due(self) -> bool:
        return self._tick == 0

    def rest_at(self, q: Array) -> None:
        """Stand at the joint angles `q` at once."""
        self.ik.rest_at(q)
        self._steps = np.tile(q, (self._curve.shape[2], 1))
        self.state, self._tick, self._is_following = at_rest(q), 0, False
        self.begin()

    def begin(self, origin: Array | None = None) -> None:
        """Follow a new motion: of the joints, or of a pose whose turn starts at `origin` (3, 3)."""
        self._origin, self._posture, self._lean = origin, self.ik.position, np.zeros(6)
        self.try_again()

    def try_again(self) -> None:
        """The goal or the obstacles have changed."""
        self.has_ended, self.problem, self._detours = False, "", 0
        self._nearest, self._stalled_for, self._leaned_for = math.inf, 0.0, 0.0
        self._search: Generator[None, None, None] | None = None
        self._detour: Trajectory | None = None

    def tick(self) -> Array:
        """(3, joints) of q, qd and qdd."""
        if self.is_due:
            self._steps = np.vstack([self._steps[1:], self.ik.position])
        elif self._tick in _PREPARING_TICKS and self._is_following:
            self.ik.prepare()
        elif self._search:
            next(self._search, None)
        # Measured from the newest step, an arm at rest has rates of exactly zero.
        self.state = self._curve[self._tick].dot(self._steps - self._steps[-1])
        self.state[0] += self._steps[-1]
        self._tick = (self._tick + 1) % len(self._curve)
        return self.state

    def stand(self) -> None:
        """Come to rest, and stay."""
        self._is_following = bool(self.ik.velocity.any())
        if self._is_following:
            self.ik.brake()

    def follow(self, wanted: Array, pace: float, keeps_path: bool = False) -> float:
        """Take a step toward the primitive's state `wanted` (3, columns), at `pace` at most.

        Returns the share of the period that passes for the primitive. If it `keeps_path`, that
        falls to nothing at a hindrance, where it would otherwise go round.
        """
        ik = self.ik
        self._is_following, self._wanted = True, wanted
        if self._search:
            next(self._search, None)
        if self._search or self.problem:  # it only gives way to what comes at it
            ik.step(self._joint_task(at_rest(ik.position), 0.0), pace, 1.0)
            return pace
        if self._detour:
            task = self._joint_task(self._detour.at(self._detour_time), pace)
        elif self._origin is None:
            task = self._joint_task(wanted, pace)
        else:
            task = self._pose_task(wanted, pace)
        # Slowing down keeps the arm on the path. Once it has had to leave it, waiting is no use.
        slowest = 0.0 if keeps_path else min(_SLOWEST_RATE + self._error / _OFF_THE_PATH, 1.0)
        rate = ik.step(task, pace, slowest)
        if self._detour:
            self._detour_time += rate * ik.period
            if self._detour_time > self._detour.duration:
                self._detour, self._posture = None, ik.position
                self._error = self._nearest = math.inf
        elif not self._leaned_for:
            self._lean *= 1 - _LEAN_GAIN * ik.period
        return rate

    def arrive(self, measured: Array) -> None:
        """Call after each step past the primitive's end, to bring the reference and arm there."""
        if self.has_ended or self._search or self._detour:
            return
        if self._error < _ARRIVED or self._leaned_for:
            self.has_ended = self._origin is None or self._lean_toward_goal(measured)
        elif self._error <= (1 - _PROGRESS) * self._nearest:
            self._nearest, self._stalled_for = self._error, 0.0
        elif self._stalled_for < _PATIENCE:
            self._stalled_for += self.ik.period
        elif self.ik.is_at_obstacle and self._detours < _MOST_DETOURS:
            self._search, self._detours = self._find_detour(), self._detours + 1
        else:
            self._give_up(self.ik.hindrance or "it is out of reach")

    def _joint_task(self, state: Array, pace: float) -> Task:
        error, count = state[0] - self.ik.position, state.shape[1]
        self._error = float(np.abs(error).max())
        velocity = state[1] + state[2] * self.ik.period / 2
        correction = pace * _correction(error, _JOINT_CATCH_UP)
        return Task(np.eye(count), velocity, correction, np.ones(count), np.zeros(count))

    def _pose_task(self, state: Array, pace: float) -> Task:
        space, tool, q = self._space, self._tool, self.ik.position
        flat, rate = state[0], state[1] + state[2] * self.ik.period / 2
        tool.update(q)
        self._pose = flat[:3], tool.pin.exp3(flat[3:]) @ self._origin
        self._residual = tool.error_to(*self._pose) + self._lean
        error = space.scale * self._residual
        self._error = float(np.linalg.norm(space.weights**2 * error))
        # The derivative of a rotation vector becomes an angular velocity by the left Jacobian.
        velocity = space.scale * np.concatenate([rate[:3], tool.pin.Jexp3(flat[3:]).T @ rate[3:]])
        correction = np.concatenate([_correction(part, _CATCH_UP) for part in error.reshape(2, 3)])
        posture = _POSTURE_GAIN * np.linalg.norm(velocity) * (self._posture - q)
        return Task(
            space.scale[:, None] * tool.jacobian,
            velocity,
            pace * correction,
            space.weights,
            pace * posture.clip(-_JOINT_CATCH_UP, _JOINT_CATCH_UP),
        )

    def _lean_toward_goal(self, measured: Array) -> bool:
        """Integral action on the measured tool, for a moment. Returns whether that is over."""
        self._tool.update(measured)
        miss = self._tool.error_to(*self._pose) - self._residual
        self._leaned_for += self.ik.period
        if (np.abs(miss) < _SETTLED).all() or self._leaned_for > _LONGEST_LEAN:
            return True
        self._lean = (self._lean + _LEAN_GAIN * self.ik.period * miss).clip(-_MOST_LEAN, _MOST_LEAN)
        return False

    def _find_detour(self) -> Generator[None, None, None]:
        ik, tool, goal = self.ik, self._tool, self._wanted[0]
        start = ik.position
        if self._origin is not None:
            goal = start
            with suppress(InputError):
                goal = self._space.solve(*self._pose, [self._posture, start])
        lowest = tool.poses(np.array([start, goal]))[:, 2].min() - CLEARANCE

        def is_free(q: Array) -> bool:
            tool.update(q)  # it never dips below both ends, where there may be a table
            return bool(tool.position[2] > lowest) and ik.is_clear(q)

        if goal is start or not is_free(goal):
            self._give_up("an obstacle is too near to it")
        elif (way := (yield from search_via_points(start, goal, ik.limits, is_free))) is None:
            self._give_up("an obstacle blocks the way")
        else:
            self._detour, self._detour_time = Trajectory.via(way, _DETOUR_SPEED), 0.0
        self._search = None

    def _give_up(self, reason: str) -> None:
        self.has_ended, self.problem = True, f"short of the goal, since {reason}"


def _correction(error: Array, fastest: float) -> Array:
    return error * (_GAIN * fastest / max(_GAIN * math.sqrt(error @ error), fastest))


def _smooth_curve(ticks: int, period: float) -> Array:
    """For each tick of a period, the matrix (3, steps) from the last steps to q, qd and qdd.

    The curve is a cubic B-spline on the running mean of the steps. Both are weighted means, so it
    keeps to every limit of position, speed and acceleration that the steps keep to.
    """
    u = np.arange(ticks) / ticks
    one, zero = np.ones(ticks), np.zeros(ticks)
    powers = [[one, u, u**2, u**3], [zero, one, 2 * u, 3 * u**2], [zero, zero, 2 * one, 6 * u]]
    spline = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
    mean = sum(np.eye(4, 3 + SMOOTHED_STEPS, k) for k in range(SMOOTHED_STEPS)) / SMOOTHED_STEPS
    per_second = period ** -np.arange(3.0)[:, None]
    return np.transpose(powers, (2, 0, 1)) @ spline @ mean * per_second
