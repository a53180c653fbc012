"""The simulated arm."""

import time
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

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

_BRAKE_SECONDS = 0.02
_LEAST_WAIT = 0.002
_MOST_MISSES = 3


class RobotSimulator(LoopNode):
    """Simulates a URDF arm under torque commands. Without them for 0.1 s, it brakes."""

    NAME = "robot_simulator"
    PARTS = (Robot,)

    payload = Setting(
        0.0, "Mass at the tip in kg; for a URDF, a tenth of its own.", limits=(0, 5), live=True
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
        self._robot = robot = Robot(self)
        if robot.model is None:
            raise InputError("the simulator needs a urdf for these joints")
        self._model = model = robot.model
        if isinstance(model, UrdfModel) and "payload" not in self.settings.given:
            self.change("payload", min(5.0, round(PAYLOAD_SHARE * model.mass, 3)))
        self._turn = np.where(np.isinf(model.limits.upper), 2 * np.pi, 0.0)
        self._lowest, self._highest = -model.limits.effort, model.limits.effort
        self._q, self._qd = model.home, np.zeros(len(robot.names))
        self._commands = JointStream(self.commands, robot.names, ["effort"], self.health)
        self._random = np.random.default_rng()
        self._last_stamp, self._misses = 0, _MOST_MISSES
        self._ticks = self._answered = 0

    def start(self) -> None:
        self._writer = JointWriter(self.states, self._robot.names)
        self.changed("payload")
        self.description.publish(String(data=self._urdf_text()))

    def changed(self, name: str) -> None:
        self._loaded = euler_simulator(self._model, self.payload, self.friction)
        self.load.publish(Float64MultiArray(data=[self.payload, self.friction]))

    def step(self, now: int) -> None:
        self._await_answer(now)
        q, qd, dt = self._q, self._qd, self._robot.dt
        if self._commands.fresh(now):
            torque = np.minimum(np.maximum(self._commands.values[0], self._lowest), self._highest)
            noisy = torque + self._random.normal(0.0, self.noise, len(q)) if self.noise else torque
            self._q, self._qd = self._loaded.step(q, qd, noisy, dt)
        else:
            slowing = -qd / max(_BRAKE_SECONDS, dt)
            torque = self._loaded.torque(q, qd, slowing)
            # A robot that has spun need not unwind its whole turns when control resumes.
            turns = np.round((q - self._model.home) / (2 * np.pi))
            self._q, self._qd = q + dt * qd - self._turn * turns, qd + dt * slowing
            if self._commands.history:
                self.health.warn("commands", f"no command on {self._commands.topic}: braking")
        self._writer.publish(now, position=self._q, velocity=self._qd, effort=torque)
        self._last_stamp = now

    def check_health(self) -> None:
        if others := self.other_publishers(self._commands.topic)[1:]:
            self.health.warn("rival", f"{others[0]} is a second publisher of commands")

    def status(self) -> dict[str, Any]:
        return {"ticks": self._ticks, "answered": self._answered, "simulated": True}

    def _await_answer(self, now: int) -> None:
        """Wait for the command to the last state, while the controller has been answering each."""
        in_step = self._misses < _MOST_MISSES and not self.host.lockstep
        until = max(self.deadline, time.monotonic() + _LEAST_WAIT) if in_step else 0.0
        command = self._commands.at(self._last_stamp, now, until)
        answered = command is not None and command.time == self._last_stamp
        # A controller that lags by a few ticks gets the chance to fall into step again.
        echoed = command is not None and command.time % self.period == 0 and self._misses % 8 == 7
        self._misses = 0 if answered else _MOST_MISSES - 1 if echoed else self._misses + 1
        self._ticks += bool(self._commands.history)
        self._answered += answered

    def _urdf_text(self) -> str:
        return read_description(find_file(self._robot.urdf))
