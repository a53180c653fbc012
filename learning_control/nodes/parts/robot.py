"""The settings by which the control nodes know their robot, its limits and its gains."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import Gains
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.errors import InputError, is_true
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NAMES, NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import RobotModel
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.resources import find_file


def per_joint(name: str, given: Sequence[float], joints: int, default: Any = None) -> Array:
    """A setting's value for each joint, as (joints,).

    Args:
        name: The setting's, for errors.
        given: Its value: empty, one number for all the joints, or one for each.
        joints: How many there are.
        default: One number or (joints,), for a setting that is empty; None if it is required.

    Raises:
        InputError: If it is required and empty, or has another number of values.
    """
    if not given and default is None:
        raise InputError(f"{name} is required; give one value, or one for each joint")
    if len(given) not in (0, 1, joints):
        raise InputError(f"{name} has {len(given)} values; give one, or {joints}")
    return np.full(joints, given or default, dtype=float)


class Robot(Part):
    """The robot that a node works with. With neither `urdf` nor `joints`, it is the pendulum.

    Attributes:
        model: None if only the joints' names are known.
        names: The joints that are controlled.
        is_real: Whether it is driven as hardware, as the workcell's arm is too.
        takes_positions: Whether it is commanded by positions, and not by torques.
        carries_weight: Whether the drives do; None if the node was not told.
        dt: The tick in s.
    """

    rate = Setting(1000.0, "Ticks a second.", limits=(50, 2000))
    urdf = Setting("", "The arm's URDF file.")
    joints = Setting(NAMES, "The joints, in order; by default all of the URDF's.", names=True)
    state_topic = Setting("joint_states", "Where the robot publishes JointState.")
    hardware = Setting(False, "The robot is real, so nothing about it is assumed.")
    compensates_gravity = Setting("", "Whether the arm's drives do: true or false. Hardware only.")
    command_interface = Setting(
        "effort", "What the arm takes: torques, or positions.", choices=("effort", "position")
    )

    def __init__(self, node: Any) -> None:
        super().__init__(node)
        self.model: RobotModel | None = None
        if self.urdf:
            self.model = UrdfModel(find_file(self.urdf), self.joints or None)
        elif self.hardware and not self.joints:
            raise InputError("a real arm needs urdf or joints; give one of them")
        elif not self.hardware and self.joints in ((), Pendulum.names):
            self.model = Pendulum()
        self.names = self.model.names if self.model else self.joints
        self.is_real = self.hardware
        self.dt = 1 / self.rate
        self.takes_positions = self.command_interface == "position"
        if self.takes_positions and not self.hardware:
            raise InputError("our own simulators take only torques; use the workcell for positions")
        self.carries_weight: bool | None = None
        if self.compensates_gravity:
            self.carries_weight = is_true("compensates_gravity", self.compensates_gravity)
        node.replays_ticks = not self.hardware

    def per_joint(self, name: str, default: Any = None) -> Array:
        """The node's setting `name` as (joints,). Without a `default`, it is required."""
        return per_joint(name, getattr(self.node, name), len(self.names), default)

    def place_other_joints(self, states: JointStream) -> None:
        """Tell the model where the joints are that `states` carry and we do not control."""
        if isinstance(self.model, UrdfModel) and self.model.has_other_joints:
            self.model.place_other_joints(states.others)


class LimitSettings(Part):
    """The robot's limits. Each is one value or one for each joint, and by default the URDF's.

    A real arm must have them all, but for that of torque if it takes positions.

    Attributes:
        joints: Those limits.
        motions: Checks whole motions against them.
    """

    position_min = Setting(NUMBERS, "Lowest position in rad.")
    position_max = Setting(NUMBERS, "Highest position in rad.")
    velocity_limit = Setting(NUMBERS, "Highest speed in rad/s.", limits=(1e-6, 1e6))
    torque_limit = Setting(NUMBERS, "Highest torque in N m.", limits=(1e-6, 1e6))

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        known = robot.model.limits if robot.model else (-np.inf, np.inf, np.inf, np.inf)
        settings = ("position_min", "position_max", "velocity_limit", "torque_limit")
        self.joints = JointLimits(
            *(robot.per_joint(name, default) for name, default in zip(settings, known, strict=True))
        )
        for name, bound in zip(settings, self.joints, strict=True):
            is_needed = robot.is_real and not (robot.takes_positions and name == "torque_limit")
            if is_needed and not np.isfinite(bound).all():
                joint = robot.names[int(np.isfinite(bound).argmin())]
                raise InputError(f"{name} is required: no URDF gives it for {joint}")
        if np.any(self.joints.lower >= self.joints.upper):
            raise InputError("position_min must be below position_max for each joint")
        self.motions = MotionCheck(
            robot.names, self.joints, robot.model, carried=bool(robot.carries_weight)
        )


class GainSettings(Part):
    """The gains of PD feedback."""

    kp = Setting(NUMBERS, "N m/rad, one value or one for each joint.", limits=(0, 1e5), live=True)
    kd = Setting(NUMBERS, "N m s/rad, likewise.", limits=(0, 1e4), live=True)

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        self._robot = robot

    def current(self) -> Gains:
        """The gains as they are set now. Raises InputError if one is not set."""
        return Gains(self._robot.per_joint("kp"), self._robot.per_joint("kd"))

    def check(self, name: str, value: Any) -> None:
        if name in ("kp", "kd"):
            per_joint(name, value, len(self._robot.names))
