"""The basis functions of every primitive, and fitting their weights to a demonstration.

They are quintic B-splines over the phase, 0 to 1, where Ijspeert et al. (2013, eq. 2.4) have
Gaussians. A spline's derivatives are exact, so positions can be fitted in place of forces.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import DIFFERENTIATE, POWERS, minimum_jerk, rows_by_piece
from learning_control.primitives.validation import MAX_BASES, Demonstration, basis_count

USUAL_BASES = 30  # enough for handwriting to within 0.03 mm
CLOSE_ENOUGH = 0.002  # RMS error, as a share of the widest joint's range
ROWS_PER_BASIS = 5  # with fewer, more bases would follow the noise
# The weight of jerk against squared error. It bridges gaps; where rows are dense it does nothing.
SMOOTHING = 1e-3

# Six neighbouring spline coefficients give one piece's polynomial.
_TO_PIECE = (
    np.array(
        [
            [1, 26, 66, 26, 1, 0],
            [-5, -50, 0, 50, 5, 0],
            [10, 20, -60, 20, 10, 0],
            [-10, 20, 0, -20, 10, 0],
            [5, -20, 30, -20, 5, 0],
            [-1, 5, -10, 10, -5, 1],
        ]
    )
    / 120
)
_JERK = np.linalg.matrix_power(DIFFERENTIATE, 3) @ _TO_PIECE
_SQUARED_JERK = _JERK.T @ (1 / (POWERS + POWERS[:, None] + 1)) @ _JERK  # integrated over a piece


class Basis:
    """Curves as weights (size, columns); `lift` takes those to the splines' own coefficients."""

    def __init__(self, lift: Array, fixed: list[int]) -> None:
        self.size = lift.shape[1]
        self._lift = lift
        self._free = np.delete(np.arange(self.size), fixed)
        self._windows = np.arange(len(lift) - 5)[:, None] + np.arange(6)
        self._roughness = np.zeros((len(lift), len(lift)))
        for first in range(len(self._windows)):
            self._roughness[first : first + 6, first : first + 6] += SMOOTHING * _SQUARED_JERK

    def pieces(self, weights: Array) -> Array:
        """The curves' polynomials (pieces, 6, columns)."""
        return _TO_PIECE @ (self._lift @ weights)[self._windows]

    def fit(self, phase: Array, values: Array) -> tuple[Array, Array]:
        """Weights for `values` (n, columns) at rising phases, and each column's RMS error.

        Fixed weights stay zero.
        """
        gram = np.zeros_like(self._roughness)
        moments = np.zeros((len(gram), values.shape[1]))
        powers, pieces = split(phase, len(self._windows))
        splines = powers @ _TO_PIECE
        for first, rows in pieces:
            window, active = slice(first, first + 6), splines[rows]
            gram[window, window] += np.dot(active.T, active)
            moments[window] += np.dot(active.T, values[rows])
        free = self._lift[:, self._free]
        weights = np.zeros((self.size, values.shape[1]))
        weights[self._free] = np.linalg.solve(
            free.T @ (gram + self._roughness) @ free, free.T @ moments
        )
        fitted = self._lift @ weights
        squares = np.einsum("ij,ij->j", values, values)
        squares += np.einsum("ij,ij->j", fitted, gram @ fitted - 2 * moments)
        return weights, np.sqrt(squares.clip(0) / len(phase))

    @cached_property
    def minimum_jerk(self) -> Array:
        """The weights (size,) of the minimum-jerk curve from 0 to 1, which splines hold exactly."""
        phase = np.linspace(0, 1, 2 * self.size)
        powers, pieces = split(phase, len(self._windows))
        design = np.vstack(
            [powers[rows] @ _TO_PIECE @ self._lift[first : first + 6] for first, rows in pieces]
        )
        weights = np.linalg.lstsq(design, minimum_jerk(phase), rcond=None)[0]
        weights[[0, -1]] = 0.0, 1.0
        return weights


def split(phase: Array, pieces: int) -> tuple[Array, Iterator[tuple[int, slice]]]:
    """For rising phases in [0, 1]: the powers (n, 6) within their pieces, and each piece's rows."""
    scaled = phase * pieces
    index = np.minimum(scaled.astype(int), pieces - 1)
    return np.vander(scaled - index, 6, increasing=True), rows_by_piece(index, pieces)


@lru_cache(16)
def resting(bases: int) -> Basis:
    """Curves that start and end at rest. Their weights: the start, `bases` free ones, the end."""
    count = bases + 4
    readings = np.eye(count)  # rows: what each weight says about the spline coefficients
    readings[[1, 0], :6] = _TO_PIECE[:2]
    readings[[-2, -1], -6:] = np.array([np.ones(6), POWERS]) @ _TO_PIECE
    return Basis(np.linalg.inv(readings)[:, 1:-1], fixed=[0, -1])


@lru_cache(16)
def periodic(bases: int) -> Basis:
    """Curves whose end joins their start smoothly."""
    return Basis(np.eye(bases)[np.arange(bases + 5) % bases], fixed=[])


def learn(shown: Demonstration, bases: int) -> tuple[Array, float]:
    """Weights (bases + 2, joints) that fit the positions, and the worst joint's RMS error."""
    basis = resting(basis_count(bases))
    phase = shown.time / shown.duration
    start, goal = shown.position[[0, -1]]
    # Only the detour from the minimum-jerk line is fitted, so sparse rows fall back on that line.
    detour = shown.position - start
    detour -= np.dot(minimum_jerk(phase)[:, None], (goal - start)[None])
    weights, error = basis.fit(phase, detour)
    return weights + start + np.outer(basis.minimum_jerk, goal - start), float(error.max())


def learn_closely(shown: Demonstration) -> Array:
    """Weights on the fewest of 30, 60, 120, ... bases that leave nothing but noise."""
    weights, error = learn(shown, USUAL_BASES)
    tolerance = CLOSE_ENOUGH * np.ptp(shown.position[:: len(shown.time) // 100 + 1], axis=0).max()
    if error > tolerance and len(shown.time) > 2:
        white_noise = np.sqrt(np.mean(np.diff(shown.position, 2, axis=0) ** 2, axis=0).max() / 6)
        tolerance = max(tolerance, 1.2 * white_noise)
    fits, bases = [(weights, error)], 2 * USUAL_BASES
    while fits[-1][1] > tolerance and bases <= min(MAX_BASES, len(shown.time) / ROWS_PER_BASIS):
        fits.append(learn(shown, bases))
        bases *= 2
    enough = max(tolerance, 1.5 * min(error for _, error in fits))
    return next(weights for weights, error in fits if error <= enough)
