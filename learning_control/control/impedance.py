"""Cartesian impedance control with a posture term (Hogan 1985; Ott 2008)."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import Gains, Setpoint
from learning_control.plants.kinematics import ToolKinematics

_DAMPING_RATIO = 0.35  # on top of the joints' own damping, which is about as much again
_REFRESH_EVERY = 20  # commands, for the damping and the null space, which change slowly
_LEAST_INERTIA = 1e-9  # kg m², for a joint whose links have no mass in the URDF
_LEAST_MOBILITY = 1e-3  # 1/kg, for a direction in which the tool cannot move
# This hands a direction over to the posture as the arm loses it at a singularity.
_INVERSE_DAMPING = 1e-4


class CartesianImpedance:
    """A control law that makes the tool a spring and a damper.

        tau = tau_ff + J' (K e + D J qd_e) + N Kp N q_e + Kd qd_e

    The spring rests at the pose that the joint reference gives the tool: e is the error of that
    pose, and q_e and qd_e are the joints' errors. N projects on the motions that leave the tool
    where it is, so the joints' gains keep the posture without stiffening the tool. D follows the
    arm's mass at the tool.

    Args:
        tool: The link that the spring holds.
        stiffness: K (6,), along and about the axes of the URDF's root link, in N/m and N m/rad.
        posture: Kp and Kd, which are those of joint PD.
    """

    def __init__(self, tool: ToolKinematics, stiffness: Array, posture: Gains) -> None:
        self._tool = tool
        self._stiffness = stiffness
        self._posture = posture
        self._commands = 0

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        """The torque of one tick.

        Args:
            position, velocity: The measured joints (joints,), in rad and rad/s.
            setpoint: The joint reference, with its feedforward torque.

        Returns:
            (joints,) in N m.
        """
        tool = self._tool
        tool.update(setpoint.position)
        wanted_pose = tool.position, tool.rotation
        tool.update(position)
        if self._commands % _REFRESH_EVERY == 0:
            self._refresh(position)
        self._commands += 1
        torque = tool.jacobian.T.dot(self._stiffness * tool.error_to(*wanted_pose))
        torque += self._posture_stiffness.dot(setpoint.position - position)
        torque += self._damping.dot(setpoint.velocity - velocity)
        return torque + setpoint.feedforward

    def _refresh(self, position: Array) -> None:
        jacobian = self._tool.jacobian
        identity = np.eye(len(position))
        inertia = self._tool.model.inertia(position) + _LEAST_INERTIA * identity
        mobility = np.diag(jacobian @ np.linalg.solve(inertia, jacobian.T))  # 1 / mass, by axis
        damping = 2 * _DAMPING_RATIO * np.sqrt(self._stiffness / mobility.clip(_LEAST_MOBILITY))
        self._damping = jacobian.T * damping @ jacobian + self._posture.kd * identity

        inverse = np.linalg.solve(jacobian @ jacobian.T + _INVERSE_DAMPING * np.eye(6), jacobian)
        null_space = identity - jacobian.T @ inverse
        self._posture_stiffness = null_space * self._posture.kp @ null_space
