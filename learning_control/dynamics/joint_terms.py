"""Torques that depend on a joint's own state alone: friction, rotor inertia, a spring, a bias."""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.linear import LinearPrior
from learning_control.regression.scaling import spread

# Coulomb friction is a sum of tanh(qd / knee), with knees as shares of the joint's RMS speed.
# Their differences give the Stribeck dip. The first is the one that a URDF's <dynamics> describes.
KNEES = (0.015, 0.005, 0.045, 0.15, 0.5)
SHARP_KNEE = 0.0001  # for friction that is sign(qd), where no memory describes reversals
_SOFT_KNEE = 0.3  # a softer one bends the viscous line, and is kept or pruned by itself
# The linear terms level off this many RMS values out, which leaves a straight line.
RATE_KNEE, SPRING_KNEE = 1e4, 20.0
_LEAST_SIZE = 0.05  # rad, rad/s or rad/s², so that a still joint's trembling is not magnified
TERM_SHARE = 0.1  # of a joint's torque: the size of a term, if it is there at all
TERM_DOUBT = 0.01  # of that size, which stays as the deviation of a term that was pruned


@dataclass
class JointTerms:
    """Σ coulomb_k tanh(qd / knee_k) + viscous qd + armature qdd + stiffness (q - centre) + offset.

    Attributes:
        centre: (3 J,), the mean of the training states; 0 for the rates.
        size: (3 J,), their RMS about that.
        knees: (C,), as shares of each joint's RMS speed.
        spring_range: (2, J), the positions beyond which a spring's torque grows no more.
    """

    centre: Array
    size: Array
    knees: Array
    spring_range: Array

    def __post_init__(self) -> None:
        self.joints = joints = len(self.size) // 3
        self._velocities = slice(joints, 2 * joints)
        position, velocity, acceleration = np.arange(3 * joints).reshape(3, joints)
        self._inputs = np.concatenate([*[velocity] * (len(self.knees) + 1), acceleration, position])
        shares = np.repeat([*self.knees, RATE_KNEE, RATE_KNEE, SPRING_KNEE], joints)
        knees = shares * self.size[self._inputs]
        self._slopes, self._centres = 1.0 / knees, self.centre[self._inputs]
        self.coulomb = slice(len(self.knees) * joints)
        self._gains = knees  # knee tanh(x / knee) is x itself, so the parameters are in SI units
        self._gains[self.coulomb] = 1.0
        self._lowest, self._highest = np.outer([-np.inf, np.inf], np.ones(len(knees)))
        self._lowest[-joints:], self._highest[-joints:] = self.spring_range

    @classmethod
    def sized_for(cls, states: Array) -> "JointTerms":
        """With friction of every sharpness, for training `states` (n, 3 J)."""
        positions = np.hsplit(states, 3)[0]
        centre = np.zeros(states.shape[1])
        centre[: positions.shape[1]] = positions.mean(axis=0)
        size = np.sqrt(np.mean((states - centre) ** 2, axis=0)).clip(_LEAST_SIZE)
        visited = np.array([positions.min(axis=0), positions.max(axis=0)])
        return cls(centre, size, np.array([*KNEES, SHARP_KNEE]), visited)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The names and shapes of its blocks of parameters, in order."""
        linear = dict.fromkeys(("viscous", "armature", "stiffness", "offset"), (self.joints,))
        return {"coulomb": (len(self.knees), self.joints), **linear}

    def values(self, state: Array) -> Array:
        """The factor of each parameter but the offsets, for states (..., 3 J)."""
        inputs = np.minimum(np.maximum(state.take(self._inputs, -1), self._lowest), self._highest)
        inputs -= self._centres
        inputs *= self._slopes
        return np.tanh(inputs, out=inputs) * self._gains

    def stillness(self, state: Array) -> Array:
        """(..., J): 1 for a joint at rest, where friction may point either way, and 0 in motion."""
        slip = state[..., self._velocities] * self._slopes[: self.joints]
        return np.exp(-slip * slip)

    def prior(self, torque: Array, friction: Array | None = None) -> LinearPrior:
        """What is believed of the terms of joints that need `torque` (n, J).

        `friction` (2, J) is the Coulomb friction in N m and the viscous friction in N m s/rad that
        are expected. A URDF's may be far off, so each can be wrong by its whole size.
        """
        count, ones = len(self.knees), np.ones(self.joints)
        travel, speed, acceleration = self.size.reshape(3, -1)
        typical_values = np.array([*[ones] * count, speed, acceleration, travel, ones])
        width = TERM_SHARE * spread(torque, centred=False) / typical_values
        mean = np.zeros_like(width)
        if friction is not None:
            mean[0], mean[count] = friction
        kinds = np.arange(len(width))
        kinds[:count][self.knees < _SOFT_KNEE] = 0  # these are kept or pruned together
        group = kinds[:, None] * self.joints + np.arange(self.joints)
        prior = LinearPrior.sparse(np.maximum(width, mean).ravel(), group.ravel(), TERM_DOUBT)
        return prior._replace(mean=mean.ravel())
