"""What the user sees of the control loop."""

import math
from collections import deque
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from learning_control.arrays import Array
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.robot import Robot
from learning_control.plots.shapes import Shape
from learning_control.plots.tracking_scene import tracking_scene, uncertainty_halos
from learning_control.terminal import printable

# At 50 Hz, 100 samples span one classic task.
_WINDOW, _TRACE = 100, 25
_IDLE_STRIDE = 5


class Monitor(DrawingNode):
    """Prints the rate, the tracking error and the model each second, and draws the robot."""

    NAME = "monitor"
    PARTS = (Robot,)
    rate: Any = 50.0

    actual = Input(JointState, "plot/actual", "The robot.", depth=32)
    desired = Input(JointState, "plot/desired", "The reference of the same tick.", depth=32)
    upper = Input(JointState, "plot/upper", "For the halos, once they are drawn.", on_demand=True)
    lower = Input(JointState, "plot/lower", "Likewise.", on_demand=True)
    reports = Input(DiagnosticArray, "/diagnostics", "The rate and the model.", depth=64)
    error = Output(Float64, "plot/error", "Tip error in mm (without a URDF, joint error in mrad).")

    def setup(self) -> None:
        robot = Robot(self)
        self._robot_model = model = robot.model
        self._actual, self._desired = (
            JointStream(inbox, robot.names, ["position"], self.health)
            for inbox in (self.actual, self.desired)
        )
        self._names = robot.names
        self._bounds: list[JointStream] = []
        self._skeleton = self._points(model.home if model else np.zeros(len(robot.names)))
        self._reach = float(np.linalg.norm(np.diff(self._skeleton, axis=0), axis=1).sum())
        self._path: deque[Array] = deque(maxlen=_WINDOW + _TRACE)
        self._trace: deque[Array] = deque(maxlen=_TRACE)
        self._errors: deque[float] = deque(maxlen=_WINDOW)
        self._figures: dict[str, str] = {}
        self._model, self._before, self._printed, self._last_rms = "", "", -math.inf, 0.0
        self._band = np.zeros(0)

    def step(self, now: int) -> None:
        for moment, (q,) in self._actual.read(now):
            if (desired := self._desired.at(moment, now, self.deadline)) and desired.time == moment:
                self._skeleton = self._points(q)
                self._trace.append(self._skeleton[-1])
                self._path.append(self._points(desired.values[0])[-1])
                self._errors.append(1000 * math.dist(self._trace[-1], self._path[-1]))
                if self.error.subscribers:
                    self.error.publish(Float64(data=self._errors[-1]))
        for report in self.reports.take():
            for status in report.status:
                if status.hardware_id == self.get_namespace():
                    self._figures |= {value.key: value.value for value in status.values}
        if self._errors and self._actual.fresh(now) and self.host.steady_time() > self._printed + 1:
            self._print()
        # Unwatched, it need only keep up with its queues.
        is_watched = self.markers.subscribers or self.error.subscribers
        self.stride = 1 if is_watched else _IDLE_STRIDE

    def shapes(self) -> list[Shape]:
        if self._robot_model is None:
            return []
        path, trace = np.array(self._path), np.array(self._trace)
        scene = tracking_scene(self._skeleton, path, trace, self._reach)
        self._bounds = self._bounds or [
            JointStream(source.open(self, self.host), self._names, ["effort"], self.health)
            for source in (Monitor.upper, Monitor.lower)
        ]
        upper, lower = (bound.read_newest(self.host.now) for bound in self._bounds)
        if upper and lower and upper.time == lower.time:
            self._band = (upper.values[0] - lower.values[0]) / 2
        return scene + uncertainty_halos(self._skeleton, self._band, self._reach)

    def status(self) -> dict[str, Any]:
        if not self._errors:
            return {}
        name = "tip_error_mm" if self._robot_model else "joint_error_mrad"
        return {name: round(self._rms(), 3)}

    def _points(self, q: Array) -> Array:
        return self._robot_model.skeleton(q) if self._robot_model else q[None]

    def _rms(self) -> float:
        return float(np.sqrt(np.mean(np.square(self._errors))))

    def _print(self) -> None:
        what, unit = ("tip", "mm") if self._robot_model else ("joint", "mrad")
        model, rms = self._figures.get("model", "?"), self._rms()
        if model != self._model and self._model not in ("", "?"):
            self._before = f" | before, with {self._model}: {self._last_rms:.2f} {unit}"
        self._model, self._last_rms, self._printed = model, rms, self.host.steady_time()
        doing = [word for word in ("collecting", "loading") if self._figures.get(word) == "True"]
        doing += ["stopped"] if self._figures.get("enabled") == "False" else []
        rate = float(self._figures.get("rate_hz", 0))
        if rate:
            line = f"{rate:4.0f} Hz | {what} error {rms:6.2f} {unit} RMS | model {model}"
            print(
                printable(line + "".join(f" ({word})" for word in doing) + self._before), flush=True
            )
