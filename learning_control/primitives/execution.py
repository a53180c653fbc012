"""Executing a primitive step by step, while new goals, pushes and measurements come in."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, numbers
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.primitives import blending, transformation_system
from learning_control.primitives.arguments import as_point
from learning_control.primitives.canonical_system import PhaseStopping

AT_REST = 1e-4  # in rad or m, and per second: a spring never quite stops, so this counts as zero
TIME_TOLERANCE = 1e-9  # s, for the rounding in a sum of time steps
_LONGEST_GOAL_CHANGE = 2.0  # s that a late change of goal may add to a long motion


class NominalPaths(NamedTuple):
    """What a motion follows while nothing disturbs it: the demonstrations, moved to one goal.

    Attributes:
        paths: Its columns are the joints of the first demonstration, then of the second, and so on.
        weights: (demonstrations,), the blend with which the motion starts.
        goal: (joints,).
        spread: The mean squared distance of the demonstrations from their mean.
        lead_in: An offset (joints,) that is added to the paths and fades to zero.
    """

    paths: Trajectory
    weights: Array
    goal: Array
    spread: float = 1.0
    lead_in: Trajectory | None = None


class PrimitiveMotion:
    """A primitive under way. A primitive's `begin` makes one.

        state = sum_d weight_d path_d(time) + goal shift(time) + deviation

    The deviation is that of the transformation system's spring. This solves the primitive's
    equation exactly, so any time step is stable and gives the same path.

    Attributes:
        state: (3, joints) of position, velocity and acceleration, by the primitive's own time.
        goal: (joints,).
        weights: (demonstrations,), the present blend.
        time: The s along the path. It falls behind the clock while the phase waits.
        pace: The phase stopping, whose `tolerance` may be changed.
        problem: Why the motion has stopped; "" if it has not.
        frequency: The spring's natural frequency in rad/s.
    """

    def __init__(self, nominal: NominalPaths) -> None:
        self.nominal = nominal
        self.weights = nominal.weights
        self.goal = nominal.goal
        self.time = 0.0
        self.pace = PhaseStopping()
        self.problem = ""
        self.frequency = transformation_system.natural_frequency(nominal.paths.duration)
        self._joints = len(nominal.goal)
        self._shift = nominal.lead_in
        self._shift_began = 0.0
        self._spring = np.zeros((3, self._joints))  # the deviation, its rate, and where it rests
        self._coupling = np.zeros(self._joints)
        self._is_disturbed = False  # until it is, the spring is at rest and is skipped
        self.state = self._nominal_state(self.weights)

    @property
    def is_played(self) -> bool:
        """Whether the path, and any change of goal, has come to its end."""
        paths = self.nominal.paths
        shift_end = self._shift_began + self._shift.duration if self._shift else 0.0
        return not paths.periodic and self.time >= max(paths.duration, shift_end) - TIME_TOLERANCE

    @property
    def finished(self) -> bool:
        """Whether the path has been played and the motion has come to rest."""
        if not self.is_played or self.problem:
            return False
        return not self._is_disturbed or bool(np.abs(self.state[1:]).max() < AT_REST)

    def step(self, dt: float, measured: ArrayLike | None = None) -> Array:
        """Advance the motion.

        Args:
            dt: The time step in s, of any length.
            measured: The robot's position (joints,), for which the phase then waits.

        Returns:
            (3, joints) of position, velocity and acceleration, in rad or m and s.
        """
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be a positive number, not {dt}")
        if measured is not None or self.pace.rate < 1:
            dt = self.pace.advance(dt, self._lag(measured))
        self.state = self._advance(dt)
        return self.state.copy() if self.pace.rate == 1 else self.pace.in_robot_time(self.state)

    def move_goal(self, goal: ArrayLike) -> None:
        """Head for a new goal, with no jump in acceleration. It may be called at every step.

        The motion arrives on time, or after half its duration (2 s at most) if less is left.

        Args:
            goal: (joints,), or one number for all.
        """
        goal = as_point(goal, self._joints, "goal")
        if (goal == self.goal).all():
            return
        duration = self.nominal.paths.duration
        seconds = max(duration - self.time, min(duration / 2, _LONGEST_GOAL_CHANGE))
        shift = np.zeros_like(self.state)
        if self._shift:
            shift = self._shift.at(self.time - self._shift_began)
        self._shift = Trajectory.easing(shift, goal - self.nominal.goal, seconds)
        self._shift_began = self.time
        self.goal = goal

    def push(self, position: ArrayLike = 0.0, velocity: ArrayLike = 0.0) -> None:
        """Disturb the state at once. The spring then pulls it back.

        Args:
            position: Its change (joints,), in rad or m.
            velocity: Its change (joints,), in rad/s or m/s.
        """
        change = [as_point(part, self._joints, "push") for part in (position, velocity)]
        self._spring[:2] += change
        self.state[:2] += change
        self._is_disturbed = True

    def couple(self, velocity: Array) -> None:
        """Hold the coupling term C of y' = z + C from now on.

        Args:
            velocity: C (joints,), in rad/s or m/s.
        """
        transformation_system.add_coupling(self._spring, velocity - self._coupling, self.frequency)
        self._coupling = velocity
        self._is_disturbed = True

    def _lag(self, measured: ArrayLike | None) -> float:
        if measured is None:
            return 0.0
        position = numbers(measured, "measured").ravel()
        if len(position) != self._joints:
            raise InputError(f"measured needs {self._joints} values, not {len(position)}")
        return float(np.abs(position - self.state[0]).max())

    def _advance(self, dt: float) -> Array:
        # Without a deviation, the weights are optimal as they are.
        if self._is_disturbed and len(self.weights) > 1 and dt > TIME_TOLERANCE:
            self._optimise_weights(dt)
        return self._integrate(dt)

    def _integrate(self, dt: float) -> Array:
        self.time += dt
        state = self._nominal_state(self.weights)
        if self._is_disturbed:
            deviation = transformation_system.step_transition(self.frequency, dt) @ self._spring
            self._spring[:2] = deviation[:2]
            state += deviation
        return state

    def _nominal_state(self, weights: Array) -> Array:
        state = self.nominal.paths.at(self.time)
        if len(weights) > 1:
            state = weights @ state.reshape(3, -1, self._joints)
        if self._shift:
            state += self._shift.at(self.time - self._shift_began)
        return state

    def _optimise_weights(self, dt: float) -> None:
        demonstrations = self.nominal.paths.at(self.time)[:2].reshape(2, -1, self._joints)
        offsets = (self.weights @ demonstrations + self._spring[:2])[:, None] - demonstrations
        offsets[1] *= blending.VELOCITY_WEIGHT / self.frequency
        change_cost = self.nominal.spread * blending.WEIGHT_LAG / (self.frequency * dt)
        weights = blending.next_weights(np.concatenate(offsets, axis=1), self.weights, change_cost)
        self._change_weights(weights, demonstrations)

    def _change_weights(self, weights: Array, demonstrations: Array) -> None:
        """The deviation takes up the difference, so that the state does not jump.

        `demonstrations` (2, demonstrations, joints) holds the position and velocity of each.
        """
        self._spring[:2] -= (weights - self.weights) @ demonstrations
        self.weights = weights
