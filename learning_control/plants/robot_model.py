"""The interface of a robot's model, which is what a controller knows, and helpers for any model."""

import math
from typing import Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

_WATER_DENSITY = 1000.0  # kg/m³


class RobotModel(Protocol):
    """A robot's joints, limits and rigid bodies. q, qd and qdd are (joints,) in SI units."""

    @property
    def names(self) -> tuple[str, ...]:
        """The joints, in the order of all arrays."""

    @property
    def limits(self) -> JointLimits:
        """Their limits of position, speed and effort."""

    @property
    def home(self) -> Array:
        """The pose in which a simulated robot starts."""

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Inverse dynamics in N m, for one state or for (samples, joints)."""

    def gravity(self, q: Array) -> Array:
        """The torque in N m that holds the robot still, for one pose or for (samples, joints)."""

    def inertia(self, q: Array) -> Array:
        """The mass matrix (joints, joints) in kg m²."""

    def skeleton(self, q: Array) -> Array:
        """The joints from the base outward and then the tip, (points, 3) in m."""


def skeletons(model: RobotModel, positions: Array) -> Array:
    """The skeleton (samples, points, 3) in m at each of `positions` (samples, joints)."""
    return np.array([model.skeleton(q) for q in positions])


def tip_distance(model: RobotModel, first: Array, second: Array) -> Array:
    """Distance in m between the tips of two motions (samples, joints), as (samples,)."""
    return np.linalg.norm(skeletons(model, first)[:, -1] - skeletons(model, second)[:, -1], axis=1)


def ball_inertia(mass: float) -> float:
    """The moment of inertia of a payload of which only the mass is known, as a ball of water.

    Args:
        mass: In kg.

    Returns:
        2/5 m r² in kg m², about its centre.
    """
    radius = (3 * mass / (4 * math.pi * _WATER_DENSITY)) ** (1 / 3)
    return float(2 / 5 * mass * radius**2)
