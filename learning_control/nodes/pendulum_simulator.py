"""The simulated pendulum."""

from learning_control.nodes.robot_simulator import RobotSimulator
from learning_control.nodes.runtime.settings import Setting
from learning_control.plants.description import planar_chain_urdf
from learning_control.plants.pendulum import Pendulum


class PendulumSimulator(RobotSimulator):
    """Simulates the classic pendulum under torque commands. Without them for 0.1 s, it brakes."""

    NAME = "pendulum_simulator"

    payload = Setting(0.0, "Mass at the tip in kg.", limits=(0, 5), live=True)
    friction = Setting(
        0.0, "Coulomb friction in N m, and viscous in N m s/rad.", limits=(0, 5), live=True
    )

    def _urdf_text(self) -> str:
        return planar_chain_urdf("pendulum", Pendulum().lengths)
