"""Bounded minimisation of a smooth cost."""

from collections.abc import Callable

from learning_control.arrays import Array


def minimise(
    cost: Callable[[Array], tuple[float, Array]], start: Array, bounds: Array, iterations: int
) -> Array:
    """L-BFGS on cost(x) -> (value, gradient), of order 1, within `bounds` (n, 2)."""
    from scipy.optimize import fmin_l_bfgs_b  # slow to import, and not needed to predict

    inside = start.clip(*bounds.T)
    return fmin_l_bfgs_b(cost, inside, bounds=bounds, maxiter=iterations, factr=1e10)[0]
