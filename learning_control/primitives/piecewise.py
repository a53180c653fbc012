"""Curves made of quintic pieces, evaluated exactly with their velocity and acceleration."""

from collections.abc import Iterator

import numpy as np

from learning_control.arrays import Array

POWERS = np.arange(6.0)
DIFFERENTIATE = np.diag(POWERS[1:], 1)  # takes a quintic's coefficients to its derivative's
MINIMUM_JERK = np.array([0.0, 0.0, 0.0, 10.0, -15.0, 6.0])  # from 0 to 1, at rest at both ends
_ORDERS = np.stack([np.linalg.matrix_power(DIFFERENTIATE, order) for order in range(3)])
# The quintics that leave with a unit position, velocity or acceleration and come to rest at 0.
_FADES = np.array([[1, 0, 0, -10, 15, -6], [0, 1, 0, -6, 8, -3], [0, 0, 0.5, -1.5, 1.5, -0.5]]).T


def split(phase: Array, pieces: int) -> tuple[Array, Iterator[tuple[int, slice]]]:
    """For rising phases in [0, 1]: the powers (n, 6) within their pieces, and each piece's rows."""
    scaled = phase * pieces
    index = np.minimum(scaled.astype(int), pieces - 1)
    edges = index.searchsorted(np.arange(pieces + 1)).tolist()
    rows = ((i, slice(edges[i], edges[i + 1])) for i in range(pieces) if edges[i] < edges[i + 1])
    return np.vander(scaled - index, 6, increasing=True), rows


class Piecewise:
    """A curve of `duration` s from equally long `pieces` (pieces, 6, columns), lowest power first.

    After its duration it rests at its end, or starts again if it is `periodic`.
    """

    def __init__(self, pieces: Array, duration: float, periodic: bool = False) -> None:
        self.duration, self.periodic = duration, periodic
        self._rate = len(pieces) / duration
        self._table = (_ORDERS * (self._rate ** POWERS[:3])[:, None, None]) @ pieces[:, None]
        self._rest = np.zeros((3, pieces.shape[2]))
        self._rest[0] = pieces[-1].sum(axis=0)

    @classmethod
    def easing(cls, state: Array, target: Array, duration: float) -> "Piecewise":
        """The minimum-jerk way from `state` (3, columns) to rest at `target`."""
        piece = (_FADES * duration ** POWERS[:3]) @ state + np.outer(MINIMUM_JERK, target)
        return cls(piece[None], duration)

    def at(self, time: float) -> Array:
        """Position, velocity and acceleration (3, columns) at one time."""
        index, within = divmod(time * self._rate, 1.0)
        if index >= len(self._table) and not self.periodic:
            return self._rest.copy()
        return within**POWERS @ self._table[int(index) % len(self._table)]

    def along(self, times: Array) -> Array:
        """Position, velocity and acceleration (3, n, columns) at rising times."""
        phase = times / self.duration
        if self.periodic:
            order = np.argsort(phase % 1.0)
            return self._inside(phase[order] % 1.0)[:, np.argsort(order)]
        states = self._inside(np.minimum(phase, 1.0))
        states[:, phase > 1.0] = self._rest[:, None]
        return states

    def _inside(self, phase: Array) -> Array:
        states = np.empty((3, len(phase), self._table.shape[3]))
        powers, pieces = split(phase, len(self._table))
        for index, rows in pieces:
            np.matmul(powers[rows], self._table[index], out=states[:, rows])
        return states
