"""Robots' models and shapes, and the physics of the simulated ones.

A model (`RobotModel`) is what a controller knows of its robot. A simulator moves one: `EulerArm`
by the model's own equations, and `MujocoArm` by MuJoCo's. `Pendulum`, `Arm`, `Slip` and `Table`
are the plants of the classic experiments.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.plants.arm import Arm
    from learning_control.plants.collision import Ball, Box, CollisionModel
    from learning_control.plants.description import read_description
    from learning_control.plants.euler import EulerArm
    from learning_control.plants.example_robots import ROBOTS, example_robot, typical_gains
    from learning_control.plants.kinematics import ToolKinematics
    from learning_control.plants.limits import JointLimits
    from learning_control.plants.mujoco_arm import DriveBehaviour, Flaws, MujocoArm, typical_flaws
    from learning_control.plants.mujoco_scene import Scene
    from learning_control.plants.pendulum import Pendulum
    from learning_control.plants.robot_model import RobotModel
    from learning_control.plants.slip import LimitCycle, Slip, SlipRun
    from learning_control.plants.table import GlassRobot, Table
    from learning_control.plants.urdf import UrdfRobot
    from learning_control.plants.urdf_model import UrdfModel

__all__ = [
    "ROBOTS",
    "Arm",
    "Ball",
    "Box",
    "CollisionModel",
    "DriveBehaviour",
    "EulerArm",
    "Flaws",
    "GlassRobot",
    "JointLimits",
    "LimitCycle",
    "MujocoArm",
    "Pendulum",
    "RobotModel",
    "Scene",
    "Slip",
    "SlipRun",
    "Table",
    "ToolKinematics",
    "UrdfModel",
    "UrdfRobot",
    "example_robot",
    "read_description",
    "typical_flaws",
    "typical_gains",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Arm": "arm",
        "Ball": "collision",
        "Box": "collision",
        "CollisionModel": "collision",
        "EulerArm": "euler",
        "Flaws": "mujoco_arm",
        "GlassRobot": "table",
        "DriveBehaviour": "mujoco_arm",
        "JointLimits": "limits",
        "LimitCycle": "slip",
        "MujocoArm": "mujoco_arm",
        "Pendulum": "pendulum",
        "ROBOTS": "example_robots",
        "RobotModel": "robot_model",
        "Scene": "mujoco_scene",
        "Slip": "slip",
        "SlipRun": "slip",
        "Table": "table",
        "ToolKinematics": "kinematics",
        "UrdfModel": "urdf_model",
        "UrdfRobot": "urdf",
        "example_robot": "example_robots",
        "read_description": "description",
        "typical_flaws": "mujoco_arm",
        "typical_gains": "example_robots",
    },
)
