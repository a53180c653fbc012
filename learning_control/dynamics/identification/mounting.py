"""How the arm is mounted: which way gravity points in its URDF.

Torque is linear in the gravity vector g for fixed inertias, and in the inertias for a fixed g. So a
first g comes from the URDF's own inertias, and Gauss-Newton steps then fit both together.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from learning_control.arrays import Array
from learning_control.dynamics.identification.candidate import Candidate
from learning_control.dynamics.rigid_body import UrdfBodies
from learning_control.dynamics.rigid_body.gravity import other_mounting
from learning_control.dynamics.rigid_body.inertia import GRAVITY

_TILT_PRIOR = 0.3  # rad; it only keeps a step short where the log says little
_SIGNIFICANT = 4.0  # standard deviations: in two dimensions, chance passes that once in 3,000
_MOST_STEPS = 8  # two or three are the rule


class GravityStep(NamedTuple):
    """One Gauss-Newton step on the gravity vector.

    Attributes:
        change: (3,) in m/s².
        deviation: (3,) in m/s², that of the vector after the step.
        significance: The step's length in standard deviations.
    """

    change: Array
    deviation: Array
    significance: float


def with_mounting_found(upright: Candidate, bodies: UrdfBodies) -> Candidate:
    """`upright`, whose `bodies` these are, unless the arm clearly hangs from a wall or ceiling."""
    gravity = other_mounting(bodies.robot, upright.rows) if bodies.includes_gravity else None
    if gravity is None:
        return upright
    turned = with_gravity_fitted(_under_gravity(upright, gravity))
    return upright.or_better(turned, needed_ratio=1.0)


def with_gravity_fitted(start: Candidate) -> Candidate:
    """`start` with gravity turned to where the log shows it, if that predicts better."""
    best = start
    for _ in range(_MOST_STEPS):
        step = gravity_step(best)
        if step is None or step.significance < _SIGNIFICANT:
            break
        assert isinstance(best.structure.bodies, UrdfBodies)
        gravity = best.structure.bodies.gravity + step.change
        best = _under_gravity(best, GRAVITY * gravity / np.linalg.norm(gravity))
    return start.or_better(best)


def gravity_step(candidate: Candidate) -> GravityStep | None:
    """The step from the candidate's gravity; None without a URDF, or for a log without gravity."""
    bodies = candidate.structure.bodies
    if not isinstance(bodies, UrdfBodies) or not bodies.includes_gravity:
        return None
    by_angle = GRAVITY * null_space(bodies.gravity[None])  # (3, 2): g's change for each radian
    poses = np.hsplit(candidate.rows.states, 3)[0]
    at_rest = np.zeros(poses.shape[1])
    inertias = candidate.rigid_mean
    columns = np.empty((*poses.shape, 2))  # the torque's change for each radian
    for angle, change in enumerate(by_angle.T):
        robot = bodies.robot.under_gravity(change)
        columns[..., angle] = [robot.regressor(q, at_rest, at_rest).dot(inertias) for q in poses]

    weighted = (candidate.unexplained(columns) * candidate.weights[..., None]).reshape(-1, 2)
    precision = weighted.T @ columns.reshape(-1, 2) + np.eye(2) / _TILT_PRIOR**2
    gradient = candidate.errors(candidate.fit.prior.mean).ravel() @ weighted
    covariance = np.linalg.inv(precision)
    angles = covariance @ gradient
    return GravityStep(
        change=by_angle @ angles,
        deviation=np.sqrt(np.abs(np.diag(by_angle @ covariance @ by_angle.T))),
        significance=float(np.sqrt(abs(angles @ gradient))),
    )


def _under_gravity(candidate: Candidate, gravity: Array) -> Candidate:
    bodies = candidate.structure.bodies
    assert isinstance(bodies, UrdfBodies)
    turned = UrdfBodies(bodies.robot, includes_gravity=True, gravity=gravity)
    return candidate.with_structure(replace(candidate.structure, bodies=turned))
