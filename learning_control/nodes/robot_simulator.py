"""The simulated arm."""

import time
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from learning_control.arrays import Array, clip
from learning_control.control.gains import PAYLOAD_SHARE
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.description import read_description
from learning_control.plants.euler import euler_simulator
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.resources import find_file

_MAX_PAYLOAD = 5.0  # kg
_BRAKE_SECONDS = 0.02  # the time constant with which the brakes stop the arm
# A late simulator catches up at most this many times as fast as the clock, unless commands come
# faster. In a burst, the arm would move on under one stale torque.
_CATCH_UP_SPEED = 2.0
# After so many states in a row without their answer, the simulator no longer waits for one.
_MAX_MISSES = 3
# It then still waits once in so many ticks, so that a controller that lags can fall into step.
_RETRY_TICKS = 8


class RobotSimulator(LoopNode):
    """Simulates a URDF arm under torque commands. Without them for 0.1 s, it brakes."""

    NAME = "robot_simulator"
    PARTS = (Robot,)

    payload = Setting(
        0.0,
        "Mass at the tip in kg; for a URDF, a tenth of its own.",
        limits=(0, _MAX_PAYLOAD),
        live=True,
    )
    friction = Setting(0.0, "Joint friction; 1 is typical.", limits=(0, 5), live=True)
    noise = Setting(0.0, "Random torque on each joint, σ in N m.", limits=(0, 10), live=True)
    simulated = Setting(True, "Lets the page change this graph.")

    commands = Input(JointState, "effort_command", "Torque, held until the next.")
    states = Output(
        JointState, "{state_topic}", "The state, and the torque that led to it.", exclusive=True
    )
    description = Output(String, "robot_description", "The URDF.", latched=True)
    load = Output(Float64MultiArray, "load", "Payload and friction.", latched=True)

    def setup(self) -> None:
        robot = Robot(self)
        model = robot.model
        if model is None:
            raise InputError("the simulator needs a urdf for these joints")
        self._robot = robot
        self._model = model
        if isinstance(model, UrdfModel) and "payload" not in self.settings.given:
            self.change("payload", min(_MAX_PAYLOAD, round(PAYLOAD_SHARE * model.mass, 3)))
        self._is_continuous = np.isinf(model.limits.upper)
        self._lowest_torque = -model.limits.effort
        self._highest_torque = model.limits.effort
        self._random = np.random.default_rng()
        self._q = model.home
        self._qd = np.zeros(len(robot.names))

        self._commands = JointStream(self.commands, robot.names, ["effort"], self.health)
        self._last_stamp = 0
        self._paced_until = 0.0  # by time.monotonic()
        self._misses = _MAX_MISSES
        self._ticks = 0  # since the first command
        self._answered = 0  # those whose state got its own command in time

    def start(self) -> None:
        self._writer = JointWriter(self.states, self._robot.names)
        self.changed("payload")
        self.description.publish(String(data=self._urdf_text()))

    def changed(self, name: str) -> None:
        self._plant = euler_simulator(self._model, self.payload, self.friction)
        self.load.publish(Float64MultiArray(data=[self.payload, self.friction]))

    def step(self, now: int) -> None:
        if self._commands.fresh(now) and not self.host.lockstep:
            self._limit_catch_up_speed(now)
        self._await_answer(now)
        torque = self._drive() if self._commands.fresh(now) else self._brake()
        self._writer.publish(now, position=self._q, velocity=self._qd, effort=torque)
        self._last_stamp = now

    def check_health(self) -> None:
        publishers = self.other_publishers(self._commands.topic)
        if len(publishers) > 1:
            self.health.warn("publishers", f"{publishers[1]} is a second publisher of commands")

    def status(self) -> dict[str, Any]:
        return {"ticks": self._ticks, "answered": self._answered, "simulated": True}

    def _drive(self) -> Array:
        """One tick under the last command. Return the torque, within its limits."""
        command = self._commands.values[0]
        torque = clip(command, self._lowest_torque, self._highest_torque)
        applied = torque
        if self.noise:
            applied = torque + self._random.normal(0.0, self.noise, len(torque))
        self._q, self._qd = self._plant.step(self._q, self._qd, applied, self._robot.dt)
        return torque

    def _brake(self) -> Array:
        """One tick on the brakes. Return the torque that they take."""
        q, qd, dt = self._q, self._qd, self._robot.dt
        qdd = -qd / max(_BRAKE_SECONDS, dt)
        # A robot that has spun need not unwind its whole turns when control resumes.
        turns = np.where(self._is_continuous, np.round((q - self._model.home) / (2 * np.pi)), 0.0)
        self._q = q + dt * qd - 2 * np.pi * turns
        self._qd = qd + dt * qdd
        if self._commands.history:
            self.health.warn("commands", f"no command on {self._commands.topic}: braking")
        return self._plant.torque(q, qd, qdd)

    def _limit_catch_up_speed(self, now: int) -> None:
        """Wait for a new command, or until dt / _CATCH_UP_SPEED after the last tick was due.

        A simulator that is on time is already past that, and does not wait.
        """
        dt = self._robot.dt
        # A busy machine wakes us late. Unless up to a tick of that is made up, we never catch up.
        earliest = time.monotonic() - dt
        self._paced_until = max(self._paced_until + dt / _CATCH_UP_SPEED, earliest)
        new_commands = self._commands.read(now, self._paced_until)
        if new_commands:  # what is left of this wait must not add to the next
            self._paced_until = min(self._paced_until, time.monotonic())

    def _await_answer(self, now: int) -> None:
        """Wait for the command to the last state, while the controller has been answering each."""
        until = self.deadline if self._misses < _MAX_MISSES else 0.0
        command = self._commands.at(self._last_stamp, now, until)
        if command is None:
            self._misses += 1
        elif command.time == self._last_stamp:
            self._misses = 0
            self._answered += 1
        elif command.time % self.period == 0 and (self._misses + 1) % _RETRY_TICKS == 0:
            self._misses = _MAX_MISSES - 1  # it echoes our stamps, so it may only be lagging
        else:
            self._misses += 1
        if self._commands.history:
            self._ticks += 1

    def _urdf_text(self) -> str:
        return read_description(find_file(self._robot.urdf))
