"""Choosing the weights of several demonstrations: none negative, and one in sum."""

import math

import numpy as np

from learning_control.arrays import Array

# The next three were chosen on half of the LASA shapes; see benchmarks/primitives_accuracy.py.
NOISE_PENALTY = 10.0  # in mean squared distances from one detour to the nearest other
NEAR = 0.1  # the share of the usual offset within which a penalty fades
CLEARLY = 0.85
FEWEST_REPEATS = 5
TIE_PENALTY, FAR_PENALTY = 0.03, 30.0
VELOCITY_TIME = 1.25  # a velocity counts as the distance it covers in this many 1 / w
LAG = 0.1  # the weights follow a push within this many 1 / w
_MOST_FOLDS = 12
# Two paths are separate routes if they pass on opposite sides of the straight way this far apart,
# as a share of their size: repeats by hand of a straight reach stay closer.
ROUTE_GAP = 0.1
EXPLAINED = 3.0  # unless the gap is within this many times the distance between their ends


def nearest_mixture(columns: Array) -> Array:
    """The weights that minimise |columns @ weights|.

    The cost is homogeneous, so asking for a sum near one and then scaling to one is exact.
    """
    from scipy.optimize import nnls  # slow to import, and one demonstration never needs it

    system = np.ones((len(columns) + 1, columns.shape[1]))
    np.divide(columns, np.abs(columns).max() or 1.0, out=system[1:])
    wanted = np.zeros(len(system))
    wanted[0] = 1.0
    weights = nnls(system, wanted, maxiter=30 * len(system))[0]
    return weights / weights.sum()


class Chooser:
    """Weights for a new point: they minimise |sum w_d offset_d|² + sum penalty_d w_d².

    A penalty vanishes on its demonstration, so a point there gets that one alone. Elsewhere it is
    small and only breaks ties, unless the demonstrations are repeats that differ by chance: then
    it grows with that noise, which the blend averages out. Chance is assumed if there are enough
    to tell, and their `places` (demonstrations, joints) do not clearly predict their `detours`
    (demonstrations, weights, joints) when each is left out.
    """

    def __init__(self, places: Array, detours: Array) -> None:
        self.noise = 0.0
        if len(places) >= FEWEST_REPEATS:
            flat = detours.reshape(len(detours), -1) / math.sqrt(detours.shape[1])
            to_nearest = [np.partition(((flat - one) ** 2).sum(axis=1), 1)[1] for one in flat]
            noise = NOISE_PENALTY * float(np.mean(to_nearest))
            if _left_out_error(places, flat, 0.0) > CLEARLY * _left_out_error(places, flat, noise):
                self.noise = noise

    def weights(self, offsets: Array) -> Array:
        """For a point that lies `offsets` (demonstrations, joints) from each demonstration."""
        return _penalised_mixture(offsets, self.noise)


def find_routes(paths: Array) -> tuple[Array, Array]:
    """Group `paths` (demonstrations, samples, joints) that may be blended with each other.

    Returns:
        A label for each, and the blend that gives the default motion: the mean of all if they
        keep to one side, and otherwise the most typical demonstration alone.
    """
    from scipy.sparse.csgraph import connected_components

    count = len(paths)
    from_start = paths - paths[:, :1]
    chords = from_start[:, -1]
    along = chords / np.linalg.norm(chords, axis=1, keepdims=True).clip(1e-12)
    sideways = from_start - (from_start @ along[:, :, None]) * along[:, None]
    distance = np.linalg.norm(sideways, axis=2)
    size = np.linalg.norm(np.ptp(paths, axis=1), axis=1).mean()
    ends = paths[:, [0, -1]]
    opposed, separate = np.zeros((2, count, count), dtype=bool)
    for index, own in enumerate(sideways):
        is_opposite = (sideways * own).sum(axis=2) < 0
        gap = (2 * np.minimum(distance, distance[index]) * is_opposite).max(axis=1)
        ends_apart = np.linalg.norm(ends - ends[index], axis=2).max(axis=1)
        opposed[index] = gap > ROUTE_GAP * size
        separate[index] = opposed[index] & (gap > EXPLAINED * ends_apart)
    labels = connected_components(~separate, directed=False)[1]
    if not opposed.any():
        return labels, np.full(count, 1 / count)
    from_mean = ((paths - paths.mean(axis=0)) ** 2).sum(axis=(1, 2))
    in_largest = np.bincount(labels)[labels] == np.bincount(labels).max()
    return labels, np.eye(count)[np.where(in_largest, from_mean, np.inf).argmin()]


def next_weights(offsets: Array, previous: Array, reluctance: float) -> Array:
    """Weights w that minimise |sum w_d offset_d|² + reluctance |w - previous|², and a far penalty.

    Reluctance breaks ties where demonstrations cross, and keeps the acceleration smooth. The
    penalty favours near demonstrations, and fades with the deviation that the weights leave.
    """
    squares, deviation = np.einsum("ij,ij->i", offsets, offsets), previous @ offsets
    penalty = squares * (FAR_PENALTY * (deviation @ deviation) / (previous @ squares + 1e-300))
    change = np.eye(len(previous)) - previous[:, None]
    return nearest_mixture(
        np.concatenate([offsets.T, reluctance**0.5 * change, np.diag(penalty**0.5)])
    )


def _penalised_mixture(offsets: Array, noise: float) -> Array:
    squares = np.einsum("ij,ij->i", offsets, offsets)
    if squares.max() < 1e-18:
        return np.full(len(offsets), 1 / len(offsets))
    squares += 1e-16 * squares.max()  # twins share their weight
    penalties = TIE_PENALTY * squares + noise * squares / (squares + NEAR**2 * squares.mean())
    return nearest_mixture(np.vstack([offsets.T, np.diag(np.sqrt(penalties))]))


def _left_out_error(places: Array, detours: Array, noise: float) -> float:
    total, count = 0.0, len(places)
    for index in range(0, count, math.ceil(count / _MOST_FOLDS)):
        rest = np.arange(count) != index
        weights = _penalised_mixture(places[rest] - places[index], noise)
        total += float(np.linalg.norm(weights @ detours[rest] - detours[index]))
    return total
