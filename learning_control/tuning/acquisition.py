"""How much an evaluation promises, given the model's mean and deviation there.

Both are logarithms, which keep a slope where the promise itself underflows (Ament et al. 2023).
Each returns its value and its derivatives by the mean and by the deviation.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erfcx, log_ndtr

from learning_control.arrays import Array

Acquisition = Callable[[Array, Array], tuple[Array, Array, Array]]


def log_expected_improvement(gain: Array, std: Array) -> tuple[Array, Array, Array]:
    """log E[max(f - threshold, 0)] = log(std (φ(z) + z Φ(z))), with z = gain / std.

    `gain` is the mean less the threshold.
    """
    std = np.maximum(std, np.maximum(gain / 25, -gain / 1e4))  # where the terms stay in range
    z = gain / std
    ratio = _mills_ratio(z)
    shape = 1 + z * ratio
    value = np.log(std * shape / math.sqrt(2 * math.pi)) - z * z / 2
    return value, ratio / (shape * std), 1 / (shape * std)


def log_probability_of_improvement(gain: Array, std: Array) -> tuple[Array, Array, Array]:
    """log P(f > threshold) = log Φ(z), with z = gain / std."""
    z = gain / std
    slope = 1 / (_mills_ratio(np.minimum(z, 25.0)) * std)
    return log_ndtr(z), slope, -z * slope


def _mills_ratio(z: Array) -> Array:
    """Φ(z) / φ(z)."""
    return math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))
