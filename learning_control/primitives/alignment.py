"""Bringing demonstrations onto one timing, since a blend of two timings loses the shape of both.

A lift that one demonstration makes early and another late would blend into two half lifts. So each
demonstration gets a warp: its own phase at each of the STAGES that all of them share. The warps are
first set by arc length, and then refined by dynamic time warping (Sakoe and Chiba 1978).
"""

from functools import lru_cache

import numpy as np

from learning_control.arrays import Array
from learning_control.primitives.basis import END_WEIGHTS, discrete_basis, positions_at

_STAGE_COUNT = 201  # several for each basis function. Stored warps have this length
STAGES = np.linspace(0, 1, _STAGE_COUNT)

_OVERSAMPLING = 4  # samples for each stage or basis function, where a path is measured or refitted
_TIME_SHARE = 0.1  # of the arc length is added for time, so that a pause has stages too
_MOVES = ((1, 1), (1, 2), (2, 1))  # the steps of time warping, which keep its slope from 1/2 to 2
_SLANTED_LENGTH = 1.5  # stages that a step off the diagonal covers, on average over both paths
_SLANT_PENALTY = 0.1  # rad: such a step also costs as much as this error of heading
_CLEARLY_BETTER = 0.5  # time warping is used if it leaves at most this share of the cost
_SMOOTHING = 6.0  # stages, so that a warp's corners do not become jumps in speed


def find_warps(weights: Array) -> Array:
    """Align demonstrations by the shape of their paths.

    Args:
        weights: (demonstrations, bases + 2, joints).

    Returns:
        The warps (demonstrations, stages): the phase of each demonstration at each of STAGES.
    """
    rough_warps = [_warp_by_arc_length(own) for own in weights]
    paths = [positions_at(own, warp) for own, warp in zip(weights, rough_warps, strict=True)]

    # Paths are compared by their heading, as their place and size say nothing of their timing.
    headings = np.gradient(np.array(paths), axis=1)
    mean_speeds = np.linalg.norm(headings, axis=2).mean(axis=1)
    headings /= mean_speeds.clip(1e-12)[:, None, None]
    from_mean = ((headings - headings.mean(axis=0)) ** 2).sum(axis=(1, 2))
    typical = headings[from_mean.argmin()]

    warps = []
    for heading, rough_warp in zip(headings, rough_warps, strict=True):
        warps.append(np.interp(_dynamic_time_warping(heading, typical), STAGES, rough_warp))
    return np.array(warps)


def retimed(weights: Array, warps: Array, blend: Array) -> Array:
    """Put all demonstrations on one timing, which is a blend of theirs.

    Args:
        weights: (demonstrations, bases + 2, joints).
        warps: (demonstrations, stages), from `find_warps`.
        blend: (demonstrations,), the share of each one's timing.

    Returns:
        New weights of the same shape.
    """
    phase, to_weights = _projection(weights.shape[1] - END_WEIGHTS)
    common_warp = blend @ warps
    result = weights.copy()
    for own, warp in zip(result, warps, strict=True):
        path = positions_at(own, np.interp(phase, common_warp, warp))
        own += to_weights @ (path - positions_at(own, phase))
    return result


@lru_cache(4)
def _projection(bases: int) -> tuple[Array, Array]:
    """Phases (n,), and the matrix that fits weights to values there that are zero at both ends."""
    phase = np.linspace(0, 1, _OVERSAMPLING * bases)
    return phase, discrete_basis(bases).fit(phase, np.eye(len(phase)))[0]


def _warp_by_arc_length(weights: Array) -> Array:
    phase = np.linspace(0, 1, _OVERSAMPLING * _STAGE_COUNT)
    steps = np.linalg.norm(np.diff(positions_at(weights, phase), axis=0), axis=1)
    steps += _TIME_SHARE * steps.mean() + np.finfo(float).tiny
    travelled = np.append(0.0, np.cumsum(steps)) / steps.sum()
    return np.interp(STAGES, travelled, phase)


def _dynamic_time_warping(heading: Array, typical: Array) -> Array:
    """For each stage of `typical`, the stage (stages,) of `heading` that matches it."""
    from scipy.ndimage import gaussian_filter1d  # SciPy is slow to import
    from scipy.spatial.distance import cdist

    distance = cdist(typical, heading, "sqeuclidean")
    # The table of costs has two rows and columns of padding, so that every move has an origin.
    cost = np.full((_STAGE_COUNT + 2, _STAGE_COUNT + 2), np.inf)
    cost[2, 2] = 0.0
    best_move = np.zeros((_STAGE_COUNT, _STAGE_COUNT), dtype=int)
    for row in range(1, _STAGE_COUNT):
        options = np.array([cost[row + 2 - down, 2 - right : -right] for down, right in _MOVES])
        options[0] += distance[row]
        options[1:] += _SLANTED_LENGTH * distance[row] + _SLANT_PENALTY**2
        best_move[row] = options.argmin(axis=0)
        cost[row + 2, 2:] = options.min(axis=0)
    if cost[-1, -1] >= _CLEARLY_BETTER * np.trace(distance):
        return STAGES

    last = _STAGE_COUNT - 1
    row = column = last
    cells = [(row, column)]
    while row:
        down, right = _MOVES[best_move[row, column]]
        row -= down
        column -= right
        cells.append((row, column))
    rows, columns = np.array(cells[::-1]).T / last
    shift = np.interp(STAGES, rows, columns - rows)

    # Mirrored about both ends, the shift stays zero there when it is smoothed.
    mirrored = np.concatenate([-shift[:0:-1], shift, -shift[-2::-1]])
    return STAGES + gaussian_filter1d(mirrored, _SMOOTHING)[last : last + _STAGE_COUNT]
