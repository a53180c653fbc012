"""How much an evaluation promises, given the model's mean and deviation there.

`gain` is the mean less the threshold to beat. Both results are logarithms, which still rank points
where the promise itself underflows (Ament et al. 2023).
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erfcx, log_ndtr

from learning_control.arrays import Array

Acquisition = Callable[[Array, Array], Array]


def log_expected_improvement(gain: Array, std: Array) -> Array:
    """log E[max(f - threshold, 0)] = log(std (φ(z) + z Φ(z))), with z = gain / std."""
    std = np.maximum(std, np.maximum(gain / 25, -gain / 1e4))  # where the terms stay in range
    z = gain / std
    mills_ratio = math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))  # Φ(z) / φ(z)
    return np.log(std * (1 + z * mills_ratio) / math.sqrt(2 * math.pi)) - z * z / 2


def log_probability_of_improvement(gain: Array, std: Array) -> Array:
    """log P(f > threshold) = log Φ(gain / std)."""
    return log_ndtr(gain / std)
