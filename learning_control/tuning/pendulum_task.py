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
# Far beyond any useful experiment, but within what the simulator's step can follow.
_MAX_PAYLOAD = 10  # kg
_MAX_NOISE = 10  # rad/s


@dataclass(frozen=True)
class PendulumTask:
    """The cost of PD gains while the simulated pendulum tracks its circle.

        cost = RMS tip error in mm + effort_weight × RMS feedback torque in N m

    Attributes:
        feedforward: "exact" for the torque that the pendulum needs without its payload, or "none".
        payload: In kg. The feedforward does not know of it.
        noise: The standard deviation of the measured velocity, in rad/s. It is the same in every
            run, and a high kd amplifies it.
        effort_weight: The mm of error that 1 N m of feedback is worth.
    """

    feedforward: str = "exact"
    payload: float = 0.5
    noise: float = 0.1
    effort_weight: float = 2.0

    def __post_init__(self) -> None:
        choose(self.feedforward, FEEDFORWARDS, "feedforward")
        if not (0 <= self.payload <= _MAX_PAYLOAD and 0 <= self.noise <= _MAX_NOISE):
            raise InputError(
                f"give a payload of 0 to {_MAX_PAYLOAD} kg, and a noise of 0 to {_MAX_NOISE} rad/s"
            )
        if not 0 <= self.effort_weight < math.inf:
            raise InputError(f"the effort weight must be finite, from 0, not {self.effort_weight}")

    def description(self) -> dict[str, Any]:
        """What a run's file holds of this task, as its `objective`."""
        return {"name": "gains", **asdict(self)}

    def __call__(self, kp: float, kd: float) -> float:
        """The cost of the gains `kp` in N m/rad and `kd` in N m s/rad."""
        error, effort = self.measure(kp, kd)
        return error + self.effort_weight * effort

    def measure(self, kp: float, kd: float) -> tuple[float, float]:
        """The RMS tip error in mm and the RMS feedback torque in N m, with these gains."""
        reference, feedforward = self._reference_and_feedforward
        plant = Pendulum(payload=self.payload)
        # Noise on the measured velocity reaches the joints as this torque.
        noise_torque = kd * np.random.default_rng(0).normal(0, self.noise, feedforward.shape)
        run = track(plant, reference, feedforward + noise_torque, PD(kp, kd))
        effort = math.sqrt(np.mean((run.effort - feedforward) ** 2))
        return 1000 * tip_error(plant, reference, run), effort

    @cached_property
    def _reference_and_feedforward(self) -> tuple[Log, Array]:
        reference = circle(Pendulum()).sample()
        torque = Pendulum().torque(*desired_states(reference))
        if self.feedforward == "none":
            torque = np.zeros_like(torque)
        return reference, torque
