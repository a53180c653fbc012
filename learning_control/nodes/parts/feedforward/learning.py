"""What the feedforward node learns from the robot's states while it runs."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.control.feedforward.online_learning import (
    MEASURED_WINDOW,
    SIMULATED_WINDOW,
    ContactFilter,
    Sampler,
)
from learning_control.control.feedforward.sources import LearnedFeedforward
from learning_control.logs.log import Log
from learning_control.nodes.parts.feedforward.model_store import METHODS
from learning_control.nodes.parts.feedforward.models import Models
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import Throttle
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointSample, JointStream
from learning_control.nodes.runtime.topics import Input

# Commands and efforts are averaged this long, which is well above the delay between them.
_DRIVE_PERIOD = SECOND // 20
_CHECK_PERIOD = SECOND // 2
_SLOW = 0.1  # rad/s, below which the effort is little but the arm's weight


class Learning(Part):
    """Collects a first log, updates the model online, and measures what a real arm's drives add."""

    online = Setting(False, "Keep learning from the robot's states.", live=True)
    collect = Setting(
        0.0, "Seconds of motion to take as `data`; then gpr replaces nominal.", limits=(0, 300)
    )
    effort_scale = Setting(
        NUMBERS, "N m for each unit of the states' effort; by default that of the model's log."
    )

    learn_seconds = Setting(20.0, "The motion that `~/learn` collects, in s.", limits=(1, 300))

    active = Input(Bool, "active", "Nothing is learned while this is false.", latched=True)
    commands = Input(JointState, "heartbeat", "To measure what a real arm's drives add.", depth=64)

    def __init__(self, node: Any, robot: Robot, models: Models) -> None:
        super().__init__(node)
        self._robot, self._models = robot, models
        self._stated_scale = robot.per_joint("effort_scale") if self.effort_scale else None
        self._window = MEASURED_WINDOW if robot.is_real else SIMULATED_WINDOW
        self._sampler, self._contacts = Sampler(self._window), ContactFilter()
        self._collected: list[Array] | None = [] if self.collect and not models.data else None
        self._commands = JointStream(self.commands, robot.names, ["effort"], node.health)
        self._drive_updates = Throttle(_DRIVE_PERIOD)
        self._effort_checks, self._effort_problem = Throttle(_CHECK_PERIOD), ""
        self._recent: list[Array] = []
        self._was_active, self._updates = False, 0
        self._wanted_seconds, self._was_asked = self.collect, False
        self._adapted: set[str] = set()
        node.create_service(Trigger, "~/learn", self._begin_collecting)
        node.create_service(Trigger, "~/reset", self._reset)

    @property
    def needs_states(self) -> bool:
        return self.online or self._collected is not None

    @property
    def is_active(self) -> bool:
        """Whether the controller tracks its reference."""
        active = self.active.newest()
        return not self._robot.is_real if active is None else bool(active.data)

    @property
    def effort_scale_in_use(self) -> Array:
        """(joints,) N m for each unit of the states' effort."""
        source = self._models.built_in
        if self._stated_scale is not None:
            return self._stated_scale
        if isinstance(source, LearnedFeedforward):
            return source.effort_scale
        return np.ones(len(self._robot.names))

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = {
            "updates": self._updates,
            "adapted": self._models.blend.name in self._adapted,
            "collecting": self._collected is not None,
        }
        if self._collected is not None:
            status["collected_s"] = int(self._seconds_of(self._collected))
            status["collect_s"] = round(self._wanted_seconds)
        return status

    def changed(self, name: str) -> None:
        if name == "model" and self._models.model not in METHODS:
            self._adapted.discard(self._models.model)  # a file is read anew

    def take(self, states: list[JointSample], now: int) -> None:
        """`states` are the new ones, each (3, joints) of position, velocity and effort."""
        if self._robot.is_real:
            if states and self._effort_checks.is_due(now):
                self._check_effort(states[-1].values)
            self._recent += [state.values for state in states]
            if self._drive_updates.is_due(now):
                self._measure_drives(now)
        if not self.needs_states:
            return
        if not self.is_active or self._models.is_saving or self._effort_problem:
            self._sampler.reset()
            self._contacts.reset()
            return
        for time, state in states:
            if (sample := self._sampler.add(time, state)) is not None:
                self._learn(sample)

    def _torque(self, effort: Array) -> Array:
        return effort * self.effort_scale_in_use

    def _check_effort(self, state: Array) -> None:
        """Hold the arm to the sign and unit of effort that the model was fitted with."""
        source, (q, qd, effort) = self._models.blend.source, state
        is_active = self.is_active
        if not (isinstance(source, LearnedFeedforward) and effort.any()):
            self._effort_problem = ""
        elif np.abs(qd).max() < _SLOW:
            torque = self._torque(effort)
            self._effort_problem = source.effort_contradiction(q, torque, only_sign=not is_active)
        self._models.report_arm("" if is_active else self._effort_problem)
        if self._effort_problem:
            self.node.health.warn("effort", f"not learning: {self._effort_problem}")

    def _measure_drives(self, now: int) -> None:
        states, self._recent, source = self._recent, [], self._models.blend.source
        commands = [command.values[0] for command in self._commands.read(now)]
        was_active, self._was_active = self._was_active, self.is_active
        if not (
            self._was_active and states and commands and isinstance(source, LearnedFeedforward)
        ):
            return
        if was_active and not self._effort_problem:
            q, qd, effort = np.mean(states, axis=0)
            source.measure_drives(q, qd, self._torque(effort) - np.mean(commands, axis=0))
        else:  # part of this period came before the enable, or the effort is in doubt
            source.forget_drives()

    def _learn(self, sample: Array) -> None:
        sample[3] = self._torque(sample[3])
        source, warn = self._models.blend.source, self.node.health.warn
        if not sample[3].any():  # learning this would take away the arm's support
            warn("online", f"{self.node.states.topic} has zero effort: not learning")
        elif self._collected is not None:
            self._keep(sample, self._collected)
        elif not isinstance(source, LearnedFeedforward):
            warn("online", f"online has no effect on the model {self._models.blend.name}")
        else:
            trusted = [sample]
            if self._robot.is_real:
                # With a URDF a payload is weighed, so all else that surprises is a contact.
                is_weighed = bool(source.model.urdf and self._robot.urdf)
                trusted = self._contacts.admit(sample, source.innovation(sample), is_weighed)
            for one in trusted:
                source.learn(one)
                self._updates += 1
                self._adapted.add(self._models.blend.name)

    def _seconds_of(self, collected: list[Array]) -> float:
        return len(collected) * max(self._window, self._robot.dt)

    def _keep(self, sample: Array, collected: list[Array]) -> None:
        collected.append(sample)
        models = self._models
        if self._seconds_of(collected) < self._wanted_seconds or models.is_loading:
            return
        q, qd, qdd, effort = np.array(collected).transpose(1, 0, 2)
        models.store.replace_data(Log(q, qd, qdd, effort, names=self._robot.names))
        self._collected = None
        self._adapted -= set(METHODS)
        if models.model in METHODS:
            models.reload()
        elif models.model == "nominal" or self._was_asked:
            self.node.change("model", "gpr")

    def _begin_collecting(self, request: Any, response: Any) -> Any:
        if not self.is_active:
            response.message = "the robot does not move; enable it and choose a shape first"
            return response
        self._collected, self._wanted_seconds, self._was_asked = [], self.learn_seconds, True
        self._sampler.reset()
        response.success, response.message = True, f"collecting for {self.learn_seconds:g} s"
        return response

    def _reset(self, request: Any, response: Any) -> Any:
        name = self._models.model
        self._models.store.forget_updates(name)
        self._adapted.discard(name)
        self._models.reload()
        response.success, response.message = True, f"{name} is as it was fitted"
        return response
