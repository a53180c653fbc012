"""The settings by which the control nodes know their robot."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.runtime.messages import SECOND
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.plant import Limits, Plant
from learning_control.plants.urdf_arm import UrdfArm
from learning_control.storage.resources import find_file

NUMBERS: tuple[float, ...] = ()
NAMES: tuple[str, ...] = ()
# Slow topics, which plots can keep up with, carry the ticks that are multiples of this (50 Hz).
PLOT_PERIOD = 20_000_000


class RobotNode(LoopNode):
    """With neither `urdf` nor `joints`, the robot is the classic pendulum."""

    rate = Setting(1000.0, "Ticks a second.", limits=(50, 2000))
    urdf = Setting("", "The arm's URDF file.")
    joints = Setting(NAMES, "The joints, in order; by default all of the URDF's.", names=True)
    state_topic = Setting("joint_states", "Where the robot publishes JointState.")
    hardware = Setting(False, "The robot is real, so nothing about it is assumed.")

    def setup(self) -> None:
        self.plant: Plant | None = None
        if self.urdf:
            self.plant = UrdfArm(find_file(self.urdf), self.joints or None)
        elif self.hardware and not self.joints:
            raise InputError("a real arm needs urdf or joints; give one of them")
        elif not self.hardware and self.joints in ((), Pendulum.names):
            self.plant = Pendulum()
        self.names = self.plant.names if self.plant else self.joints
        self.dt, self.period = 1 / self.rate, round(SECOND / self.rate)

    def per_joint(self, name: str, given: Sequence[float], default: Any = None) -> Array:
        """(joints,) from one value for all, one for each, or else `default`."""
        count = len(self.names)
        if not given and default is None:
            raise InputError(f"{name} is required; give one value, or one for each joint")
        if len(given) not in (0, 1, count):
            raise InputError(f"{name} has {len(given)} values; give one, or {count}")
        return np.full(count, given or default, dtype=float)


class LimitedNode(RobotNode):
    """Each limit is one value or one for each joint, and by default the URDF's."""

    position_min = Setting(NUMBERS, "Lowest position in rad.")
    position_max = Setting(NUMBERS, "Highest position in rad.")
    velocity_limit = Setting(NUMBERS, "Highest speed in rad/s.", limits=(1e-6, 1e6))
    torque_limit = Setting(NUMBERS, "Highest torque in N m.", limits=(1e-6, 1e6))

    def setup(self) -> None:
        super().setup()
        known = vars(self.plant.limits).values() if self.plant else (-np.inf, *[np.inf] * 3)
        bounds = []
        settings = ("position_min", "position_max", "velocity_limit", "torque_limit")
        for name, default in zip(settings, known, strict=True):
            bounds.append(self.per_joint(name, getattr(self, name), default))
            if self.hardware and not np.isfinite(bounds[-1]).all():
                joint = self.names[int(np.isfinite(bounds[-1]).argmin())]
                raise InputError(f"{name} is required: no URDF gives it for {joint}")
        self.limits = Limits(*bounds)
        if np.any(self.limits.lower >= self.limits.upper):
            raise InputError("position_min must be below position_max for each joint")
