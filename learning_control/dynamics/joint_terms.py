"""Torques that depend on a joint's own motion alone: friction, rotor inertia, a spring, a bias."""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.regression.linear import LinearPrior
from learning_control.regression.scaling import spread

# Each term is tanh(quantity / knee). Stored models depend on this table.
# Columns: quantity (0 q, 1 qd, 2 qdd), knee as a multiple of the quantity's RMS, group.
_TERMS = np.array(
    [
        (1, 0.015, 0),  # Coulomb friction, sharp to soft; their differences give the Stribeck dip
        (1, 0.0001, 0),
        (1, 0.005, 0),
        (1, 0.045, 0),
        (1, 0.15, 0),
        (1, 0.5, 1),
        (1, 1e4, 2),  # viscous friction; a knee this far out leaves a straight line
        (2, 1e4, 3),  # rotor inertia
        (0, 20.0, 4),  # springs and cables
        (0, np.inf, 5),  # a bias, tanh(1)
    ]
)
_COULOMB, _VISCOUS = 0, 6  # the rows that a URDF's <dynamics> describes
_LEAST_SIZE = 0.05  # rad, rad/s or rad/s², so that a still joint's trembling is not magnified
_SHARE, _DOUBT = 0.1, 0.01


@dataclass
class JointTerms:
    """`centre` and `size`, both (3 J,), are the middle and the RMS of the training states."""

    centre: Array
    size: Array

    def __post_init__(self) -> None:
        joints = len(self.size) // 3
        quantity, knee, _ = np.tile(_TERMS, (joints, 1)).T
        self._inputs = joints * quantity.astype(int) + np.arange(joints).repeat(len(_TERMS))
        self._slopes = 1.0 / (knee * self.size[self._inputs])
        self._shifts = np.isinf(knee) - self._slopes * self.centre[self._inputs]
        self._owner = np.eye(joints).repeat(len(_TERMS), axis=1)
        self._velocities = slice(joints, 2 * joints)
        self.directions = slice(0, None, len(_TERMS))  # the columns that are nearly sign(qd)

    @classmethod
    def sized_for(cls, states: Array) -> "JointTerms":
        centre = states.mean(axis=0)
        centre[len(centre) // 3 :] = 0.0
        return cls(centre, np.sqrt(np.mean((states - centre) ** 2, axis=0)).clip(_LEAST_SIZE))

    def features(self, state: Array) -> Array:
        """(..., J, parameters) for states (..., 3 J)."""
        values = np.tanh(state.take(self._inputs, axis=-1) * self._slopes + self._shifts)
        return values[..., None, :] * self._owner

    def stillness(self, state: Array) -> Array:
        """(..., J): 1 for a joint at rest, where friction may point either way, and 0 in motion."""
        slip = state[..., self._velocities] * self._slopes[self.directions]
        return np.exp(-slip * slip)

    def prior(self, torque: Array, friction: Array | None = None) -> LinearPrior:
        """Each term, if it is there at all, is about a tenth of its joint's `torque` (n, J).

        `friction` (2, J) is the Coulomb friction in N m and the viscous friction in N m s/rad that
        are expected. A URDF's may be far off, so each can be wrong by its whole size.
        """
        size = _SHARE * spread(torque, centred=False)
        _, knee, kind = _TERMS.T
        width = np.outer(size, np.where(np.isfinite(knee), knee.clip(1.0), 1.0)).ravel()
        group = (len(_TERMS) * np.arange(len(size))[:, None] + kind.astype(int)).ravel()
        mean = np.zeros((len(size), len(_TERMS)))
        if friction is not None:
            mean[:, _COULOMB] = friction[0]
            mean[:, _VISCOUS] = friction[1] / self._slopes[_VISCOUS :: len(_TERMS)]
        prior = LinearPrior.sparse(np.maximum(width, mean.ravel()), group, _DOUBT)
        return prior._replace(mean=mean.ravel())
