"""Control laws, which turn a measured state and a setpoint into a torque."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from learning_control.arrays import Array, clip
from learning_control.plants.pendulum import TORQUE_LIMIT


class Gains(NamedTuple):
    """The gains of joint PD.

    Attributes:
        kp: The stiffness (joints,) in N m/rad.
        kd: The damping (joints,) in N m s/rad.
    """

    kp: Array
    kd: Array


class Setpoint(NamedTuple):
    """What the arm should do in this tick. Each array is (joints,).

    Attributes:
        position: The reference at the time of the newest state, in rad.
        velocity: Its velocity in rad/s.
        feedforward: In N m. For an arm that takes positions, it is a correction in rad.
        present: For such an arm, the reference's position in this very tick.
        offset: What iterative learning adds to the position that feedback aims at, in rad.
        acceleration: The reference's acceleration in rad/s².
        time: The time of the newest state, in s.
    """

    position: Array
    velocity: Array
    feedforward: Array
    present: Array | None = None
    offset: Array | None = None
    acceleration: Array | None = None
    time: float = 0.0


class ControlLaw(Protocol):
    """What runs while the arm tracks. The supervisor bounds its result, and never holds with it."""

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        """The torque (joints,) in N m.

        Args:
            position: As measured, (joints,) in rad.
            velocity: As measured, (joints,) in rad/s.
            setpoint: The reference and the feedforward for that state.
        """


@dataclass(frozen=True)
class PD:
    """Joint PD with feedforward. The defaults are the classic pendulum's.

        tau = clip(tau_ff + Kp (q_des - q) + Kd (qd_des - qd))

    Attributes:
        kp: In N m/rad: one value for all joints, or (joints,).
        kd: In N m s/rad, likewise.
        limit: The largest torque in N m, likewise; None if the caller bounds it.
    """

    kp: Array | float = 100.0
    kd: Array | float = 20.0
    limit: Array | float | None = TORQUE_LIMIT

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        """The torque (joints,) in N m, at a measured `position` in rad and `velocity` in rad/s."""
        torque = self.kp * (setpoint.position - position)
        if setpoint.offset is not None:
            torque += self.kp * setpoint.offset
        torque += self.kd * (setpoint.velocity - velocity)
        torque += setpoint.feedforward
        if self.limit is None:
            return torque
        return clip(torque, -self.limit, self.limit)
