"""The simulated planar arm, driven by its learned inverse."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.kinematics.arm_control import SmoothMotion, arm_and_model, goal_pose, tour
from learning_control.logs.log import joint_names
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.description import planar_chain_urdf
from learning_control.plots.arm_scene import arm_shapes, backdrop
from learning_control.plots.shapes import GREEN, Shape, upright

CONTROLLERS = ("distal", "direct", "manual")
FARTHEST_TARGET = 1e6  # m; markers hold single-precision numbers
_RESTING_SPEED = 0.01  # rad/s, at which the tip is within a fraction of a mm of where it ends
_TRACE_SECONDS = 2.0  # of the tip's path that is drawn
_TRACE_WIDTH = 0.006  # of the arm's reach


def _slider(low: float, high: float) -> Setting[float]:
    """The setting for one joint's angle, which starts in the middle of its range."""
    return Setting((low + high) / 2, "The angle in manual, in rad.", limits=(low, high), live=True)


class ArmController(DrawingNode):
    """Moves a simulated planar arm to targets, by a learned inverse or by sliders."""

    NAME = "arm_controller"
    rate = 50.0

    controller = Setting("distal", "What chooses the joints.", choices=CONTROLLERS, live=True)
    joint1 = _slider(-math.pi / 2, math.pi / 2)
    joint2 = _slider(0, math.pi)
    joint3 = _slider(0, math.pi)
    refine = Setting(True, "Polish the distal answer through the forward model.", live=True)
    tour = Setting(True, "Visit targets round the workspace. A target ends it.", live=True)
    speed = Setting(2.5, "The joints' top speed in rad/s.", limits=(0.1, 10), live=True)
    dwell = Setting(1.0, "Seconds at each stop of the tour.", limits=(0, 10), live=True)
    links = Setting((), "Lengths in m of another arm, which is learned at the start.")
    model = Setting("", "A file from `study arm --save`; by default the shipped one.")
    simulated = Setting(True, "Lets the page change this graph.")

    targets = Input(
        PointStamped, "target", "Where to put the tip: (x, z), or (x, y) if z is 0.", reliable=True
    )
    clicks = Input(
        PointStamped, "/clicked_point", "The same, from RViz's Publish Point.", reliable=True
    )
    states = Output(JointState, "joint_states", "Positions and velocities.", exclusive=True)
    error = Output(Float64, "error", "The tip's distance from the target in m.")
    plotted_error = Output(Float64, "plot/error", "The same in mm, for plots.")
    description = Output(String, "robot_description", "The arm's URDF.", latched=True)

    def setup(self) -> None:
        self._arm, self._inverse = arm_and_model(self.links, self.model, self._log_stage)
        self._names = joint_names(len(self._arm.links))
        lower, upper = self._inverse.encoding.lower, self._inverse.encoding.upper
        ranges = list(zip(lower.tolist(), upper.tolist(), strict=True))
        self._declare_sliders(ranges)
        urdf = planar_chain_urdf("arm", self._arm.links.tolist(), ranges)
        self.description.publish(String(data=urdf))
        self._backdrop = backdrop(self._arm, self._inverse.tip(self._inverse.anchors))
        self._motion = SmoothMotion(self._sliders())
        self._trace: deque[Array] = deque(maxlen=round(_TRACE_SECONDS * self.rate))
        self._rest_error: float | None = None  # m, when it last rested at a reachable target
        self._stops = tour(self._inverse)
        self._aim(next(self._stops))

    def start(self) -> None:
        self._writer = JointWriter(self.states, self._names)

    def step(self, now: int) -> None:
        self._take_target()
        motion = self._motion
        dt = 1 / self.rate
        is_manual = self.controller == "manual"
        motion.step(self._sliders() if is_manual else self._goal, self.speed, dt)
        self._writer.publish(now, position=motion.position, velocity=motion.velocity)
        self._trace.append(self._arm.tip(motion.position))

        error = self._tip_error()
        self.error.publish(Float64(data=error))
        self.plotted_error.publish(Float64(data=1000 * error))
        if not (self._reachable or is_manual):
            x, y = self._target
            self.health.warn("reach", f"({x:.3g}, {y:.3g}) is out of reach; using the nearest pose")

        is_at_rest = abs(motion.velocity).max() < _RESTING_SPEED
        if is_at_rest and self._reachable:
            self._rest_error = error
        if is_at_rest and self.tour and not is_manual:
            self._rested_for += dt
            if self._rested_for > self.dwell:
                self._aim(next(self._stops))

    def changed(self, name: str) -> None:
        if name in ("controller", "refine"):
            self._aim(self._target)
            self._rest_error = None

    def status(self) -> dict[str, Any]:
        status = {
            "controller": self.controller,
            "error_mm": round(1000 * self._tip_error(), 2),
            "reachable": self._reachable,
        }
        if self._rest_error is not None:
            status["rest_error_mm"] = round(1000 * self._rest_error, 2)
        return status

    def shapes(self) -> Iterable[Shape]:
        yield from self._backdrop
        trace = upright(np.array(self._trace))
        yield Shape("trace", "line", trace, _TRACE_WIDTH * self._arm.reach, GREEN)
        yield from arm_shapes(self._arm, self._motion.position, self._target)

    def _declare_sliders(self, ranges: list[tuple[float, float]]) -> None:
        """Another arm has other joints and ranges than the three that the class declares."""
        if "joint3" not in self._names:
            self.undeclare_parameter("joint3")
        for name, (low, high) in zip(self._names, ranges, strict=True):
            slider = _slider(low, high)
            angle = slider.default
            if name in self.settings.given and hasattr(self, name):
                angle = slider.convert(name, getattr(self, name))
            self.settings.declare(name, slider, angle)

    def _sliders(self) -> Array:
        return np.array([getattr(self, name) for name in self._names])

    def _take_target(self) -> None:
        """Aim at the last valid target that has come, which ends the tour."""
        target = None
        for message in (*self.clicks.take(), *self.targets.take()):
            try:
                target = _planar_point(message)
            except InputError as error:
                self.health.warn("target", f"refused a target: {error}")
        if target is not None:
            if self.tour:
                self.change("tour", False)
            self._aim(target)

    def _aim(self, target: Array) -> None:
        controller = "direct" if self.controller == "direct" else "distal"
        self._goal, self._reachable = goal_pose(self._inverse, target, controller, self.refine)
        self._target = target
        self._rested_for = 0.0
        if self._reachable:
            self.health.clear("reach")

    def _tip_error(self) -> float:
        return math.dist(self._arm.tip(self._motion.position), self._target)

    def _log_stage(self, stage: str, fraction: float) -> None:
        self.get_logger().info(f"learning the arm: {stage}, {fraction:.0%}")


def _planar_point(message: PointStamped) -> Array:
    """The point (2,) in the arm's plane. That is x and z, but RViz's clicks lie in x and y."""
    point, frame = message.point, message.header.frame_id
    if frame not in ("", FRAME):
        raise InputError(f"it is in the frame {frame!r}; give it in {FRAME!r}")
    if not math.hypot(point.x, point.y, point.z) < FARTHEST_TARGET:
        raise InputError("it holds NaN, infinity or a number past a million; give metres")
    return np.array([point.x, point.z or point.y])
