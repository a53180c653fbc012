"""From a demonstration to basis weights, and how those bend toward a new start or goal."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import minimum_jerk
from learning_control.primitives.basis import resting
from learning_control.primitives.checks import MAX_BASES, Demonstration, basis_count

USUAL_BASES = 30
CLOSE_ENOUGH = 0.002  # RMS error, as a share of the widest joint's range
ROWS_PER_BASIS = 5  # with fewer, more bases would follow the noise
LEAST_TRAVEL = 1e-3  # rad or m; a joint that travels less shows no timing of its own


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


def progress(weights: Array) -> Array:
    """Weights of a curve from 0 to 1 for each joint, along which a change of goal is added.

    A joint that goes one way follows its own timing, which scales it. The more it turns back, or
    the less it moves, the more it follows the other joints, and they in turn minimum jerk. So
    nothing is divided by a small distance from start to goal.
    """
    basis = resting(len(weights) - 2)
    moved = weights - weights[0]
    net = moved[-1]
    knots = np.vstack([basis.pieces(moved)[:, 0], net])
    travel = np.abs(knots[1:] - knots[:-1]).sum(axis=0)
    pooled = net / max(travel @ travel, LEAST_TRAVEL**2)
    shared = moved @ pooled + (1 - net @ pooled) * basis.minimum_jerk
    own = net / np.maximum(travel, max(0.1 * travel.max(), LEAST_TRAVEL)) ** 2
    return moved * own + np.outer(shared, 1 - net * own)
