"""A quicker form of a one- or two-joint arm's features, for single states.

With revolute joints, every rigid-body torque is a sum of cos(k · q + phase), with whole k of at
most 2, times 1, an acceleration or a product of two velocities. A table of those sums takes a
handful of NumPy calls, where walking down the chain takes forty.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement, product

import numpy as np

from learning_control.arrays import Array

MAX_TABLE_JOINTS = 2


class FourierTable:
    """Equals `features`, a function from states (..., 3 J) to (..., J, parameters), to rounding."""

    def __init__(self, features: Callable[[Array], Array], joints: int) -> None:
        unit = np.eye(3 * joints + 1)  # picks one entry of (state, 1)
        q, qd, qdd, one = np.split(unit, [joints, 2 * joints, 3 * joints])
        waves = [
            np.dot(k, q) + (k < (0,) * joints) * np.pi / 2 * one[0]
            for k in product(range(-2, 3), repeat=joints)
        ]
        pairs = [*product([*one, *qdd], one), *combinations_with_replacement(qd, 2)]
        affine = np.vstack([waves, *zip(*pairs, strict=True)])
        self._slopes, self._shifts = affine[:, :-1].copy(), affine[:, -1].copy()
        self._waves, self._pairs = len(waves), len(pairs)

        states = np.random.default_rng(0).uniform(-3, 3, (2 * len(waves) * len(pairs), 3 * joints))
        basis = np.array([np.outer(*self._factors(state)).ravel() for state in states])
        values = features(states).reshape(len(states), -1)
        table = np.linalg.solve(basis.T @ basis, basis.T @ values)
        self._table = table.reshape(len(waves), -1)
        self._joints = joints

    def __call__(self, state: Array) -> Array:
        waves, motion = self._factors(state)
        by_motion = waves.dot(self._table).reshape(self._pairs, -1)
        return motion.dot(by_motion).reshape(self._joints, -1)

    def _factors(self, state: Array) -> tuple[Array, Array]:
        values = self._slopes.dot(state) + self._shifts
        first, second = self._waves, self._waves + self._pairs
        return np.cos(values[:first]), values[first:second] * values[second:]
