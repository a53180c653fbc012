"""A way round obstacles for a motion that has come to rest behind one.

Predictive control looks less than a second ahead, so it can end in a pocket between an obstacle and
a limit, or between two obstacles. The shortest path through a roadmap of points round each ball
leads out of it.
"""

from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.primitives.constraints import Constraint, Obstacle

_SHELLS = (1.1, 1.5)  # radii of the roadmap's points, as multiples of the ball's
_DIRECTIONS = 24  # on each shell in a plane; twice as many in space
_CHECKS = np.linspace(0, 1, 24)[1:]  # along each edge


def find_detour(start: Array, goal: Array, constraints: Sequence[Constraint]) -> Array | None:
    """Corners (n, joints) of a way to `goal` within the `constraints`, if there is one."""
    from scipy.sparse.csgraph import dijkstra

    balls = [one for one in constraints if isinstance(one, Obstacle)]
    points = np.vstack([_round(ball, start) for ball in balls])
    points = np.vstack([start, goal, points[allowed(points, constraints)]])
    lengths = np.linalg.norm(points[:, None] - points, axis=2)
    for row, point in zip(lengths, points, strict=True):
        edges = point + _CHECKS[:, None, None] * (points - point)
        row[~allowed(edges, constraints).all(axis=0)] = np.inf
    distance, before = dijkstra(lengths, indices=0, return_predecessors=True)
    if np.isinf(distance[1]):
        return None
    way = [1]
    while before[way[-1]] != 0:
        way.append(before[way[-1]])
    return points[way[::-1]]


def allowed(points: Array, constraints: Sequence[Constraint]) -> Array:
    """Whether each of `points` (..., joints) meets all the `constraints` on position."""
    return np.all([constraint.allows(points) for constraint in constraints], axis=0)


def _round(ball: Obstacle, start: Array) -> Array:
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
