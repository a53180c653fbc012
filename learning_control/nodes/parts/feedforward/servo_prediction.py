"""The feedforward node's work for an arm that takes positions."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from learning_control.arrays import Array
from learning_control.control.feedforward.servo_corrections import (
    Corrector,
    LearnedServo,
    TimeShift,
)
from learning_control.control.feedforward.sources import Fade, check_joints
from learning_control.control.trajectory import extrapolated
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import reference_stream
from learning_control.nodes.runtime.topics import Output
from learning_control.servo import SERVO_FORMAT, ServoModel
from learning_control.storage.resources import find_file

_NO_MODEL = ("nominal", "none")  # a URDF says nothing of servos, so these are the same here
# Loading a model uses these, and importing them then would stall the loop and stop the arm.
_SLOW_MODULES = ("scipy.interpolate", "scipy.signal")


class ServoPrediction(Part):
    """Publishes the correction of each tick's reference, from the servo model `model`."""

    look_ahead = Setting(0.0, "How early the reference comes, in s.", limits=(0, 0.2))

    correction = Output(
        JointState, "feedforward/correction", "`position` in rad, for an arm that takes positions."
    )

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        self._robot = robot
        self.check("online", node.online)
        for module in _SLOW_MODULES:
            import_module(module)
        self._references = reference_stream(node.references, robot.names, node.health)
        self._writer = JointWriter(self.correction, robot.names)
        self._loading: Background[Corrector] = Background(node.host.lockstep)
        self.check("model", node.model)
        self._fade = Fade(node.model, self._corrector(node.model))

    def check(self, name: str, value: Any) -> None:
        if name == "online" and value:
            raise InputError("online learns torques; for an arm that takes positions use practice")
        if name == "model" and value not in _NO_MODEL:
            try:
                with SERVO_FORMAT.open(find_file(value), header_only=True) as (header, _):
                    check_joints(header["names"], self._robot.names)
            except InputError as error:
                raise InputError(f"{error}. Valid models: none, or one of fit --servo") from error

    def changed(self, name: str) -> None:
        if name == "model":
            self._loading.request(partial(self._corrector, self.node.model))

    def start(self) -> None:
        """Say that nothing here keeps the controller from being enabled."""
        self.node.blocking_reason.publish(String())  # in place of an earlier node's

    def step(self, now: int) -> None:
        """Publish this tick's correction, if there is a reference."""
        if self._loading.busy:
            self._swap_when_loaded()
        dt = self.node.elapsed_ticks * self._robot.dt
        self._fade.advance(dt)
        self._references.read(now)
        if not self._references.fresh(now):
            return
        preview = partial(self._preview, now)
        command = self._fade.mix(lambda corrector: corrector.command(preview, dt))
        present, _ = preview(0.0)
        self._writer.publish(now, position=command - present[0])

    def status(self) -> dict[str, Any]:
        """Figures for /diagnostics."""
        return {"model": self._fade.name, "loading": self._loading.busy}

    def _preview(self, now: int, seconds: float) -> tuple[Array, Array]:
        """A `Preview` of the reference, for the tick `now`."""
        moment = now + round(seconds * SECOND)
        sample = self._references.at(moment, now)
        assert sample is not None
        # The reference's velocity is that of the coming tick, and so half a tick early.
        position, velocity, acceleration = sample.values
        state = np.array([position, velocity - acceleration * self._robot.dt / 2, acceleration])
        return extrapolated(state, max(moment - sample.time, 0) / SECOND), position

    def _corrector(self, name: str) -> Corrector:
        if name in _NO_MODEL:
            return TimeShift(self.look_ahead)
        model = ServoModel.load(find_file(name))
        corrector = LearnedServo(model, self._robot.names)
        try:
            model.require_radians()
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        return corrector

    def _swap_when_loaded(self) -> None:
        try:
            if corrector := self._loading.poll():
                self._fade.swap(self.node.model, corrector)
        except InputError as error:
            self.node.health.warn("model", f"keeping {self._fade.name}: {error}", error=True)
            self.node.change("model", self._fade.name)
            self._loading.request(None)  # the load which that change has asked for
