"""Damping in proportion to the mass matrix.

    tau = -β M(q) qd

It makes every mode of the arm decay faster by β / 2, the slow swings of the whole arm included,
and is stable at any delay below π / (2 β). A joint's own Kd cannot damp those swings without
making its quick ones unstable.
"""

from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array

_RADIUS = 0.1  # rad, within which the mass matrix is taken to be constant
_MOST = 3.0  # times a joint's Kd, since some URDFs hold placeholders for their inertias


class ModalDamping:
    """Keeps β M for the poses near the present one.

    Args:
        rate: β, in 1/s.
        inertia: The mass matrix (joints, joints) at a pose. Without it there is no such damping.
    """

    def __init__(self, rate: float, inertia: Callable[[Array], Array] | None) -> None:
        self._rate, self._inertia = rate, inertia
        self._matrix: Array | None = None
        self._pose = np.zeros(0)

    def braking(self, q: Array, qd: Array, kd: Array) -> Array:
        """β M qd (joints,) in N m, with the rows and columns of M scaled down to suit `kd`."""
        if self._inertia is None:
            return np.zeros(len(q))
        if self._matrix is None or np.abs(q - self._pose).max() > _RADIUS:
            self._matrix, self._pose = self._rate * self._inertia(q), q
        scale = np.sqrt(_MOST * kd / np.maximum(self._matrix.diagonal(), _MOST * kd))
        return scale * self._matrix.dot(scale * qd)
