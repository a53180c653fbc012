"""The objective of a search for a running arm's PD gains, in three parameters for any arm."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.control.gain_trial import TrialResult
from learning_control.control.laws import Gains
from learning_control.errors import InputError
from learning_control.tuning.space import Bounds, Point

# A trial is safe below this share of the room before a guard, well short of where it is cut off.
SAFE_USAGE = 0.6
# Roughness grows with noise and ringing long before a guard is near, however lax the guards are.
_MAX_ROUGHNESS = 5.0  # times that of the present gains

# Present gains are usually cautious, so there is more room above them than below.
_STIFFNESS_RANGE = (0.5, 16.0, "log")
_DAMPING_RANGE = (0.4, 2.5, "log")
_BALANCE_RANGE = (-1.0, 1.0)
_MAX_SHIFT = math.log(4.0)  # by which `balance` changes one joint's gain, since a model can err
_SHIFT_DECIMALS = 2  # so that a run's file matches on a machine that rounds differently
_TINY = 1e-12  # stands in for a figure of the present gains that is exactly zero


class GainSpace:
    """All joints' gains from the present ones, by a stiffness s, a damping d and a balance b.

        Kp = s Kp₀ (w̄ / w)^b,    w = Kp₀ / I, the square of the joint's natural frequency
        Kd = d √s Kd₀ (r̄ / r)^b,  r = Kd₀ / I, its rate of decay

    The bars are geometric means over the joints. So s alone keeps each damping ratio, b = 1 makes
    all joints respond alike, and b < 0 favours the light ones, as friction asks.

    Args:
        present: Kp₀ and Kd₀, each (joints,).
        inertia: I, (joints,) in kg m². Without it, or if all respond alike already, there is no b.

    Attributes:
        bounds: Of "stiffness", "damping" and perhaps "balance", as `Optimizer` takes them.
        start: The point that stands for the present gains.
        shifts: (2, joints), log(w̄ / w) and log(r̄ / r).

    Raises:
        InputError: If a present gain is not above 0.
    """

    def __init__(self, present: Gains, inertia: Array | None) -> None:
        if np.min(present) <= 0:
            raise InputError("tuning scales the present gains; set kp and kd above 0 on each joint")
        self.present = present
        self.shifts = np.zeros(np.shape(present))
        if inertia is not None and inertia.min() > 0:
            log_rates = np.log(np.array(present) / inertia)
            shifts = log_rates.mean(axis=1, keepdims=True) - log_rates
            self.shifts = shifts.clip(-_MAX_SHIFT, _MAX_SHIFT).round(_SHIFT_DECIMALS)
        self.bounds: Bounds = {"stiffness": _STIFFNESS_RANGE, "damping": _DAMPING_RANGE}
        self.start = {"stiffness": 1.0, "damping": 1.0}
        if self.shifts.any():
            self.bounds = {**self.bounds, "balance": _BALANCE_RANGE}
            self.start["balance"] = 0.0

    def gains(self, point: Point) -> Gains:
        """The Kp and Kd of all joints that a `point` within the bounds stands for."""
        kp, kd = np.array(self.present) * np.exp(point.get("balance", 0.0) * self.shifts)
        stiffness = point["stiffness"]
        return Gains(stiffness * kp, point["damping"] * math.sqrt(stiffness) * kd)

    def compliance(self, point: Point) -> float:
        """How far a load deflects the joints at `point`, over how far now: the RMS of Kp₀ / Kp."""
        return float(np.sqrt(np.mean((self.present.kp / self.gains(point).kp) ** 2)))


@dataclass(frozen=True)
class TrackingCost:
    """The weighted mean of error, effort, roughness and compliance, relative to the present gains.

    So the present gains cost 1. The error's weight is 1.

    Attributes:
        effort_weight: Of the RMS feedback torque.
        roughness_weight: Of that torque's RMS rate of change.
        compliance_weight: Of `GainSpace.compliance`. A short motion can be tracked well by damping
            alone, but elsewhere the model's error deflects a joint in proportion to 1 / Kp.
    """

    effort_weight: float = 0.1
    roughness_weight: float = 0.05
    compliance_weight: float = 0.2

    def __post_init__(self) -> None:
        if not all(0 <= weight < math.inf for weight in astuple(self)):
            raise InputError("the cost's weights must be finite, from 0")

    def __call__(
        self, trial: TrialResult, present: TrialResult, compliance: float
    ) -> tuple[float, float]:
        """Judge a `trial`, whose gains have this `compliance`, against that of the `present` gains.

        Returns:
            The cost, and a constraint that is above 0 if the trial came too near a guard or was
            too rough.
        """
        error = trial.error / max(present.error, _TINY)
        effort = trial.effort / max(present.effort, _TINY)
        roughness = trial.roughness / max(present.roughness, _TINY)
        weights = 1.0, self.effort_weight, self.roughness_weight, self.compliance_weight
        cost = float(np.average([error, effort, roughness, compliance], weights=weights))
        constraint = max(trial.usage / SAFE_USAGE, roughness / _MAX_ROUGHNESS) - 1
        return cost, constraint
