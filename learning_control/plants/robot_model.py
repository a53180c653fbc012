"""What a controller knows of its robot. The simulators that move a robot are kept apart from it."""

import math
from typing import Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits


class RobotModel(Protocol):
    """A robot's joints, limits and rigid bodies. q, qd and qdd are (joints,) in SI units."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def limits(self) -> JointLimits: ...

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


_DENSITY = 1000.0  # kg/m³


def ball_inertia(mass: float) -> float:
    """The moment of inertia in kg m² about its centre, 2/5 m r², for a `mass` in kg."""
    radius = (3 * mass / (4 * math.pi * _DENSITY)) ** (1 / 3)
    return float(0.4 * mass * radius**2)
