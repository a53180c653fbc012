"""What the user sees of the control loop: a line in the terminal, plots and the robot."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.messages import PLOT_PERIOD, JointWriter, Throttle, doubles
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.streams import JointStream, reference_stream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plants.visuals import Visuals
from learning_control.plots import tracking_scene
from learning_control.plots.shapes import Shape, Solid
from learning_control.storage.resources import find_file
from learning_control.terminal import printable

# In samples at 50 Hz.
_ERROR_WINDOW = 100  # one round of the classic task, so that its RMS is steady
_TRACE_LENGTH = 25  # half a second behind the tip
_IDLE_STRIDE = 5  # unwatched, it need only keep up with its queues
_PRINT_SECONDS = 1.0
_OUTSIDE_DEPTH = 512  # half a second at 1 kHz, since an idle monitor steps ten times in one


class OutsideController(Part):
    """What the monitor reads when a node that is not ours takes the place of pd_feedback.

    Such a node publishes nothing for plots, so this takes the robot's own topics instead.
    """

    states = Input(
        JointState,
        "{state_topic}",
        "Read once a controller runs that does not publish `plot/actual`.",
        depth=_OUTSIDE_DEPTH,
        on_demand=True,
    )
    references = Input(
        JointTrajectory, "reference", "Likewise.", depth=_OUTSIDE_DEPTH, on_demand=True
    )
    commands = Input(
        JointState, "effort_command", "Likewise.", depth=_OUTSIDE_DEPTH, on_demand=True
    )

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        states = OutsideController.states.open(node, node.host)
        references = OutsideController.references.open(node, node.host)
        self._states = JointStream(states, robot.names, ["position"], node.health)
        self._references = reference_stream(references, robot.names, node.health)
        self._commands = OutsideController.commands.open(node, node.host)
        self._no_effort = np.zeros(len(robot.names))
        self._plots = Throttle(PLOT_PERIOD)
        self._count = 0
        self._counted_since = node.host.steady_time()

    def samples(self, now: int) -> Iterator[tuple[int, Array, Array]]:
        """50 a second: the time in ns, and the actual and the desired (2, joints) of q and 0."""
        self._count += len(self._commands.take_with_receipt(raw=True))
        for moment, state in self._states.read(now):
            if self._plots.is_due(moment) and (reference := self._references.at(moment, now)):
                actual = np.array([state[0], self._no_effort])
                desired = np.array([reference.values[0], self._no_effort])
                yield moment, actual, desired

    def take_rate(self) -> float:
        """Its commands a second since the last call."""
        clock = self.node.host.steady_time()
        seconds = clock - self._counted_since
        rate = self._count / seconds if seconds > 0 else 0.0
        self._count = 0
        self._counted_since = clock
        return float(rate)


class StatusLine:
    """The line in the terminal. After a swap of models, it recalls the last one's error.

    Args:
        quantity: What the error is of: tip or joint.
        unit: The error's.

    Attributes:
        figures: The last that the other nodes have reported on /diagnostics, by name.
    """

    def __init__(self, quantity: str, unit: str) -> None:
        self.figures: dict[str, str] = {}
        self._quantity = quantity
        self._unit = unit
        self._last_model: str | None = None
        self._last_error = 0.0
        self._comparison = ""

    def show(self, error: float) -> None:
        """Print it with this RMS `error`, if commands are being sent."""
        model = self.figures.get("model")
        if self._last_model and model != self._last_model:
            before = f"{self._last_error:.2f} {self._unit}"
            self._comparison = f" | before, with {self._last_model}: {before}"
        self._last_model = model
        self._last_error = error

        rate = float(self.figures.get("rate_hz", 0))
        if not rate:
            return
        line = f"{rate:4.0f} Hz | {self._quantity} error {error:6.2f} {self._unit} RMS"
        line += f" | model {model or '?'}"
        for activity in ("collecting", "loading"):
            if self.figures.get(activity) == "True":
                line += f" ({activity})"
        if self.figures.get("enabled") == "False":
            line += " (stopped)"
        print(printable(line + self._comparison), flush=True)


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
        robot = Robot(self)
        names, model = robot.names, robot.model
        self._robot = robot
        self._actual = JointStream(self.actual, names, ["position"], self.health, ["effort"])
        self._desired = JointStream(self.desired, names, ["position"], self.health, ["effort"])
        self._bounds: list[JointStream] = []  # the upper and the lower, once they are opened
        self._outside: OutsideController | None = None
        self._feedback = JointWriter(self.feedback, names)

        self._errors: deque[float] = deque(maxlen=_ERROR_WINDOW)
        self._line = StatusLine("tip", "mm") if model else StatusLine("joint", "mrad")
        self._printed_at = -math.inf

        self._visuals = None
        if isinstance(model, UrdfModel):
            self._visuals = Visuals(find_file(robot.urdf), model)
        home = model.home if model else np.zeros(len(names))
        self._place(home, home)
        self._reach = float(np.linalg.norm(np.diff(self._skeleton, axis=0), axis=1).sum())
        self._path: deque[Array] = deque(maxlen=_ERROR_WINDOW + _TRACE_LENGTH)  # the desired tip's
        self._trace: deque[Array] = deque(maxlen=_TRACE_LENGTH)  # the actual tip's
        self._two_sigma = np.zeros(0)

    def step(self, now: int) -> None:
        for moment, actual in self._actual.read(now):
            desired = self._desired.at(moment, now, self.deadline)
            if desired and desired.time == moment:
                self._compare(moment, actual, desired.values)
        is_ours = self._actual.fresh(now)
        outside = None if is_ours else self._outside
        if outside:
            for moment, actual, wanted in outside.samples(now):
                self._compare(moment, actual, wanted)

        self._read_reports()
        if is_ours or outside:
            self._print_when_due(outside)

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
        if self._robot.model is None:
            return []
        reach = self._reach
        visuals = self._visuals
        scene: list[Shape | Solid] = []
        scene += tracking_scene.path_shapes(np.array(self._path), np.array(self._trace), reach)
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
        name = "tip_error_mm" if self._robot.model else "joint_error_mrad"
        return {name: round(self._rms(), 3)}

    def _place(self, pose: Array, desired_pose: Array) -> None:
        self._pose = pose
        self._desired_pose = desired_pose
        self._skeleton = self._points(pose)
        self._desired_skeleton = self._points(desired_pose)

    def _points(self, q: Array) -> Array:
        """Those from the base to the tip. Without a model, the pose itself stands for the tip."""
        model = self._robot.model
        return model.skeleton(q) if model else q[None]

    def _compare(self, moment: int, actual: Array, desired: Array) -> None:
        """Each is (2, joints) of position and effort: the command, or the feedforward."""
        self._place(actual[0], desired[0])
        tip, desired_tip = self._skeleton[-1], self._desired_skeleton[-1]
        self._trace.append(tip)
        self._path.append(desired_tip)
        error = 1000 * math.dist(tip, desired_tip)  # mm or mrad
        self._errors.append(error)
        if self.error.subscribers:
            self.error.publish(Float64(data=error))
        if self.feedback.subscribers:
            self._feedback.publish(moment, effort=actual[1] - desired[1])

    def _read_reports(self) -> None:
        for report in self.reports.take():
            for status in report.status:
                if status.hardware_id == self.get_namespace():
                    self._line.figures |= {value.key: value.value for value in status.values}

    def _print_when_due(self, outside: OutsideController | None) -> None:
        clock = self.host.steady_time()
        if not self._errors or clock <= self._printed_at + _PRINT_SECONDS:
            return
        self._printed_at = clock
        if outside:
            self._line.figures |= {"rate_hz": str(outside.take_rate()), "enabled": "True"}
        self._line.show(self._rms())

    def _follow_band(self, now: int) -> None:
        """It subscribes this late, since the variance is computed only for a subscriber."""
        if not self._bounds:
            for source in (Monitor.upper, Monitor.lower):
                inbox = source.open(self, self.host)
                self._bounds.append(JointStream(inbox, self._robot.names, ["effort"], self.health))
        upper, lower = (bound.read_newest(now) for bound in self._bounds)
        if upper and lower and upper.time == lower.time:
            self._two_sigma = (upper.values[0] - lower.values[0]) / 2
            both_signs = np.column_stack([self._two_sigma, -self._two_sigma]).ravel()
            self.band.publish(Float64MultiArray(data=doubles(both_signs)))

    def _rms(self) -> float:
        return float(np.sqrt(np.mean(np.square(self._errors))))
