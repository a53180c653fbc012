"""The weights with which demonstrations are blended (Krug and Dimitrov 2013).

A blend is a convex combination: no weight is negative, and they sum to one.
"""

import math

import numpy as np

from learning_control.arrays import Array

# These three were chosen on half of the LASA shapes; see benchmarks/primitives_accuracy.py.
_NOISE_PENALTY = 10.0  # in mean squared distances from one shape to the nearest other
_PENALTY_RADIUS = 0.1  # that penalty fades within this share of the usual offset
_CLEARLY_BETTER = 0.85  # ends explain the shapes if they leave at most this share of the error

_FEWEST_REPEATS = 5  # with fewer demonstrations, noise cannot be told from intent
_MOST_FOLDS = 12  # of the cross-validation, whose cost grows with the square of their number
_TIE_PENALTY = 0.03  # on far demonstrations: small enough to do nothing but break ties
_FAR_PENALTY = 30.0  # the same after a push, when the near demonstrations are to take over

# The next two are in time constants of the spring, 1 / w.
VELOCITY_WEIGHT = 1.25  # a velocity counts as the distance that it covers in this time
WEIGHT_LAG = 0.1  # the weights follow a push within this time

# Two paths are separate routes if they pass on opposite sides of the straight way this far apart,
# as a share of their size. Repeats by hand of a straight reach stay closer.
_ROUTE_GAP = 0.1
_EXPLAINED_GAP = 3.0  # unless the gap is within this multiple of the distance between their ends


class InitialWeights:
    """Chooses the blend with which a motion sets off, from its start and goal.

        minimise  |sum_d w_d offset_d|² + sum_d penalty_d w_d²

    A penalty vanishes on its own demonstration, so a motion from there gets that one alone.
    Elsewhere it is small and only breaks ties, unless the demonstrations are repeats that differ
    by noise. Then it grows with that noise, which the blend averages out. They count as such
    repeats if their ends do not clearly predict their shapes in a cross-validation.

    Args:
        ends: (demonstrations, 2 joints), the start and the goal of each.
        shapes: (demonstrations, bases + 2, joints), the weights of each less those of the straight
            way between its ends.
    """

    def __init__(self, ends: Array, shapes: Array) -> None:
        self._noise_penalty = 0.0
        if len(ends) < _FEWEST_REPEATS:
            return
        flat = shapes.reshape(len(shapes), -1) / math.sqrt(shapes.shape[1])
        to_nearest = []
        for shape in flat:
            squared_distances = ((flat - shape) ** 2).sum(axis=1)
            to_nearest.append(np.partition(squared_distances, 1)[1])  # the nearest is itself
        penalty = _NOISE_PENALTY * float(np.mean(to_nearest))
        following = _cross_validation_error(ends, flat, 0.0)
        averaging = _cross_validation_error(ends, flat, penalty)
        if following > _CLEARLY_BETTER * averaging:
            self._noise_penalty = penalty

    def choose(self, offsets: Array) -> Array:
        """The weights (demonstrations,) for a point that lies `offsets` from each demonstration.

        Args:
            offsets: (demonstrations, values).
        """
        return _penalised_weights(offsets, self._noise_penalty)


def next_weights(offsets: Array, previous: Array, change_cost: float) -> Array:
    """The weights for one step of a motion that has been pushed.

        minimise  |sum_d w_d offset_d|² + change_cost |w - previous|² + sum_d penalty_d w_d²

    The cost of change breaks ties where demonstrations cross, and keeps the acceleration smooth.
    The penalty favours near demonstrations, and fades with the deviation that the weights leave.

    Args:
        offsets: (demonstrations, values), from each demonstration's state to the motion's.
        previous: (demonstrations,), the last step's weights.
        change_cost: In the square of the offsets' unit.

    Returns:
        (demonstrations,).
    """
    squares = np.einsum("ij,ij->i", offsets, offsets)
    deviation = previous @ offsets
    unexplained = (deviation @ deviation) / (previous @ squares + 1e-300)
    penalties = squares * (_FAR_PENALTY * unexplained)
    change = np.eye(len(previous)) - previous[:, None]  # times w, this is w - previous
    rows = [offsets.T, change_cost**0.5 * change, np.diag(penalties**0.5)]
    return _least_convex_combination(np.concatenate(rows))


def find_routes(paths: Array) -> tuple[Array, Array]:
    """Group the demonstrations that may be blended with each other.

    Those that pass on opposite sides of the straight way may have gone round something.

    Args:
        paths: (demonstrations, samples, joints).

    Returns:
        A label (demonstrations,) for each, and the blend (demonstrations,) of the default motion.
        That is the mean of all if they keep to one side, and otherwise the most typical alone.
    """
    from scipy.sparse.csgraph import connected_components  # SciPy is slow to import

    count = len(paths)
    from_start = paths - paths[:, :1]
    chords = from_start[:, -1]
    along = chords / np.linalg.norm(chords, axis=1, keepdims=True).clip(1e-12)
    sideways = from_start - (from_start @ along[:, :, None]) * along[:, None]
    distance = np.linalg.norm(sideways, axis=2)
    size = np.linalg.norm(np.ptp(paths, axis=1), axis=1).mean()
    ends = paths[:, [0, -1]]

    are_opposed = np.zeros((count, count), dtype=bool)
    are_separate = np.zeros((count, count), dtype=bool)
    for index in range(count):
        is_opposite = (sideways * sideways[index]).sum(axis=2) < 0
        gap = np.where(is_opposite, 2 * np.minimum(distance, distance[index]), 0.0).max(axis=1)
        ends_apart = np.linalg.norm(ends - ends[index], axis=2).max(axis=1)
        are_opposed[index] = gap > _ROUTE_GAP * size
        are_separate[index] = are_opposed[index] & (gap > _EXPLAINED_GAP * ends_apart)
    labels = connected_components(~are_separate, directed=False)[1]
    if not are_opposed.any():
        return labels, np.full(count, 1 / count)

    from_mean = ((paths - paths.mean(axis=0)) ** 2).sum(axis=(1, 2))
    route_sizes = np.bincount(labels)
    is_on_commonest_route = route_sizes[labels] == route_sizes.max()
    typical = np.where(is_on_commonest_route, from_mean, np.inf).argmin()
    return labels, np.eye(count)[typical]


def _least_convex_combination(columns: Array) -> Array:
    """The weights w ≥ 0 with a sum of one that minimise |columns @ w|.

    The cost is homogeneous, so it is exact to ask non-negative least squares for a sum near one,
    and then to scale the sum to one.
    """
    from scipy.optimize import nnls  # slow to import, and one demonstration never needs it

    system = np.ones((len(columns) + 1, columns.shape[1]))
    np.divide(columns, np.abs(columns).max() or 1.0, out=system[1:])
    wanted = np.zeros(len(system))
    wanted[0] = 1.0
    weights = nnls(system, wanted, maxiter=30 * len(system))[0]
    return weights / weights.sum()


def _penalised_weights(offsets: Array, noise_penalty: float) -> Array:
    squares = np.einsum("ij,ij->i", offsets, offsets)
    if squares.max() < 1e-18:  # all the demonstrations begin and end at this point
        return np.full(len(offsets), 1 / len(offsets))
    squares += 1e-16 * squares.max()  # so that two equal demonstrations share their weight
    remoteness = squares / (squares + _PENALTY_RADIUS**2 * squares.mean())
    penalties = _TIE_PENALTY * squares + noise_penalty * remoteness
    return _least_convex_combination(np.vstack([offsets.T, np.diag(np.sqrt(penalties))]))


def _cross_validation_error(ends: Array, shapes: Array, noise_penalty: float) -> float:
    """The summed error with which each demonstration's shape is predicted from the others."""
    count = len(ends)
    total = 0.0
    for left_out in range(0, count, math.ceil(count / _MOST_FOLDS)):
        others = np.arange(count) != left_out
        weights = _penalised_weights(ends[others] - ends[left_out], noise_penalty)
        total += float(np.linalg.norm(weights @ shapes[others] - shapes[left_out]))
    return total
