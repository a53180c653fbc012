"""Whether a log's effort holds the arm up, and which way gravity points in the URDF.

Torque is linear in the gravity vector g for fixed inertias, and in the inertias for a fixed g. So a
first g comes from the URDF's own inertias, and Gauss-Newton steps then fit both together.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from learning_control.arrays import Array
from learning_control.dynamics.candidate import Candidate
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.urdf_bodies import DOWN, GRAVITY, UrdfBodies
from learning_control.plants.urdf import UrdfRobot

_ROWS = 200  # for a first look with the URDF's own inertias
_CLEARLY_LESS = 0.3  # of an error
_OTHER_MOUNTING = 0.5  # of the error with gravity along -z, or with none, that another must reach
_TILT_PRIOR = 0.3  # rad; it only keeps a step short where the log says little
_SIGNIFICANT = 4.0  # standard deviations
_MOST_STEPS = 8
_WORTHWHILE = 0.97  # of the held-out error


class Tilt(NamedTuple):
    """A correction (3,) to the gravity vector in m/s², its deviation (3,), and their ratio."""

    step: Array
    deviation: Array
    significance: float


def shows_gravity(robot: UrdfRobot, rows: Rows) -> bool | None:
    """Whether the torques include the robot's weight; None unless one answer fits far better."""
    unexplained, weights = _weight_problem(robot, rows)
    without = np.linalg.norm(unexplained)
    with_weight = np.linalg.norm(unexplained - weights @ robot.model.gravity.linear)
    if with_weight < _CLEARLY_LESS * without or other_mounting(robot, rows) is not None:
        return True
    return False if without < _CLEARLY_LESS * with_weight else None


def other_mounting(robot: UrdfRobot, rows: Rows) -> Array | None:
    """Gravity (3,) in m/s², if one far from the URDF's -z explains the torques far better."""
    unexplained, weights = _weight_problem(robot, rows)
    velocity = np.hsplit(rows.thinned(_ROWS).states, 3)[1]
    # Friction is not known yet, so whatever it could explain is taken out of each joint.
    for joint, speed in enumerate(velocity.T):
        friction = np.linalg.qr(np.column_stack([speed, np.sign(speed)]))[0]
        for values in (unexplained, weights):
            values[:, joint] -= friction @ (friction.T @ values[:, joint])
    unexplained, weights = unexplained.ravel(), weights.reshape(-1, 3)
    gravity = np.linalg.lstsq(weights, unexplained, rcond=1e-3)[0]
    if not gravity.any():
        return None
    gravity *= GRAVITY / np.linalg.norm(gravity)
    found, *usual = (np.linalg.norm(unexplained - weights @ g) for g in (gravity, DOWN, 0 * DOWN))
    return gravity if found < _OTHER_MOUNTING * min(usual) else None


def with_gravity_fitted(start: Candidate) -> Candidate:
    """`start` with gravity turned to where the log shows it, if that predicts better."""
    best = start
    for _ in range(_MOST_STEPS):
        bodies, tilt = best.structure.bodies, gravity_tilt(best)
        if tilt is None or tilt.significance < _SIGNIFICANT or not isinstance(bodies, UrdfBodies):
            break
        gravity = bodies.gravity + tilt.step
        turned = UrdfBodies(bodies.robot, True, GRAVITY * gravity / np.linalg.norm(gravity))
        best = best.with_structure(replace(best.structure, bodies=turned))
    return best if best is start or best.error_ratio(start) < _WORTHWHILE else start


def gravity_tilt(candidate: Candidate) -> Tilt | None:
    """One Gauss-Newton step; None without a URDF, or for a log without gravity."""
    bodies = candidate.structure.bodies
    if not isinstance(bodies, UrdfBodies) or not bodies.includes_gravity:
        return None
    across = GRAVITY * null_space(bodies.gravity[None])  # (3, 2): g's change for each radian
    inertias = candidate.mean[candidate.structure.rigid]
    poses = np.hsplit(candidate.rows.states, 3)[0]
    rest = np.zeros(poses.shape[1])
    columns = np.empty((*poses.shape, 2))
    for axis, change in enumerate(across.T):
        robot = bodies.robot.under_gravity(change)
        columns[..., axis] = [robot.regressor(q, rest, rest).dot(inertias) for q in poses]

    weighted = (candidate.unexplained(columns) * candidate.weights[..., None]).reshape(-1, 2)
    precision = weighted.T @ columns.reshape(-1, 2) + np.eye(2) / _TILT_PRIOR**2
    gradient = (
        candidate.rows.torque - candidate.features @ candidate.fit.prior.mean
    ).ravel() @ weighted
    covariance = np.linalg.inv(precision)
    angles = covariance @ gradient
    deviation = np.sqrt(np.abs(np.diag(across @ covariance @ across.T)))
    return Tilt(across @ angles, deviation, float(np.sqrt(abs(angles @ gradient))))


def _weight_problem(robot: UrdfRobot, rows: Rows) -> tuple[Array, Array]:
    """For a few rows, y (n, J) and W (n, J, 3) such that y = W g if the URDF is exact."""
    states, torque = rows.thinned(_ROWS)
    q, qd, qdd = np.hsplit(states, 3)
    weightless = robot.under_gravity(np.zeros(3))
    weights = [list(map(robot.under_gravity(axis).torque, q, 0 * q, 0 * q)) for axis in np.eye(3)]
    return torque - list(map(weightless.torque, q, qd, qdd)), np.stack(weights, axis=-1)
