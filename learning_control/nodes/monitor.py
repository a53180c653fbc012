"""What the user sees of the control loop."""

import math
from collections import deque
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray

from learning_control.arrays import Array
from learning_control.nodes.parts.feedback.outside_controller import OutsideController
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.messages import JointWriter, doubles
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plants.visuals import Visuals
from learning_control.plots import tracking_scene
from learning_control.plots.shapes import Shape, Solid
from learning_control.storage.resources import find_file
from learning_control.terminal import printable

# At 50 Hz, 100 samples span one classic task.
_WINDOW, _TRACE = 100, 25
_IDLE_STRIDE = 5


class Monitor(DrawingNode):
    """Prints the rate, the tracking error and the model each second, and draws the robot."""

    NAME = "monitor"
    PARTS = (Robot, OutsideController)
    rate: Any = 50.0

    actual = Input(JointState, "plot/actual", "The robot.", depth=32)
    desired = Input(JointState, "plot/desired", "The reference of the same tick.", depth=32)
    upper = Input(JointState, "plot/upper", "For the band, once it is watched.", on_demand=True)
    lower = Input(JointState, "plot/lower", "Likewise.", on_demand=True)
    reports = Input(DiagnosticArray, "/diagnostics", "The rate and the model.", depth=64)
    error = Output(Float64, "plot/error", "Tip error in mm (without a URDF, joint error in mrad).")
    feedback = Output(
        JointState, "plot/feedback", "The command minus the feedforward, as `effort`."
    )
    band = Output(Float64MultiArray, "plot/band", "The torque's +2σ and -2σ, joint after joint.")

    def setup(self) -> None:
        self._robot = robot = Robot(self)
        self._outside: OutsideController | None = None
        self._robot_model = model = robot.model
        self._actual, self._desired = (
            JointStream(inbox, robot.names, ["position"], self.health, ["effort"])
            for inbox in (self.actual, self.desired)
        )
        self._names = robot.names
        self._bounds: list[JointStream] = []
        self._feedback = JointWriter(self.feedback, robot.names)
        self._visuals = None
        if isinstance(model, UrdfModel):
            self._visuals = Visuals(find_file(robot.urdf), model)
        self._pose = self._desired_pose = model.home if model else np.zeros(len(robot.names))
        self._skeleton = self._desired_skeleton = self._points(self._pose)
        self._reach = float(np.linalg.norm(np.diff(self._skeleton, axis=0), axis=1).sum())
        self._path: deque[Array] = deque(maxlen=_WINDOW + _TRACE)
        self._trace: deque[Array] = deque(maxlen=_TRACE)
        self._errors: deque[float] = deque(maxlen=_WINDOW)
        self._figures: dict[str, str] = {}
        self._model, self._before, self._printed, self._last_rms = "", "", -math.inf, 0.0
        self._two_sigma = np.zeros(0)

    def step(self, now: int) -> None:
        for moment, actual in self._actual.read(now):
            if (desired := self._desired.at(moment, now, self.deadline)) and desired.time == moment:
                self._compare(moment, actual, desired.values)
        is_outside = self._outside is not None and not self._actual.fresh(now)
        if self._outside and is_outside:
            for sample in self._outside.samples(now):
                self._compare(*sample)
        for report in self.reports.take():
            for status in report.status:
                if status.hardware_id == self.get_namespace():
                    self._figures |= {value.key: value.value for value in status.values}
        is_running = is_outside or self._actual.fresh(now)
        if self._errors and is_running and self.host.steady_time() > self._printed + 1:
            if self._outside and is_outside:
                self._figures |= {"rate_hz": str(self._outside.take_rate()), "enabled": "True"}
            self._print()
        # Unwatched, it need only keep up with its queues.
        shows_band = self.markers.subscribers or self.band.subscribers
        if shows_band:
            self._follow_band(now)
        is_watched = shows_band or self.error.subscribers or self.feedback.subscribers
        self.stride = 1 if is_watched else _IDLE_STRIDE

    def check_health(self) -> None:
        if self._outside or self.count_publishers(self._actual.topic):
            return
        if self.count_publishers(self.resolve_topic_name("effort_command")):
            self._outside = OutsideController(self, self._robot)

    def shapes(self) -> list[Shape | Solid]:
        if self._robot_model is None:
            return []
        reach, visuals = self._reach, self._visuals
        scene: list[Shape | Solid] = [
            *tracking_scene.path_shapes(np.array(self._path), np.array(self._trace), reach)
        ]
        if visuals:
            scene += tracking_scene.solid_arm(visuals, self._pose, self._desired_pose, reach)
        if not (visuals and visuals.is_whole):
            scene += tracking_scene.stick_ghost(self._skeleton, self._desired_skeleton, reach)
            scene += tracking_scene.stick_arm(self._skeleton, reach)
            scene += tracking_scene.uncertainty_halos(self._skeleton, self._two_sigma, reach)
        return scene

    def status(self) -> dict[str, Any]:
        if not self._errors:
            return {}
        name = "tip_error_mm" if self._robot_model else "joint_error_mrad"
        return {name: round(self._rms(), 3)}

    def _compare(self, moment: int, actual: Array, desired: Array) -> None:
        """Each is (2, joints) of position and effort: the command, or the feedforward."""
        self._pose, self._desired_pose = actual[0], desired[0]
        self._skeleton, self._desired_skeleton = self._points(actual[0]), self._points(desired[0])
        self._trace.append(self._skeleton[-1])
        self._path.append(self._desired_skeleton[-1])
        self._errors.append(1000 * math.dist(self._trace[-1], self._path[-1]))
        if self.error.subscribers:
            self.error.publish(Float64(data=self._errors[-1]))
        if self.feedback.subscribers:
            self._feedback.publish(moment, effort=actual[1] - desired[1])

    def _follow_band(self, now: int) -> None:
        """It subscribes this late, since the variance is computed only for a subscriber."""
        self._bounds = self._bounds or [
            JointStream(source.open(self, self.host), self._names, ["effort"], self.health)
            for source in (Monitor.upper, Monitor.lower)
        ]
        upper, lower = (bound.read_newest(now) for bound in self._bounds)
        if upper and lower and upper.time == lower.time:
            self._two_sigma = (upper.values[0] - lower.values[0]) / 2
            both_signs = np.outer(self._two_sigma, (1.0, -1.0)).ravel()
            self.band.publish(Float64MultiArray(data=doubles(both_signs)))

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
