"""Cartesian impedance control with a posture term (Hogan 1985; Ott 2008)."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import Gains, Setpoint
from learning_control.plants.kinematics import ToolKinematics

_DAMPING_RATIO = 0.35  # on top of the joints' own damping, which is about as much again
_REFRESH = 20  # commands between updates of the damping and the null space, which change slowly


class CartesianImpedance:
    """tau = tau_ff + J' (K e + D J qd_e) + N Kp N q_e + Kd qd_e.

    The tool is a spring about the pose that the joint reference gives it: e is the error of that
    pose, and q_e and qd_e are the joints' errors. N projects on the motions that leave the tool
    where it is, so the joints' gains keep the posture without stiffening the tool. D follows the
    arm's mass at the tool.

    Args:
        tool: The link that the spring holds.
        stiffness: K (6,), along and about the axes of the URDF's root link, in N/m and N m/rad.
        posture: Kp and Kd, which are those of joint PD.
    """

    def __init__(self, tool: ToolKinematics, stiffness: Array, posture: Gains) -> None:
        self._tool, self._stiffness, self._posture = tool, stiffness, posture
        self._commands = 0

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        tool = self._tool
        tool.update(setpoint.position)
        wanted = tool.position, tool.rotation
        tool.update(position)
        if self._commands % _REFRESH == 0:
            self._refresh(position)
        self._commands += 1
        torque = tool.jacobian.T.dot(self._stiffness * tool.error_to(*wanted))
        torque += self._posture_stiffness.dot(setpoint.position - position)
        torque += self._damping.dot(setpoint.velocity - velocity)
        return torque + setpoint.feedforward

    def _refresh(self, position: Array) -> None:
        jacobian, identity = self._tool.jacobian, np.eye(len(position))
        inertia = self._tool.model.inertia(position) + 1e-9 * identity
        mobility = np.diag(jacobian @ np.linalg.solve(inertia, jacobian.T))  # 1 / mass, by axis
        damping = 2 * _DAMPING_RATIO * np.sqrt(self._stiffness / mobility.clip(1e-3))
        self._damping = jacobian.T * damping @ jacobian + self._posture.kd * identity
        # The small term hands a direction over to the posture as the arm loses it at a singularity.
        inverse = np.linalg.solve(jacobian @ jacobian.T + 1e-4 * np.eye(6), jacobian)
        null_space = identity - jacobian.T @ inverse
        self._posture_stiffness = null_space * self._posture.kp @ null_space
