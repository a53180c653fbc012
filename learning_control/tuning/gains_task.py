"""The objective of a search for the pendulum's PD gains: tracking error against effort."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states, tip_error, track
from learning_control.control.laws import PD
from learning_control.control.tasks import circle
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.plants.pendulum import Pendulum
from learning_control.tuning.space import Bounds

BOUNDS: Bounds = {"kp": (10.0, 2000.0, "log"), "kd": (1.0, 200.0, "log")}
FEEDFORWARDS = ("exact", "none")


@dataclass(frozen=True)
class GainsTask:
    """Cost = RMS tip error in mm + `effort_weight` x RMS feedback torque in N m, on the circle.

    The pendulum carries a `payload` in kg that the feedforward does not know of. The measured
    velocity has Gaussian `noise` in rad/s, the same in every run, which a high kd amplifies.
    """

    feedforward: str = "exact"
    payload: float = 0.5
    noise: float = 0.1
    effort_weight: float = 2.0

    def __post_init__(self) -> None:
        choose(self.feedforward, FEEDFORWARDS, "feedforward")
        if not (0 <= self.payload <= 10 and 0 <= self.noise <= 10):
            raise InputError("give a payload of 0 to 10 kg, and a noise of 0 to 10 rad/s")
        if not 0 <= self.effort_weight < math.inf:
            raise InputError(f"the effort weight must be finite, from 0, not {self.effort_weight}")

    def note(self) -> dict[str, Any]:
        return {"name": "gains", **asdict(self)}

    def __call__(self, kp: float, kd: float) -> float:
        error, effort = self.measure(kp, kd)
        return error + self.effort_weight * effort

    def measure(self, kp: float, kd: float) -> tuple[float, float]:
        """The tip error in mm and the feedback torque in N m."""
        reference, torque = self._plan
        plant = Pendulum(payload=self.payload)
        jitter = kd * np.random.default_rng(0).normal(0, self.noise, torque.shape)
        run = track(plant, reference, torque + jitter, PD(kp, kd))
        effort = math.sqrt(np.mean((run.effort - torque) ** 2))
        return 1000 * tip_error(plant, reference, run), effort

    @cached_property
    def _plan(self) -> tuple[Log, Array]:
        reference = circle(Pendulum()).sample()
        torque = Pendulum().torque(*desired_states(reference))
        return reference, torque * (self.feedforward == "exact")
