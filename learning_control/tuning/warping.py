"""A fitted, order-keeping map of the objective's values to something a Gaussian process suits."""

import numpy as np

from learning_control.arrays import Array

POWERS = np.linspace(-0.5, 1.0, 13)[:, None] + 1e-3  # never zero


def warp(values: Array) -> Array:
    """`values` (n,), not all equal, with mean 0 and variance 1. Their units make no difference."""
    lifted = values - values.min()
    logarithms = np.log1p(lifted / (np.median(lifted) or lifted.max()))
    warped = np.expm1(POWERS * logarithms) / POWERS
    likelihood = (POWERS[:, 0] - 1) * logarithms.mean() - np.log(warped.std(axis=1))
    best = warped[likelihood.argmax()]
    return (best - best.mean()) / best.std()
