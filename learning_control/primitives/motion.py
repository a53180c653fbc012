"""A primitive under way, advanced one step at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, numbers
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.primitives import blending, transformation_system
from learning_control.primitives.canonical_system import Pace
from learning_control.primitives.validation import point

LONGEST_GOAL_CHANGE = 2.0  # s, unless more of the motion is left


class Plan(NamedTuple):
    """The demonstrations, moved to one goal, and the weights that a motion starts with."""

    paths: Trajectory  # columns: the joints of the first demonstration, then of the second, ...
    weights: Array
    goal: Array
    spread: float = 1.0  # mean squared distance of the demonstrations from their mean
    lead_in: Trajectory | None = None  # added to the paths; it fades to zero


class Motion:
    """state = sum_d weight_d path_d(time) + the change of goal + a deviation that a spring removes.

    This solves the DMP's equation exactly, so any time step is stable and gives the same path.
    `state` is (3, joints): position, velocity and acceleration.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.weights = plan.weights
        self.goal = plan.goal
        self.time = 0.0  # s along the path; it falls behind the clock while the phase waits
        self.pace = Pace()
        self.problem = ""  # why the motion has stopped, if it has
        self.frequency = transformation_system.frequency(plan.paths.duration)
        self._joints = len(plan.goal)
        self._shift, self._shift_time = plan.lead_in, 0.0
        self._spring = np.zeros((3, self._joints))  # deviation, its rate, and where it would rest
        self._coupling = np.zeros(self._joints)
        self._disturbed = False
        self.state = self._nominal(self.weights)

    @property
    def is_played(self) -> bool:
        """Whether the path, and any change of goal, has come to its end."""
        paths = self.plan.paths
        end = self._shift_time + self._shift.duration if self._shift else 0.0
        return not paths.periodic and self.time >= max(paths.duration, end) - 1e-9

    @property
    def finished(self) -> bool:
        """Whether the path has been played and the motion has come to rest."""
        if not self.is_played:
            return False
        at_end = not self._disturbed or np.abs(self.state[1:]).max() < 1e-4
        return bool(at_end and not self.problem)

    def step(self, dt: float, measured: ArrayLike | None = None) -> Array:
        """The state `dt` s later. Given the robot's `measured` position, the phase waits for it."""
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be a positive number, not {dt}")
        if measured is not None or self.pace.rate < 1:
            dt = self.pace.advance(dt, self._lag(measured))
        self.state = self._advance(dt)
        return self.state.copy() if self.pace.rate == 1 else self.pace.slowed(self.state)

    def move_goal(self, goal: ArrayLike) -> None:
        """Head for a new goal, with no jump in acceleration. It may be called at every step."""
        goal = point(goal, self._joints, "goal")
        if (goal == self.goal).all():
            return
        duration = self.plan.paths.duration
        span = max(duration - self.time, min(duration / 2, LONGEST_GOAL_CHANGE))
        now = self._shift.at(self.time - self._shift_time) if self._shift else 0 * self.state
        self._shift, self._shift_time = (
            Trajectory.easing(now, goal - self.plan.goal, span),
            self.time,
        )
        self.goal = goal

    def push(self, position: ArrayLike = 0.0, velocity: ArrayLike = 0.0) -> None:
        """Disturb the state at once by these amounts."""
        change = [point(position, self._joints, "push"), point(velocity, self._joints, "push")]
        self._spring[:2] += change
        self.state[:2] += change
        self._disturbed = True

    def couple(self, velocity: Array) -> None:
        """Hold the coupling term C (joints,) of y' = z + C, in units a second, from now on."""
        transformation_system.couple(self._spring, velocity - self._coupling, self.frequency)
        self._coupling = velocity
        self._disturbed = True

    def _lag(self, measured: ArrayLike | None) -> float:
        if measured is None:
            return 0.0
        position = numbers(measured, "measured").ravel()
        if len(position) != self._joints:
            raise InputError(f"measured needs {self._joints} values, not {len(position)}")
        return float(np.abs(position - self.state[0]).max())

    def _advance(self, dt: float) -> Array:
        if self._disturbed and len(self.weights) > 1 and dt > 1e-9:
            self._optimise_weights(dt)
        return self._follow(dt)

    def _follow(self, dt: float) -> Array:
        self.time += dt
        state = self._nominal(self.weights)
        if self._disturbed:
            deviation = transformation_system.step_response(self.frequency, dt) @ self._spring
            self._spring[:2] = deviation[:2]
            state += deviation
        return state

    def _nominal(self, weights: Array) -> Array:
        state = self.plan.paths.at(self.time)
        if len(weights) > 1:
            state = weights @ state.reshape(3, -1, self._joints)
        if self._shift:
            state += self._shift.at(self.time - self._shift_time)
        return state

    def _demonstrations(self) -> Array:
        """Each demonstration's position and velocity now (2, demonstrations, joints)."""
        return self.plan.paths.at(self.time)[:2].reshape(2, -1, self._joints)

    def _optimise_weights(self, dt: float) -> None:
        """Without a deviation the weights are optimal as they are, so this runs only with one."""
        shown = self._demonstrations()
        offsets = (self.weights @ shown + self._spring[:2])[:, None] - shown
        offsets[1] *= blending.VELOCITY_TIME / self.frequency
        reluctance = self.plan.spread * blending.LAG / (self.frequency * dt)
        weights = blending.next_weights(np.concatenate(offsets, axis=1), self.weights, reluctance)
        self._reweigh(weights, shown)

    def _reweigh(self, weights: Array, shown: Array) -> None:
        """The deviation takes up the difference, so the state does not jump."""
        self._spring[:2] -= (weights - self.weights) @ shown
        self.weights = weights
