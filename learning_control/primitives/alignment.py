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

    matches = zip(_dynamic_time_warping(headings, typical), rough_warps, strict=True)
    return np.array([np.interp(stages, STAGES, rough_warp) for stages, rough_warp in matches])


def retimed(weights: Array, warps: Array, blend: Array) -> Array:
    """Put all demonstrations on one timing, which is a blend of theirs.

    Args:
        weights: (demonstrations, bases + 2, joints).
        warps: (demonstrations, stages), from `find_warps`.
        blend: (demonstrations,), the share of each one's timing.

    Returns:
        New weights of the same shape.
    """
    phase, to_weights, unfitted = _projection(weights.shape[1] - END_WEIGHTS)
    common_warp = blend @ warps
    result = unfitted @ weights
    for new, own, warp in zip(result, weights, warps, strict=True):
        new += to_weights @ positions_at(own, np.interp(phase, common_warp, warp))
    return result


@lru_cache(4)
def _projection(bases: int) -> tuple[Array, Array, Array]:
    """Phases (n,), and two matrices that refit a path between its ends.

    The new weights are the first times the new positions at those phases, plus the second times
    the old weights.
    """
    phase = np.linspace(0, 1, _OVERSAMPLING * bases)
    to_weights, _ = discrete_basis(bases).fit(phase, np.eye(len(phase)))
    identity = np.eye(bases + END_WEIGHTS)
    return phase, to_weights, identity - to_weights @ positions_at(identity, phase)


def _warp_by_arc_length(weights: Array) -> Array:
    phase = np.linspace(0, 1, _OVERSAMPLING * _STAGE_COUNT)
    steps = np.linalg.norm(np.diff(positions_at(weights, phase), axis=0), axis=1)
    steps += _TIME_SHARE * steps.mean() + np.finfo(float).tiny
    travelled = np.append(0.0, np.cumsum(steps)) / steps.sum()
    return np.interp(STAGES, travelled, phase)


def _dynamic_time_warping(headings: Array, typical: Array) -> list[Array]:
    """For each of `headings`, its stage (stages,) that matches each stage of `typical`."""
    from scipy.spatial.distance import cdist  # SciPy is slow to import

    # The tables are (typical's stage, demonstration, its stage), so that all are filled at once.
    distance = np.stack([cdist(typical, heading, "sqeuclidean") for heading in headings], axis=1)
    # That of costs has two rows and columns of padding, so that every move has an origin.
    cost = np.full((_STAGE_COUNT + 2, len(headings), _STAGE_COUNT + 2), np.inf)
    cost[2, :, 2] = 0.0
    for row in range(1, _STAGE_COUNT):
        straight = cost[row + 1, :, 1:-1] + distance[row]
        slanted = np.minimum(cost[row + 1, :, :-2], cost[row, :, 1:-1])
        cost[row + 2, :, 2:] = np.minimum(straight, slanted + _slanted_cost(distance[row]))

    is_better = cost[-1, :, -1] < _CLEARLY_BETTER * np.trace(distance, axis1=0, axis2=2)
    return [
        _cheapest_warp(cost[:, index], distance[:, index]) if is_better[index] else STAGES
        for index in range(len(headings))
    ]


def _slanted_cost(distance: Array) -> Array:
    return _SLANTED_LENGTH * distance + _SLANT_PENALTY**2


def _cheapest_warp(cost: Array, distance: Array) -> Array:
    """The way back through one demonstration's tables, smoothed, as its stage at each stage."""
    from scipy.ndimage import gaussian_filter1d

    last = _STAGE_COUNT - 1
    row = column = last
    cells = [(row, column)]
    while row:
        options = [cost[row + 2 - down, column + 2 - right] for down, right in _MOVES]
        options[0] += distance[row, column] - _slanted_cost(distance[row, column])
        down, right = _MOVES[options.index(min(options))]
        row -= down
        column -= right
        cells.append((row, column))
    rows, columns = np.array(cells[::-1]).T / last
    shift = np.interp(STAGES, rows, columns - rows)

    # Mirrored about both ends, the shift stays zero there when it is smoothed.
    mirrored = np.concatenate([-shift[:0:-1], shift, -shift[-2::-1]])
    return STAGES + gaussian_filter1d(mirrored, _SMOOTHING)[last : last + _STAGE_COUNT]
