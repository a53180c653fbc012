"""The objective of a gait search: how far the SLIP gets from a few disturbed starts."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.plants.slip import Slip, SlipRun
from learning_control.tuning.optimizer import Optimizer
from learning_control.tuning.space import Bounds, Point

# The ranges of the classic experiment. The stiffness is in N/m.
BOUNDS: Bounds = {
    "stiffness": (1e3, 5e4),
    "walk_angle_deg": (45.0, 89.0),
    "run_angle_deg": (45.0, 89.0),
}
# The height in m and the speed in m/s from which each gait is sought.
STARTS = {"walk": (0.97, 1.2), "skip": (0.95, 1.6), "run": (0.95, 3.5)}
# The classic experiment's starts, the number of disturbed ones, and its acquisition's margin in m.
CLASSIC_STARTS = {"walk": (0.98, 1.3), "skip": (0.95, 1.6), "run": (0.95, 5.0)}
CLASSIC_RANDOM_STARTS = 30
CLASSIC_MARGIN = 10.0
# Each fitness: the attribute of a run that it reads, and its label.
FITNESSES = {
    "distance": ("distance", "Mean distance, m"),
    "steps": ("steps", "Mean number of steps"),
    "time": ("duration", "Mean time, s"),
}
# The changes of height and speed of the five fixed starts, in units of the disturbance.
_FIXED_CHANGES = ((0, 0), (0.5, 1), (0.5, -1), (-0.5, 1), (-0.5, -1))
# Beyond these, a start is no longer of this walker, or an evaluation takes minutes.
_SETTING_LIMITS = {
    "height": (0.1, 10),
    "speed": (0.01, 100),
    "disturbance": (0, 0.2),
    "random_starts": (0, 1000),
    "max_distance": (1, 10_000),
}


def walker(stiffness: float, walk_angle_deg: float, run_angle_deg: float) -> Slip:
    """The SLIP that a point of the search stands for.

    Args:
        stiffness: Of each leg, in N/m.
        walk_angle_deg: At which a leg lands from single stance, in degrees from the horizontal.
        run_angle_deg: The same from flight.
    """
    if not (0 < walk_angle_deg <= 90 and 0 < run_angle_deg <= 90):
        raise InputError("the leg angles must be above 0 and at most 90 degrees")
    return Slip(stiffness, math.radians(walk_angle_deg), math.radians(run_angle_deg))


@dataclass(frozen=True)
class GaitTask:
    """The mean fitness of a walker over a few starts, each level and above the foot.

    There are five starts: the given one, and the four with the speed off by ± the disturbance and
    the height by half of that. Every point of a search meets the same starts.

    Attributes:
        height: Of the undisturbed start, in m.
        speed: Likewise, in m/s.
        disturbance: As a fraction of the speed.
        random_starts: If not 0, there are this many starts instead, with Gaussian noise of the
            disturbance's relative size on both height and speed.
        fitness: "distance" in m, "steps", or "time" in s.
        max_distance: Where a run ends, in m.
    """

    height: float
    speed: float
    disturbance: float = 0.01
    random_starts: int = 0
    fitness: str = "distance"
    max_distance: float = 100.0

    def __post_init__(self) -> None:
        choose(self.fitness, FITNESSES, "fitness")
        for name, (low, high) in _SETTING_LIMITS.items():
            value = getattr(self, name)
            if not low <= value <= high:
                raise InputError(f"{name} must be from {low} to {high}, not {value}")

    @classmethod
    def of(cls, objective: Mapping[str, Any]) -> "GaitTask | None":
        """The task that a saved run's `objective` describes, or None if that is no gait search."""
        settings = dict(objective)
        if settings.pop("name", None) != "slip":
            return None
        return cls(**settings)

    def optimizer(
        self, seed: int = 0, acquisition: str = "ei", bounds: Bounds = BOUNDS
    ) -> Optimizer:
        """A new search for this task, with the arguments of `Optimizer`.

        With the acquisition "pi" it has the classic margin.
        """
        margin = CLASSIC_MARGIN if acquisition == "pi" else None
        objective = {"name": "slip", **asdict(self)}
        optimizer = Optimizer(bounds, seed, acquisition, margin=margin, objective=objective)
        for end in (0, 1):  # refuse ranges that hold impossible walkers
            walker(**{name: limits[end] for name, limits in optimizer.bounds.items()})
        return optimizer

    def start(self, height_change: float = 0.0, speed_change: float = 0.0) -> Array:
        """The state (x, y, vx, vy) with its height and speed off by these fractions."""
        return np.array([0, self.height * (1 + height_change), self.speed * (1 + speed_change), 0])

    def run(self, point: Point, height_change: float = 0.0, speed_change: float = 0.0) -> SlipRun:
        """One run of the walker at `point`, from that `start`."""
        return walker(**point).simulate(self.start(height_change, speed_change), self.max_distance)

    def __call__(self, **point: float) -> float:
        """The mean fitness of the `walker` with these arguments."""
        attribute, _ = FITNESSES[self.fitness]
        runs = [self.run(point, *change) for change in self._start_changes]
        return sum(getattr(run, attribute) for run in runs) / len(runs)

    @cached_property
    def _start_changes(self) -> list[list[float]]:
        changes = np.array(_FIXED_CHANGES)
        if self.random_starts:
            changes = np.random.default_rng(0).normal(size=(self.random_starts, 2))
        return list((self.disturbance * changes).tolist())
