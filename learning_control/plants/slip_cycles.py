"""Limit cycles of the SLIP, as fixed points of its return map from touchdown to touchdown.

At a touchdown the height is known, and energy fixes the speed. What is left are the section's
coordinates: the direction of the velocity and, in double stance, where the old foot is.
"""

import math
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.plants import slip_integrator as core
from learning_control.plants.slip_run import SlipRun, gait_of

MAX_STEPS = 8  # touchdowns in one cycle
GUESSES = 12
NEWTON_STEPS = 20
NUDGE = 1e-6


@dataclass(frozen=True)
class LimitCycle:
    """A gait that repeats after `steps` touchdowns, `period` seconds and `stride` metres.

    `multipliers` are the return map's eigenvalues at constant energy: each cycle scales a small
    disturbance by them. `run` is one period, from a touchdown at x = 0.
    """

    gait: str
    steps: int
    period: float
    stride: float
    multipliers: Array
    run: SlipRun

    @property
    def max_multiplier(self) -> float:
        return float(np.abs(self.multipliers).max())

    @property
    def stable(self) -> bool:
        return self.max_multiplier < 1


def find_limit_cycle(run: SlipRun) -> LimitCycle | None:
    """Newton's method from the touchdowns of `run` that most nearly recur."""
    touchdowns = run.touchdown_nodes
    sections = [_section(node) for node in touchdowns]
    guesses = sorted(
        (math.dist(sections[first], sections[first + steps]), steps, first)
        for steps in range(1, MAX_STEPS + 1)
        for first in range(len(sections) - steps)
        if len(sections[first]) == len(sections[first + steps])
    )
    for _, steps, first in guesses[:GUESSES]:
        try:
            return _ReturnMap(run.walker, touchdowns[first]).cycle(sections[first], steps)
        except (_NoReturnError, np.linalg.LinAlgError):
            continue
    return None


class _NoReturnError(Exception):
    """The walker does not come back to the section."""


def _section(node: Array) -> Array:
    heading = math.atan2(node[core.VY], node[core.VX])
    if node[core.EVENT] == core.LANDING:
        return np.array([heading])
    return np.array([heading, node[core.OLD_FOOT] - node[core.X]])


class _ReturnMap:
    """Between touchdowns of the same kind and energy as `node`."""

    def __init__(self, walker: core.Walker, node: Array) -> None:
        self.walker = walker
        self.height, self.event = float(node[core.Y]), float(node[core.EVENT])
        self.speed_square = node[core.VX] ** 2 + node[core.VY] ** 2 + self._spring(_section(node))

    def cycle(self, guess: Array, steps: int) -> LimitCycle:
        point = self._fixed_point(guess, steps)
        for index, node in enumerate(self._touchdowns(self._nodes(point, steps)), start=1):
            if node[core.EVENT] == self.event and math.dist(_section(node), point) < 1e-7:
                steps = index  # the shortest period
                break
        nodes = self._nodes(point, steps)
        multipliers = np.linalg.eigvals(self._jacobian(point, steps))
        period, stride = nodes[-1, [core.TIME, core.X]].tolist()
        return LimitCycle(
            gait_of(nodes), steps, period, stride, multipliers, SlipRun(self.walker, nodes)
        )

    def _fixed_point(self, point: Array, steps: int) -> Array:
        for _ in range(NEWTON_STEPS):
            error = self._next(point, steps) - point
            if np.abs(error).max() < 1e-11:
                return point
            point = point - np.linalg.solve(
                self._jacobian(point, steps) - np.eye(len(point)), error
            )
        raise _NoReturnError

    def _jacobian(self, point: Array, steps: int) -> Array:
        nudges = NUDGE * np.eye(len(point))
        changes = [self._next(point + d, steps) - self._next(point - d, steps) for d in nudges]
        return np.transpose(changes) / (2 * NUDGE)

    def _next(self, point: Array, steps: int) -> Array:
        return _section(self._nodes(point, steps)[-1])

    def _nodes(self, point: Array, steps: int) -> Array:
        """The run from `point` to its `steps`-th touchdown."""
        heading, *old_foot = point.tolist()
        speed_square = self.speed_square - self._spring(point)
        leg = max((math.hypot(foot, self.height) for foot in old_foot), default=0.0)
        if speed_square <= 0 or not -math.pi / 2 < heading < 0 or leg > self.walker.rest_length:
            raise _NoReturnError
        vx, vy = (math.sqrt(speed_square) * part(heading) for part in (math.cos, math.sin))
        old = old_foot[0] if old_foot else self.walker.run_reach
        new = self.walker.walk_reach if old_foot else math.nan
        first = (0.0, 0.0, self.height, vx, vy, old, new, self.event)
        nodes = core.integrate(self.walker, first, (math.inf, 100.0, 2 * steps + 1))
        times = self._touchdowns(nodes)[:, core.TIME]
        if len(times) < steps:
            raise _NoReturnError
        nodes = nodes[nodes[:, core.TIME] <= times[steps - 1]]
        if nodes[-1, core.EVENT] != self.event:
            raise _NoReturnError
        return nodes

    def _touchdowns(self, nodes: Array) -> Array:
        return SlipRun(self.walker, nodes).touchdown_nodes[1:]

    def _spring(self, point: Array) -> float:
        """Twice the old leg's energy per kg."""
        lengths = np.hypot(point[1:], self.height)
        return self.walker.stiffness_per_mass * np.sum((self.walker.rest_length - lengths) ** 2)
