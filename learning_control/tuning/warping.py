"""Order-keeping maps of an objective's values. Their units and origin make no difference."""

import numpy as np

from learning_control.arrays import Array

_POWERS = np.linspace(-0.5, 1.0, 13) + 1e-3  # never zero


def warp(values: Array, power: float | None = None) -> Array:
    """Box and Cox's u ** power, as an array (n,) with mean 0 and variance 1.

    u is 1 at the least of `values`, which are not all equal, and 2 at their median. A power of 1
    keeps their shape, and a lower one tames rare high values. None fits it, so that the result
    is most nearly Gaussian.
    """
    lifted = values - values.min()
    logarithms = np.log1p(lifted / max(np.median(lifted) or lifted.max(), 1e-50 * lifted.max()))
    powers = _POWERS if power is None else np.array([power])
    warped = np.expm1(np.outer(powers, logarithms)) / powers[:, None]
    spreads = warped.std(axis=1)
    best = np.argmax((powers - 1) * logarithms.mean() - np.log(spreads))
    return (warped[best] - warped[best].mean()) / spreads[best]
