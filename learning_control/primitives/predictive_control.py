"""Model predictive control of a primitive within constraints (after Krug and Dimitrov 2015).

A hundred times a second, the motion solves the programme of `quadratic_programme`, and follows the
first step of the solution. If there is none, it stops.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory, at_rest
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives import transformation_system
from learning_control.primitives.arguments import rollout_times
from learning_control.primitives.constraints import (
    POSITION,
    VELOCITY,
    Constraint,
    Limits,
    Obstacle,
)
from learning_control.primitives.execution import (
    AT_REST,
    TIME_TOLERANCE,
    NominalPaths,
    PrimitiveMotion,
)
from learning_control.primitives.quadratic_programme import (
    PLANNING_PERIOD,
    ActiveSetSolver,
    Forecast,
    Horizon,
    SampledBounds,
    interpolation_matrix,
)
from learning_control.primitives.roadmap import find_detour, is_allowed

LONGEST_OVERTIME = 60.0  # s that a rollout may take to catch up after its duration
ARRIVED = 1e-3  # rad or m from the goal, which counts as being there

_SHORTEST_HORIZON = 0.4  # s. It is longer if the motion needs longer to brake
# Without a limit, a plan could swerve with any acceleration. So the larger of these is the limit.
_ACCELERATION_HEADROOM = 10.0  # times the path's own peak
_LEAST_ACCELERATION = 20.0  # rad/s² or m/s²
_SURVEY_SAMPLES = 200  # at which the path's extent and peaks are measured
_STALLED_SHARE = 0.01  # of the path's top speed: slower than this, a motion is getting nowhere
_PROBE = 0.01  # rad or m toward the goal, at which an obstacle is felt for
_MOST_DETOURS = 3  # to one goal, so that a way that the motion cannot take is given up


class InfeasibleError(InputError):
    """The constraints of a rollout cannot be met.

    Attributes:
        path: The motion up to its safe stop.
    """

    def __init__(self, message: str, path: Log) -> None:
        super().__init__(message)
        self.path = path


class ConstrainedMotion(PrimitiveMotion):
    """A primitive under way within constraints. A primitive's `begin` makes one if it gets any.

    With no feasible plan it brakes to rest and sets `problem`, and it goes on once there is one.
    If an obstacle keeps it from its goal, it looks for a way round, or else sets `problem` too.

    Attributes:
        clock: The constraints' time in s. Unlike `time` it runs on during a stop, as obstacles do.
    """

    def __init__(self, nominal: NominalPaths, constraints: Sequence[Constraint]) -> None:
        super().__init__(nominal)
        self.clock = 0.0
        self._is_disturbed = True
        self._solver = ActiveSetSolver()
        self._until_next_plan = 0.0  # s

        states = nominal.paths.along(np.linspace(0, nominal.paths.duration, _SURVEY_SAMPLES))
        self._extent = np.ptp(states[POSITION], axis=0).max()
        self._peak_speed, self._peak_acceleration = np.abs(states[1:]).max(axis=(1, 2))
        self._horizon = Horizon(_SHORTEST_HORIZON, self.frequency, nominal.spread, self._extent)
        # The deviation and its rate (2, times, joints) that the last plan foresaw, and when.
        self._foreseen = np.zeros((2, len(self._horizon.times), self._joints))
        self._foreseen_times = self._horizon.times
        self.constrain(constraints)

    @property
    def finished(self) -> bool:
        """Whether it has come to rest for good, and not for a passing constraint or a detour."""
        if not super().finished:
            return False
        if np.abs(self._spring[0]).max() > AT_REST and self._has_passing_constraint():
            return False
        return not self._is_held_by_obstacle()

    @property
    def shortfall(self) -> float:
        """How far the farthest joint is from its goal, in rad or m."""
        return float(np.abs(self.goal - self.state[POSITION]).max())

    def constrain(self, constraints: Sequence[Constraint]) -> None:
        """Replace the `constraints`, from the next plan on. Their times are those of `clock`.

        Raises:
            InputError: If one does not suit this primitive.
        """
        braking = np.full(self._joints, math.inf)
        for constraint in constraints:
            constraint.check(self._joints)
            if isinstance(constraint, Limits) and constraint.always_holds:
                braking = np.minimum(braking, constraint.acceleration)
        self._constraints = list(constraints)
        if np.isinf(braking).any():
            default = max(_ACCELERATION_HEADROOM * self._peak_acceleration, _LEAST_ACCELERATION)
            braking[np.isinf(braking)] = default
            self._constraints.append(Limits(acceleration=braking))
        self._braking = braking
        self._forget_detours()

        length = max(_SHORTEST_HORIZON, 2 * self._peak_speed / braking.min())
        if not math.isclose(length, self._horizon.times[-1]):
            self._horizon = Horizon(length, self.frequency, self.nominal.spread, self._extent)

    def move_goal(self, goal: ArrayLike) -> None:
        super().move_goal(goal)
        self._until_next_plan = 0.0
        self._forget_detours()

    def push(self, position: ArrayLike = 0.0, velocity: ArrayLike = 0.0) -> None:
        super().push(position, velocity)
        self._until_next_plan = 0.0

    def roll_out(self, names: Sequence[str], duration: float, dt: float | None) -> Log:
        """Step through the whole motion, and on until it is at rest if it was held up.

        Args:
            names: Of the joints.
            duration: In s.
            dt: The s from row to row; by default 10 ms.

        Returns:
            A log of time, position, velocity and acceleration.

        Raises:
            InfeasibleError: If the motion has had to stop.
        """
        times = rollout_times(duration, PLANNING_PERIOD if dt is None else dt, self._joints)
        step = times[1]
        states = [self.state]
        is_complete = False
        while self.state[VELOCITY].any() or not self.problem:
            if len(states) >= len(times):
                is_complete = self.nominal.paths.periodic or self.finished
                if is_complete or self.clock > duration + LONGEST_OVERTIME:
                    break
            states.append(self.step(step))

        position, velocity, acceleration = np.stack(states, axis=1)
        time = step * np.arange(len(states))
        path = Log(position, velocity, acceleration, time=time, names=names)
        if self.problem or not is_complete:
            reason = self.problem or f"not at rest {LONGEST_OVERTIME:g} s after its duration"
            raise InfeasibleError(
                f"stopped at {self.clock:.2f} s: {reason}; relax the constraints", path
            )
        if self.finished and self.shortfall > ARRIVED:
            path.notes = (f"its goal is past a limit, so it ends {self.shortfall:.3g} short of it",)
        return path

    def _advance(self, dt: float) -> Array:
        while dt > 1e-12:
            if self._until_next_plan < TIME_TOLERANCE:
                self._until_next_plan = PLANNING_PERIOD
                is_braking = self.problem and self.state[VELOCITY].any()
                if not is_braking:
                    self.problem = self._go_round_if_stalled() or self._plan()
            part = min(dt, self._until_next_plan)
            self.state = self._brake(part) if self.problem else self._follow_plan(part)
            self.clock += part
            self._until_next_plan -= part
            dt -= part
        return self.state

    def _plan(self) -> str:
        """Decide on the next period. Return the reason if there is no way, and otherwise ""."""
        ahead = self._horizon.times
        demonstrations = self.nominal.paths.along(self.time + ahead)
        demonstrations = demonstrations.reshape(3, len(ahead), -1, self._joints)
        if self._shift:
            demonstrations += self._shift.along(self.time - self._shift_began + ahead)[:, :, None]
        forecast = Forecast(self._horizon, demonstrations, self.weights, self._spring)

        expected = interpolation_matrix(self.clock + ahead, self._foreseen_times) @ self._foreseen
        expected[:, 0] = self._spring[:2]
        expected += self.weights @ demonstrations[:2]
        # An obstacle becomes half-spaces about a guess of the motion. If the motion cannot keep up
        # with the guess, those about standing still are sure to leave it somewhere to be.
        standing = np.zeros_like(expected)
        standing[POSITION] = expected[POSITION, 0]
        for guess in (expected, standing):
            all_bounds = []
            for constraint in self._constraints:
                span = np.subtract(constraint.during, self.clock)
                for bounds in constraint.linearised(self.clock + ahead, guess):
                    sampled = SampledBounds(bounds, ahead, span)
                    if sampled.is_violated_now(expected):
                        return f"the state is already {constraint.violation}"
                    all_bounds.append(sampled)
            solution = self._solver.solve(forecast, all_bounds)
            if solution is not None:
                self._adopt(forecast, solution, demonstrations)
                return ""
        return f"no motion meets all the constraints in the next {ahead[-1]:.2g} s"

    def _adopt(self, forecast: Forecast, solution: Array, demonstrations: Array) -> None:
        inputs = forecast.first_inputs(solution)
        self._spring[2] = inputs.rest
        self._foreseen = (forecast.states(solution) - inputs.weights @ demonstrations)[:2]
        self._foreseen_times = self.clock + self._horizon.times
        # The forecast attenuates the blend that it started from, toward where that now is.
        self._attenuation = inputs.attenuation
        self._attenuated_weights = self.weights
        self._anchor = at_rest(self.weights @ demonstrations[POSITION, 0])
        self._change_weights(inputs.weights, demonstrations[:2, 0])

    def _follow_plan(self, dt: float) -> Array:
        """Follow the path, less the attenuated share of what its forcing term does in `dt`."""
        if not self._attenuation.any():
            return self._integrate(dt)
        before = self._nominal_state(self._attenuated_weights) - self._anchor
        state = self._integrate(dt)
        after = self._nominal_state(self._attenuated_weights) - self._anchor
        unforced = transformation_system.step_transition(self.frequency, dt)[:, :2] @ before[:2]
        withheld = self._attenuation * (after - unforced)
        self._spring[:2] -= withheld[:2]
        return state - withheld

    def _brake(self, dt: float) -> Array:
        """Each joint stops as fast as it may, which keeps it inside its limits if anything can."""
        position, velocity, _ = self.state
        acceleration = -np.sign(velocity) * self._braking
        until_rest = np.abs(velocity) / self._braking
        moving_for = np.minimum(until_rest, dt)
        position = position + (velocity + acceleration * moving_for / 2) * moving_for
        state = np.array([position, velocity + acceleration * dt, acceleration])
        state[1:, until_rest <= dt] = 0.0

        self._spring[:2] = (state - self._nominal_state(self.weights))[:2]
        self._spring[2] = self._spring[0]
        self._foreseen[:] = self._spring[:2, None]
        return state

    def _has_passing_constraint(self) -> bool:
        """Whether one holds now, or has only just ended, that does not hold for ever."""
        for constraint in self._constraints:
            begin, end = constraint.during
            if end < math.inf and begin <= self.clock <= end + 2 * PLANNING_PERIOD:
                return True
        return False

    def _is_held_by_obstacle(self) -> bool:
        if self.shortfall < ARRIVED:
            return False
        # Only an obstacle that it touches would stop a small step toward the goal.
        position = self.state[POSITION]
        ahead = position + (self.goal - position) * (_PROBE / self.shortfall)
        probes = np.array([ahead, self.goal])
        return any(not ball.allows(probes).all() for ball in self._lasting_obstacles())

    def _lasting_obstacles(self) -> list[Obstacle]:
        return [one for one in self._constraints if isinstance(one, Obstacle) and one.is_lasting]

    def _forget_detours(self) -> None:
        self._detours = 0
        self._blocking_reason = ""

    def _go_round_if_stalled(self) -> str:
        """Take a detour if an obstacle has stalled the motion. Return why there is none, or ""."""
        if self._blocking_reason or not self.is_played:
            return self._blocking_reason
        is_slow = np.abs(self.state[VELOCITY]).max() < _STALLED_SHARE * self._peak_speed + AT_REST
        if not (is_slow and self._is_held_by_obstacle()):
            return ""

        lasting = [constraint for constraint in self._constraints if constraint.is_lasting]
        goal = self.goal
        for limits in lasting:
            if isinstance(limits, Limits):
                goal = np.clip(goal, np.asarray(limits.lower), np.asarray(limits.upper))
        if not is_allowed(goal, self._lasting_obstacles()):
            self._blocking_reason = "the goal is inside an obstacle"
            return self._blocking_reason

        corners = None
        if self._detours < _MOST_DETOURS:
            corners = find_detour(self.state[POSITION], goal, lasting)
        if corners is None:
            self._blocking_reason = "an obstacle blocks every way to the goal"
        else:
            self._take_detour(corners)
        return self._blocking_reason

    def _take_detour(self, corners: Array) -> None:
        """The path itself now leads through the `corners`, so the spring has nothing to pull at."""
        shifts = np.vstack([self.state[POSITION], corners[:-1], self.goal]) - self.nominal.goal
        self._shift = Trajectory.via(shifts, speed=max(self._peak_speed, ARRIVED))
        self._shift_began = self.time
        self._spring[[0, 2]] = 0.0
        self._foreseen[:] = 0.0
        self._detours += 1
