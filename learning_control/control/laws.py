"""Control laws: from a state and a setpoint to a command."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.pendulum import TORQUE_LIMIT


class Gains(NamedTuple):
    """The gains of joint PD. Each is (joints,), in N m/rad and N m s/rad."""

    kp: Array
    kd: Array


class Setpoint(NamedTuple):
    """What the arm should do in this tick. Each is (joints,).

    Attributes:
        position, velocity: The reference at the time of the newest state, in rad and rad/s.
        feedforward: In N m; for an arm that takes positions, a correction in rad.
        present: For such an arm, the reference's position in this very tick.
        offset: In rad, what practice adds to the position that feedback aims at.
        acceleration, time: The reference's, in rad/s², and that of the state, in s.
    """

    position: Array
    velocity: Array
    feedforward: Array
    present: Array | None = None
    offset: Array | None = None
    acceleration: Array | None = None
    time: float = 0.0


class ControlLaw(Protocol):
    """What the supervisor runs while it tracks. It bounds the result, and never holds with it."""

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        """The torque (joints,) in N m, for the measured position and velocity."""


@dataclass(frozen=True)
class PD:
    """tau = clip(tau_ff + Kp (q_des - q) + Kd (qd_des - qd)). The defaults are the pendulum's.

    Attributes:
        kp, kd: In N m/rad and N m s/rad: one for all joints, or (joints,).
        limit: The largest torque in N m, likewise; None if the caller bounds it.
    """

    kp: Array | float = 100.0
    kd: Array | float = 20.0
    limit: Array | float | None = TORQUE_LIMIT

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        wanted = self.kp * (setpoint.position - position)
        if setpoint.offset is not None:
            wanted += self.kp * setpoint.offset
        wanted += self.kd * (setpoint.velocity - velocity)
        wanted += setpoint.feedforward
        if self.limit is None:
            return wanted
        return np.minimum(np.maximum(wanted, -self.limit), self.limit)
