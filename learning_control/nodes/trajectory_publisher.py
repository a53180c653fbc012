"""The source of the reference."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control import tasks
from learning_control.control.motion import Motion
from learning_control.control.player import Player
from learning_control.control.waypoints import check_torque, read_motion, starting_from
from learning_control.errors import InputError
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.messages import SECOND, ReferenceWriter
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.robot_node import LimitedNode
from learning_control.nodes.torque_loop.trajectories import is_due, read_waypoints
from learning_control.plants.pendulum import Pendulum
from learning_control.storage.resources import find_file

_PENDULUM_SHAPES = {"circle": tasks.circle, "figure_eight": tasks.figure_of_eight}
_SHAPES = (*_PENDULUM_SHAPES, "excitation", "hold")
# Importing these for the first shape file would stall the loop, and so stop a real arm.
_SLOW_READERS = ("pandas", "scipy.io", "scipy.signal", "learning_control.logs.reading")


class TrajectoryPublisher(LimitedNode):
    """Repeats a shape or follows a trajectory, starting from the measured position."""

    NAME = "trajectory_publisher"

    shape = Setting("circle", "The motion.", choices=_SHAPES, or_file=True, live=True)
    speed = Setting(1.0, "Scales the shape's time.", limits=(0, 2), live=True)
    swing = Setting(1.2, "The excitation's largest amplitude in rad.", limits=(0, 3))
    approach_speed = Setting(3.0, "Top speed on the way to a shape, in rad/s.", limits=(0.01, 10))
    look_ahead = Setting(0.0, "How early each point is published, in s.", limits=(0, 0.2))
    wait_for_controller = Setting(False, "Stay at the measured position until `active` is true.")

    states = Input(JointState, "{state_topic}", "The position to start from.")
    active = Input(Bool, "active", "While false, the reference is the position.", latched=True)
    trajectories = Input(
        JointTrajectory,
        "joint_trajectory",
        "Checked, then followed; an empty one stops.",
        reliable=True,
    )
    reference = Output(JointTrajectory, "reference", "One point for each tick.")

    def setup(self) -> None:
        super().setup()
        self._states = JointStream(self.states, self.names, ["position"], self.health)
        self._writer = ReferenceWriter(self.reference, self.names)
        self._home = self.plant.home if self.plant else np.zeros(len(self.names))
        approach = np.minimum(self.approach_speed, self.limits.velocity / 2)
        self._player = Player(self._home, self.dt, approach)
        self._player.speed = self.speed
        self._loading: Background[Motion | None] = Background()
        self._pending: JointTrajectory | None = None
        self._moving = not (self.wait_for_controller or self.hardware)
        if self.hardware and self.shape != "hold":
            raise InputError("a real arm starts with shape hold; set another once it is enabled")
        for module in _SLOW_READERS if self.hardware else ():
            import_module(module)
        self.check("shape", self.shape)
        self._play(self._motion(self.shape, self._home))

    def check(self, name: str, value: Any) -> None:
        if name == "speed" and self._playing:
            self._playing.check(self.limits, self.names, value)
        elif name == "shape":
            valid = [s for s in _SHAPES if isinstance(self.plant, Pendulum) or s in _SHAPES[2:]]
            if value not in valid and not find_file(value).exists():
                raise InputError(f"unknown shape {value!r}; use {', '.join(valid)} or a file")
            if self.hardware and not self._moving and value != "hold":
                raise InputError("enable the controller before you choose a shape")

    def changed(self, name: str) -> None:
        self._player.speed = self.speed
        if name != "shape":
            return
        self._pending = None
        if self.shape == "hold":
            self._loading.request(None)
            self._play(None)
        else:
            centre = self._player.state[0] if self.hardware else self._home
            self._loading.request(partial(self._motion, self.shape, centre))

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._moving = self._moving and not (self._states.history or self.hardware)

    def step(self, now: int) -> None:
        active = self.active.newest()
        if not self._moving or (active is not None and not active.data):
            self._stand_by(now, active is not None and active.data)
        for message in self.trajectories.take() or filter(None, [self._pending]):
            try:
                self._pending = None
                self._follow(message, now)
            except InputError as error:
                self.health.warn("trajectory", f"trajectory refused: {error}", error=True)
        try:
            if motion := self._loading.poll():
                self._play(motion)
        except InputError as error:
            self.health.warn("shape", f"shape refused: {error}", error=True)
            self.change("shape", "hold")
        if self._moving or self._states.fresh(now):
            self._writer.publish(now + round(self.look_ahead * SECOND), *self._player.step())

    def status(self) -> dict[str, Any]:
        return {"shape": self.shape, "moving": self._moving}

    def _stand_by(self, now: int, active: bool) -> None:
        """Stay with the robot, so that control starts from where it is."""
        self._pending = None
        self._states.read(now)
        if self._states.fresh(now):
            self._player.rest_at(self._states.values[0])
        if self.hardware and self.shape != "hold":
            self.change("shape", "hold")  # enabling a real arm must not set it moving
        self._moving = active and self._states.fresh(now)

    def _motion(self, shape: str, centre: Array) -> Motion | None:
        if shape == "hold":
            return None
        if shape in _PENDULUM_SHAPES:
            return _PENDULUM_SHAPES[shape](Pendulum())
        if shape == "excitation":
            return tasks.excitation(centre, self.limits, swing=self.swing)
        return self._feasible(read_motion(find_file(shape), self.names))

    def _feasible(self, motion: Motion) -> Motion:
        motion.check(self.limits, self.names)
        if self.plant:
            check_torque(motion, self.plant, self.limits.torque)
        return motion

    def _play(self, motion: Motion | None) -> None:
        if motion:
            motion.check(self.limits, self.names, self.speed)
        self._playing = motion
        self._player.repeat(motion)

    def _follow(self, message: JointTrajectory, now: int) -> None:
        if not self._moving:
            raise InputError("the controller is not active; enable it first")
        if not is_due(message, now):
            self._pending = message
            return
        motion, state = None, self._player.state
        if message.points:
            waypoints = read_waypoints(message, self.names, state[0])
            motion = self._feasible(starting_from(state, waypoints))
        self.change("shape", "hold")
        if motion:
            self._player.follow(motion)
