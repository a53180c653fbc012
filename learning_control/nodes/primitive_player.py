"""A taught motion as the source of the reference."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped, Vector3Stamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array, finite
from learning_control.control.reference.feasibility import Headroom
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.nodes.parts.reference.task_space import ContactSensing, TaskSpace
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import (
    PLOT_PERIOD,
    ReferenceWriter,
    Throttle,
    doubles,
    vector,
)
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plots.primitive_scenes import (
    bounds_shape,
    demonstration_shapes,
    end_shapes,
    obstacle_shape,
)
from learning_control.plots.shapes import Shape, upright
from learning_control.primitives import PoseDMP, load_primitive, quaternions
from learning_control.primitives.arm_playback import ArmPlayback
from learning_control.primitives.coordinates import TipSpace, ToolSpace, checked_point, space_for
from learning_control.primitives.examples import reaching
from learning_control.primitives.playback import Playback, preview, shown_paths
from learning_control.primitives.teaching import AnyPrimitive
from learning_control.storage.resources import find_file

_POLL_PERIOD = SECOND // 100  # for goals, obstacles and forces, as often as it plans
_MOST_OBSTACLES = 20  # each costs the loop time


class PrimitivePlayer(DrawingNode):
    """Plays a primitive within the robot's limits, and takes goals and obstacles as it runs."""

    NAME = "primitive_player"
    PARTS = (Robot, LimitSettings, TaskSpace, ContactSensing)

    primitive = Setting("reach", "A file from `teach`.", choices=("reach", "place"), or_file=True)
    playing = Setting(True, "If false, the motion pauses. A real arm starts so.", live=True)
    repeat = Setting(True, "Go back to the start and play again.", live=True)
    speed = Setting(
        1.0, "Against the taught speed, from the next play.", limits=(0.1, 2), live=True
    )
    obstacle_radius = Setting(0.1, "In m or rad; 0 is no obstacle.", limits=(0, 0.5), live=True)
    tolerance = Setting(
        0.1, "The lag in m or rad from which the phase waits.", limits=(0.005, 3), live=True
    )
    approach_speed = Setting(1.0, "On the way to the start, in m/s or rad/s.", limits=(0.01, 10))
    constrained = Setting(True, "Keep to limits and avoid the obstacle, which needs DAQP.")
    look_ahead = Setting(0.0, "How early each point is published, in s.", limits=(0, 0.2))

    states = Input(JointState, "{state_topic}", "The position to start from and to wait for.")
    active = Input(Bool, "active", "While false, the reference is the position.", latched=True)
    joint_goals = Input(JointState, "joint_goal", "A new goal, as joint positions.", reliable=True)
    pose_goals = Input(PoseStamped, "pose_goal", "A new goal for a pose.", reliable=True)
    goals = Input(PointStamped, "goal", "A new goal for a tip, or a pose's place.", reliable=True)
    starts = Input(PointStamped, "start", "A new start, likewise.", reliable=True)
    obstacles = Input(
        PointStamped, "obstacle", "Its centre; without a URDF, the first joints.", reliable=True
    )
    many_obstacles = Input(
        PoseArray, "obstacles", "The centres of several, for a URDF arm.", reliable=True
    )
    drifts = Input(
        Vector3Stamped, "obstacle_velocity", "The obstacle moves on at this rate.", reliable=True
    )
    reference = Output(JointTrajectory, "reference", "One point for each tick.")
    weights = Output(Float64MultiArray, "plot/weights", "Of the demonstrations, at 50 Hz.")

    def setup(self) -> None:
        self._robot = robot = Robot(self)
        limits = LimitSettings(self, robot)
        if robot.is_real and not self.constrained:
            raise InputError("a real arm must keep to its limits; leave constrained true")
        self._sensing = ContactSensing(self, robot)
        self._frames = ["", FRAME]
        self._playback = self._load(robot, limits)
        self._scene, self._limits = self._playback.scene, limits
        self._states = JointStream(self.states, robot.names, ["position"], self.health)
        self._goals = JointStream(self.joint_goals, robot.names, ["position"], self.health)
        self._writer = ReferenceWriter(self.reference, robot.names)
        paths = shown_paths(self._playback.primitive)
        self._shown = demonstration_shapes([self._drawn(path) for path in paths])
        if isinstance(self._playback.space, TipSpace):
            self._shown.append(bounds_shape(TipSpace.lower, TipSpace.upper))
        self._moving, self._plots, self._polls = (
            False,
            Throttle(PLOT_PERIOD),
            Throttle(_POLL_PERIOD),
        )
        self._headroom = self._checked(self._scene.start, self._scene.goal)
        self.changed("")

    def check(self, name: str, value: Any) -> None:
        if name == "speed":
            self._headroom.require(value)
        elif name == "playing" and value and self._robot.is_real:
            if not self._moving:
                raise InputError("enable the controller before you play")
            if not self._sensing.is_fresh(self.host.now):
                raise InputError(
                    f"no force comes on {self._sensing.force_topic}; check force_topic"
                )
            self._robot.place_other_joints(self._states)
            start = self._playback.start_joints()
            approach = Trajectory.between(self._playback.position, start, self.approach_speed)
            time = np.linspace(0, approach.duration, 100)
            self._limits.motions.steered_headroom(time, approach.along(time)[0]).require(1.0)

    def changed(self, name: str) -> None:
        scene = self._scene
        scene.radius, scene.speed, scene.repeat = self.obstacle_radius, self.speed, self.repeat
        scene.tolerance, scene.travel_speed = self.tolerance, self.approach_speed
        self._playback.scene_changed()

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._moving = False

    def step(self, now: int) -> None:
        self._states.read(now)
        if self._polls.is_due(now):
            self._take_changes(now)
            if self._sensing.contact and isinstance(self._playback, ArmPlayback):
                self._sensing.read(now, self._playback)
        active, fresh = self.active.newest(), self._states.fresh(now)
        enabled = not self._robot.is_real if active is None else active.data
        if self._moving and enabled:
            may_play = fresh and self.playing and self._sensing.is_fresh(now)
            for _ in range(self.elapsed_ticks):  # a late loop must not slow the motion
                state = self._playback.step(self._states.values[0] if may_play else None)
            self._report(now, fresh)
        elif fresh:
            state = self._playback.rest_at(self._states.values[0])
            self._moving = enabled
            if self._robot.is_real and self.playing:
                self.change("playing", False)  # enabling a real arm must not set it moving
        else:
            return
        self._writer.publish(now + round(self.look_ahead * SECOND), np.array(state))

    def check_health(self) -> None:
        self._robot.place_other_joints(self._states)

    def status(self) -> dict[str, Any]:
        playback = self._playback
        status = {"stage": playback.stage, "plays": playback.plays}
        if not isinstance(playback, ArmPlayback):
            return status
        status["ended"] = playback.has_ended
        return status | (playback.practice.figures() if playback.practice else {})

    def shapes(self) -> Iterable[Shape]:
        scene = self._scene
        yield from self._shown
        yield from end_shapes(self._drawn(scene.start[None]), self._drawn(scene.goal[None]))
        if scene.obstacle is not None and isinstance(self._playback, ArmPlayback):
            yield obstacle_shape(scene.obstacle.reshape(-1, 3), scene.radius)
        elif scene.obstacle is not None and isinstance(self._playback.space, TipSpace):
            yield obstacle_shape(upright(scene.obstacle), scene.radius)

    def _load(self, robot: Robot, limits: LimitSettings) -> Playback | ArmPlayback:
        is_arm = isinstance(robot.model, UrdfModel) and self.constrained
        arm = TaskSpace(self, robot, limits) if is_arm else None
        if self.primitive == "place" and arm:
            taught: AnyPrimitive = arm.placing()
        elif self.primitive == "reach":
            taught = reaching()
        else:
            taught = load_primitive(find_file(self.primitive))
        try:
            if arm:
                playback = arm.playback(taught, self._sensing.contact)
                self._frames.append(arm.tool.root)
                return playback
            if isinstance(taught, PoseDMP) or self._sensing.contact:
                raise InputError("a pose or a contact needs a urdf, and constrained left true")
            space = space_for(taught.names, robot.names, robot.model, limits.joints)
            return Playback(taught, space, robot.dt, self.constrained)
        except InputError as error:
            raise type(error)(f"{self.primitive}: {error}") from error

    def _take_changes(self, now: int) -> None:
        changes = {}
        for sample in self._goals.read(now):
            changes["goal"] = self._playback.space.from_joints(sample.values[0])
        for field, inbox in (
            ("goal", self.goals),
            ("goal", self.pose_goals),
            ("start", self.starts),
            ("obstacle", self.obstacles),
            ("obstacle", self.many_obstacles),
            ("obstacle_velocity", self.drifts),
        ):
            for message in inbox.take()[-1:]:
                try:
                    changes[field] = self._read(field, message)
                except InputError as error:
                    self.health.warn(field, f"{field} refused: {error}")
        if "goal" in changes or "start" in changes:
            try:
                scene = {**vars(self._scene), **changes}
                self._headroom = self._checked(scene["start"], scene["goal"])
            except InputError as error:
                for field in {"goal", "start"} & changes.keys():
                    self.health.warn(field, f"{field} refused: {error}")
                    del changes[field]
        if changes:
            vars(self._scene).update(changes)
            self._playback.scene_changed()

    def _read(self, field: str, message: Any) -> Array:
        """The scene's `field` as `message` gives it."""
        space, is_arm = self._playback.space, isinstance(self._playback, ArmPlayback)
        if message.header.frame_id not in self._frames:
            raise InputError(f"its frame must be {self._frames[-1]}")
        if isinstance(message, PoseStamped):
            if not isinstance(space, ToolSpace):
                raise InputError("this primitive is no pose; teach it with --urdf")
            turn = message.pose.orientation
            quaternion = quaternions.unit(finite([*vector(turn), turn.w], "its orientation"))
            return np.r_[space.target(vector(message.pose.position)), quaternion]
        if isinstance(message, PoseArray):
            if not is_arm or len(message.poses) > _MOST_OBSTACLES:
                raise InputError(f"only a URDF arm takes several, and {_MOST_OBSTACLES} at most")
            return np.reshape(
                [checked_point(vector(pose.position)) for pose in message.poses], (-1, 3)
            )
        xyz = vector(message.vector if field == "obstacle_velocity" else message.point)
        if field not in ("goal", "start"):
            return checked_point(xyz) if is_arm else space.from_point(xyz)
        place = space.target(xyz)
        return np.r_[place, getattr(self._scene, field)[len(place) :]]  # a pose keeps its turn

    def _checked(self, start: Array, goal: Array) -> Headroom:
        """Raise InputError if a play between these needs too much torque at the present speed.

        A pose has no path of the joints until it is played, and then goes slower instead.
        """
        primitive, space = self._playback.primitive, self._playback.space
        if self._robot.model is None or isinstance(space, ToolSpace):
            return Headroom()
        headroom = self._limits.motions.steered_headroom(*preview(primitive, space, start, goal))
        headroom.require(self.speed)
        return headroom

    def _report(self, now: int, fresh: bool) -> None:
        playback = self._playback
        if not self._plots.is_due(now):
            return
        if playback.problem:
            self.health.warn("plan", f"stopped: {playback.problem}", error=True)
        if self.playing and not self._sensing.is_fresh(now):
            self.health.warn("pace", f"no force on {self._sensing.force_topic}: waiting")
        elif self.playing and playback.is_waiting:
            self.health.warn(
                "pace", "waiting for the robot" if fresh else "no usable state: waiting"
            )
        if playback.motion and playback.stage == "play" and self.weights.subscribers:
            self.weights.publish(Float64MultiArray(data=doubles(playback.motion.weights)))

    def _drawn(self, positions: Array) -> Array:
        """Where the tip is (n, 3) at the primitive's `positions`; nowhere, without a model."""
        space = self._playback.space
        if isinstance(space, ToolSpace):
            return positions[:, :3]
        if isinstance(space, TipSpace):
            return upright(positions)
        model = self._robot.model
        tips = [model.skeleton(space.to_joints(p))[-1] for p in positions] if model else []
        return np.reshape(tips, (-1, 3))
