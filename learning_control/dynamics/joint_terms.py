"""Torques that depend on a joint's own state alone: friction, rotor inertia, a spring, a bias."""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.regression.linear import LinearPrior
from learning_control.regression.numerics import rms_scale

# Coulomb friction is a sum of tanh(qd / knee), with knees as shares of the joint's RMS speed.
# Their differences give the Stribeck dip. The first is the one that a URDF's <dynamics> describes.
KNEES = (0.015, 0.005, 0.045, 0.15, 0.5)
_SHARP_KNEE = 0.0001  # for friction that is sign(qd), where no memory describes reversals
_SOFT_KNEE = 0.3  # a softer one bends the viscous line, and is kept or pruned by itself
# A linear term x is computed as knee tanh(x / knee), so that one call of tanh serves all terms.
# These knees, in RMS values of x, lie so far out that the line stays straight.
_RATE_KNEE = 1e4
_SPRING_KNEE = 20.0
_LEAST_SIZE = 0.05  # rad, rad/s or rad/s², so that a still joint's trembling is not magnified

TERM_SHARE = 0.1  # of a joint's RMS torque: the typical size of a term, if it is there at all
TERM_RETAINED_SHARE = 0.01  # of that size, which stays as the deviation of a term that was pruned


@dataclass
class JointTerms:
    """The shape of each joint's own terms. Their factors are among the model's parameters.

        torque = Σ coulomb_c tanh(qd / knee_c) + viscous qd + armature qdd
                 + stiffness (q - centre) + offset

    A state is (3 J,): the positions of all J joints, then their velocities and accelerations.

    Attributes:
        centre: (3 J,), the mean of the training positions, and 0 for the rates.
        size: (3 J,), the RMS of the training states about that.
        knees: (C,), as shares of each joint's RMS speed.
        spring_range: (2, J), the positions beyond which a spring's torque grows no more.
        joints: J.
        coulomb: Where the Coulomb terms lie among `values`.
    """

    centre: Array
    size: Array
    knees: Array
    spring_range: Array

    def __post_init__(self) -> None:
        self.joints = joints = len(self.size) // 3
        self.coulomb = slice(len(self.knees) * joints)
        self._velocities = slice(joints, 2 * joints)

        # Each term is gain · tanh(slope · (input - centre)), for one entry of the state as input.
        position, velocity, acceleration = np.arange(3 * joints).reshape(3, joints)
        coulomb_inputs = np.tile(velocity, len(self.knees))
        self._inputs = np.concatenate([coulomb_inputs, velocity, acceleration, position])
        shares = np.repeat([*self.knees, _RATE_KNEE, _RATE_KNEE, _SPRING_KNEE], joints)
        knees = shares * self.size[self._inputs]
        self._centres = self.centre[self._inputs]
        self._slopes = 1.0 / knees
        self._gains = knees.copy()
        self._gains[self.coulomb] = 1.0

        # Only the springs' inputs, which come last, are bounded.
        self._lowest = np.full(len(knees), -np.inf)
        self._highest = np.full(len(knees), np.inf)
        self._lowest[-joints:], self._highest[-joints:] = self.spring_range

    @classmethod
    def sized_for(cls, states: Array) -> "JointTerms":
        """Terms that suit the training `states` (n, 3 J), with friction of every sharpness."""
        positions = np.hsplit(states, 3)[0]
        centre = np.zeros(states.shape[1])
        centre[: positions.shape[1]] = positions.mean(axis=0)
        size = np.sqrt(np.mean((states - centre) ** 2, axis=0)).clip(_LEAST_SIZE)
        visited = np.array([positions.min(axis=0), positions.max(axis=0)])
        return cls(centre, size, np.array([*KNEES, _SHARP_KNEE]), visited)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The names and shapes of its blocks of parameters, in order."""
        linear = dict.fromkeys(("viscous", "armature", "stiffness", "offset"), (self.joints,))
        return {"coulomb": (len(self.knees), self.joints), **linear}

    @property
    def rms_speed(self) -> Array:
        """(J,) in rad/s, over the training states."""
        return self.size[self._velocities]

    def values(self, state: Array) -> Array:
        """The term that each parameter but the offsets multiplies.

        Args:
            state: (..., 3 J).

        Returns:
            (..., (C + 3) J), in the order of `shapes`.
        """
        inputs = clip(state.take(self._inputs, -1), self._lowest, self._highest)
        inputs -= self._centres
        inputs *= self._slopes
        return np.tanh(inputs, out=inputs) * self._gains

    def stillness(self, state: Array) -> Array:
        """(..., J): 1 for a joint at rest, where friction may point either way, and 0 in motion."""
        speed_in_knees = state[..., self._velocities] * self._slopes[: self.joints]
        return np.exp(-speed_in_knees * speed_in_knees)

    def prior(self, torque: Array, friction: Array | None = None) -> LinearPrior:
        """The prior of the terms' parameters.

        Args:
            torque: (n, J) in N m, the training torques, which set its scale.
            friction: (2, J), the Coulomb friction in N m and the viscous friction in N m s/rad
                that a URDF gives. Those may be far off, so each can be wrong by its whole size.
        """
        coulomb_terms = len(self.knees)
        ones = np.ones(self.joints)
        travel, speed, acceleration = self.size.reshape(3, -1)
        typical_values = np.array([ones] * coulomb_terms + [speed, acceleration, travel, ones])
        width = TERM_SHARE * rms_scale(torque) / typical_values
        mean = np.zeros_like(width)
        if friction is not None:
            first_coulomb, viscous = 0, coulomb_terms
            mean[first_coulomb], mean[viscous] = friction

        # A joint's sharp Coulomb terms are kept or pruned together, and each other term alone.
        kind = np.arange(len(width))
        kind[np.flatnonzero(self.knees < _SOFT_KNEE)] = 0
        group = kind[:, None] * self.joints + np.arange(self.joints)
        width = np.maximum(width, mean)
        prior = LinearPrior.sparse(width.ravel(), group.ravel(), TERM_RETAINED_SHARE)
        return prior._replace(mean=mean.ravel())
