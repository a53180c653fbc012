"""What the control loop needs of a torque-driven robot."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from learning_control.arrays import Array

# Euler steps gain energy, so a robot left to spin would overflow without a top speed (rad/s).
TOP_SPEED = 50.0
# Coulomb friction is smoothed over this speed (rad/s).
SLIP_SPEED = 0.05


@dataclass(frozen=True)
class Limits:
    """Bounds for each joint, all (joints,): position in rad, speed in rad/s, torque in N m."""

    lower: Array
    upper: Array
    velocity: Array
    torque: Array


class Plant(Protocol):
    """A simulated robot. q, qd, qdd and tau are (joints,), or (samples, joints) where stated."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def limits(self) -> Limits: ...

    @property
    def home(self) -> Array:
        """The pose in which it starts."""

    def loaded(self, payload: float, friction: float) -> "Plant":
        """The same robot with `payload` kg at its tip, and friction of which 1 is typical."""

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Inverse dynamics with friction, for one state or many."""

    def step(self, q: Array, qd: Array, tau: Array, dt: float) -> tuple[Array, Array]:
        """Position and velocity after `dt` seconds under constant torque."""

    def skeleton(self, q: Array) -> Array:
        """The joints from the base outward and then the tip, (points, 3) in m."""

    def inertia(self, q: Array) -> Array:
        """The mass matrix (joints, joints) in kg m²."""


def skeletons(plant: Plant, motion: Array) -> Array:
    """(samples, points, 3) in m, for positions (samples, joints)."""
    return np.array([plant.skeleton(q) for q in motion])


def tip_distance(plant: Plant, first: Array, second: Array) -> Array:
    """Distance in m between the tips of two motions (samples, joints), as (samples,)."""
    return np.linalg.norm(skeletons(plant, first)[:, -1] - skeletons(plant, second)[:, -1], axis=1)
