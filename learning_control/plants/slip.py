"""The bipedal spring-loaded inverted pendulum (Geyer, Seyfarth and Blickhan 2006)."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.plants import slip_integrator as core
from learning_control.plants.slip_cycles import LimitCycle, find_limit_cycle
from learning_control.plants.slip_run import SlipRun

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
