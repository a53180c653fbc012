"""The classroom simulators, which take Euler steps on a model's own equations.

They share those equations with the learner and so flatter it. `mujoco_arm` does not.
"""

from typing import Protocol

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.plants.pendulum import SLIP_SPEED, TOP_SPEED, Pendulum
from learning_control.plants.robot_model import RobotModel
from learning_control.plants.urdf_model import UrdfModel

_TYPICAL_FRICTION = 0.03  # of a joint's typical torque: enough to spoil tracking, but not to stick


class Simulator(Protocol):
    """A robot that is moved by torques. All arrays are (joints,) in SI units."""

    @property
    def names(self) -> tuple[str, ...]:
        """The joints, in the order of all arrays."""

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Its true inverse dynamics, with payload and friction, for one state or many."""

    def step(self, q: Array, qd: Array, tau: Array, dt: float) -> tuple[Array, Array]:
        """Position and velocity after `dt` seconds under constant torque."""


class EulerArm:
    """An arm with a payload and friction that its URDF lacks, and no joint stops or collisions.

        tau = M(q) qdd + c(q, qd) + g(q) + f (qd + tanh(qd / 0.05))

    Args:
        model: The bare arm.
        payload: In kg, at the tip.
        friction: At 1, f is 3% of each joint's typical torque.
    """

    def __init__(self, model: UrdfModel, payload: float = 0.0, friction: float = 0.0) -> None:
        self.names = model.names
        self._bodies = model.carrying(payload)
        self._friction = _TYPICAL_FRICTION * friction * model.typical_torque

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """The true inverse dynamics in N m, for one state or for (samples, joints)."""
        return self._bodies.torque(q, qd, qdd) + self._friction * (qd + np.tanh(qd / SLIP_SPEED))

    def step(self, q: Array, qd: Array, tau: Array, dt: float) -> tuple[Array, Array]:
        """The position and velocity (joints,) after `dt` s under the torque `tau`.

        It is an Euler step like the pendulum's, but implicit in friction, which is stiff.
        """
        friction_slope = self._friction * (1 + (1 - np.tanh(qd / SLIP_SPEED) ** 2) / SLIP_SPEED)
        inertia = self._bodies.inertia(q) + np.diag(dt * friction_slope)
        net_torque = tau - self.torque(q, qd, np.zeros_like(q))
        velocity = qd + dt * np.linalg.solve(inertia, net_torque)
        return q + dt * qd, clip(velocity, -TOP_SPEED, TOP_SPEED)


def euler_simulator(model: RobotModel, payload: float, friction: float) -> Simulator:
    """The robot of `model` with `payload` kg at its tip, and friction of which 1 is typical."""
    if isinstance(model, Pendulum):
        return model.loaded(payload, friction)
    if isinstance(model, UrdfModel):
        return EulerArm(model, payload, friction)
    raise TypeError(f"no simulator for a {type(model).__name__}")
