"""The objective of a search for a running arm's PD gains, in three parameters for any arm."""

import math
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.control.gain_trial import TrialResult
from learning_control.control.laws import Gains
from learning_control.errors import InputError
from learning_control.tuning.space import Bounds, Point

# A trial is safe below this share of the room before a guard, well short of where it is cut off.
SAFE_USAGE = 0.6
# Roughness grows with noise and ringing long before a guard is near, however lax the guards are.
MOST_ROUGHNESS = 5.0  # times that of the present gains
_MOST_SHIFT = math.log(4.0)  # by which `balance` changes one joint's gain, since a model can err
_TINY = 1e-12  # stands in for a figure of the present gains that is exactly zero


class GainSpace:
    """All joints' gains from the `present` ones, by a stiffness s, a damping d and a balance b.

        Kp = s Kp₀ (w̄ / w)^b,    w = Kp₀ / I, the square of the joint's natural frequency
        Kd = d √s Kd₀ (r̄ / r)^b,  r = Kd₀ / I, its rate of decay

    The bars are geometric means over the joints. So s alone keeps each damping ratio, b = 1 makes
    all joints respond alike, and b < 0 favours the light ones, as friction asks.

    Args:
        inertia: I, (joints,) in kg m². Without it, or if all respond alike already, there is no b.

    Attributes:
        start: The point that stands for the present gains.
    """

    def __init__(self, present: Gains, inertia: Array | None) -> None:
        if np.min(present) <= 0:
            raise InputError("tuning scales the present gains; set kp and kd above 0 on each joint")
        self.present, self.shifts = present, np.zeros(np.shape(present))
        if inertia is not None and inertia.min() > 0:
            logarithms = np.log(np.array(present) / inertia)
            shifts = logarithms.mean(axis=1, keepdims=True) - logarithms
            self.shifts = shifts.clip(-_MOST_SHIFT, _MOST_SHIFT).round(2)
        self.bounds: Bounds = {"stiffness": (0.5, 16.0, "log"), "damping": (0.4, 2.5, "log")}
        self.start = {"stiffness": 1.0, "damping": 1.0}
        if self.shifts.any():
            self.bounds = {**self.bounds, "balance": (-1.0, 1.0)}
            self.start["balance"] = 0.0

    def gains(self, point: Point) -> Gains:
        kp, kd = np.array(self.present) * np.exp(point.get("balance", 0.0) * self.shifts)
        stiffness = point["stiffness"]
        return Gains(stiffness * kp, point["damping"] * math.sqrt(stiffness) * kd)


@dataclass(frozen=True)
class TrackingCost:
    """The weighted mean of error, effort and roughness, each over that of the present gains.

    So the present gains cost 1. The error's weight is 1.
    """

    effort_weight: float = 0.1
    roughness_weight: float = 0.05

    def __post_init__(self) -> None:
        if not (0 <= self.effort_weight < math.inf and 0 <= self.roughness_weight < math.inf):
            raise InputError("the weights of effort and roughness must be finite, from 0")

    def __call__(self, trial: TrialResult, present: TrialResult) -> tuple[float, float]:
        """The cost and the constraint."""
        error = trial.error / max(present.error, _TINY)
        effort = trial.effort / max(present.effort, _TINY)
        roughness = trial.roughness / max(present.roughness, _TINY)
        weights = 1.0, self.effort_weight, self.roughness_weight
        cost = float(np.average([error, effort, roughness], weights=weights))
        return cost, max(trial.usage / SAFE_USAGE, roughness / MOST_ROUGHNESS) - 1
