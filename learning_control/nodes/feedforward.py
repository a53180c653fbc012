"""The feedforward node."""

import time
from typing import Any

import numpy as np
from rclpy.task import Future
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.control.feedforward import Learned
from learning_control.control.sampler import MEASURED_WINDOW, SIMULATED_WINDOW, Sampler
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input
from learning_control.nodes.torque_loop.predicting import PredictingNode
from learning_control.nodes.torque_loop.robot_node import NUMBERS
from learning_control.storage.resources import find_file


class Feedforward(PredictingNode):
    """Predicts the torque of each reference, with its variance. The service `~/save` stores the
    learned model in use.
    """

    NAME = "feedforward"

    online = Setting(False, "Keep learning from the robot's states.", live=True)
    collect = Setting(
        0.0, "Seconds of motion to take as `data`; then gpr replaces nominal.", limits=(0, 300)
    )
    effort_scale = Setting(NUMBERS, "N m for each unit of the states' effort, such as amperes.")
    save_path = Setting("", "Where `~/save` writes; by default a new file in the working folder.")

    active = Input(Bool, "active", "Nothing is learned while this is false.", latched=True)

    def setup(self) -> None:
        super().setup()
        fields = ["position", "velocity", "effort"]
        self._measured = JointStream(self.states, self.names, fields, self.health)
        self._scale = self.per_joint("effort_scale", self.effort_scale, 1.0)
        self._window = MEASURED_WINDOW if self.hardware else SIMULATED_WINDOW
        self._sampler = Sampler(self._window)
        self._collected: list[Array] | None = [] if self.collect and not self.data else None
        self._saving: Background[str] = Background()
        self._saved: Any = None
        self._updates = 0
        self.create_service(Trigger, "~/save", self._save)

    def step(self, now: int) -> None:
        super().step(now)
        if self._saving.busy:
            self._finish_saving()
        elif self.online or self._collected is not None:
            self._learn(now)

    def status(self) -> dict[str, Any]:
        collecting = self._collected is not None
        return {**super().status(), "updates": self._updates, "collecting": collecting}

    def _learn(self, now: int) -> None:
        states, active = self._measured.read(now), self.active.newest()
        if active is not None and not active.data:
            self._sampler.reset()
            return
        for moment, state in states:
            sample = self._sampler.add(moment, state)
            if sample is None:
                continue
            sample[3] *= self._scale
            if not sample[3].any():  # learning this would take away the arm's support
                self.health.warn("online", f"{self._measured.topic} has zero effort: not learning")
            elif self._collected is not None:
                self._keep(sample, self._collected)
            elif isinstance(self.blend.source, Learned):
                self.blend.source.learn(sample)
                self._updates += 1
            else:
                self.health.warn("online", f"online has no effect on the model {self.blend.name}")

    def _keep(self, sample: Array, collected: list[Array]) -> None:
        collected.append(sample)
        if self.store and len(collected) * max(self._window, self.dt) >= self.collect:
            q, qd, qdd, effort = np.array(collected).transpose(1, 0, 2)
            self.store.data = Log(q, qd, qdd, effort, names=self.names)
            self._collected = None
            if self.model == "nominal":
                self.change("model", "gpr")

    async def _save(self, request: Any, response: Any) -> Any:
        source = self.blend.source
        if not isinstance(source, Learned):
            response.message = f"{self.blend.name} is not a learned model"
            return response
        path = find_file(self.save_path or time.strftime("model_%Y%m%d_%H%M%S.npz")).absolute()

        def write() -> str:
            source.model.save(path)
            return str(path)

        self._saved = Future()
        self._saving.request(write)
        response.success, response.message = await self._saved
        return response

    def _finish_saving(self) -> None:
        try:
            if path := self._saving.poll():
                self._saved.set_result((True, path))
        except InputError as error:
            self._saved.set_result((False, str(error)))
