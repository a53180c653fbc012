"""Acquisition functions: how much an evaluation is worth, given the model's prediction there.

All are logarithms, which still rank points where the acquisition itself underflows (Ament et al.
2023).
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erfcx, log_ndtr

from learning_control.arrays import Array

Acquisition = Callable[[Array, Array], Array]

# Above the first, the Mills ratio overflows. Below the second, 1 + z Φ(z) / φ(z) loses its digits.
_HIGHEST_Z, _LOWEST_Z = 25.0, -1e4


def log_expected_improvement(improvement: Array, std: Array) -> Array:
    """log E[max(f - threshold, 0)] = log(std (φ(z) + z Φ(z))), with z = improvement / std.

    Args:
        improvement: (m,), the predicted mean of f less the threshold.
        std: (m,), the predicted standard deviation of f.

    Returns:
        (m,).
    """
    std = np.maximum(std, np.maximum(improvement / _HIGHEST_Z, improvement / _LOWEST_Z))
    z = improvement / std
    mills_ratio = math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))  # Φ(z) / φ(z)
    return np.log(std * (1 + z * mills_ratio) / math.sqrt(2 * math.pi)) - z * z / 2


def log_augmented_expected_improvement(
    improvement: Array, std: Array, noise_variance: float
) -> Array:
    """log(EI (1 - σn / √(std² + σn²))), for measurements with noise σn (Huang et al. 2006).

    The factor is small where the model already knows more than one measurement would tell it. The
    other arguments and the result are those of `log_expected_improvement`.
    """
    log_noise_share = -np.log1p(std**2 / noise_variance) / 2
    return log_expected_improvement(improvement, std) + np.log(-np.expm1(log_noise_share))


def log_probability_of_improvement(improvement: Array, std: Array) -> Array:
    """log P(f > threshold) = log Φ(improvement / std).

    The arguments and the result are those of `log_expected_improvement`.
    """
    return log_ndtr(improvement / std)
