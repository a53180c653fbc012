"""A taught motion as the source of the reference."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, Vector3Stamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control.feasibility import Headroom
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import PLOT_PERIOD, ReferenceWriter, Throttle, doubles
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.robot import Limits, Robot
from learning_control.plots.primitive_scenes import demonstration_shapes, end_shapes, obstacle_shape
from learning_control.plots.shapes import Shape, upright
from learning_control.primitives.coordinates import TipSpace, space_for
from learning_control.primitives.examples import reaching
from learning_control.primitives.playback import Playback
from learning_control.primitives.teaching import load_primitive
from learning_control.storage.resources import find_file


class PrimitivePlayer(DrawingNode):
    """Plays a primitive within the robot's limits, and takes goals and obstacles as it runs."""

    NAME = "primitive_player"
    PARTS = (Robot, Limits)

    primitive = Setting("reach", "A file from `teach`.", choices=("reach",), or_file=True)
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
    goals = Input(
        PointStamped, "goal", "A new goal, if the primitive moves x and z.", reliable=True
    )
    starts = Input(PointStamped, "start", "A new start, likewise.", reliable=True)
    obstacles = Input(
        PointStamped, "obstacle", "Its centre: x and z, or the first three joints.", reliable=True
    )
    drifts = Input(
        Vector3Stamped, "obstacle_velocity", "The obstacle moves on at this rate.", reliable=True
    )
    reference = Output(JointTrajectory, "reference", "One point for each tick.")
    weights = Output(Float64MultiArray, "plot/weights", "Of the demonstrations, at 50 Hz.")

    def setup(self) -> None:
        self._robot = robot = Robot(self)
        limits = Limits(self, robot)
        if robot.is_real and not self.constrained:
            raise InputError("a real arm must keep to its limits; leave constrained true")
        taught = (
            reaching() if self.primitive == "reach" else load_primitive(find_file(self.primitive))
        )
        space = space_for(taught.names, robot.names, robot.model, limits.joints)
        self._playback = Playback(taught, space, robot.dt, self.constrained)
        self._scene = self._playback.scene
        self._states = JointStream(self.states, robot.names, ["position"], self.health)
        self._goals = JointStream(self.joint_goals, robot.names, ["position"], self.health)
        self._writer = ReferenceWriter(self.reference, robot.names)
        self._shown = demonstration_shapes([self._drawn(path) for path in self._playback.shown()])
        self._moving, self._plots, self._motions = False, Throttle(PLOT_PERIOD), limits.motions
        self._headroom = self._checked(self._scene.start, self._scene.goal)
        self.changed("")

    def check(self, name: str, value: Any) -> None:
        if name == "speed":
            self._headroom.require(value)
        elif name == "playing" and value and self._robot.is_real:
            if not self._moving:
                raise InputError("enable the controller before you play")
            self._robot.place_other_joints(self._states)
            start = self._playback.space.to_joints(self._scene.start)
            approach = Trajectory.between(self._playback.position, start, self.approach_speed)
            time = np.linspace(0, approach.duration, 100)
            self._motions.steered_headroom(time, approach.along(time)[0]).require(1.0)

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
        self._take_points(now)
        active, fresh = self.active.newest(), self._states.fresh(now)
        enabled = not self._robot.is_real if active is None else active.data
        if self._moving and enabled:
            measured = self._states.values[0] if fresh and self.playing else None
            for _ in range(self.elapsed_ticks):  # a late loop must not slow the motion
                state = self._playback.step(measured)
            self._report(now, fresh)
        elif fresh:
            state = self._playback.rest_at(self._states.values[0])
            self._moving = enabled
            if self._robot.is_real and self.playing:
                self.change("playing", False)  # enabling a real arm must not set it moving
        else:
            return
        self._writer.publish(now + round(self.look_ahead * SECOND), np.array(state))

    def status(self) -> dict[str, Any]:
        return {"stage": self._playback.stage, "plays": self._playback.plays}

    def shapes(self) -> Iterable[Shape]:
        scene = self._scene
        yield from self._shown
        yield from end_shapes(self._drawn(scene.start[None]), self._drawn(scene.goal[None]))
        if scene.obstacle is not None and isinstance(self._playback.space, TipSpace):
            yield obstacle_shape(scene.obstacle, scene.radius)

    def _take_points(self, now: int) -> None:
        space, changes = self._playback.space, {}
        for sample in self._goals.read(now):
            changes["goal"] = space.from_joints(sample.values[0])
        inboxes = self.goals, self.starts, self.obstacles, self.drifts
        for field, inbox in zip(
            ("goal", "start", "obstacle", "obstacle_velocity"), inboxes, strict=True
        ):
            for message in inbox.take()[-1:]:
                xyz = message.vector if inbox is self.drifts else message.point
                try:
                    if message.header.frame_id not in ("", FRAME):
                        raise InputError(f"its frame must be {FRAME}")
                    read = space.target if field in ("goal", "start") else space.from_point
                    changes[field] = read((xyz.x, xyz.y, xyz.z))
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

    def _checked(self, start: Array, goal: Array) -> Headroom:
        """Raise InputError if a play between these needs too much torque at the present speed."""
        if self._robot.model is None:
            return Headroom()
        headroom = self._motions.steered_headroom(*self._playback.preview(start, goal))
        headroom.require(self.speed)
        return headroom

    def _report(self, now: int, fresh: bool) -> None:
        motion = self._playback.motion
        if motion is None or not self._plots.is_due(now):
            return
        if motion.problem:
            self.health.warn("plan", f"stopped: {motion.problem}", error=True)
        if self.playing and motion.pace.rate < 0.5:
            self.health.warn(
                "pace", "waiting for the robot" if fresh else "no usable state: waiting"
            )
        if self._playback.stage == "play":
            self.weights.publish(Float64MultiArray(data=doubles(motion.weights)))

    def _drawn(self, positions: Array) -> Array:
        """Where the tip is (n, 3) at the primitive's `positions`; nowhere, without a model."""
        space = self._playback.space
        if isinstance(space, TipSpace):
            return upright(positions)
        model = self._robot.model
        tips = [model.skeleton(space.to_joints(p))[-1] for p in positions] if model else []
        return np.reshape(tips, (-1, 3))
