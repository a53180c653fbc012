"""Damping in proportion to the mass matrix.

    tau = -β M(q) qd

It makes every mode of the arm decay faster by β / 2, the slow swings of the whole arm included,
and is stable at any delay below π / (2 β). A joint's own Kd cannot damp those swings without
making its quick ones unstable.
"""

from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array

_REFRESH_DISTANCE = 0.1  # rad, within which the mass matrix is taken to be constant
_MAX_KD_MULTIPLE = 3.0  # for any joint, since some URDFs hold placeholders for their inertias


class ModalDamping:
    """Keeps β M for the poses near the present one.

    Args:
        rate: β, in 1/s.
        inertia: The mass matrix (joints, joints) at a pose. Without it there is no such damping.
    """

    def __init__(self, rate: float, inertia: Callable[[Array], Array] | None) -> None:
        self._rate = rate
        self._inertia = inertia
        self._matrix: Array | None = None
        self._pose = np.zeros(0)

    def braking(self, q: Array, qd: Array, kd: Array) -> Array:
        """The torque β M qd, (joints,) in N m, to be subtracted from the command.

        Args:
            q: The position, (joints,) in rad.
            qd: The velocity, (joints,) in rad/s.
            kd: The joints' own damping in N m s/rad. Where β M is too large against it, that
                joint's row and column are scaled down, which keeps the matrix positive definite.
        """
        if self._inertia is None:
            return np.zeros(len(q))
        if self._matrix is None or np.abs(q - self._pose).max() > _REFRESH_DISTANCE:
            self._matrix = self._rate * self._inertia(q)
            self._pose = q
        largest = _MAX_KD_MULTIPLE * kd
        scale = np.sqrt(largest / np.maximum(self._matrix.diagonal(), largest))
        return scale * self._matrix.dot(scale * qd)
