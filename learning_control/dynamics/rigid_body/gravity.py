"""A first look, with the URDF's own inertias, at whether and which way gravity acts in a log.

For fixed inertias, torque is linear in the gravity vector g:

    torque = weightless(q, qd, qdd) + W(q) g
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows
from learning_control.dynamics.rigid_body.inertia import DOWN, GRAVITY
from learning_control.plants.urdf import UrdfRobot

_ROWS = 200  # plenty for three unknowns
# An answer counts only if its error is at most this share of the other answer's. The URDF's
# inertias are rough, so a smaller lead shows nothing.
_CLEARLY_LESS = 0.3
_OTHER_MOUNTING = 0.5  # likewise, against both gravity along -z and no gravity
_LEAST_SINGULAR_VALUE = 1e-3  # of the largest; gravity along an upright first axis leaves no trace


def tilt_of(gravity: Array) -> float:
    """The angle in rad between `gravity` (3,) and -z."""
    return float(np.arctan2(np.linalg.norm(gravity[:2]), -gravity[2]))


def shows_gravity(robot: UrdfRobot, rows: Rows) -> bool | None:
    """Whether the torques of `rows` include the robot's weight.

    Returns:
        None unless one answer fits far better than the other.
    """
    weight, by_gravity = _weight_equations(robot, rows.thinned(_ROWS))
    error_without = np.linalg.norm(weight)
    error_with = np.linalg.norm(weight - by_gravity @ robot.model.gravity.linear)
    if error_with < _CLEARLY_LESS * error_without or other_mounting(robot, rows) is not None:
        return True
    if error_without < _CLEARLY_LESS * error_with:
        return False
    return None


def other_mounting(robot: UrdfRobot, rows: Rows) -> Array | None:
    """Gravity for an arm on a wall or a ceiling.

    Returns:
        (3,) in m/s², if a direction far from the URDF's -z explains the torques of `rows` far
        better; or else None.
    """
    rows = rows.thinned(_ROWS)
    weight, by_gravity = _weight_equations(robot, rows)
    # Friction is not known yet, so whatever it could explain is taken out of each joint.
    for joint, speed in enumerate(np.hsplit(rows.states, 3)[1].T):
        friction, _ = np.linalg.qr(np.column_stack([speed, np.sign(speed)]))
        for values in (weight, by_gravity):
            values[:, joint] -= friction @ (friction.T @ values[:, joint])
    weight = weight.ravel()
    by_gravity = by_gravity.reshape(-1, 3)
    gravity = np.linalg.lstsq(by_gravity, weight, rcond=_LEAST_SINGULAR_VALUE)[0]
    if not gravity.any():
        return None
    gravity *= GRAVITY / np.linalg.norm(gravity)
    error = np.linalg.norm(weight - by_gravity @ gravity)
    usual_error = min(np.linalg.norm(weight - by_gravity @ DOWN), np.linalg.norm(weight))
    return gravity if error < _OTHER_MOUNTING * usual_error else None


def _weight_equations(robot: UrdfRobot, rows: Rows) -> tuple[Array, Array]:
    """The torque less its weightless part, (n, J); and W, (n, J, 3)."""
    q, qd, qdd = np.hsplit(rows.states, 3)
    weightless = robot.under_gravity(np.zeros(3))
    weight = rows.torque - list(map(weightless.torque, q, qd, qdd))
    at_rest = np.zeros_like(q)
    columns = []
    for axis in np.eye(3):
        columns.append(list(map(robot.under_gravity(axis).torque, q, at_rest, at_rest)))
    return weight, np.stack(columns, axis=-1)
