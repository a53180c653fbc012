"""The feedforward node's work for a robot that takes torques."""

import math
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from learning_control.arrays import Array
from learning_control.control.feedforward.sources import LearnedFeedforward
from learning_control.control.trajectory import at_rest
from learning_control.nodes.parts.feedforward.learning import Learning
from learning_control.nodes.parts.feedforward.models import Models
from learning_control.nodes.parts.feedforward.sensing import Sensing
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import PLOT_PERIOD, JointWriter, Phase, Throttle
from learning_control.nodes.runtime.streams import JointStream, reference_stream
from learning_control.nodes.runtime.topics import Output
from learning_control.plugins.feedforward import PluginFeedforward

_POLL_PERIOD = SECOND // 100  # for a loaded model, and for a simulator's new payload
_SUPPORT_PERIOD = SECOND // 50  # the URDF's gravity carries a hold from one report to the next


class TorquePrediction(Part):
    """Publishes the torque of each reference, from the model that `model` names."""

    torque = Output(JointState, "feedforward/torque", "`effort` in N m.")
    variance = Output(JointState, "feedforward/variance", "`effort` in (N m)².")
    support = Output(JointState, "feedforward/support", "The gravity part, at 50 Hz on hardware.")
    upper = Output(JointState, "plot/upper", "Torque + 2σ, at 50 Hz.")
    lower = Output(JointState, "plot/lower", "Torque - 2σ, at 50 Hz.")

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        self._robot = robot
        self._models = Models(node, robot)
        self._learning = Learning(node, robot, self._models)
        self._sensing: Sensing | None = None
        if robot.is_real:
            self._sensing = Sensing(node, robot, self._models, self._learning)

        names = robot.names
        self._references = reference_stream(node.references, names, node.health)
        self._states = JointStream(
            node.states, names, ["position"], node.health, ["velocity", "effort"], robot.is_real
        )
        self._torque = JointWriter(self.torque, names)
        self._variance = JointWriter(self.variance, names)
        self._support = JointWriter(self.support, names)
        self._upper = JointWriter(self.upper, names)
        self._lower = JointWriter(self.lower, names)
        self._plots = Throttle(PLOT_PERIOD)
        self._polls = Throttle(_POLL_PERIOD)
        self._supports = Throttle(_SUPPORT_PERIOD, Phase.SUPPORT)

    def start(self) -> None:
        """Say whether the model keeps the controller from being enabled."""
        self._models.announce()

    def step(self, now: int) -> None:
        """Learn from the new states, and publish the torque of the new references."""
        if self._polls.is_due(now):
            self._models.poll()
        self._models.blend.advance(self.node.elapsed_ticks * self._robot.dt)
        if self._robot.is_real or self._learning.needs_states:
            states = self._states.read(now)
            self._learning.take(states, now)
            if self._sensing:
                self._sensing.take(states, now)

        if self._robot.is_real:
            self._step_real_arm(now)
        else:  # a simulator waits for its controller, so every reference gets its torque
            while samples := self._references.catch_up(now, self.node.deadline):
                for moment, desired in samples:
                    self._predict(moment, desired)
        if not self._references.fresh(now) and (pose := self._resting_pose(now)) is not None:
            self._predict(now, at_rest(pose))

    def status(self) -> dict[str, Any]:
        """Figures for /diagnostics."""
        blend = self._models.blend
        status = {
            "model": blend.name,
            "loading": self._models.is_loading,
            **self._learning.status(),
        }
        if self._robot.is_real and isinstance(blend.source, LearnedFeedforward):
            status["cancelled_friction"] = blend.source.cancelled_friction.round(2).tolist()
        if isinstance(blend.source, PluginFeedforward):
            status["model_rate_hz"] = round(blend.source.rate)
        if self._sensing:
            status |= self._sensing.status()
        return status

    def _step_real_arm(self, now: int) -> None:
        """Only the newest reference counts, and gravity is that of where the arm really is."""
        states = self._states
        if self._supports.is_due(now) and states.history:
            self._robot.place_other_joints(states)
            pose = states.values[0]
            self._support.publish(now, position=pose, effort=self._models.blend.support(pose))
        if reference := self._references.read_newest(now):
            moment, desired = reference
            if states.fresh(now):
                measured = states.history[-1]
                seconds_ahead = (moment - measured.time) / SECOND
                desired = desired.copy()
                desired[0] = measured.values[0] + seconds_ahead * desired[1]
            self._predict(moment, desired)

    def _resting_pose(self, now: int) -> Array | None:
        """Where feedback holds the robot when there is no reference."""
        if self._references.history:
            self.node.health.warn("reference", "no reference: supporting the robot where it was")
            return self._references.values[0]
        self._states.read(now)
        return self._states.values[0] if self._states.history else None

    def _predict(self, moment: int, state: Array) -> None:
        """The variance is most of the work, so it is found only for ticks on which it is read."""
        blend = self._models.blend
        is_plotted = self._plots.is_due(moment) and (
            self.upper.subscribers or self.lower.subscribers
        )
        with_variance = bool(is_plotted or self.variance.subscribers)
        torque, variance = blend.predict(state, with_variance)
        if not math.isfinite(torque.dot(variance)):  # one product tests both
            self.node.health.warn("torque", f"{blend.name} gives no finite torque", error=True)
            return
        self._torque.publish(moment, effort=torque)
        if with_variance:
            self._variance.publish(moment, effort=variance)
        if is_plotted:
            band = 2 * np.sqrt(variance)
            self._upper.publish(moment, effort=torque + band)
            self._lower.publish(moment, effort=torque - band)
