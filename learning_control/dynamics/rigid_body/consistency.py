"""Physical consistency: the most probable parameters that a real robot can have.

Parameters x are consistent if some matrices M(x) = Σ x_a B_a are positive definite, and some
entries of x are positive. Under a normal distribution, the most probable such x solves a convex
problem. Newton's method finds it along the path of a log-determinant barrier (Boyd and
Vandenberghe 2004, section 11.3), which minimises

    ½ (x - mean)ᵀ precision (x - mean) - weight (Σ log det M + Σ log x_positive)

for ever smaller weights.
"""

import numpy as np

from learning_control.arrays import Array

# The last weight, in nats. It moves a parameter by at most its root, in standard deviations.
_LAST_WEIGHT = 0.01
_WEIGHT_FALL = 30.0  # from one round to the next; Boyd and Vandenberghe advise 10 to 100
_MOST_NEWTON_STEPS = 30
_CONVERGED = 0.1  # the squared Newton decrement, of the cost over the weight
# A step is halved, up to so many times, until it gains this share of what its slope promises.
_MOST_HALVINGS = 40
_SUFFICIENT_GAIN = 0.25
_LEAST_EIGENVALUE = 1e-12  # of a correlation matrix; what lies below is rounding


def nearest_consistent(
    mean: Array, covariance: Array, basis: Array, matrices: int, positive: slice
) -> Array:
    """The most probable consistent parameters under N(mean, covariance).

    Parameters without a constraint, such as friction, move as far as they are correlated with the
    others.

    Args:
        mean: (P,). It begins with k parameters for each of the matrices.
        covariance: (P, P).
        basis: B, (k, m, m), such as `PSEUDO_INERTIA_BASIS`.
        matrices: How many there are, such as one for each link.
        positive: Where the parameters lie that must not be negative, such as the rotors' inertias.

    Returns:
        (P,), which is `mean` itself if that is consistent.
    """
    constrained = np.r_[: len(basis) * matrices, positive]
    constraints = _Constraints(basis, matrices)
    if constraints.hold_at(mean[constrained]):
        return mean
    deviation = np.sqrt(covariance.diagonal()[constrained])
    scale = np.outer(deviation, deviation)
    variances, axes = np.linalg.eigh(covariance[np.ix_(constrained, constrained)] / scale)
    root = axes / np.sqrt(variances.clip(_LEAST_EIGENVALUE))
    precision = root @ root.T / scale

    problem = _BarrierProblem(mean[constrained], precision, constraints)
    point = constraints.inner_point(mean[constrained], deviation)
    weight = max(problem.distance(point), _LAST_WEIGHT)
    while weight > _LAST_WEIGHT:
        weight = max(weight / _WEIGHT_FALL, _LAST_WEIGHT)
        point = problem.minimum(point, weight)

    consistent = mean + covariance[:, constrained] @ (precision @ (point - mean[constrained]))
    consistent[constrained] = point
    return consistent


class _Constraints:
    """On a point that holds the parameters of each matrix, and then the positive ones."""

    def __init__(self, basis: Array, matrices: int) -> None:
        self._basis = basis
        self._in_matrices = len(basis) * matrices

    def hold_at(self, point: Array) -> bool:
        eigenvalues = np.linalg.eigvalsh(self._matrices(point))
        return bool((eigenvalues > 0.0).all() and (point[self._in_matrices :] >= 0.0).all())

    def inner_point(self, point: Array, deviation: Array) -> Array:
        """`point` with each negative direction turned round, and moved inward by `deviation`."""
        count, size, _ = self._basis.shape
        eigenvalues, axes = np.linalg.eigh(self._matrices(point))
        matrices = (axes * np.abs(eigenvalues)[:, None]) @ axes.swapaxes(1, 2)
        by_matrix = deviation[: self._in_matrices].reshape(-1, count)
        margins = by_matrix @ np.abs(self._basis.diagonal(axis1=1, axis2=2))
        matrices += margins[:, None] * np.eye(size)
        to_parameters = np.linalg.pinv(self._basis.reshape(count, size * size))
        parameters = matrices.reshape(-1, size * size) @ to_parameters
        positive = np.abs(point[self._in_matrices :]) + deviation[self._in_matrices :]
        return np.append(parameters, positive)

    def barrier(self, point: Array) -> float:
        """-Σ log det M - Σ log x_positive, which is infinite outside the constraints."""
        margins = np.append(np.linalg.eigvalsh(self._matrices(point)), point[self._in_matrices :])
        if margins.min() <= 0.0:
            return np.inf
        return -float(np.log(margins).sum())

    def barrier_derivatives(self, point: Array) -> tuple[Array, Array]:
        """With P_a = M⁻¹ B_a, -log det M has the gradient -tr(P_a) and the Hessian tr(P_a P_b)."""
        count = len(self._basis)
        products = np.linalg.inv(self._matrices(point))[:, None] @ self._basis
        traces = np.trace(products, axis1=2, axis2=3)
        gradient = np.append(-traces, -1.0 / point[self._in_matrices :])
        hessian = np.diag(gradient**2)
        for index, product in enumerate(products):
            block = slice(count * index, count * (index + 1))
            transposed = product.swapaxes(1, 2)
            hessian[block, block] = product.reshape(count, -1) @ transposed.reshape(count, -1).T
        return gradient, hessian

    def _matrices(self, point: Array) -> Array:
        by_matrix = point[: self._in_matrices].reshape(-1, len(self._basis))
        return np.tensordot(by_matrix, self._basis, 1)


class _BarrierProblem:
    """The distance from the mean over a weight, plus the constraints' barrier."""

    def __init__(self, mean: Array, precision: Array, constraints: _Constraints) -> None:
        self._mean = mean
        self._precision = precision
        self._constraints = constraints

    def distance(self, point: Array) -> float:
        """Half the squared Mahalanobis distance from the mean."""
        return float(0.5 * (point - self._mean) @ self._precision @ (point - self._mean))

    def minimum(self, point: Array, weight: float) -> Array:
        """Newton's method, from a `point` within the constraints."""
        for _ in range(_MOST_NEWTON_STEPS):
            gradient, hessian = self._constraints.barrier_derivatives(point)
            gradient += self._precision @ (point - self._mean) / weight
            hessian += self._precision / weight
            scale = hessian.diagonal() ** -0.5
            step = -scale * np.linalg.solve(hessian * np.outer(scale, scale), scale * gradient)
            slope = float(gradient @ step)
            if -slope < _CONVERGED:
                break
            length = self._step_length(point, step, slope, weight)
            if length == 0.0:
                break
            point = point + length * step
        return point

    def _step_length(self, point: Array, step: Array, slope: float, weight: float) -> float:
        """A backtracking line search. It gives 0 where rounding hides any further gain."""
        cost = self._cost(point, weight)
        for length in 0.5 ** np.arange(_MOST_HALVINGS):
            if self._cost(point + length * step, weight) < cost + _SUFFICIENT_GAIN * length * slope:
                return float(length)
        return 0.0

    def _cost(self, point: Array, weight: float) -> float:
        return self.distance(point) / weight + self._constraints.barrier(point)
