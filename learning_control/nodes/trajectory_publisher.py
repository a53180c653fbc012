"""The source of the reference."""

from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control import tasks
from learning_control.control.reference.feasibility import Headroom
from learning_control.control.reference.player import Player
from learning_control.control.reference.ways import read_repeatable_motion
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.nodes.parts.reference.excitation import ExcitationShape
from learning_control.nodes.parts.reference.obstacles import Obstacles
from learning_control.nodes.parts.reference.practice import IterativeLearning
from learning_control.nodes.parts.reference.trajectories import NOT_ACTIVE, Trajectories
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.background import Background, call_apart
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import ReferenceWriter
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointSample, JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.pendulum import Pendulum
from learning_control.storage.resources import find_file

_PENDULUM_SHAPES = {"circle": tasks.circle, "figure_eight": tasks.figure_of_eight}
_ANY_ROBOTS_SHAPES = ("excitation", "hold")
_APPROACH_SHARE = 0.5  # of the speed limit, at most, on the way to a shape
_REPLACED = "primitive_player gives the reference; stop the controller and set its standby"


class TrajectoryPublisher(LoopNode):
    """Repeats a shape or follows a trajectory, starting from the measured position. Where
    control_msgs is installed, it serves the action `follow_joint_trajectory`.
    """

    NAME = "trajectory_publisher"
    PARTS = (Robot, LimitSettings, ExcitationShape, Obstacles, Trajectories, IterativeLearning)

    shape = Setting(
        "circle",
        "The motion.",
        choices=(*_PENDULUM_SHAPES, *_ANY_ROBOTS_SHAPES),
        or_file=True,
        live=True,
    )
    speed = Setting(1.0, "Scales the shape's time.", limits=(0, 2), live=True)
    approach_speed = Setting(3.0, "Top speed on the way to a shape, in rad/s.", limits=(0.01, 10))
    look_ahead = Setting(0.0, "How early each point is published, in s.", limits=(0, 0.2))
    wait_for_controller = Setting(False, "Stay at the measured position until `active` is true.")

    states = Input(JointState, "{state_topic}", "The position to start from.")
    active = Input(Bool, "active", "While false, the reference is the position.", latched=True)
    primitive_active = Input(
        Bool, "primitive_active", "While true, it publishes no reference.", latched=True
    )
    reference = Output(JointTrajectory, "reference", "One point for each tick.")

    def setup(self) -> None:
        robot = Robot(self)
        limits = LimitSettings(self, robot)
        self._robot = robot
        self._motions = limits.motions
        self._states = JointStream(
            self.states, robot.names, ["position"], self.health, ["velocity"], robot.is_real
        )
        self._writer = ReferenceWriter(self.reference, robot.names)
        self._look_ahead = round(self.look_ahead * SECOND)

        self._home = robot.model.home if robot.model else np.zeros(len(robot.names))
        approach_speed = np.minimum(self.approach_speed, _APPROACH_SHARE * limits.joints.velocity)
        self._player = Player(self._home, robot.dt, approach_speed, self._motions)
        self._player.speed = self.speed
        # Whether the robot follows the reference. While it does not, the reference follows it.
        self._is_moving = not (self.wait_for_controller or robot.is_real)

        self._obstacles = Obstacles(self, robot)
        self._excitation = ExcitationShape(self, robot, limits, self._obstacles)
        self._trajectories = Trajectories(
            self, robot, self._player, self._motions, self._states, self._hold
        )
        self._practice = IterativeLearning(self, robot, self._player, self._states)
        self._set_up_shapes()

    def _set_up_shapes(self) -> None:
        # Checking a long motion takes many ticks, so it is done beside the loop.
        self._loading: Background[tuple[Trajectory, Headroom]] = Background(self.host.lockstep)
        self._headroom = Headroom()  # that of the shape which is being played
        self._is_stopping_for_shape = False
        if self._robot.is_real and self.shape != "hold":
            raise InputError("a real arm starts with shape hold; set another once it is enabled")

        self._shapes: tuple[str, ...] = _ANY_ROBOTS_SHAPES
        if isinstance(self._robot.model, Pendulum):
            self._shapes = (*_PENDULUM_SHAPES, *_ANY_ROBOTS_SHAPES)
        self.settings.offer("shape", self._shapes)
        self.check("shape", self.shape)
        if self.shape != "hold":
            self._repeat(*self._checked_shape(self.shape, self._home))

    def check(self, name: str, value: Any) -> None:
        if name == "speed":
            self._headroom.require(value)
        elif name == "shape":
            valid = self._shapes
            if value not in valid and not find_file(value).exists():
                raise InputError(f"unknown shape {value!r}; use {', '.join(valid)} or a file")
            if value != "hold" and self._is_replaced():
                raise InputError(_REPLACED)
            if value != "hold" and self._robot.is_real and not self._is_moving:
                raise InputError("enable the controller before you choose a shape")

    def changed(self, name: str) -> None:
        self._player.speed = self.speed
        if name != "shape":
            return
        # A real arm comes to rest first, so that its shape is checked from where it will start.
        self._is_stopping_for_shape = self._robot.is_real and self.shape != "hold"
        if self._robot.is_real or self.shape == "hold":
            self._loading.request(None)
            self._headroom = Headroom()
            self._player.repeat(None)
        else:
            self._prepare_shape(self._home)

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        # Start again from where the robot is. With no robot to be heard, the shape just goes on.
        if self._states.history or self._robot.is_real:
            self._is_moving = False
        if not self._is_moving:
            self._trajectories.abort(cause)

    def step(self, now: int) -> None:
        is_replaced = self._is_replaced()
        active = self.active.newest()  # None where no controller of ours runs
        if is_replaced:
            self._stand_by(now, may_start=False)
        elif not self._is_moving or (active is not None and not active.data):
            self._stand_by(now, may_start=active is not None and active.data)

        refusal = ""
        if not self._is_moving:
            refusal = _REPLACED if is_replaced else NOT_ACTIVE
        self._trajectories.step(now, refusal)
        if is_replaced or not (self._is_moving or self._states.fresh(now)):
            self._practice.step(now, now, is_moving=False)
            return

        state = self._play()
        stamp = now + self._look_ahead
        self._writer.publish(stamp, state)
        self._trajectories.remember(JointSample(stamp, state))
        self._practice.step(now, stamp, self._is_moving)

    def check_health(self) -> None:
        if self._robot.is_real:
            self._states.read_newest(self.host.now)
            self._robot.place_other_joints(self._states)

    def status(self) -> dict[str, Any]:
        return {
            "shape": self.shape,
            "moving": self._is_moving,
            "period": round(self._player.period, 3),
            "preparing": self._is_stopping_for_shape or self._loading.busy,
            "action": self._trajectories.action_status,
            **self._practice.status(),
        }

    def _is_replaced(self) -> bool:
        """Whether primitive_player gives the reference in its place."""
        message = self.primitive_active.newest()
        return message is not None and message.data

    def _play(self) -> Array:
        """This tick's reference (3, joints). A shape that is refused gives way to a hold."""
        if self._is_stopping_for_shape and self._player.playing is None:
            self._is_stopping_for_shape = False
            self._prepare_shape(self._player.state[0])
        try:
            if self._loading.busy and (checked := self._loading.poll()):
                self._repeat(*checked)
            for _ in range(self.elapsed_ticks):  # a late loop must not slow the motion
                state = self._player.step()
        except InputError as error:
            self.health.warn("shape", f"shape refused: {error}", error=True)
            self._hold()
            state = self._player.step()
        return state

    def _hold(self) -> None:
        self.change("shape", "hold")

    def _stand_by(self, now: int, may_start: bool) -> None:
        """Stay with the robot, so that control starts from where it is."""
        self._trajectories.abort()
        self._states.read_newest(now)
        if self._states.fresh(now):
            self._player.rest_at(self._states.values[0])
        if self._robot.is_real and self.shape != "hold":
            self._hold()  # enabling a real arm must not set it moving
        self._is_moving = may_start and self._states.fresh(now)

    def _prepare_shape(self, pose: Array) -> None:
        self._loading.request(partial(self._checked_shape, self.shape, pose))

    def _checked_shape(self, shape: str, pose: Array) -> tuple[Trajectory, Headroom]:
        """The motion of a `shape`, and how fast it may be played. This may take seconds.

        Args:
            shape: Its name, or its file.
            pose: (joints,) in rad: where a real arm rests, or a simulated one's home.
        """
        robot = self._robot
        if shape in _PENDULUM_SHAPES:
            motion = _PENDULUM_SHAPES[shape](Pendulum())
        elif shape == "excitation":
            motion = self._excitation.about(pose)
        else:
            surroundings = self._obstacles.surroundings() if robot.is_real else None
            read = partial(
                read_repeatable_motion, find_file(shape), robot.names, pose, surroundings
            )
            motion = call_apart(read, self.host.lockstep)
        return motion, self._motions.headroom(motion)

    def _repeat(self, motion: Trajectory, headroom: Headroom) -> None:
        headroom.require(self.speed)
        self._headroom = headroom
        self._player.repeat(motion)
