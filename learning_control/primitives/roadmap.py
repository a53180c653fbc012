"""A roadmap planner, for a motion that has come to rest behind an obstacle.

Predictive control looks less than a second ahead, so it can end in a local minimum: a pocket
between an obstacle and a limit, or between two obstacles. The shortest path through a roadmap of
points round each ball leads out of it.
"""

from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.primitives.constraints import Constraint, Obstacle

_SHELLS = (1.1, 1.5)  # radii of the points, as multiples of the ball's: for gaps, and for corners
_DIRECTIONS = 24  # on each shell in a plane, so that an edge between neighbours clears the ball
_EDGE_CHECKS = np.linspace(0, 1, 24)[1:]  # shares of an edge at which it must be free
_START, _GOAL = 0, 1  # their indices among the roadmap's points


def find_detour(start: Array, goal: Array, constraints: Sequence[Constraint]) -> Array | None:
    """Search for a way round the obstacles.

    Args:
        start, goal: (joints,).
        constraints: Those on position are respected. There must be an Obstacle among them.

    Returns:
        The corners (n, joints) that follow the start, of which the last is the goal; or None.
    """
    from scipy.sparse.csgraph import dijkstra  # SciPy is slow to import

    balls = [constraint for constraint in constraints if isinstance(constraint, Obstacle)]
    candidates = np.vstack([_points_round(ball, start) for ball in balls])
    points = np.vstack([start, goal, candidates[is_allowed(candidates, constraints)]])
    lengths = np.linalg.norm(points[:, None] - points, axis=2)
    for lengths_from_point, point in zip(lengths, points, strict=True):
        edges = point + _EDGE_CHECKS[:, None, None] * (points - point)
        lengths_from_point[~is_allowed(edges, constraints).all(axis=0)] = np.inf

    distance, predecessors = dijkstra(lengths, indices=_START, return_predecessors=True)
    if np.isinf(distance[_GOAL]):
        return None
    way_back = [_GOAL]
    while predecessors[way_back[-1]] != _START:
        way_back.append(predecessors[way_back[-1]])
    return points[way_back[::-1]]


def is_allowed(points: Array, constraints: Sequence[Constraint]) -> Array:
    """Whether (...) each of `points` (..., joints) meets all the `constraints` on position."""
    return np.all([constraint.allows(points) for constraint in constraints], axis=0)


def _points_round(ball: Obstacle, start: Array) -> Array:
    """Points (n, joints) on the shells. Coordinates that the ball lacks stay as at `start`."""
    size = np.size(ball.centre)
    if size == 2:
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
    else:
        directions = np.random.default_rng(0).normal(size=(2 * _DIRECTIONS, size))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = np.vstack([shell * ball.radius * directions for shell in _SHELLS])
    points = np.tile(start, (len(offsets), 1))
    points[:, :size] = np.ravel(ball.centre) + offsets
    return points
