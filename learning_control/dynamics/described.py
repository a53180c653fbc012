"""The torques that a URDF gives by itself, as a controller that loads it would compute them."""

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.urdf import UrdfRobot


def described_torque(robot: UrdfRobot, states: Array, includes_gravity: bool = True) -> Array:
    """Rigid bodies + friction sign(qd) + damping qd, as (n, J) in N m for `states` (n, 3 J)."""
    q, qd, qdd = np.hsplit(states, 3)
    if not includes_gravity:
        robot = robot.under_gravity(np.zeros(3))
    rigid = np.array(list(map(robot.torque, q, qd, qdd))).reshape(q.shape)
    return rigid + robot.friction * np.sign(qd) + robot.damping * qd
