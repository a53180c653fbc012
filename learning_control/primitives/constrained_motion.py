"""A motion that plans around its constraints a hundred times a second, and stops if it cannot."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives import transformation_system
from learning_control.primitives.constraints import ALWAYS, Constraint, Limits, Obstacle
from learning_control.primitives.detour import allowed, find_detour
from learning_control.primitives.motion import Motion, Plan
from learning_control.primitives.predictive_control import (
    PERIOD,
    Checks,
    Forecast,
    Horizon,
    Situation,
    Solver,
    interpolation,
)
from learning_control.primitives.validation import rollout_times

SHORTEST_HORIZON = 0.4  # s
# Unless a limit is given, acceleration stays within ten times the path's own peak, or within 20.
HEADROOM, LEAST_ACCELERATION = 10.0, 20.0
LONGEST_OVERTIME = 60.0  # s that a rollout may take to catch up after its duration
ARRIVED = 1e-3  # rad or m from the goal
_STALLED = 0.01  # of the path's top speed: slower than this, a motion is getting nowhere
_AT_THE_LIMIT = 1.02  # a slowed path stays this much too fast, and the plans trim it exactly
_MOST_DETOURS = 3  # to one goal, so that a way that the motion cannot take is given up


class InfeasibleError(InputError):
    """The constraints cannot be met. `path` is the motion up to its safe stop."""

    def __init__(self, message: str, path: Log) -> None:
        super().__init__(message)
        self.path = path


class ConstrainedMotion(Motion):
    """With no feasible plan it brakes to rest and sets `problem`; it goes on once there is one.

    If an obstacle keeps it from its goal, it looks for a way round, or else sets `problem` too.
    """

    def __init__(self, plan: Plan, constraints: Sequence[Constraint]) -> None:
        super().__init__(plan)
        self.clock = 0.0  # s; unlike `time` it runs on during a stop, as obstacles do
        self._disturbed, self._solver = True, Solver()
        self._plan_left = 0.0  # s until the next plan
        states = plan.paths.along(np.linspace(0, plan.paths.duration, 200))
        self._extent = np.ptp(states[0], axis=0).max()
        self._peak_speed, self._peak_acceleration = np.abs(states[1:]).max(axis=(1, 2))
        self._horizon = Horizon(SHORTEST_HORIZON, self.frequency, plan.spread, self._extent)
        self._expected = np.zeros((2, len(self._horizon.times), self._joints))
        self._expected_at = self._horizon.times
        self.constrain(constraints)

    @property
    def finished(self) -> bool:
        """Not while a constraint that will end holds the motion away from its goal."""
        spans = (constraint.during for constraint in self._constraints)
        passing = any(begin <= self.clock <= end + 2 * PERIOD < math.inf for begin, end in spans)
        if not super().finished or (passing and np.abs(self._spring[0]).max() > 1e-4):
            return False
        return not self._is_held_by_obstacle()

    @property
    def shortfall(self) -> float:
        """How far the motion is from its goal, in its farthest joint."""
        return float(np.abs(self.goal - self.state[0]).max())

    def constrain(self, constraints: Sequence[Constraint]) -> None:
        """Replace the constraints, from the next plan on."""
        braking = np.full(self._joints, math.inf)
        for constraint in constraints:
            constraint.check(self._joints)
            if isinstance(constraint, Limits) and tuple(constraint.during) == ALWAYS:
                braking = np.minimum(braking, constraint.acceleration)
        self._constraints = list(constraints)
        self._blocked, self._detours = "", 0
        if np.isinf(braking).any():
            braking[np.isinf(braking)] = max(HEADROOM * self._peak_acceleration, LEAST_ACCELERATION)
            self._constraints.append(Limits(acceleration=braking))
        self._braking = braking
        length = max(SHORTEST_HORIZON, 2 * self._peak_speed / braking.min())
        if not math.isclose(length, self._horizon.times[-1]):
            self._horizon = Horizon(length, self.frequency, self.plan.spread, self._extent)

    def move_goal(self, goal: ArrayLike) -> None:
        super().move_goal(goal)
        self._plan_left, self._blocked, self._detours = 0.0, "", 0

    def push(self, position: ArrayLike = 0.0, velocity: ArrayLike = 0.0) -> None:
        super().push(position, velocity)
        self._plan_left = 0.0

    def play(self, names: Sequence[str], duration: float, dt: float | None) -> Log:
        """Step through `duration` s, and on until at rest if the constraints held the motion up."""
        times = rollout_times(duration, PERIOD if dt is None else dt, self._joints)
        states, step = [self.state], times[1]
        while not (self.problem and not self.state[1].any()):
            played = len(states) >= len(times)
            done = self.plan.paths.periodic or self.finished
            if played and (done or self.clock > duration + LONGEST_OVERTIME):
                break
            states.append(self.step(step))
        position, velocity, acceleration = np.stack(states, axis=1)
        path = Log(position, velocity, acceleration, None, step * np.arange(len(states)), names)
        if self.problem or not done:
            reason = self.problem or f"not at rest {LONGEST_OVERTIME:g} s after its duration"
            raise InfeasibleError(
                f"stopped at {self.clock:.2f} s: {reason}; relax the constraints", path
            )
        if self.finished and self.shortfall > ARRIVED:
            path.notes = (f"its goal is past a limit, so it ends {self.shortfall:.3g} short of it",)
        return path

    def _advance(self, dt: float) -> Array:
        while dt > 1e-12:
            if self._plan_left < 1e-9:
                self._plan_left = PERIOD
                if not (self.problem and self.state[1].any()):  # a stop is carried through
                    self.problem = self._go_round() or self._replan()
            part = min(dt, self._plan_left)
            self.state = self._brake(part) if self.problem else self._follow_plan(part)
            self.clock += part
            self._plan_left -= part
            dt -= part
        return self.state

    def _is_held_by_obstacle(self) -> bool:
        if self.shortfall < ARRIVED:
            return False
        # Only an obstacle that it touches would stop a small step toward the goal.
        ahead = self.state[0] + (self.goal - self.state[0]) * (10 * ARRIVED / self.shortfall)
        balls = (one for one in self._constraints if isinstance(one, Obstacle) and one.is_lasting)
        return any(not ball.allows(np.array([ahead, self.goal])).all() for ball in balls)

    def _go_round(self) -> str:
        """Take a detour if an obstacle has stalled the motion. Return why there is none."""
        is_slow = np.abs(self.state[1]).max() < _STALLED * self._peak_speed + 1e-4
        if not (self.is_played and is_slow and self._is_held_by_obstacle()) or self._blocked:
            return self._blocked
        lasting = [one for one in self._constraints if one.is_lasting]
        goal = self.goal
        for limits in lasting:
            if isinstance(limits, Limits):
                goal = np.clip(goal, np.asarray(limits.lower), np.asarray(limits.upper))
        if not allowed(goal, [one for one in lasting if isinstance(one, Obstacle)]):
            self._blocked = "the goal is inside an obstacle"
        elif self._detours == _MOST_DETOURS or (
            (corners := find_detour(self.state[0], goal, lasting)) is None
        ):
            self._blocked = "an obstacle blocks every way to the goal"
        else:
            self._take_detour(corners)
        return self._blocked

    def _take_detour(self, corners: Array) -> None:
        """The path itself now leads through the `corners`, so the spring has nothing to pull at."""
        shifts = np.vstack([self.state[0], corners[:-1], self.goal]) - self.plan.goal
        speed = max(self._peak_speed, ARRIVED)
        self._shift, self._shift_time = Trajectory.via(shifts, speed), self.time
        self._spring[0] = self._spring[2] = self._expected[:] = 0.0
        self._detours += 1

    def _replan(self) -> str:
        """Decide on the next period; return the reason if there is no way."""
        ahead = self._horizon.times
        shown = self.plan.paths.along(self.time + ahead).reshape(3, len(ahead), -1, self._joints)
        if self._shift:
            shown += self._shift.along(self.time - self._shift_time + ahead)[:, :, None]
        expected = interpolation(self.clock + ahead, self._expected_at) @ self._expected
        expected[:, 0] = self._spring[:2]
        expected += self.weights @ shown[:2]
        forecast = Forecast(self._horizon, Situation(shown, self.weights, self._spring))
        # An obstacle becomes half-spaces about a guess of the motion. If the motion cannot keep up
        # with the guess, those about standing still are sure to leave it somewhere to be.
        standing = np.broadcast_to(expected[:, :1] * [[[1.0]], [[0.0]]], expected.shape)
        for guess in (expected, standing):
            checks = []
            for constraint in self._constraints:
                span = np.subtract(constraint.during, self.clock)
                for rows in constraint.rows(self.clock + ahead, guess):
                    checks.append(Checks(rows, ahead, span))
                    if checks[-1].violated_now(expected):
                        return f"the state is already {constraint.violation}"
            if (best := self._solver.solve(forecast, checks)) is not None:
                break
        else:
            return f"no motion meets all the constraints in the next {ahead[-1]:.2g} s"
        weights, self._spring[2], self._restraint = forecast.decision(best)
        self._expected = (forecast.states(best) - weights @ shown)[:2]
        self._expected_at = self.clock + ahead
        self._restrained, self._anchor = self.weights, self.weights @ shown[:, 0] * [[1], [0], [0]]
        self._reweigh(weights, shown[:2, 0])
        return ""

    def _follow_plan(self, dt: float) -> Array:
        """Follow the path, less the restrained share of what its learned input does in `dt`."""
        if not self._restraint.any():
            return self._follow(dt)
        before = self._nominal(self._restrained) - self._anchor
        state = self._follow(dt)
        unforced = transformation_system.step_response(self.frequency, dt)[:, :2] @ before[:2]
        withheld = self._restraint * (self._nominal(self._restrained) - self._anchor - unforced)
        self._spring[:2] -= withheld[:2]
        return state - withheld

    def _brake(self, dt: float) -> Array:
        """Each joint stops as fast as it may, which keeps it inside its limits if anything can."""
        position, velocity, _ = self.state
        acceleration = -np.sign(velocity) * self._braking
        to_rest = np.abs(velocity) / self._braking
        moving, span = to_rest > dt, np.minimum(to_rest, dt)
        position = position + (velocity + acceleration * span / 2) * span
        state = np.array([position, (velocity + acceleration * dt) * moving, acceleration * moving])
        self._spring[:2] = (state - self._nominal(self.weights))[:2]
        self._spring[2] = self._spring[0]
        self._expected[:] = self._spring[:2, None]
        return state


def slowed_to_limits(plan: Plan, constraints: Sequence[Constraint]) -> Plan:
    """The plan, slowed where it is too fast for its limits, so that it keeps its shape.

    A constraint that comes and goes was set against the motion's own timing, which then stays.
    """
    if any(tuple(constraint.during) != ALWAYS for constraint in constraints):
        return plan
    time = np.linspace(0, plan.paths.duration, max(200, 4 * len(plan.paths.time)))
    states = plan.paths.along(time)
    rates = states[1:].reshape(2, len(time), -1, len(plan.goal))
    speed, acceleration = np.abs(plan.weights @ rates)
    stretch = np.ones(len(time))  # seconds for each second of the path
    for limits in constraints:
        if isinstance(limits, Limits):
            limits.check(len(plan.goal))
            too_fast = (speed / np.asarray(limits.speed)).max(axis=1) / _AT_THE_LIMIT
            too_sharp = (acceleration / np.asarray(limits.acceleration)).max()
            stretch = np.maximum(stretch, np.maximum(too_fast, math.sqrt(too_sharp)))
    if not 0 < (stretch.mean() - 1) * time[-1] < LONGEST_OVERTIME:
        return plan
    window = np.hanning(2 * (len(time) // 20) + 1)
    stretch = np.convolve(np.pad(stretch, len(window) // 2, "edge"), window / window.sum(), "valid")
    slow_time = np.r_[0.0, np.cumsum((stretch[1:] + stretch[:-1]) / 2 * time[1])]
    rate = 1 / stretch[:, None]
    # The chain rule, with the path's time s: q' = q_s s', and q'' = q_ss s'² + q_s s''.
    states[2] = states[2] * rate**2 + states[1] * rate * np.gradient(rate, time, axis=0)
    states[1] *= rate
    paths = Trajectory.through(slow_time, states.swapaxes(0, 1))
    periods = math.ceil(paths.duration / PERIOD)  # so that a rollout's rows fall on the checks
    return plan._replace(paths=paths.slowed(periods * PERIOD / paths.duration))
