"""Which control law runs while a real arm tracks."""

from functools import partial
from typing import Any

import numpy as np

from learning_control.control.impedance import CartesianImpedance
from learning_control.errors import InputError
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.torque_loop.arm_link import ArmLink
from learning_control.nodes.torque_loop.robot import Robot
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel


class LawChoice(Part):
    """Joint PD, or Cartesian impedance with those gains for the posture. Holds are always PD."""

    law = Setting("pd", "What runs while it tracks.", choices=("pd", "impedance"))
    tool_frame = Setting("", "The link that impedance holds; by default the arm's tip.")
    stiffness = Setting(
        NUMBERS,
        "For impedance: N/m and N m/rad, or six values along and about x, y and z.",
        limits=(0, 1e5),
    )

    def __init__(self, node: Any, robot: Robot, link: ArmLink) -> None:
        super().__init__(node)
        if self.law == "pd":
            return
        if not isinstance(robot.model, UrdfModel) or link.torques is None:
            raise InputError("impedance needs a urdf, and an arm that takes torques")
        if len(self.stiffness) not in (2, 6):
            raise InputError("impedance needs a stiffness; give N/m and N m/rad, as in 1500,60")
        tool = ToolKinematics(robot.model, self.tool_frame)
        stiffness = np.repeat(self.stiffness, 6 // len(self.stiffness))
        link.torques.choose_law(partial(CartesianImpedance, tool, stiffness))
