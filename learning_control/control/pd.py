"""The control law: tau = clip(tau_ff + Kp (q_des - q) + Kd (qd_des - qd))."""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.pendulum import TORQUE_LIMIT


@dataclass(frozen=True)
class PD:
    """Gains in N m/rad and N m s/rad and the torque limit in N m: one for all joints, or (joints,).

    The defaults are the pendulum's.
    """

    kp: Array | float = 100.0
    kd: Array | float = 20.0
    limit: Array | float = TORQUE_LIMIT

    def torque(self, feedforward: Array, error: Array, velocity_error: Array) -> Array:
        """Errors are desired minus measured."""
        wanted = feedforward + self.kp * error + self.kd * velocity_error
        return np.minimum(np.maximum(wanted, -self.limit), self.limit)
