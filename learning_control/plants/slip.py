"""The bipedal spring-loaded inverted pendulum (Geyer, Seyfarth and Blickhan 2006)."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.plants import slip_integrator as core

# Past these a run could take without end, or overflow.
MAX_RATE = 1e3  # 1/s, for the spring, gravity and the start, each scaled by the leg
MAX_TIME = 1e4  # s
MAX_TRANSITIONS = 200_000


@dataclass(frozen=True)
class Slip:
    """A point mass on two massless springs, over level ground at y = 0. Energy is conserved.

    `stiffness` is in N/m. A leg touches down at `run_angle` from flight and at `walk_angle` from
    single stance, in radians from the horizontal, and lifts when it regains its rest length.
    """

    stiffness: float
    walk_angle: float
    run_angle: float
    mass: float = 80.0
    rest_length: float = 1.0
    gravity: float = 9.81

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not 0 < value < math.inf:
                raise InputError(f"{field.name} must be positive and finite, not {value}")
        if max(self.walk_angle, self.run_angle) > math.pi / 2:
            raise InputError("the leg angles must be at most pi/2; give them in radians")
        if max(self.stiffness / self.mass, self.gravity / self.rest_length) > MAX_RATE**2:
            raise InputError("stiffness / mass and gravity / rest_length must be at most 1e6")

    def simulate(
        self, state: ArrayLike, max_distance: float = 100.0, max_time: float = 500.0
    ) -> SlipRun:
        """Run from `state` (x, y, vx, vy) until a fall, x = `max_distance` or t = `max_time`.

        The run starts on one foot at 0 if the leg reaches there, and otherwise in flight.
        A fall is y or vx reaching zero.
        """
        start = finite(state, "the start (x, y, vx, vy)")
        if start.shape != (4,):
            raise InputError(f"the start must be four numbers (x, y, vx, vy), not {start.shape}")
        x, y, vx, vy = start.tolist()
        if max(y, abs(vx), abs(vy)) > MAX_RATE * self.rest_length:
            raise InputError("the start's height and speeds must be at most 1000 leg lengths")
        if not 0 < max_time <= MAX_TIME or math.isnan(max_distance):
            raise InputError(f"max_distance must be a number, and max_time in (0, {MAX_TIME:g}] s")
        foot = 0.0 if math.hypot(x, y) <= self.rest_length else math.nan
        endings = {
            core.GROUND: y <= 0,
            core.BACKWARD: vx <= 0,
            core.DISTANCE_CAP: x >= max_distance,
        }
        event = next((ending for ending, now in endings.items() if now), core.NO_EVENT)
        first = (0.0, x, y, vx, vy, foot, math.nan, float(event))
        limits = float(max_distance), float(max_time), MAX_TRANSITIONS
        nodes = core.integrate(self._walker, first, limits)
        if nodes[-1, core.EVENT] < core.GROUND:
            raise InputError(f"the run has over {MAX_TRANSITIONS} transitions; lower max_time")
        return SlipRun(self._walker, nodes)

    def limit_cycle(self, state: ArrayLike) -> LimitCycle | None:
        """The periodic gait, stable or not, that the run from `state` comes nearest to, if any."""
        return find_limit_cycle(self.simulate(state, max_distance=math.inf, max_time=100.0))

    def energy(self, states: Array, feet: Array) -> Array:
        """Total energy (n,) in J, of states (n, 4) and feet (n, 2) as `SlipRun.sample` gives."""
        x, y, vx, vy = states.T
        compression = self.rest_length - np.hypot(x[:, None] - feet, y[:, None])
        springs = self.stiffness / 2 * np.nansum(compression**2, axis=1)
        return self.mass * ((vx**2 + vy**2) / 2 + self.gravity * y) + springs

    @cached_property
    def _walker(self) -> core.Walker:
        length = float(self.rest_length)
        return core.Walker(
            stiffness_per_mass=float(self.stiffness / self.mass),
            rest_length=length,
            gravity=float(self.gravity),
            walk_height=length * math.sin(self.walk_angle),
            walk_reach=length * math.cos(self.walk_angle),
            run_height=length * math.sin(self.run_angle),
            run_reach=length * math.cos(self.run_angle),
        )


GAIT_WINDOW = 12  # transitions
EVENT_NAMES = {
    core.LANDING: "flight_to_single",
    core.SECOND_FOOT: "single_to_double",
    core.OLD_LIFTS: "double_to_single_old_lifts",
    core.NEW_LIFTS: "double_to_single_new_lifts",
    core.TAKE_OFF: "single_to_flight",
    core.GROUND: "fall_ground",
    core.BACKWARD: "fall_backward",
    core.DISTANCE_CAP: "distance_cap",
    core.TIME_CAP: "time_cap",
}


class Transition(NamedTuple):
    """A foot lands or lifts at `time` (s), with the body in `state` (x, y, vx, vy)."""

    time: float
    state: Array
    kind: str


class SlipRun:
    """`distance` (m) is the last x, `duration` (s) the last time, `ending` why it stopped there."""

    def __init__(self, walker: core.Walker, nodes: Array) -> None:
        self.walker, self.nodes = walker, nodes
        self.duration, self.distance = nodes[-1, [core.TIME, core.X]].tolist()
        self.ending = EVENT_NAMES[int(nodes[-1, core.EVENT])]
        self.fell = self.ending.startswith("fall")

    @property
    def steps(self) -> int:
        """The number of touchdowns."""
        return len(self.touchdown_nodes)

    @property
    def gait(self) -> str:
        """fall, or by the last 12 transitions: walk (no flight), run (no double stance) or skip."""
        if self.fell:
            return "fall"
        recent = self.transition_nodes[-GAIT_WINDOW:]
        return gait_of(recent if len(recent) else self.nodes)

    @cached_property
    def transitions(self) -> list[Transition]:
        """Every change of phase, in order."""
        return [
            Transition(float(node[core.TIME]), node[core.STATE], EVENT_NAMES[int(node[core.EVENT])])
            for node in self.transition_nodes
        ]

    @property
    def transition_nodes(self) -> Array:
        return self._nodes_of(core.LANDING, core.TAKE_OFF)

    @property
    def touchdown_nodes(self) -> Array:
        return self._nodes_of(core.LANDING, core.SECOND_FOOT)

    def sample(self, times: ArrayLike) -> tuple[Array, Array]:
        """States (n, 4) and feet (n, 2) at `times`, which are clipped to the run.

        A foot is its x on the ground, or NaN in the air. The one that landed earlier is first.
        """
        clipped = np.clip(finite(times, "times").ravel(), 0.0, self.duration)
        steps = np.searchsorted(self.nodes[:, core.TIME], clipped, side="right") - 1
        states = self.nodes[steps, core.STATE]
        for step in np.unique(steps[clipped < self.duration]):
            node, inside = tuple(self.nodes[step].tolist()), steps == step
            states[inside] = core.states_after(self.walker, node, clipped[inside] - node[core.TIME])
        return states, self.nodes[steps, core.OLD_FOOT : core.NEW_FOOT + 1]

    def _nodes_of(self, first_event: int, last_event: int) -> Array:
        events = self.nodes[:, core.EVENT]
        return self.nodes[(events >= first_event) & (events <= last_event)]


def gait_of(nodes: Array) -> str:
    """Name a gait by the phases that these nodes enter or leave."""
    events = set(nodes[:, core.EVENT].tolist())
    if core.LANDING not in events and not np.isnan(nodes[:, core.OLD_FOOT]).any():
        return "walk"
    return "skip" if events & {core.SECOND_FOOT, core.OLD_LIFTS, core.NEW_LIFTS} else "run"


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
