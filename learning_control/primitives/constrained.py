"""A motion that plans around its constraints a hundred times a second, and stops if it cannot."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives import spring
from learning_control.primitives.checks import rollout_times
from learning_control.primitives.constraints import ALWAYS, Constraint, Limits
from learning_control.primitives.horizon import PERIOD, Forecast, Horizon, Situation
from learning_control.primitives.motion import Motion, Plan
from learning_control.primitives.planning import Checks, interpolation, solve

SHORTEST_HORIZON = 0.4  # s
# Unless a limit is given, acceleration stays within ten times the path's own peak, or within 20.
HEADROOM, LEAST_ACCELERATION = 10.0, 20.0
LONGEST_OVERTIME = 60.0  # s that a rollout may take to catch up after its duration


class InfeasibleError(InputError):
    """The constraints cannot be met. `path` is the motion up to its safe stop."""

    def __init__(self, message: str, path: Log) -> None:
        super().__init__(message)
        self.path = path


class ConstrainedMotion(Motion):
    """With no feasible plan it brakes to rest and sets `problem`; it goes on once there is one."""

    def __init__(self, plan: Plan, constraints: Sequence[Constraint]) -> None:
        super().__init__(plan)
        self.clock = 0.0  # s; unlike `time` it runs on during a stop, as obstacles do
        self._disturbed = True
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
        return super().finished and not (passing and np.abs(self._spring[0]).max() > 1e-4)

    def constrain(self, constraints: Sequence[Constraint]) -> None:
        """Replace the constraints, from the next plan on."""
        braking = np.full(self._joints, math.inf)
        for constraint in constraints:
            constraint.check(self._joints)
            if isinstance(constraint, Limits) and tuple(constraint.during) == ALWAYS:
                braking = np.minimum(braking, constraint.acceleration)
        self._constraints = list(constraints)
        if np.isinf(braking).any():
            braking[np.isinf(braking)] = max(HEADROOM * self._peak_acceleration, LEAST_ACCELERATION)
            self._constraints.append(Limits(acceleration=braking))
        self._braking = braking
        length = max(SHORTEST_HORIZON, 2 * self._peak_speed / braking.min())
        if not math.isclose(length, self._horizon.times[-1]):
            self._horizon = Horizon(length, self.frequency, self.plan.spread, self._extent)

    def move_goal(self, goal: ArrayLike) -> None:
        super().move_goal(goal)
        self._plan_left = 0.0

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
        return path

    def _advance(self, dt: float) -> Array:
        while dt > 1e-12:
            if self._plan_left < 1e-9:
                self._plan_left = PERIOD
                if not (self.problem and self.state[1].any()):  # a stop is carried through
                    self.problem = self._replan()
            part = min(dt, self._plan_left)
            self.state = self._brake(part) if self.problem else self._follow_plan(part)
            self.clock += part
            self._plan_left -= part
            dt -= part
        return self.state

    def _replan(self) -> str:
        """Decide on the next period; return the reason if there is no way."""
        ahead = self._horizon.times
        shown = self.plan.paths.along(self.time + ahead).reshape(3, len(ahead), -1, self._joints)
        if self._shift:
            shown += self._shift.along(self.time - self._shift_time + ahead)[:, :, None]
        guess = interpolation(self.clock + ahead, self._expected_at) @ self._expected
        guess[:, 0] = self._spring[:2]
        guess += self.weights @ shown[:2]
        checks = []
        for constraint in self._constraints:
            for rows in constraint.rows(self.clock + ahead, guess):
                checks.append(Checks(rows, ahead, np.subtract(constraint.during, self.clock)))
                if checks[-1].violated_now(guess):
                    return f"the state is already {constraint.violation}"
        forecast = Forecast(self._horizon, Situation(shown, self.weights, self._spring))
        best = solve(forecast, checks)
        if best is None:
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
        unforced = spring.step_response(self.frequency, dt)[:, :2] @ before[:2]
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
