"""The robot's side of the placing experiment."""

import math
from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.messages import (
    PLOT_PERIOD,
    JointWriter,
    ReferenceWriter,
    Throttle,
)
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import STALE, JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plots.primitive_scenes import caption_shape, demonstration_shapes
from learning_control.plots.shapes import Shape, upright
from learning_control.primitives import ContactPractice, glass_learner

_DRAWN_EVERY = 5  # rows of the taught path, which still gives a smooth line


class PlacingController(DrawingNode):
    """Sets a glass down again and again, and learns from the force to do it gently. The
    service `~/forget` forgets all that was learned.
    """

    NAME = "placing_controller"

    force = Setting(2.0, "The force to end with, in N.", limits=(1, 20))
    learn = Setting(True, "Improve the coupling term after each trial.", live=True)
    recall = Setting(True, "At a new height, start from the GP's term.", live=True)
    forget = Setting(False, "A change does what `~/forget` does.", live=True)

    states = Input(JointState, "joint_states", "Where the glass is: x and z in m.")
    forces = Input(WrenchStamped, "force", "The table's force on the glass, along z.")
    tables = Input(PointStamped, "table", "The table's height, as z.")
    reference = Output(JointTrajectory, "reference", "One point for each tick.", exclusive=True)
    plotted = Output(JointState, "plot/desired", "The reference and the wanted force, at 50 Hz.")

    def setup(self) -> None:
        self._learner = glass_learner(self.force)
        self._practice = ContactPractice(self._learner, 1 / self.rate)
        primitive = self._learner.primitive
        self._states = JointStream(self.states, primitive.names, ["position"], self.health)
        path = primitive.rollout().position[::_DRAWN_EVERY]
        self._path_shapes = demonstration_shapes([upright(path)])
        self._plots = Throttle(PLOT_PERIOD)
        self._measured_force = 0.0
        self._table_height = 0.0
        self._force_heard_at = 0
        self._height_heard_at = 0
        self.create_service(Trigger, "~/forget", self._forget)

    def start(self) -> None:
        names = self._learner.primitive.names
        self._reference_writer = ReferenceWriter(self.reference, names)
        self._plot_writer = JointWriter(self.plotted, names)

    def changed(self, name: str) -> None:
        if name == "forget":
            self._practice.forget()

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._practice.abandon()

    def step(self, now: int) -> None:
        practice = self._practice
        self._read_sensors(now)
        oldest = min(self._force_heard_at, self._height_heard_at)
        if not (self._states.fresh(now) and now - oldest < STALE):
            if self._states.history and oldest:  # at the launch, silence is no fault
                self.health.warn("sensors", "no usable state, force or table height: waiting")
            practice.abandon()
            return
        practice.learning = self.learn
        practice.recall = self.recall
        state = practice.step(self._states.values[0], self._measured_force, self._table_height)
        self._reference_writer.publish(now, state)
        if practice.missed:
            self.health.warn("table", "the last trial found no table")
        if self._plots.is_due(now):
            time = practice.trial.motion.time if practice.trial else 0.0
            wanted_force = self._learner.wanted(time) * self._learner.normal
            self._plot_writer.publish(now, position=state[0], effort=wanted_force)

    def status(self) -> dict[str, Any]:
        return {**self._practice.figures(), "stiffness": round(self._learner.stiffness)}

    def shapes(self) -> Iterable[Shape]:
        caption = f"Trial {self._practice.trials + 1}"
        if self._practice.trials:
            caption += f" (last peak {self._practice.last_peak:.1f} N)"
        return [*self._path_shapes, caption_shape(caption)]

    def _forget(self, request: Any, response: Any) -> Any:
        self._practice.forget()
        response.success = True
        response.message = "forgotten"
        return response

    def _read_sensors(self, now: int) -> None:
        self._states.read(now)
        for message in self.forces.take():
            if math.isfinite(message.wrench.force.z):
                self._measured_force = message.wrench.force.z
                self._force_heard_at = now
        for message in self.tables.take():
            if math.isfinite(message.point.z):
                self._table_height = message.point.z
                self._height_heard_at = now
