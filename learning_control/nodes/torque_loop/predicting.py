"""Choosing a model and predicting with it: the part of the feedforward node that does not learn."""

import math
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control.feedforward import Blend, Learned, NoTorque, Physics, Source
from learning_control.control.motion import at_rest
from learning_control.errors import InputError
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream, ReferenceStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.model_store import METHODS, ModelStore
from learning_control.nodes.torque_loop.robot_node import PLOT_PERIOD, RobotNode
from learning_control.plants.pendulum import Pendulum
from learning_control.storage.resources import data_file, find_file

_PHYSICS = ("exact", "nominal")
_MODELS = (*METHODS, *_PHYSICS, "none")


class PredictingNode(RobotNode):
    store: ModelStore | None = None

    model = Setting(
        "gpr",
        "gpr and lwr learn from `data`; exact is the simulator's own model, and nominal the same "
        "without payload and friction.",
        choices=_MODELS,
        or_file=True,
        live=True,
    )
    data = Setting("", "The log to learn from; by default the pendulum's in data/.")
    compensates_gravity = Setting("", "Whether the arm's drives do: true or false. Hardware only.")

    references = Input(JointTrajectory, "reference", "The state to predict at.", depth=256)
    states = Input(JointState, "{state_topic}", "For gravity support and learning.", depth=64)
    load = Input(Float64MultiArray, "load", "What exact adds to nominal.", latched=True)
    torque = Output(JointState, "feedforward/torque", "`effort` in N m.")
    variance = Output(JointState, "feedforward/variance", "`effort` in (N m)².")
    support = Output(JointState, "feedforward/support", "The gravity part, at 50 Hz on hardware.")
    upper = Output(JointState, "plot/upper", "Torque + 2σ, at 50 Hz.")
    lower = Output(JointState, "plot/lower", "Torque - 2σ, at 50 Hz.")

    def setup(self) -> None:
        super().setup()
        self._compensated = False
        if self.hardware and not self.compensates_gravity:
            raise InputError(
                "compensates_gravity is required; give true if the arm's drives carry its weight "
                "themselves, and false if not"
            )
        if self.compensates_gravity:
            flag = Setting(False, "")
            self._compensated = flag.convert("compensates_gravity", self.compensates_gravity)
        shipped = (
            str(data_file("pendulum_training.mat")) if isinstance(self.plant, Pendulum) else ""
        )
        if self.data and not find_file(self.data).exists():
            raise InputError(f"{self.data}: no such file; check the path of the data")
        self.store = ModelStore(self.names, self.data or shipped, self.urdf)
        self._references = ReferenceStream(self.references, self.names, self.health)
        self._positions = JointStream(self.states, self.names, ["position"], self.health)
        self._writers = {
            name: JointWriter(getattr(self, name), self.names)
            for name in ("torque", "variance", "support", "upper", "lower")
        }
        self._exact = Physics(self.plant, self._compensated) if self.plant else None
        self._loading: Background[Source] = Background()
        self._plotted = 0
        self.check("model", self.model)
        self.blend = Blend(self.model, self._source(self.model), self.dt)

    def check(self, name: str, value: Any) -> None:
        if name != "model" or self.store is None:
            return
        unusable = dict.fromkeys(() if self.store.data else METHODS, "needs data")
        unusable |= dict.fromkeys(() if self.plant else _PHYSICS, "needs a urdf")
        if self.hardware:
            unusable["exact"] = "needs the simulator"
        if self.hardware and not self._compensated and self.model != "none":
            unusable["none"] = "would take away the arm's support against gravity"
        valid = [model for model in _MODELS if model not in unusable]
        try:
            if value in unusable:
                raise InputError(f"{value} {unusable[value]}")
            if value not in valid:
                self.store.check_file(value)
        except InputError as error:
            raise InputError(f"{error}. Valid models: {', '.join(valid)} or a file") from error

    def changed(self, name: str) -> None:
        if name == "model":
            self._loading.request(partial(self._source, self.model))

    def step(self, now: int) -> None:
        self._take_changes()
        stream = self._references
        for samples in stream.follow(now, self.deadline):
            for moment, desired in samples:
                self._predict(moment, desired)
        if not stream.fresh(now) and (pose := self._resting_pose(now)) is not None:
            self._predict(now, at_rest(pose))
        if self.hardware and now % PLOT_PERIOD < self.period and stream.history:
            self._writers["support"].publish(now, effort=self.blend.support(stream.values[0]))

    def status(self) -> dict[str, Any]:
        return {"model": self.blend.name, "loading": self._loading.busy}

    def close(self) -> None:
        if self.store:
            self.store.close()

    abandon = close

    def _source(self, name: str) -> Source:
        if name == "exact" and self._exact:
            return self._exact
        if name == "nominal" and self.plant:
            return Physics(self.plant, self._compensated)
        if name == "none" or self.store is None:
            return NoTorque()
        return Learned(self.store.get(name), self.names, self._compensated, self.plant)

    def _take_changes(self) -> None:
        for load in self.load.take():
            if self._exact and self.plant and len(load.data) == 2:
                self._exact.plant = self.plant.loaded(*load.data)
        try:
            if source := self._loading.poll():
                self.blend.swap(self.model, source)
        except InputError as error:
            self.health.warn("model", f"keeping {self.blend.name}: {error}", error=True)
            self.blend.swap(self.blend.name, self.blend.source)
            self.change("model", self.blend.name)
            self._loading.request(None)

    def _resting_pose(self, now: int) -> Array | None:
        """Where feedback holds the robot when there is no reference."""
        if self._references.history:
            self.health.warn("reference", "no reference: supporting the robot where it was")
            return self._references.values[0]
        self._positions.read(now)
        return self._positions.values[0] if self._positions.history else None

    def _predict(self, moment: int, desired: Array) -> None:
        torque, variance = self.blend.predict(*desired)
        if not math.isfinite(torque.dot(variance)):
            self.health.warn("torque", f"{self.blend.name} gives no finite torque", error=True)
            return
        self._writers["torque"].publish(moment, effort=torque)
        self._writers["variance"].publish(moment, effort=variance)
        if moment // PLOT_PERIOD != self._plotted:
            self._plotted, band = moment // PLOT_PERIOD, 2 * np.sqrt(variance)
            self._writers["upper"].publish(moment, effort=torque + band)
            self._writers["lower"].publish(moment, effort=torque - band)
