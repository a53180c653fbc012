"""The bipedal spring-loaded inverted pendulum, or SLIP (Geyer, Seyfarth and Blickhan 2006).

`Slip` is the model, `SlipRun` one simulation of it, and `LimitCycle` a periodic gait. The equations
are integrated in `slip_integrator`, which also describes the nodes that a run is made of.
"""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.plants import slip_integrator as integrator
from learning_control.plants.slip_integrator import EVENT, NEW_FOOT, OLD_FOOT, TIME, VX, VY, X, Y

# Past these limits a run could take without end, or overflow.
MAX_RATE = 1e3  # 1/s, for the spring, gravity and the start, each scaled by the leg
MAX_TIME = 1e4  # s
MAX_TRANSITIONS = 200_000

_GAIT_WINDOW = 12  # transitions that name a run's gait: several strides, but not how it started
_EVENT_NAMES = {
    integrator.LANDING: "flight_to_single",
    integrator.SECOND_FOOT: "single_to_double",
    integrator.OLD_LIFTS: "double_to_single_old_lifts",
    integrator.NEW_LIFTS: "double_to_single_new_lifts",
    integrator.TAKE_OFF: "single_to_flight",
    integrator.GROUND: "fall_ground",
    integrator.BACKWARD: "fall_backward",
    integrator.DISTANCE_CAP: "distance_cap",
    integrator.TIME_CAP: "time_cap",
}

# The search for a limit cycle.
_SEARCH_SECONDS = 100.0  # a few hundred steps, in which a stable gait settles
_LONGEST_CYCLE = 8  # touchdowns, which allows three doublings of the period
_GUESSES = 12  # Newton's method may fail from the best guess, as where it makes the walker fall
_NEWTON_STEPS = 20  # it needs about five if it converges at all
_DIFFERENCE_STEP = 1e-6  # for the return map's Jacobian; far above the integrator's error
_CONVERGED = 1e-11  # in rad and m; about the integrator's own accuracy
_SAME_POINT = 1e-7  # likewise, but with room for an unstable gait to amplify that error


class Transition(NamedTuple):
    """The moment at which a foot lands or lifts.

    Attributes:
        time: In s.
        state: The body's x, y, vx and vy, in m and m/s.
        kind: The change of phase, such as "flight_to_single" or "single_to_double".
    """

    time: float
    state: Array
    kind: str


class SlipRun:
    """One simulated run, as `Slip.simulate` returns it.

    Attributes:
        distance: The last x, in m.
        duration: The last time, in s.
        ending: Why it stopped: "fall_ground", "fall_backward", "distance_cap" or "time_cap".
        fell: Whether that was a fall.
        walker: The model's constants.
        nodes: The start and the end of every step of the integrator, (n, 8).
    """

    def __init__(self, walker: integrator.Walker, nodes: Array) -> None:
        self.walker = walker
        self.nodes = nodes
        self.duration = float(nodes[-1, TIME])
        self.distance = float(nodes[-1, X])
        self.ending = _EVENT_NAMES[int(nodes[-1, EVENT])]
        self.fell = self.ending.startswith("fall")

    @property
    def steps(self) -> int:
        """The number of touchdowns."""
        return len(self.touchdown_nodes)

    @property
    def gait(self) -> str:
        """The gait of the last 12 transitions, or "fall".

        A "walk" has no flight, a "run" has no double stance, and a "skip" has both.
        """
        if self.fell:
            return "fall"
        recent = self.transition_nodes[-_GAIT_WINDOW:]
        return _gait_of(recent if len(recent) else self.nodes)

    @cached_property
    def transitions(self) -> list[Transition]:
        """Every change of phase, in order."""
        return [
            Transition(float(node[TIME]), node[integrator.STATE], _EVENT_NAMES[int(node[EVENT])])
            for node in self.transition_nodes
        ]

    @property
    def transition_nodes(self) -> Array:
        """The nodes at which a foot lands or lifts."""
        return self._nodes_of(integrator.LANDING, integrator.TAKE_OFF)

    @property
    def touchdown_nodes(self) -> Array:
        """The nodes at which a foot lands."""
        return self._nodes_of(integrator.LANDING, integrator.SECOND_FOOT)

    def sample(self, times: ArrayLike) -> tuple[Array, Array]:
        """Evaluate the run at any times, as exactly as at its nodes.

        Args:
            times: (n,) in s. Those outside the run are moved to its ends.

        Returns:
            The states (n, 4) of x, y, vx and vy, and the feet (n, 2). A foot is its x on the ground
            in m, or NaN in the air. The one that landed earlier comes first.
        """
        clipped = np.clip(finite(times, "times").ravel(), 0.0, self.duration)
        steps = np.searchsorted(self.nodes[:, TIME], clipped, side="right") - 1
        states = self.nodes[steps, integrator.STATE]
        for step in np.unique(steps[clipped < self.duration]):
            node = tuple(self.nodes[step].tolist())
            inside = steps == step
            delays = clipped[inside] - node[TIME]
            states[inside] = integrator.states_after(self.walker, node, delays)
        return states, self.nodes[steps, OLD_FOOT : NEW_FOOT + 1]

    def _nodes_of(self, first_event: int, last_event: int) -> Array:
        """The nodes whose event is in this range, with both ends included."""
        events = self.nodes[:, EVENT]
        return self.nodes[(events >= first_event) & (events <= last_event)]


@dataclass(frozen=True)
class LimitCycle:
    """A gait that repeats exactly.

    Attributes:
        gait: "walk", "run" or "skip".
        steps: The touchdowns in one period.
        period: In s.
        stride: The distance covered in one period, in m.
        multipliers: The eigenvalues of the return map at constant energy, known as Floquet
            multipliers. Each period scales a small disturbance by them.
        run: One period, from a touchdown at x = 0.
    """

    gait: str
    steps: int
    period: float
    stride: float
    multipliers: Array
    run: SlipRun

    @property
    def max_multiplier(self) -> float:
        """The largest magnitude among the multipliers."""
        return float(np.abs(self.multipliers).max())

    @property
    def stable(self) -> bool:
        """Whether every small disturbance that keeps the energy dies out."""
        return self.max_multiplier < 1


@dataclass(frozen=True)
class Slip:
    """A point mass on two massless springs, over level ground at y = 0. Energy is conserved.

    Each foot that stands at x = f, on a leg of length l, adds to the acceleration of gravity

        (stiffness / mass) (rest_length / l - 1) (x - f, y)

    A leg touches down at a fixed angle, and lifts when it regains its rest length.

    Attributes:
        stiffness: Of each leg, in N/m.
        walk_angle: At which a leg touches down from single stance, in rad from the horizontal.
        run_angle: At which it touches down from flight, likewise.
        mass: In kg.
        rest_length: Of each leg, in m.
        gravity: In m/s².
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
        """Simulate until a fall or a limit. A fall is y or vx reaching zero.

        Args:
            state: The start: x and y in m, and vx and vy in m/s. The walker stands on one foot at
                x = 0 if the leg reaches there, and is otherwise in flight.
            max_distance: The x at which to stop, in m.
            max_time: The time at which to stop, in s.

        Raises:
            InputError: The start or a limit is out of range.
        """
        x, y, vx, vy = self._checked_start(state)
        if not 0 < max_time <= MAX_TIME or math.isnan(max_distance):
            raise InputError(f"max_distance must be a number, and max_time in (0, {MAX_TIME:g}] s")
        if y <= 0:
            event = integrator.GROUND
        elif vx <= 0:
            event = integrator.BACKWARD
        elif x >= max_distance:
            event = integrator.DISTANCE_CAP
        else:
            event = integrator.NO_EVENT
        foot = 0.0 if math.hypot(x, y) <= self.rest_length else math.nan
        first = (0.0, x, y, vx, vy, foot, math.nan, float(event))
        nodes = integrator.integrate(self._walker, first, max_distance, max_time, MAX_TRANSITIONS)
        if nodes[-1, EVENT] < integrator.FIRST_ENDING:
            raise InputError(f"the run has over {MAX_TRANSITIONS} transitions; lower max_time")
        return SlipRun(self._walker, nodes)

    def limit_cycle(self, state: ArrayLike) -> LimitCycle | None:
        """Find the periodic gait, stable or not, that a run comes nearest to.

        Args:
            state: The run's start, as for `simulate`.

        Returns:
            The cycle, or None if there is none nearby.
        """
        run = self.simulate(state, max_distance=math.inf, max_time=_SEARCH_SECONDS)
        touchdowns = run.touchdown_nodes
        points = [_section_point(node) for node in touchdowns]
        for first, steps in _closest_returns(points)[:_GUESSES]:
            try:
                return _ReturnMap(self._walker, touchdowns[first]).cycle(points[first], steps)
            except (_NoReturnError, np.linalg.LinAlgError):
                continue
        return None

    def energy(self, states: Array, feet: Array) -> Array:
        """The total energy (n,) in J, of the states (n, 4) and feet (n, 2) of `SlipRun.sample`."""
        x, y, vx, vy = states.T
        compression = self.rest_length - np.hypot(x[:, None] - feet, y[:, None])
        springs = self.stiffness / 2 * np.nansum(compression**2, axis=1)
        return self.mass * ((vx**2 + vy**2) / 2 + self.gravity * y) + springs

    def _checked_start(self, state: ArrayLike) -> list[float]:
        start = finite(state, "the start (x, y, vx, vy)")
        if start.shape != (4,):
            raise InputError(f"the start must be four numbers (x, y, vx, vy), not {start.shape}")
        x, y, vx, vy = start.tolist()
        if max(y, abs(vx), abs(vy)) > MAX_RATE * self.rest_length:
            raise InputError("the start's height and speeds must be at most 1000 leg lengths")
        return [x, y, vx, vy]

    @cached_property
    def _walker(self) -> integrator.Walker:
        # All are floats, since numba would compile the integrator again for an int.
        length = float(self.rest_length)
        return integrator.Walker(
            stiffness_per_mass=float(self.stiffness / self.mass),
            rest_length=length,
            gravity=float(self.gravity),
            walk_height=length * math.sin(self.walk_angle),
            walk_reach=length * math.cos(self.walk_angle),
            run_height=length * math.sin(self.run_angle),
            run_reach=length * math.cos(self.run_angle),
        )


class _NoReturnError(Exception):
    """The walker does not come back to the Poincaré section."""


class _ReturnMap:
    """The Poincaré map from touchdown to touchdown, whose fixed points are the limit cycles.

    At a touchdown the height is known, and the energy fixes the speed. What is left are the
    coordinates of `_section_point`.

    Args:
        walker: The model's constants.
        touchdown: A node that sets the energy, and whether touchdowns are from flight or stance.
    """

    def __init__(self, walker: integrator.Walker, touchdown: Array) -> None:
        self._walker = walker
        self._height = float(touchdown[Y])
        self._event = float(touchdown[EVENT])
        # In J/kg, without the energy of the height, which is the same at all these touchdowns.
        kinetic = (touchdown[VX] ** 2 + touchdown[VY] ** 2) / 2
        self._energy = kinetic + self._spring_energy(_section_point(touchdown))

    def cycle(self, guess: Array, steps: int) -> LimitCycle:
        """The cycle near `guess` that repeats after `steps` touchdowns, or after fewer."""
        point = self._fixed_point(guess, steps)
        steps = self._shortest_period(point, steps)
        run = SlipRun(self._walker, self._nodes(point, steps))
        multipliers = np.linalg.eigvals(self._jacobian(point, steps))
        return LimitCycle(_gait_of(run.nodes), steps, run.duration, run.distance, multipliers, run)

    def _fixed_point(self, point: Array, steps: int) -> Array:
        """Solve P(point) = point by Newton's method."""
        for _ in range(_NEWTON_STEPS):
            error = self._returned(point, steps) - point
            if np.abs(error).max() < _CONVERGED:
                return point
            slope = self._jacobian(point, steps) - np.eye(len(point))
            point = point - np.linalg.solve(slope, error)
        raise _NoReturnError

    def _shortest_period(self, point: Array, steps: int) -> int:
        """The touchdowns until a fixed point of `steps` touchdowns first comes back."""
        touchdowns = self._later_touchdowns(self._nodes(point, steps))
        for count, node in enumerate(touchdowns, start=1):
            if node[EVENT] == self._event and math.dist(_section_point(node), point) < _SAME_POINT:
                return count
        return steps

    def _jacobian(self, point: Array, steps: int) -> Array:
        """dP/d(point), by central differences."""
        columns = [
            self._returned(point + shift, steps) - self._returned(point - shift, steps)
            for shift in _DIFFERENCE_STEP * np.eye(len(point))
        ]
        return np.transpose(columns) / (2 * _DIFFERENCE_STEP)

    def _returned(self, point: Array, steps: int) -> Array:
        """P(point): where the walker is on the section after `steps` touchdowns."""
        return _section_point(self._nodes(point, steps)[-1])

    def _nodes(self, point: Array, steps: int) -> Array:
        """The run from `point` up to its touchdown number `steps`."""
        transitions = 2 * steps + 1  # each step is a lift and a touchdown
        first = self._node_at(point)
        nodes = integrator.integrate(self._walker, first, math.inf, _SEARCH_SECONDS, transitions)
        times = self._later_touchdowns(nodes)[:, TIME]
        if len(times) < steps:
            raise _NoReturnError
        nodes = nodes[nodes[:, TIME] <= times[steps - 1]]
        if nodes[-1, EVENT] != self._event:
            raise _NoReturnError
        return nodes

    def _node_at(self, point: Array) -> integrator.Node:
        """The touchdown at x = 0 that a point of the section stands for."""
        heading = float(point[0])
        kinetic = self._energy - self._spring_energy(point)
        if kinetic <= 0 or not -math.pi / 2 < heading < 0:  # it must move forward and down
            raise _NoReturnError
        if self._event == integrator.LANDING:
            old_foot, new_foot = self._walker.run_reach, math.nan
        else:
            old_foot, new_foot = float(point[1]), self._walker.walk_reach
            if math.hypot(old_foot, self._height) > self._walker.rest_length:
                raise _NoReturnError
        speed = math.sqrt(2 * kinetic)
        vx, vy = speed * math.cos(heading), speed * math.sin(heading)
        return 0.0, 0.0, self._height, vx, vy, old_foot, new_foot, self._event

    def _later_touchdowns(self, nodes: Array) -> Array:
        return SlipRun(self._walker, nodes).touchdown_nodes[1:]

    def _spring_energy(self, point: Array) -> float:
        """The energy in the old leg, in J/kg. The leg that lands has none yet."""
        if self._event == integrator.LANDING:
            return 0.0
        compression = self._walker.rest_length - math.hypot(point[1], self._height)
        return self._walker.stiffness_per_mass / 2 * compression**2


def _section_point(touchdown: Array) -> Array:
    """The velocity's direction in rad and, in double stance, the old foot's x from the body."""
    heading = math.atan2(touchdown[VY], touchdown[VX])
    if touchdown[EVENT] == integrator.LANDING:
        return np.array([heading])
    return np.array([heading, touchdown[OLD_FOOT] - touchdown[X]])


def _closest_returns(points: list[Array]) -> list[tuple[int, int]]:
    """Pairs of a touchdown's index and a number of steps, the nearest to a repetition first."""
    returns = []
    for steps in range(1, _LONGEST_CYCLE + 1):
        for first in range(len(points) - steps):
            before, after = points[first], points[first + steps]
            if len(before) == len(after):  # both from flight, or both from stance
                returns.append((math.dist(before, after), steps, first))
    return [(first, steps) for _, steps, first in sorted(returns)]


def _gait_of(nodes: Array) -> str:
    """Name a gait by the phases that these nodes enter or leave."""
    events = set(nodes[:, EVENT].tolist())
    has_flight = integrator.LANDING in events or np.isnan(nodes[:, OLD_FOOT]).any()
    if not has_flight:
        return "walk"
    of_double_stance = {integrator.SECOND_FOOT, integrator.OLD_LIFTS, integrator.NEW_LIFTS}
    return "skip" if events & of_double_stance else "run"
