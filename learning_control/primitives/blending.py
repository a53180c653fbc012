"""Choosing the weights of several demonstrations: none negative, and one in sum."""

import numpy as np

from learning_control.arrays import Array

FAR_PENALTY = 10.0  # chosen on half of the LASA shapes; see benchmarks/primitives_lasa.py
VELOCITY_TIME = 1.25  # a velocity counts as the distance it covers in this many 1 / w
LAG = 0.1  # the weights follow a push within this many 1 / w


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


def first_weights(offsets: Array, oddness: Array) -> Array:
    """Weights for a point that lies `offsets` (demonstrations, joints) from each demonstration.

    They minimise |sum w_d offset_d|² + penalty sum w_d² |offset_d| oddness_d: far and odd
    demonstrations count less, and a point on one demonstration gets that one alone.
    """
    if len(offsets) == 1:
        return np.ones(1)
    distance = np.linalg.norm(offsets, axis=1)
    typical = np.sqrt(np.mean(distance**2))
    if typical < 1e-9:
        return nearest_mixture(np.diag(np.sqrt(oddness)))
    penalty = FAR_PENALTY * typical * (distance + 1e-9 * typical) * oddness
    return nearest_mixture(np.vstack([offsets.T, np.diag(np.sqrt(penalty))]))


def next_weights(offsets: Array, previous: Array, reluctance: float) -> Array:
    """Weights w that minimise |sum w_d offset_d|² + reluctance |w - previous|².

    The second term breaks ties where demonstrations cross, and keeps the acceleration smooth.
    """
    change = np.eye(len(previous)) - previous[:, None]
    return nearest_mixture(np.concatenate([offsets.T, reluctance**0.5 * change]))
