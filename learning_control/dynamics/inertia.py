"""A rigid body's ten inertial parameters, and the nearest ones that a real body can have.

They are in Pinocchio's order: the mass m, the first moment h = m c, and the inertia I about the
frame's origin as xx, xy, yy, xz, yz, zz. Some distribution of mass has them if, and only if, their
pseudo-inertia is positive definite (Wensing, Kim and Slotine 2018):

    J = [[tr(I) / 2 - I, h], [hᵀ, m]]
"""

import numpy as np

from learning_control.arrays import Array

_TENSOR = np.array([[4, 5, 7], [5, 6, 8], [7, 8, 9]])  # where I's entries lie among the ten
_LOWER = np.tril_indices(3)
# In nats. The barrier moves a parameter by at most its root, in standard deviations.
_BARRIER = 0.01
_BARRIER_STEP = 30.0  # its fall from one round of Newton's method to the next
_MOST_NEWTON_STEPS = 30
_CONVERGED = 0.1  # the squared Newton decrement, of the cost over the barrier's weight


def pseudo_inertia(parameters: Array) -> Array:
    """J (..., 4, 4) for parameters (..., 10)."""
    inertia = parameters[..., _TENSOR]
    half_trace = np.trace(inertia, axis1=-2, axis2=-1)[..., None, None] / 2
    pseudo = np.empty((*parameters.shape[:-1], 4, 4))
    pseudo[..., :3, :3] = half_trace * np.eye(3) - inertia
    pseudo[..., :3, 3] = pseudo[..., 3, :3] = parameters[..., 1:4]
    pseudo[..., 3, 3] = parameters[..., 0]
    return pseudo


def from_pseudo_inertia(pseudo: Array) -> Array:
    """The parameters (10,) of J (4, 4)."""
    inertia = np.trace(pseudo[:3, :3]) * np.eye(3) - pseudo[:3, :3]
    return np.concatenate([[pseudo[3, 3]], pseudo[:3, 3], inertia[_LOWER]])


def is_physical(parameters: Array) -> bool:
    """Whether every body of `parameters` (bodies, 10) is possible."""
    return bool((np.linalg.eigvalsh(pseudo_inertia(parameters)) > 0.0).all())


def body_parameters(mass: float, centre: Array, inertia: Array | float = 0.0) -> Array:
    """(10,) for `mass` kg at `centre` (3,) in m, with an `inertia` (3, 3) about that centre."""
    about_origin = inertia + mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))
    return np.concatenate([[mass], mass * centre, about_origin[_LOWER]])


def mass_properties(parameters: Array) -> tuple[float, Array, Array]:
    """The reverse of `body_parameters`. A body without mass has its centre at the origin."""
    mass = float(parameters[0])
    centre = parameters[1:4] / mass if mass else np.zeros(3)
    return mass, centre, (parameters - body_parameters(mass, centre))[_TENSOR]


def nearest_physical(mean: Array, covariance: Array, bodies: int, armature: slice) -> Array:
    """The most probable parameters under N(mean, covariance) that a real robot can have.

    This is a convex problem, which Newton's method solves along the path of a log-determinant
    barrier (Boyd and Vandenberghe 2004, section 11.3). Parameters without a constraint, such as
    friction, move as far as they are correlated with the others.

    Args:
        mean: (parameters,), which begin with ten for each of the `bodies`.
        covariance: (parameters, parameters).
        bodies: How many there are.
        armature: Where the rotors' inertias lie, which must not be negative.
    """
    bound = np.r_[: 10 * bodies, armature]
    if is_physical(mean[: 10 * bodies].reshape(-1, 10)) and (mean[armature] >= 0.0).all():
        return mean
    deviation = np.sqrt(covariance.diagonal()[bound])
    correlation = covariance[np.ix_(bound, bound)] / np.outer(deviation, deviation)
    variances, axes = np.linalg.eigh(correlation)
    root = axes / np.sqrt(variances.clip(1e-12))  # what lies below is rounding
    precision = root @ root.T / np.outer(deviation, deviation)

    problem = _BarrierProblem(mean[bound], precision, bodies)
    point = problem.inner_point(deviation)
    barrier = max(problem.distance(point), _BARRIER)
    while barrier > _BARRIER:
        barrier = max(barrier / _BARRIER_STEP, _BARRIER)
        point = problem.minimum(point, barrier)
    physical = mean + covariance[:, bound] @ (precision @ (point - mean[bound]))
    physical[bound] = point
    return physical


class _BarrierProblem:
    """½ (x - mean)ᵀ precision (x - mean) - barrier (Σ log det J + Σ log armature).

    x holds ten parameters for each body, and then the armatures.
    """

    _BASIS = pseudo_inertia(np.eye(10))

    def __init__(self, mean: Array, precision: Array, bodies: int) -> None:
        self._mean, self._precision, self._split = mean, precision, 10 * bodies

    def distance(self, point: Array) -> float:
        return float(0.5 * (point - self._mean) @ self._precision @ (point - self._mean))

    def inner_point(self, deviation: Array) -> Array:
        """The mean, with each negative direction turned round, and moved inward by `deviation`."""
        mean, split = self._mean, self._split
        values, axes = np.linalg.eigh(pseudo_inertia(mean[:split].reshape(-1, 10)))
        pseudo = (axes * np.abs(values)[:, None]) @ axes.swapaxes(1, 2)
        margins = deviation[:split].reshape(-1, 10)[:, [4, 6, 9, 0]]
        pseudo += margins[:, None] * np.eye(4)
        bodies = pseudo.reshape(-1, 16) @ np.linalg.pinv(self._BASIS.reshape(10, 16))
        return np.concatenate([bodies.ravel(), np.abs(mean[split:]) + deviation[split:]])

    def minimum(self, point: Array, barrier: float) -> Array:
        """Newton's method, from a `point` that is physical."""
        for _ in range(_MOST_NEWTON_STEPS):
            gradient, hessian = self._barrier_derivatives(point)
            gradient += self._precision @ (point - self._mean) / barrier
            hessian += self._precision / barrier
            scale = hessian.diagonal() ** -0.5
            step = -scale * np.linalg.solve(hessian * np.outer(scale, scale), scale * gradient)
            if -gradient @ step < _CONVERGED:
                break
            cost = self._cost(point, barrier)
            for length in 0.5 ** np.arange(40):
                if self._cost(point + length * step, barrier) < cost + length * gradient @ step / 4:
                    point = point + length * step
                    break
            else:  # rounding hides any further gain
                break
        return point

    def _cost(self, point: Array, barrier: float) -> float:
        values = np.linalg.eigvalsh(pseudo_inertia(point[: self._split].reshape(-1, 10)))
        margins = np.append(values, point[self._split :])
        if margins.min() <= 0.0:
            return np.inf
        return self.distance(point) / barrier - float(np.log(margins).sum())

    def _barrier_derivatives(self, point: Array) -> tuple[Array, Array]:
        """With P_a = J⁻¹ ∂J/∂x_a, -log det J has the gradient -tr(P_a) and Hessian tr(P_a P_b)."""
        split = self._split
        inverses = np.linalg.inv(pseudo_inertia(point[:split].reshape(-1, 10)))
        products = inverses[:, None] @ self._BASIS
        gradient = np.append(-np.trace(products, axis1=2, axis2=3), -1.0 / point[split:])
        hessian = np.diag(gradient**2)
        for start, body in zip(range(0, split, 10), products, strict=True):
            block = slice(start, start + 10)
            hessian[block, block] = body.reshape(10, 16) @ body.swapaxes(1, 2).reshape(10, 16).T
        return gradient, hessian
