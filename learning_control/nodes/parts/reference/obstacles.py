"""The settings that say what an arm must keep clear of."""

from typing import Any

from learning_control.control.reference.ways import Surroundings
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.plants.collision import boxes_from
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.resources import find_file


class Obstacles(Part):
    """For the motions that the node makes up: the excitation, and the ways to a shape's start."""

    floor = Setting(
        0.0,
        "The height in m, in the URDF's root link, above which the excitation and a real arm's way "
        "to a shape stay.",
    )
    boxes = Setting(NUMBERS, "What they keep clear of: x, y, z of two opposite corners of each.")

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        self._robot = robot
        self._boxes = boxes_from(self.boxes)

    def surroundings(self) -> Surroundings | None:
        """The arm as it is now, among the obstacles; None if it has no URDF.

        Raises:
            InputError: If obstacles are given, but no URDF by which to keep clear of them.
        """
        robot = self._robot
        if isinstance(robot.model, UrdfModel):
            other_joints = robot.model.other_joints
            return Surroundings(
                find_file(robot.urdf), robot.names, other_joints, self.floor, self._boxes
            )
        if self.boxes or "floor" in self.node.settings.given:
            raise InputError("a shape can keep clear of floor and boxes only with a urdf")
        return None
