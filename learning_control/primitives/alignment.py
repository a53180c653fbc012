"""Bringing demonstrations onto one timing, since a blend of two timings loses the shape of both.

A lift that one demonstration makes early and another late would blend into two half lifts. So each
gets a warp: its own phase at each of KNOTS stages that all of them share. The stages are first set
by distance along the path, and then refined by dynamic time warping (Sakoe and Chiba 1978).
"""

from functools import lru_cache

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.primitives.basis import resting

KNOTS = 201
STAGES = np.linspace(0, 1, KNOTS)
_TIME_SHARE = 0.1  # of a stage's advance comes from time, so that a pause has stages too
_STILL = 0.002  # of the widest joint's range: what stays within this is at rest
_NOISE_WIDTHS = 6.0  # standard deviations that the noise of a joint at rest stays within
_WARP_PENALTY = 0.1  # rad: a step off the diagonal costs as much as this error of heading
_CLEARLY_BETTER = 0.5  # time warping must leave at most this share of the squared distance
_SMOOTHING = 6.0  # knots, so that a warp's corners do not become jumps in speed


def moving_rows(position: Array, margin: float) -> slice:
    """The rows of evenly sampled `position` (rows, joints) without its idle ends.

    `margin` is the rest to keep at each end, as a share of the motion. A motion sets off so gently
    that its first tenth can pass for rest.
    """
    if len(position) < 5:
        return slice(None)
    # Differences of fourth order leave the noise alone, with 70 times its variance.
    noise = np.sqrt(np.mean(np.diff(position, 4, axis=0) ** 2, axis=0) / 70)
    extent = np.ptp(position, axis=0).max()
    still = np.clip(_NOISE_WIDTHS * noise, _STILL * extent, 10 * _STILL * extent)
    has_left = np.flatnonzero((np.abs(position - position[0]) > still).any(axis=1))
    not_arrived = np.flatnonzero((np.abs(position - position[-1]) > still).any(axis=1))
    if not has_left.size or not not_arrived.size or not_arrived[-1] <= has_left[0]:
        return slice(None)
    first, last = has_left[0] - 1, not_arrived[-1] + 1
    kept = int(np.ceil(margin * (last - first)))
    return slice(max(first - kept, 0), last + kept + 1)


def find_warps(weights: Array) -> Array:
    """The warps (demonstrations, KNOTS) for basis `weights` (demonstrations, weights, joints)."""
    warps = np.array([_by_distance(one) for one in weights])
    paths = np.array([sample(one, warp) for one, warp in zip(weights, warps, strict=True)])
    # They are compared by their heading: where a path lies and its size say nothing of its timing.
    headings = np.gradient(paths, axis=1)
    headings /= np.linalg.norm(headings, axis=2).mean(axis=1).clip(1e-12)[:, None, None]
    typical = headings[((headings - headings.mean(axis=0)) ** 2).sum(axis=(1, 2)).argmin()]
    stages = [_by_time_warping(heading, typical) for heading in headings]
    return np.array([np.interp(own, STAGES, warp) for own, warp in zip(stages, warps, strict=True)])


def retimed(weights: Array, warps: Array, blend: Array) -> Array:
    """The `weights` of each demonstration on the `blend` (demonstrations,) of their timings."""
    phase, to_weights = _projection(weights.shape[1] - 2)
    timing = blend @ warps
    result = weights.copy()
    for one, warp in zip(result, warps, strict=True):
        path = sample(one, np.interp(phase, timing, warp))
        one += to_weights @ (path - sample(one, phase))
    return result


def sample(weights: Array, phase: Array) -> Array:
    """The path (n, joints) of basis `weights` at the rising `phase` (n,)."""
    return Trajectory.uniform(resting(len(weights) - 2).pieces(weights), 1.0).along(phase)[0]


@lru_cache(4)
def _projection(bases: int) -> tuple[Array, Array]:
    """Phases (n,), and the matrix that fits weights to values there that are zero at both ends."""
    phase = np.linspace(0, 1, 4 * bases)
    return phase, resting(bases).fit(phase, np.eye(len(phase)))[0]


def _by_distance(weights: Array) -> Array:
    phase = np.linspace(0, 1, 4 * KNOTS)
    steps = np.linalg.norm(np.diff(sample(weights, phase), axis=0), axis=1)
    steps += _TIME_SHARE * steps.mean() + 1e-300
    return np.interp(STAGES, np.r_[0.0, np.cumsum(steps)] / steps.sum(), phase)


def _by_time_warping(heading: Array, typical: Array) -> Array:
    """The stage (KNOTS,) of `heading` that matches each of `typical`, at slopes of 1/2 to 2."""
    from scipy.ndimage import gaussian_filter1d  # SciPy is slow to import
    from scipy.spatial.distance import cdist

    distance = cdist(typical, heading, "sqeuclidean")
    moves = ((1, 1), (1, 2), (2, 1))
    # Two rows and columns of padding, so that every move has a cell to come from.
    cost = np.full((KNOTS + 2, KNOTS + 2), np.inf)
    cost[2, 2] = 0.0
    best_move = np.zeros((KNOTS, KNOTS), dtype=int)
    for row in range(1, KNOTS):
        options = np.array([cost[row + 2 - down, 2 - right : -right] for down, right in moves])
        options[0] += distance[row]
        options[1:] += 1.5 * distance[row] + _WARP_PENALTY**2
        best_move[row], cost[row + 2, 2:] = options.argmin(axis=0), options.min(axis=0)
    if cost[-1, -1] >= _CLEARLY_BETTER * np.trace(distance):
        return STAGES
    cells = [(KNOTS - 1, KNOTS - 1)]
    while cells[-1][0]:
        down, right = moves[best_move[cells[-1]]]
        cells.append((cells[-1][0] - down, cells[-1][1] - right))
    rows, columns = np.array(cells[::-1]).T / (KNOTS - 1)
    shift = np.interp(STAGES, rows, columns - rows)
    mirrored = np.r_[-shift[:0:-1], shift, -shift[-2::-1]]  # which keeps both ends in place
    return STAGES + gaussian_filter1d(mirrored, _SMOOTHING)[KNOTS - 1 : 2 * KNOTS - 1]
