"""The two-link pendulum in a vertical plane.

    tau = M(q) qdd + c(q, qd) + g(q) + viscous qd + coulomb tanh(qd / 0.05)

q1 is measured from the horizontal and q2 from the first link, both anticlockwise.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

GRAVITY = 9.81
TORQUE_LIMIT = 300.0  # N m
# Euler steps gain energy, so a robot left to spin would overflow without a top speed (rad/s).
TOP_SPEED = 50.0
# Coulomb friction is smoothed over this speed (rad/s).
SLIP_SPEED = 0.05


@dataclass(frozen=True)
class Pendulum:
    """The defaults are the classic plant: point masses at the links' tips, without friction.

    Masses are in kg and lengths in m. With `rods`, each mass is spread evenly along its link.
    `payload` is a point mass at the tip. `viscous` is in N m s/rad and `coulomb` in N m.
    """

    masses: tuple[float, float] = (2.4, 1.3)
    lengths: tuple[float, float] = (0.8, 0.6)
    rods: bool = False
    payload: float = 0.0
    viscous: float = 0.0
    coulomb: float = 0.0

    names = ("joint1", "joint2")
    limits = JointLimits(
        np.full(2, -np.inf), np.full(2, np.inf), np.full(2, TOP_SPEED), np.full(2, TORQUE_LIMIT)
    )

    @property
    def reach(self) -> float:
        return sum(self.lengths)

    @property
    def home(self) -> Array:
        """The bottom of the classic circle, scaled to this pendulum's reach."""
        return self.angles(np.array([0.0, 0.75 / 1.4 * self.reach]))

    def loaded(self, payload: float, friction: float) -> "Pendulum":
        """This pendulum with `payload` kg at its tip, and `friction` as both kinds of friction."""
        return replace(self, payload=payload, viscous=friction, coulomb=friction)

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        (m11, m12, m22), (bias1, bias2) = self._terms(np, *q.T, *qd.T)
        a1, a2 = qdd.T
        return np.stack([m11 * a1 + m12 * a2 + bias1, m12 * a1 + m22 * a2 + bias2], axis=-1)

    def gravity(self, q: Array) -> Array:
        rest = np.zeros(q.shape)
        return self.torque(q, rest, rest)

    def step(self, q: Array, qd: Array, tau: Array, dt: float) -> tuple[Array, Array]:
        """The classic explicit Euler step: position advances with the old velocity."""
        (q1, q2), (v1, v2), (tau1, tau2) = q.tolist(), qd.tolist(), tau.tolist()
        (m11, m12, m22), (bias1, bias2) = self._terms(math, q1, q2, v1, v2)
        net1, net2, scale = tau1 - bias1, tau2 - bias2, dt / (m11 * m22 - m12 * m12)
        velocity = v1 + scale * (m22 * net1 - m12 * net2), v2 + scale * (m11 * net2 - m12 * net1)
        return (
            np.array([q1 + dt * v1, q2 + dt * v2]),
            np.array([max(-TOP_SPEED, min(TOP_SPEED, v)) for v in velocity]),
        )

    def inertia(self, q: Array) -> Array:
        (m11, m12, m22), _ = self._terms(math, q[0], q[1], 0.0, 0.0)
        return np.array([[m11, m12], [m12, m22]])

    def skeleton(self, q: Array) -> Array:
        (l1, l2), (q1, q2) = self.lengths, q.tolist()
        x, z = l1 * math.cos(q1), l1 * math.sin(q1)
        tip = [x + l2 * math.cos(q1 + q2), 0.0, z + l2 * math.sin(q1 + q2)]
        return np.array([[0.0, 0.0, 0.0], [x, 0.0, z], tip])

    def angles(self, tip: Array) -> Array:
        """Joint angles (..., 2), with q2 > 0, that put the tip at (..., 2) of (forward, up)."""
        (l1, l2), (x, z) = self.lengths, tip.T
        q2 = np.arccos(np.clip((x**2 + z**2 - l1**2 - l2**2) / (2 * l1 * l2), -1, 1))
        q1 = np.arctan2(z, x) - np.arctan2(l2 * np.sin(q2), l1 + l2 * np.cos(q2))
        return np.stack([q1, q2], axis=-1)

    @cached_property
    def _lumped(self) -> tuple[float, ...]:
        """Inertia about each joint, their coupling, and each link's moment of weight."""
        (m1, m2), (l1, l2) = self.masses, self.lengths
        first, second = (1 / 2, 1 / 3) if self.rods else (1.0, 1.0)
        carried, outer_moment = m2 + self.payload, (first * m2 + self.payload) * l2
        return (
            (second * m1 + carried) * l1**2,
            (second * m2 + self.payload) * l2**2,
            outer_moment * l1,
            GRAVITY * (first * m1 + carried) * l1,
            GRAVITY * outer_moment,
        )

    def _terms(self, maths: Any, q1: Any, q2: Any, v1: Any, v2: Any) -> tuple[Any, Any]:
        """The entries of M, and the rest of tau. `maths` is math for floats, NumPy for arrays."""
        inner, outer, coupling, weight1, weight2 = self._lumped
        cosine, sine = coupling * maths.cos(q2), coupling * maths.sin(q2)
        gravity2 = weight2 * maths.cos(q1 + q2)
        friction1 = self.viscous * v1 + self.coulomb * maths.tanh(v1 / SLIP_SPEED)
        friction2 = self.viscous * v2 + self.coulomb * maths.tanh(v2 / SLIP_SPEED)
        return (inner + outer + 2 * cosine, outer + cosine, outer), (
            weight1 * maths.cos(q1) + gravity2 - sine * v2 * (2 * v1 + v2) + friction1,
            gravity2 + sine * v1 * v1 + friction2,
        )
