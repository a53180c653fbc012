"""The two-link pendulum in a vertical plane.

    tau = M(q) qdd + c(q, qd) + g(q) + viscous qd + coulomb tanh(qd / 0.05)

q1 is measured from the horizontal and q2 from the first link, both anticlockwise.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

GRAVITY = 9.81  # m/s²
TORQUE_LIMIT = 300.0  # N m; about eight times what holds the classic pendulum out level
TOP_SPEED = 50.0  # rad/s; Euler steps gain energy, so a robot left to spin would overflow
SLIP_SPEED = 0.05  # rad/s, over which Coulomb friction is smoothed so that it does not chatter
_HOME_HEIGHT = 0.75 / 1.4  # of the reach: the bottom of the classic circle, on the classic links


class _LumpedParameters(NamedTuple):
    """The five combinations of masses and lengths on which the torques depend."""

    inner_inertia: float  # kg m², of link 1 and all that it carries, put at the elbow
    outer_inertia: float  # kg m², of link 2 and the payload about the elbow
    coupling: float  # kg m², which is multiplied by cos q2 or sin q2
    inner_weight: float  # N m, the torque of gravity on the same masses when their link is level
    outer_weight: float  # N m


@dataclass(frozen=True)
class Pendulum:
    """Both the model of the pendulum and its simulator. The defaults are the classic plant.

    Attributes:
        masses: Of the links, in kg.
        lengths: Of the links, in m.
        rods: Whether each mass is spread evenly along its link, or else is a point at its tip.
        payload: A point mass at the tip, in kg.
        viscous: Friction in each joint, in N m s/rad.
        coulomb: Friction in each joint, in N m.
    """

    masses: tuple[float, float] = (2.4, 1.3)
    lengths: tuple[float, float] = (0.8, 0.6)
    rods: bool = False
    payload: float = 0.0
    viscous: float = 0.0
    coulomb: float = 0.0

    names = ("joint1", "joint2")
    limits = JointLimits(
        lower=np.full(2, -np.inf),
        upper=np.full(2, np.inf),
        velocity=np.full(2, TOP_SPEED),
        effort=np.full(2, TORQUE_LIMIT),
    )

    @property
    def reach(self) -> float:
        """The length of the stretched pendulum, in m."""
        return sum(self.lengths)

    @property
    def home(self) -> Array:
        """The pose (2,) in rad at the bottom of the classic circle, scaled to this reach."""
        return self.angles(np.array([0.0, _HOME_HEIGHT * self.reach]))

    def loaded(self, payload: float, friction: float) -> "Pendulum":
        """This pendulum with `payload` kg at its tip, and `friction` as both kinds of friction."""
        return replace(self, payload=payload, viscous=friction, coulomb=friction)

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Inverse dynamics, with friction.

        Args:
            q: (2,) or (samples, 2), in rad.
            qd: The same shape, in rad/s.
            qdd: The same shape, in rad/s².

        Returns:
            The same shape, in N m.
        """
        (m11, m12, m22), (bias1, bias2) = self._terms(np, *q.T, *qd.T)
        a1, a2 = qdd.T
        return np.stack([m11 * a1 + m12 * a2 + bias1, m12 * a1 + m22 * a2 + bias2], axis=-1)

    def gravity(self, q: Array) -> Array:
        """The torque in N m that holds the pose `q`, which is (2,) or (samples, 2) in rad."""
        rest = np.zeros(q.shape)
        return self.torque(q, rest, rest)

    def step(self, q: Array, qd: Array, tau: Array, dt: float) -> tuple[Array, Array]:
        """Take the classic explicit Euler step, in which position advances with the old velocity.

        Args:
            q: (2,) in rad.
            qd: (2,) in rad/s.
            tau: (2,) in N m.
            dt: In s.

        Returns:
            The new q and qd.
        """
        # For two joints, plain floats are several times as fast as NumPy.
        q1, q2 = q.tolist()
        v1, v2 = qd.tolist()
        tau1, tau2 = tau.tolist()
        (m11, m12, m22), (bias1, bias2) = self._terms(math, q1, q2, v1, v2)
        # qd += dt M⁻¹ (tau - bias), by Cramer's rule.
        net1, net2 = tau1 - bias1, tau2 - bias2
        scale = dt / (m11 * m22 - m12 * m12)
        new_v1 = v1 + scale * (m22 * net1 - m12 * net2)
        new_v2 = v2 + scale * (m11 * net2 - m12 * net1)
        return (
            np.array([q1 + dt * v1, q2 + dt * v2]),
            np.array([max(-TOP_SPEED, min(TOP_SPEED, v)) for v in (new_v1, new_v2)]),
        )

    def inertia(self, q: Array) -> Array:
        """The mass matrix M (2, 2) in kg m², in the pose `q` (2,)."""
        (m11, m12, m22), _ = self._terms(math, q[0], q[1], 0.0, 0.0)
        return np.array([[m11, m12], [m12, m22]])

    def skeleton(self, q: Array) -> Array:
        """The base, the elbow and the tip, (3, 3) in m. The pendulum is in the x-z plane."""
        l1, l2 = self.lengths
        q1, q2 = q.tolist()
        x, z = l1 * math.cos(q1), l1 * math.sin(q1)
        tip = [x + l2 * math.cos(q1 + q2), 0.0, z + l2 * math.sin(q1 + q2)]
        return np.array([[0.0, 0.0, 0.0], [x, 0.0, z], tip])

    def angles(self, tip: Array) -> Array:
        """Inverse kinematics, by the law of cosines.

        Args:
            tip: (2,) or (samples, 2), as (forward, up) in m.

        Returns:
            The same shape in rad, with q2 from 0 to π. Out of reach, it is the nearest pose.
        """
        l1, l2 = self.lengths
        x, z = tip.T
        q2 = np.arccos(np.clip((x**2 + z**2 - l1**2 - l2**2) / (2 * l1 * l2), -1, 1))
        q1 = np.arctan2(z, x) - np.arctan2(l2 * np.sin(q2), l1 + l2 * np.cos(q2))
        return np.stack([q1, q2], axis=-1)

    @cached_property
    def _lumped(self) -> _LumpedParameters:
        m1, m2 = self.masses
        l1, l2 = self.lengths
        # A link's first and second moments about its joint, as shares of m l and of m l².
        first, second = (1 / 2, 1 / 3) if self.rods else (1.0, 1.0)
        carried = m2 + self.payload
        outer_moment = (first * m2 + self.payload) * l2
        return _LumpedParameters(
            inner_inertia=(second * m1 + carried) * l1**2,
            outer_inertia=(second * m2 + self.payload) * l2**2,
            coupling=outer_moment * l1,
            inner_weight=GRAVITY * (first * m1 + carried) * l1,
            outer_weight=GRAVITY * outer_moment,
        )

    def _terms(self, maths: Any, q1: Any, q2: Any, v1: Any, v2: Any) -> tuple[Any, Any]:
        """The entries m11, m12 and m22 of M, and each joint's bias, which is the rest of tau.

        `maths` is the module `math` for floats, and NumPy for arrays.
        """
        inner_inertia, outer_inertia, coupling, inner_weight, outer_weight = self._lumped
        cosine, sine = coupling * maths.cos(q2), coupling * maths.sin(q2)
        m11 = inner_inertia + outer_inertia + 2 * cosine
        m12 = outer_inertia + cosine

        gravity2 = outer_weight * maths.cos(q1 + q2)
        gravity1 = inner_weight * maths.cos(q1) + gravity2
        friction1 = self.viscous * v1 + self.coulomb * maths.tanh(v1 / SLIP_SPEED)
        friction2 = self.viscous * v2 + self.coulomb * maths.tanh(v2 / SLIP_SPEED)
        bias1 = gravity1 - sine * v2 * (2 * v1 + v2) + friction1
        bias2 = gravity2 + sine * v1 * v1 + friction2
        return (m11, m12, outer_inertia), (bias1, bias2)
