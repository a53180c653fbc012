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
from learning_control.nodes.parts.feedforward.models import Models
from learning_control.nodes.parts.plugins import METHODS
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import Phase, Throttle
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointSample, JointStream
from learning_control.nodes.runtime.topics import Input

# Commands and efforts are averaged this long, which is well above the delay between them.
_DRIVE_PERIOD = SECOND // 20
_CHECK_PERIOD = SECOND // 2  # between checks of the effort's sign and unit, which take a while
_SLOW_SPEED = 0.1  # rad/s, below which the effort is little but the arm's weight


class Learning(Part):
    """Collects a first log, updates the model online, and measures what a real arm's drives add.

    Args:
        node: Its owner.
        robot: The robot whose states come.
        models: Has the model in use, and fits a new one to what is collected.
    """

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
        self._robot = robot
        self._models = models
        self._stated_scale = robot.per_joint("effort_scale") if self.effort_scale else None
        self._effort_checks = Throttle(_CHECK_PERIOD, Phase.EFFORT_CHECK)
        self._effort_problem = ""

        self._window = MEASURED_WINDOW if robot.is_real else SIMULATED_WINDOW
        self._sampler = Sampler(self._window)
        self._contacts = ContactFilter()
        self._updates = 0
        self._adapted: set[str] = set()  # the models that have had such updates

        # The samples of a log to fit; None while none is being collected.
        self._collected: list[Array] | None = [] if self.collect and not models.data else None
        self._wanted_seconds = self.collect
        self._was_asked = False  # whether that is for `~/learn`

        self._commands = JointStream(self.commands, robot.names, ["effort"], node.health)
        self._drive_updates = Throttle(_DRIVE_PERIOD, Phase.DRIVES)
        self._recent_states: list[Array] = []
        self._was_active = False

        node.create_service(Trigger, "~/learn", self._begin_collecting)
        node.create_service(Trigger, "~/reset", self._reset)

    @property
    def needs_states(self) -> bool:
        """Whether it learns or collects now."""
        return self.online or self._collected is not None

    @property
    def is_active(self) -> bool:
        """Whether the controller tracks its reference."""
        active = self.active.newest()
        if active is None:  # a simulated robot may be run by a controller that does not say
            return not self._robot.is_real
        return bool(active.data)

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
        """Figures for /diagnostics."""
        status: dict[str, Any] = {
            "updates": self._updates,
            "adapted": self._models.blend.name in self._adapted,
            "has_data": bool(self._models.store.data),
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
        """Learn from the new `states`, each (3, joints) of position, velocity and effort."""
        if self._robot.is_real:
            if states and self._effort_checks.is_due(now):
                self._check_effort(states[-1].values)
            self._recent_states += [state.values for state in states]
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
        q, qd, effort = state
        source = self._models.blend.source
        is_active = self.is_active
        if not (isinstance(source, LearnedFeedforward) and effort.any()):
            self._effort_problem = ""
        elif np.abs(qd).max() < _SLOW_SPEED:
            torque = self._torque(effort)
            self._effort_problem = source.effort_contradiction(q, torque, only_sign=not is_active)
        self._models.report_arm("" if is_active else self._effort_problem)
        if self._effort_problem:
            self.node.health.warn("effort", f"not learning: {self._effort_problem}")

    def _measure_drives(self, now: int) -> None:
        """Compare the mean effort of the last period with its mean command."""
        states = self._recent_states
        self._recent_states = []
        commands = [command.values[0] for command in self._commands.read(now)]
        was_active = self._was_active
        is_active = self.is_active
        self._was_active = is_active
        source = self._models.blend.source
        if not (is_active and states and commands and isinstance(source, LearnedFeedforward)):
            return
        if was_active and not self._effort_problem:
            q, qd, effort = np.mean(states, axis=0)
            source.measure_drives(q, qd, self._torque(effort) - np.mean(commands, axis=0))
        else:  # part of this period came before the enable, or the effort is in doubt
            source.forget_drives()

    def _learn(self, sample: Array) -> None:
        """Take a `sample` (4, joints) of q, qd, qdd and the effort in the states' unit."""
        sample[3] = self._torque(sample[3])
        blend = self._models.blend
        health = self.node.health
        if not sample[3].any():  # learning this would take away the arm's support
            health.warn("online", f"{self.node.states.topic} has zero effort: not learning")
        elif self._collected is not None:
            self._collect_sample(sample, self._collected)
        elif isinstance(blend.source, LearnedFeedforward):
            self._update(blend.source, sample)
        else:
            health.warn("online", f"online has no effect on the model {blend.name}")

    def _update(self, source: LearnedFeedforward, sample: Array) -> None:
        trusted = [sample]
        if self._robot.is_real:
            # With a URDF a payload is weighed, so any other outlier is a contact.
            weighs_payloads = bool(source.model.urdf and self._robot.urdf)
            innovation = source.innovation(sample)
            trusted = self._contacts.admit(sample, innovation, only_expected=weighs_payloads)
        for admitted in trusted:
            source.learn(admitted)
            self._updates += 1
            self._adapted.add(self._models.blend.name)

    def _seconds_of(self, collected: list[Array]) -> float:
        return len(collected) * max(self._window, self._robot.dt)

    def _collect_sample(self, sample: Array, collected: list[Array]) -> None:
        """Once there are enough, they become the data of the learning methods."""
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
        self._collected = []
        self._wanted_seconds = self.learn_seconds
        self._was_asked = True
        self._sampler.reset()
        response.success = True
        response.message = f"collecting for {self.learn_seconds:g} s"
        return response

    def _reset(self, request: Any, response: Any) -> Any:
        name = self._models.model
        self._models.store.forget_updates(name)
        self._adapted.discard(name)
        self._models.reload()
        response.success = True
        response.message = f"{name} is as it was fitted"
        return response
