"""The settings by which a primitive is played on a URDF arm."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.differential_ik import CLEARANCE, DifferentialIk
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.plants.collision import CollisionModel, boxes_from
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel
from learning_control.primitives import POSE_COLUMNS, Contact, PoseDMP, RhythmicDMP, quaternions
from learning_control.primitives.examples import placing_from
from learning_control.primitives.playback import ArmPlayback, IkTracker, JointSpace, ToolSpace
from learning_control.primitives.playback.ik_tracker import SMOOTHED_STEPS
from learning_control.primitives.quadratic_programme import PLANNING_PERIOD
from learning_control.primitives.teaching import AnyPrimitive, as_landing_and_cycle, as_pose
from learning_control.storage.resources import find_file

_DEFAULT_FLOOR = 0.0  # m: most arms stand on a table, at the origin of their root link
_FLOOR_CHECKS = 20  # poses along the taught motion, at which its height is checked


class TaskSpace(Part):
    """Builds the playback of a URDF arm.

    Attributes:
        tool: The link that a pose moves, once `playback` has been called.
    """

    tool_frame = Setting("", "The link that a pose moves; else the taught one, or the tip.")
    home = Setting(NUMBERS, "The joints in rad from which the example `place` starts.")
    acceleration_limit = Setting(8.0, "Of a URDF arm's joints, in rad/s².", limits=(0.1, 100))
    torque_rate_limit = Setting(
        NUMBERS, "In N m/s. The acceleration is lowered to suit it.", limits=(1e-6, 1e9)
    )
    floor = Setting(
        NUMBERS,
        "The height in m that the links stay above. By default it is 0, unless the primitive was "
        "taught lower or ends on a surface.",
    )
    boxes = Setting(NUMBERS, "What they keep clear of: x, y, z of two opposite corners of each.")

    def __init__(self, node: Any, robot: Robot, limits: LimitSettings) -> None:
        super().__init__(node)
        assert isinstance(robot.model, UrdfModel)
        self._robot = robot
        self._model = robot.model
        self._limits = limits.joints

    def placing(self) -> PoseDMP:
        """The example `place`."""
        tool = ToolKinematics(self._model, self.tool_frame)
        return placing_from(tool, self._robot.per_joint("home"))

    def playback(self, primitive: AnyPrimitive, contact: Contact | None) -> ArmPlayback:
        """The playback of `primitive`, which ends on the surface `contact` if there is one.

        Raises:
            InputError: If the primitive does not suit this arm.
        """
        taught_frame = primitive.frame if isinstance(primitive, PoseDMP) else ""
        self.tool = ToolKinematics(self._model, self.tool_frame or taught_frame)
        rhythm = None
        if contact:
            if isinstance(primitive, RhythmicDMP):
                primitive, rhythm = as_landing_and_cycle(primitive, self.tool, contact)
            else:
                primitive = as_pose(primitive, self.tool)
        if isinstance(primitive, PoseDMP) and primitive.names != POSE_COLUMNS:
            raise InputError("it has an orientation but no position; teach x, y and z too")

        if self.floor:
            return self._playback(primitive, contact, rhythm, self.floor[0])
        if contact is None:  # whose surface may be the floor itself
            playback = self._playback(primitive, contact, rhythm, _DEFAULT_FLOOR)
            if self._clears_floor(playback):
                return playback
        return self._playback(primitive, contact, rhythm, floor=None)

    def _playback(
        self,
        primitive: AnyPrimitive,
        contact: Contact | None,
        rhythm: RhythmicDMP | None,
        floor: float | None,
    ) -> ArmPlayback:
        robot, model, limits = self._robot, self._model, self._limits
        boxes = boxes_from(self.boxes)
        self._collisions = CollisionModel(find_file(robot.urdf), model, boxes, floor)
        tool_space = ToolSpace(self.tool, limits, self._collisions.length)
        space: JointSpace | ToolSpace = tool_space
        if not isinstance(primitive, PoseDMP):
            space = JointSpace(primitive.names, robot.names, limits)
        period = max(round(PLANNING_PERIOD / robot.dt), 1) * robot.dt
        acceleration = self._acceleration(period)
        ik = DifferentialIk(
            model, limits, period, acceleration, bool(robot.carries_weight), self._collisions
        )
        tracker = IkTracker(ik, tool_space, robot.dt)
        worker: Background[Array] = Background(self.node.host.lockstep)
        return ArmPlayback(primitive, space, tracker, contact, boxes, worker, rhythm)

    def _acceleration(self, period: float) -> float:
        """Turning from full acceleration to full braking must not pass the limit on torque rate."""
        inertias = [np.diag(self._model.inertia(q)) for q in self._model.poses]
        largest_inertia = np.max(inertias, axis=0).clip(1e-9)
        jerk = (self._robot.per_joint("torque_rate_limit", math.inf) / largest_inertia).min()
        return min(self.acceleration_limit, jerk * SMOOTHED_STEPS * period / 2)

    def _clears_floor(self, playback: ArmPlayback) -> bool:
        """Whether the motion as it was taught keeps the links clear of the floor."""
        is_floor = self._collisions.obstacle == len(boxes_from(self.boxes))  # it follows them
        for q in _taught_joints(playback):
            if (self._collisions.distances(q, CLEARANCE).distance[is_floor] < CLEARANCE).any():
                return False
        return True


def _taught_joints(playback: ArmPlayback) -> Iterator[Array]:
    """The joints (joints,) at some points of the taught motion, as far as the arm gets there."""
    primitive, space = playback.primitive, playback.space
    path = primitive.rollout(dt=primitive.durations.mean() / _FLOOR_CHECKS).position
    if isinstance(space, JointSpace):
        yield from map(space.to_joints, path)
        return
    try:
        q = playback.start_joints()
    except InputError:  # which the player reports when it is told to play
        q = space.tool.model.home
    for pose in path:
        found = space.inverse_kinematics(pose[:3], quaternions.matrix(pose[3:]), [q])
        if found is not None:
            q = found
            yield q
