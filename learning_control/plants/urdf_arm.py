"""Any URDF arm as a plant, with a payload and friction that its URDF does not tell of.

    tau = M(q) qdd + c(q, qd) + g(q) + f (qd + tanh(qd / 0.05))

It has no joint stops and no collisions.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.plant import SLIP_SPEED, TOP_SPEED, Limits
from learning_control.plants.urdf import UrdfRobot
from learning_control.storage.atomic import PathLike

_PAYLOAD_DENSITY = 1000.0
_BRISK_ACCELERATION = 10.0


class UrdfArm:
    """`joints` move, in that order; the others are locked."""

    def __init__(self, urdf: PathLike, joints: Sequence[str] | None = None) -> None:
        self._robot = robot = UrdfRobot(urdf, joints)
        self.names, self._text = robot.names, robot.text
        lower, upper, velocity, effort = robot.limits
        self.home = np.nan_to_num(lower, neginf=0.0) / 2 + np.nan_to_num(upper, posinf=0.0) / 2
        self.limits = Limits(lower, upper, velocity, effort)
        self.mass = float(sum(body.mass for body in robot.model.inertias[1:]))
        self._friction = np.zeros(len(self.names))
        self._trunk = _trunk(robot.model)
        self._tip = _tip_offset(robot.model, self._trunk[-1])

    def loaded(self, payload: float, friction: float) -> "UrdfArm":
        """This arm with a ball of `payload` kg at its tip. At `friction` 1, f is 3% of `load`."""
        arm = UrdfArm(self._text, self.names)
        arm._friction = 0.03 * friction * self.load
        pin, bodies = arm._robot.pin, arm._robot.model.inertias
        radius = (3 * payload / (4 * np.pi * _PAYLOAD_DENSITY)) ** (1 / 3)
        ball = pin.Inertia(payload, self._tip, 0.4 * payload * radius**2 * np.eye(3))
        bodies[self._trunk[-1]] = bodies[self._trunk[-1]] + ball
        return arm

    @cached_property
    def poses(self) -> Array:
        """A fixed sample (16, joints) of the poses within 1.2 rad of home."""
        room = np.minimum(self.limits.upper - self.home, 1.2)
        return self.home + room * np.random.default_rng(0).uniform(-1, 1, (16, len(room)))

    @cached_property
    def load(self) -> Array:
        """The size of each joint's work in N m: its weight and a brisk acceleration."""
        if np.linalg.eigvalsh(self.inertia(self.poses[0]))[0] <= 1e-12:
            raise InputError("the URDF has joints that move no mass; give each link an <inertial>")
        rest = np.zeros_like(self.home)
        weight = np.abs([self._robot.torque(q, rest, rest) for q in self.poses])
        inertia = np.array([np.diag(self.inertia(q)) for q in self.poses])
        return (weight + _BRISK_ACCELERATION * inertia).max(axis=0)

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        if q.ndim > 1:
            return np.array([self.torque(*state) for state in zip(q, qd, qdd, strict=True)])
        return self._robot.torque(q, qd, qdd) + self._friction * (qd + np.tanh(qd / SLIP_SPEED))

    def step(self, q: Array, qd: Array, tau: Array, dt: float) -> tuple[Array, Array]:
        """An Euler step like the pendulum's, but implicit in friction, which is stiff."""
        slope = self._friction * (1 + (1 - np.tanh(qd / SLIP_SPEED) ** 2) / SLIP_SPEED)
        net = tau - self.torque(q, qd, np.zeros_like(q))
        velocity = qd + dt * np.linalg.solve(self.inertia(q) + np.diag(dt * slope), net)
        return q + dt * qd, np.minimum(np.maximum(velocity, -TOP_SPEED), TOP_SPEED)

    def inertia(self, q: Array) -> Array:
        return self._robot.mass_matrix(q)

    def skeleton(self, q: Array) -> Array:
        robot = self._robot
        robot.pin.forwardKinematics(robot.model, robot.data, robot.configuration(q))
        places = [robot.data.oMi[joint] for joint in self._trunk]
        return np.array([*(place.translation for place in places), places[-1].act(self._tip)])


def _trunk(model: Any) -> list[int]:
    """The joints from the base up to where the arm ends or branches into fingers."""
    parents, trunk = list(model.parents), [1]
    while parents.count(trunk[-1]) == 1:
        trunk.append(parents.index(trunk[-1]))
    return trunk


def _tip_offset(model: Any, joint: int) -> Array:
    """The farthest frame that is fixed to `joint`, or else the far end of its link."""
    owner = "parentJoint" if hasattr(model.frames[0], "parentJoint") else "parent"  # Pinocchio 2
    offsets = [f.placement.translation for f in model.frames if getattr(f, owner) == joint]
    farthest = max(offsets, key=np.linalg.norm)
    return np.array(farthest if farthest.any() else 2 * model.inertias[joint].lever)
