"""A rigid body's ten inertial parameters.

They are in Pinocchio's order: the mass m, the first moment h = m c, and the inertia I about the
frame's origin as xx, xy, yy, xz, yz, zz. Some distribution of mass has them if, and only if, their
pseudo-inertia is positive definite (Wensing, Kim and Slotine 2018):

    J = [[tr(I) / 2 - I, h], [hᵀ, m]]
"""

import numpy as np

from learning_control.arrays import Array

GRAVITY = 9.81  # m/s²
DOWN = np.array([0.0, 0.0, -GRAVITY])
BODY_PARAMETERS = 10
WEIGHT_PARAMETERS = 4  # gravity acts on the first ones alone: the mass and the first moment

_TENSOR = np.array([[4, 5, 7], [5, 6, 8], [7, 8, 9]])  # where I's entries lie among the ten
_LOWER_TRIANGLE = np.tril_indices(3)


def body_slice(body: int) -> slice:
    """Where the ten parameters of one `body` lie among those of all bodies."""
    return slice(BODY_PARAMETERS * body, BODY_PARAMETERS * (body + 1))


def body_parameters(mass: float, centre: Array, inertia: Array | float = 0.0) -> Array:
    """The ten parameters of a body.

    Args:
        mass: In kg.
        centre: (3,) in m.
        inertia: (3, 3) in kg m², about that centre. By default the body is a point.
    """
    about_origin = inertia + mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))
    return np.concatenate([[mass], mass * centre, about_origin[_LOWER_TRIANGLE]])


def mass_properties(parameters: Array) -> tuple[float, Array, Array]:
    """The reverse of `body_parameters`. A body without mass has its centre at the origin."""
    mass = float(parameters[0])
    centre = parameters[1:4] / mass if mass else np.zeros(3)
    about_centre = parameters - body_parameters(mass, centre)
    return mass, centre, about_centre[_TENSOR]


def pseudo_inertia(parameters: Array) -> Array:
    """J (..., 4, 4) for `parameters` (..., 10)."""
    inertia = parameters[..., _TENSOR]
    half_trace = np.trace(inertia, axis1=-2, axis2=-1)[..., None, None] / 2
    pseudo = np.empty((*parameters.shape[:-1], 4, 4))
    pseudo[..., :3, :3] = half_trace * np.eye(3) - inertia
    pseudo[..., :3, 3] = parameters[..., 1:4]
    pseudo[..., 3, :3] = parameters[..., 1:4]
    pseudo[..., 3, 3] = parameters[..., 0]
    return pseudo


def from_pseudo_inertia(pseudo: Array) -> Array:
    """The parameters (10,) of J (4, 4)."""
    inertia = np.trace(pseudo[:3, :3]) * np.eye(3) - pseudo[:3, :3]
    return np.concatenate([[pseudo[3, 3]], pseudo[:3, 3], inertia[_LOWER_TRIANGLE]])


PSEUDO_INERTIA_BASIS = pseudo_inertia(np.eye(BODY_PARAMETERS))
"""(10, 4, 4): J for a unit of each parameter."""
