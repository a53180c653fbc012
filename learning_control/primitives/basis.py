"""The basis functions of every primitive, and fitting their weights to a demonstration.

They are quintic B-splines over the phase from 0 to 1, where Ijspeert et al. (2013, eq. 2.4) have
Gaussians. A spline's derivatives are exact, so positions can be fitted in place of forces.
"""

from functools import cached_property, lru_cache

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import (
    DIFFERENTIATE,
    POWERS,
    Trajectory,
    minimum_jerk,
    rows_by_piece,
)
from learning_control.primitives.arguments import MAX_BASES, basis_count
from learning_control.primitives.demonstration import Demonstration

DEFAULT_BASES = 30  # enough for handwriting to within 0.03 mm
END_WEIGHTS = 2  # a discrete motion has its start and its goal as weights, beside the free ones

_ORDER = 6  # of a quintic spline: each piece depends on so many neighbouring coefficients
# The weight of squared jerk against squared error. It bridges gaps, and is idle on dense rows.
_JERK_PENALTY = 1e-3
# The number of bases is doubled until the fit is good enough, by these measures.
_GOOD_FIT = 0.002  # an RMS error, as a share of the widest joint's range
_NOISE_MARGIN = 1.2  # an error within this multiple of the noise is the noise
_NEARLY_BEST = 1.5  # fewer bases are preferred if their error is within this multiple of the best
_ROWS_PER_BASIS = 5  # with fewer, more bases would follow the noise
_RANGE_SAMPLES = 100  # rows that suffice to tell a joint's range

# The uniform quintic B-spline: from six coefficients to those of u^0 ... u^5 within one piece.
_TO_POLYNOMIAL = (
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
_TO_JERK = np.linalg.matrix_power(DIFFERENTIATE, 3) @ _TO_POLYNOMIAL
# The squared jerk over one piece, since u^i u^j integrates to 1 / (i + j + 1).
_SQUARED_JERK = _TO_JERK.T @ (1 / (POWERS + POWERS[:, None] + 1)) @ _TO_JERK


class SplineBasis:
    """A family of curves over the phase, each given by weights (size, joints).

    Args:
        to_coefficients: (coefficients, size), from weights to the B-splines' own coefficients.
        fixed: The indices of the weights that `fit` leaves at zero.
    """

    def __init__(self, to_coefficients: Array, fixed: list[int]) -> None:
        count, self.size = to_coefficients.shape
        self._to_coefficients = to_coefficients
        self._free = np.delete(np.arange(self.size), fixed)
        self._piece_count = count - _ORDER + 1
        self._windows = np.arange(self._piece_count)[:, None] + np.arange(_ORDER)
        self._roughness = np.zeros((count, count))
        for piece in range(self._piece_count):
            window = slice(piece, piece + _ORDER)
            self._roughness[window, window] += _JERK_PENALTY * _SQUARED_JERK

    def polynomials(self, weights: Array) -> Array:
        """The polynomials (pieces, 6, joints) of the curve with `weights` (size, joints)."""
        return _TO_POLYNOMIAL @ (self._to_coefficients @ weights)[self._windows]

    def values(self, weights: Array, phase: Array) -> Array:
        """The values (samples, joints) of the curve with `weights` at each `phase` from 0 to 1."""
        splines, piece = self._splines_at(phase)
        coefficients = (self._to_coefficients @ weights)[self._windows[piece]]
        return (splines[:, None] @ coefficients)[:, 0]

    def fit(self, phase: Array, values: Array) -> tuple[Array, Array]:
        """Fit weights by least squares, with a small penalty on jerk.

        Args:
            phase: (samples,), rising within 0 to 1.
            values: (samples, joints).

        Returns:
            The weights (size, joints), and each joint's RMS error (joints,).
        """
        gram = np.zeros_like(self._roughness)
        moments = np.zeros((len(gram), values.shape[1]))
        splines, pieces = self._splines_at(phase)
        for piece, rows in rows_by_piece(pieces, self._piece_count):
            window = slice(piece, piece + _ORDER)
            active = splines[rows]
            gram[window, window] += np.dot(active.T, active)
            moments[window] += np.dot(active.T, values[rows])

        free = self._to_coefficients[:, self._free]
        weights = np.zeros((self.size, values.shape[1]))
        weights[self._free] = np.linalg.solve(
            free.T @ (gram + self._roughness) @ free, free.T @ moments
        )

        # |y - B c|² = y'y + c'(B'B c - 2 B'y) for each joint, with no second pass over the rows.
        fitted = self._to_coefficients @ weights
        squares = np.einsum("ij,ij->j", values, values)
        squares += np.einsum("ij,ij->j", fitted, gram @ fitted - 2 * moments)
        return weights, np.sqrt(squares.clip(0) / len(phase))

    @cached_property
    def minimum_jerk(self) -> Array:
        """The weights (size,) of the minimum-jerk curve from 0 to 1, which splines hold exactly."""
        phase = np.linspace(0, 1, 2 * self.size)
        design = self.values(np.eye(self.size), phase)
        weights = np.linalg.lstsq(design, minimum_jerk(phase), rcond=None)[0]
        weights[[0, -1]] = 0.0, 1.0
        return weights

    def _splines_at(self, phase: Array) -> tuple[Array, Array]:
        """The six splines (samples, 6) that are active at each phase, and the piece of each."""
        scaled = phase * self._piece_count
        piece = np.minimum(scaled.astype(int), self._piece_count - 1)
        powers = np.vander(scaled - piece, _ORDER, increasing=True)
        return powers @ _TO_POLYNOMIAL, piece


@lru_cache(16)
def discrete_basis(bases: int) -> SplineBasis:
    """Curves that start and end at rest. Their weights: the start, `bases` free ones, the goal."""
    # Four coefficients are exchanged for the position and the velocity at each end.
    to_parameters = np.eye(bases + 4)
    to_parameters[0, :_ORDER] = _TO_POLYNOMIAL[1]  # the first velocity
    to_parameters[1, :_ORDER] = _TO_POLYNOMIAL[0]  # the start
    to_parameters[-2, -_ORDER:] = np.ones(_ORDER) @ _TO_POLYNOMIAL  # the goal
    to_parameters[-1, -_ORDER:] = POWERS @ _TO_POLYNOMIAL  # the last velocity
    # Both velocities are zero, so they need no weights.
    return SplineBasis(np.linalg.inv(to_parameters)[:, 1:-1], fixed=[0, -1])


@lru_cache(16)
def periodic_basis(bases: int) -> SplineBasis:
    """Curves of `bases` weights whose end joins their start smoothly."""
    wrapped = np.arange(bases + _ORDER - 1) % bases
    return SplineBasis(np.eye(bases)[wrapped], fixed=[])


def discrete_path(weights: Array, duration: float = 1.0) -> Trajectory:
    """The path that has the `weights` (bases + 2, joints) and lasts `duration` s."""
    basis = discrete_basis(len(weights) - END_WEIGHTS)
    return Trajectory.uniform(basis.polynomials(weights), duration)


def periodic_path(weights: Array, period: float = 1.0) -> Trajectory:
    """The endless path that has the `weights` (bases, joints) and repeats each `period` s."""
    polynomials = periodic_basis(len(weights)).polynomials(weights)
    return Trajectory.uniform(polynomials, period, periodic=True)


def positions_at(weights: Array, phase: Array) -> Array:
    """The positions (samples, joints) of a discrete path at each `phase` from 0 to 1."""
    return discrete_basis(len(weights) - END_WEIGHTS).values(weights, phase)


def fit_weights(demonstration: Demonstration, bases: int | None = None) -> Array:
    """Fit a discrete path to a demonstration.

    Args:
        demonstration: Its first and last rows become the start and the goal.
        bases: By default the fewest of 30, 60, 120, ... that leave nothing but noise.

    Returns:
        The weights (bases + 2, joints), in the unit of the positions.
    """
    if bases is not None:
        return _fit(demonstration, bases)[0]
    position = demonstration.position
    weights, error = _fit(demonstration, DEFAULT_BASES)
    tolerance = _GOOD_FIT * np.ptp(position[:: len(position) // _RANGE_SAMPLES + 1], axis=0).max()
    if error > tolerance and len(position) > 2:
        # Second differences of white noise have six times its variance.
        noise = np.sqrt(np.mean(np.diff(position, 2, axis=0) ** 2, axis=0).max() / 6)
        tolerance = max(tolerance, _NOISE_MARGIN * noise)

    fits = [(weights, error)]
    bases = 2 * DEFAULT_BASES
    while error > tolerance and bases <= min(MAX_BASES, len(position) / _ROWS_PER_BASIS):
        weights, error = _fit(demonstration, bases)
        fits.append((weights, error))
        bases *= 2
    acceptable = max(tolerance, _NEARLY_BEST * min(error for _, error in fits))
    return next(weights for weights, error in fits if error <= acceptable)


def _fit(demonstration: Demonstration, bases: int) -> tuple[Array, float]:
    """The weights (bases + 2, joints), and the worst joint's RMS error."""
    basis = discrete_basis(basis_count(bases))
    phase = demonstration.time / demonstration.duration
    start, goal = demonstration.position[[0, -1]]
    # Only the offset from the minimum-jerk line is fitted, so sparse rows fall back on that line.
    offset = demonstration.position - start
    offset -= np.dot(minimum_jerk(phase)[:, None], (goal - start)[None])
    weights, error = basis.fit(phase, offset)
    return weights + start + np.outer(basis.minimum_jerk, goal - start), float(error.max())
