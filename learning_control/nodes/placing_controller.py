"""The robot's side of the placing experiment."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.messages import PLOT_PERIOD, JointWriter, ReferenceWriter
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import STALE, JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plots.primitive_scenes import caption_shape, demonstration_shapes
from learning_control.plots.shapes import Shape, upright
from learning_control.primitives.practice import Practice, glass_learner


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
        self._practice = Practice(glass_learner(self.force), 1 / self.rate)
        shown = self._practice.learner.primitive
        self._states = JointStream(self.states, shown.names, ["position"], self.health)
        self._shown = demonstration_shapes([upright(shown.rollout().position[::5])])
        self._force = self._height = 0.0
        self._force_time = self._height_time = 0
        self.create_service(Trigger, "~/forget", self._forget)

    def start(self) -> None:
        self._writer = ReferenceWriter(self.reference, self._practice.learner.primitive.names)
        self._plot = JointWriter(self.plotted, self._practice.learner.primitive.names)

    def changed(self, name: str) -> None:
        if name == "forget":
            self._practice.forget()

    def interrupted(self, cause: str) -> None:
        super().interrupted(cause)
        self._practice.abandon()

    def step(self, now: int) -> None:
        practice = self._practice
        if not self._sense(now):
            if self._states.history and self._force_time and self._height_time:
                self.health.warn("sensors", "no usable state, force or table height: waiting")
            practice.abandon()
            return
        practice.learning, practice.recall = self.learn, self.recall
        state = practice.step(self._states.values[0], self._force, self._height)
        self._writer.publish(now, np.array(state))
        if practice.missed:
            self.health.warn("table", "the last trial found no table")
        if now % PLOT_PERIOD == 0:
            wanted = practice.learner.wanted(practice.trial.motion.time if practice.trial else 0.0)
            self._plot.publish(now, position=state[0], effort=wanted * practice.learner.normal)

    def status(self) -> dict[str, Any]:
        return {**self._practice.figures(), "stiffness": round(self._practice.learner.stiffness)}

    def shapes(self) -> Iterable[Shape]:
        done, peak = self._practice.trials, self._practice.last_peak
        text = f"Trial {done + 1}" + (f" (last peak {peak:.1f} N)" if done else "")
        return [*self._shown, caption_shape(text)]

    def _forget(self, request: Any, response: Any) -> Any:
        self._practice.forget()
        response.success, response.message = True, "forgotten"
        return response

    def _sense(self, now: int) -> bool:
        self._states.read(now)
        for message in self.forces.take():
            if math.isfinite(message.wrench.force.z):
                self._force, self._force_time = message.wrench.force.z, now
        for message in self.tables.take():
            if math.isfinite(message.point.z):
                self._height, self._height_time = message.point.z, now
        return self._states.fresh(now) and now - min(self._force_time, self._height_time) < STALE
