"""The arms that `--robot` takes from the package example-robot-data, and gains that suit them."""

import math
from importlib.metadata import PackageNotFoundError, files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import MissingPackageError, choose, install_advice
from learning_control.plants.mujoco_arm import MujocoArm

# The gains of the reference rig, from its base to its tip.
_RIG_KP = (200, 200, 200, 200, 80, 60, 40)  # N m/rad
_RIG_KD = (20, 20, 16, 16, 6, 5, 4)  # N m s/rad


class ExampleRobot(NamedTuple):
    """One arm of example-robot-data.

    Attributes:
        file: Its URDF, within that package's folder of robots.
        joints: The arm's joints from the base outward, without the gripper's.
        home: A pose in rad that has room to move on all sides.
    """

    file: str
    joints: tuple[str, ...]
    home: tuple[float, ...]

    @property
    def urdf(self) -> Path:
        """The path of the installed URDF."""
        # The package's Python module would import Pinocchio's wrappers and all that they need.
        try:
            installed = files("example-robot-data") or []
        except PackageNotFoundError:
            installed = []
        for file in installed:
            if file.as_posix().endswith(f"/robots/{self.file}"):
                return Path(str(file.locate())).resolve()
        advice = install_advice("example-robot-data")
        raise MissingPackageError(f"--robot needs example-robot-data; {advice}")


ROBOTS = {
    # With `typical_flaws` and `typical_gains`, this is the reference rig.
    "panda": ExampleRobot(
        "panda_description/urdf/panda.urdf",
        tuple(f"panda_joint{j}" for j in range(1, 8)),
        (0.0, -0.3, 0.0, -2.0, 0.0, 1.8, math.pi / 4),
    ),
    "ur5": ExampleRobot(
        "ur_description/urdf/ur5_robot.urdf",
        tuple(
            f"{joint}_joint"
            for joint in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
        ),
        (0.0, -1.4, 1.4, -math.pi / 2, -math.pi / 2, 0.0),
    ),
    "xarm7": ExampleRobot(
        "xarm_description/urdf/xarm7.urdf",
        tuple(f"joint{j}" for j in range(1, 8)),
        (0.0, -0.1, 0.0, 1.2, 0.0, 1.3, 0.0),
    ),
    "so101": ExampleRobot(
        "so_arm_description/urdf/so101.urdf",
        ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"),
        (0.0, -0.3, 0.3, 0.6, 0.0),
    ),
}


def example_robot(name: str) -> ExampleRobot:
    """The arm of this name in `ROBOTS`. An unknown name raises an InputError that lists them."""
    return ROBOTS[choose(name, ROBOTS, "robot")]


def typical_gains(arm: MujocoArm) -> Array:
    """The reference rig's PD gains, spread over the joints of `arm` and scaled to its size.

    Returns:
        (2, joints): Kp in N m/rad, and Kd in N m s/rad.
    """
    along_rig = np.linspace(0, 1, len(_RIG_KP))
    along_arm = np.linspace(0, 1, len(arm.names))
    gains = [np.interp(along_arm, along_rig, of_rig) for of_rig in (_RIG_KP, _RIG_KD)]
    return arm.size * np.array(gains)
