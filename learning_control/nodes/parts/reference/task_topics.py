"""The topics on which a playing primitive gets new goals, starts and obstacles."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped, Vector3Stamped
from sensor_msgs.msg import JointState

from learning_control.arrays import Array, finite
from learning_control.control.reference.feasibility import Headroom
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import vector
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input
from learning_control.primitives import RhythmicDMP, quaternions
from learning_control.primitives.playback import ArmPlayback, PredictivePlayback, ToolSpace
from learning_control.primitives.playback.spaces import checked_point

_MOST_OBSTACLES = 20  # each costs the loop time
_TORQUE_CHECKS = 120  # along a play: four for each basis function, of which there are 30 by default


class TaskTopics(Part):
    """Changes the task of `playback` as the topics say, and refuses what the robot cannot do.

    Args:
        root: The URDF's root link, if there is one. Messages may name it as their frame.
    """

    joint_goals = Input(JointState, "joint_goal", "A new goal, as joint positions.", reliable=True)
    pose_goals = Input(PoseStamped, "pose_goal", "A new goal for a pose.", reliable=True)
    goals = Input(PointStamped, "goal", "A new goal for a tip, or a pose's place.", reliable=True)
    starts = Input(PointStamped, "start", "A new start, likewise.", reliable=True)
    obstacles = Input(
        PointStamped, "obstacle", "Its centre; without a URDF, the first joints.", reliable=True
    )
    obstacle_arrays = Input(
        PoseArray, "obstacles", "The centres of several, for a URDF arm.", reliable=True
    )
    obstacle_velocities = Input(
        Vector3Stamped, "obstacle_velocity", "The obstacle moves on at this rate.", reliable=True
    )

    def __init__(
        self,
        node: Any,
        robot: Robot,
        limits: LimitSettings,
        playback: PredictivePlayback | ArmPlayback,
        root: str = FRAME,
    ) -> None:
        super().__init__(node)
        self._robot = robot
        self._motion_check = limits.motions
        self._playback = playback
        self._root = root
        self._joint_goals = JointStream(self.joint_goals, robot.names, ["position"], node.health)
        # Each topic, the field of the task that it sets, and how its message is read.
        self._topics = (
            (self.goals, "goal", self._read_goal),
            (self.pose_goals, "goal", self._read_pose),
            (self.starts, "start", self._read_start),
            (self.obstacles, "obstacle", self._read_obstacle),
            (self.obstacle_arrays, "obstacle", self._read_obstacles),
            (self.obstacle_velocities, "obstacle_velocity", self._read_velocity),
        )
        self._headroom = self._checked_headroom(playback.task.start, playback.task.goal)

    def check(self, name: str, value: Any) -> None:
        if name == "speed":
            self._headroom.require(value)

    def read(self, now: int) -> None:
        """Apply the newest message of each topic. `now` is in ns."""
        task = self._playback.task
        changes = {}
        if joints := self._joint_goals.read_newest(now):
            changes["goal"] = self._playback.space.from_joints(joints.values[0])
        for inbox, field, read in self._topics:
            if not (messages := inbox.take()):
                continue
            try:
                if messages[-1].header.frame_id not in ("", FRAME, self._root):
                    raise InputError(f"its frame must be {self._root}")
                changes[field] = read(messages[-1])
            except InputError as error:
                self._refuse(field, error)

        if new_ends := changes.keys() & {"start", "goal"}:
            start = changes.get("start", task.start)
            goal = changes.get("goal", task.goal)
            try:
                self._headroom = self._checked_headroom(start, goal)
            except InputError as error:
                for field in new_ends:
                    self._refuse(field, error)
                    del changes[field]
        for field, value in changes.items():
            setattr(task, field, value)
        if changes:
            self._playback.task_changed()

    def _refuse(self, field: str, error: InputError) -> None:
        self.node.health.warn(field, f"{field} refused: {error}")

    def _read_goal(self, message: Any) -> Array:
        return self._moved_to(message, self._playback.task.goal)

    def _read_start(self, message: Any) -> Array:
        return self._moved_to(message, self._playback.task.start)

    def _moved_to(self, message: Any, end: Array) -> Array:
        """A start or a goal at the message's point. A pose keeps its orientation."""
        place = self._playback.space.target(vector(message.point))
        return np.concatenate([place, end[len(place) :]])

    def _read_pose(self, message: Any) -> Array:
        space = self._playback.space
        if not isinstance(space, ToolSpace):
            raise InputError("this primitive is no pose; teach it with --urdf")
        orientation = message.pose.orientation
        quaternion = finite([*vector(orientation), orientation.w], "its orientation")
        place = space.target(vector(message.pose.position))
        return np.concatenate([place, quaternions.unit(quaternion)])

    def _read_obstacle(self, message: Any) -> Array:
        return self._in_obstacle_coordinates(message.point)

    def _read_velocity(self, message: Any) -> Array:
        return self._in_obstacle_coordinates(message.vector)

    def _in_obstacle_coordinates(self, xyz: Any) -> Array:
        if isinstance(self._playback, ArmPlayback):
            return checked_point(vector(xyz))
        return self._playback.space.from_point(vector(xyz))

    def _read_obstacles(self, message: Any) -> Array:
        if not isinstance(self._playback, ArmPlayback) or len(message.poses) > _MOST_OBSTACLES:
            raise InputError(f"only a URDF arm takes several, and {_MOST_OBSTACLES} at most")
        centres = [checked_point(vector(pose.position)) for pose in message.poses]
        return np.reshape(centres, (-1, 3))

    def _checked_headroom(self, start: Array, goal: Array) -> Headroom:
        """Raise InputError if a play between these needs too much torque at the present speed.

        A pose has no path of the joints until it is played, and then goes slower instead.
        """
        primitive, space = self._playback.primitive, self._playback.space
        if self._robot.model is None or isinstance(space, ToolSpace):
            return Headroom()
        duration = primitive.durations.mean()
        if isinstance(primitive, RhythmicDMP):
            duration *= 2  # its first cycle only leads in
        path = primitive.rollout(start, goal, duration, dt=duration / _TORQUE_CHECKS)
        joints = np.array([space.to_joints(position) for position in path.position])
        headroom = self._motion_check.steered_headroom(np.asarray(path.time), joints)
        headroom.require(self.node.speed)
        return headroom
