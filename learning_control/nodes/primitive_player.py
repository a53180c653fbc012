"""A taught motion as the source of the reference."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.nodes.parts.reference.contact import ContactSensing, TermStore
from learning_control.nodes.parts.reference.task_space import TaskSpace
from learning_control.nodes.parts.reference.task_topics import TaskTopics
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import PLOT_PERIOD, ReferenceWriter, Throttle, doubles
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plots.primitive_scenes import (
    bounds_shape,
    demonstration_shapes,
    end_shapes,
    obstacle_shape,
)
from learning_control.plots.shapes import Shape, upright
from learning_control.primitives import PoseDMP, RhythmicDMP, load_primitive
from learning_control.primitives.basis import periodic_path, positions_at
from learning_control.primitives.examples import reaching
from learning_control.primitives.playback import (
    ArmPlayback,
    PlaybackStage,
    PredictivePlayback,
    TipSpace,
    ToolSpace,
    space_for,
)
from learning_control.primitives.teaching import AnyPrimitive
from learning_control.storage.resources import find_file

_POLL_PERIOD = SECOND // 100  # for goals, obstacles and forces: as often as it plans
# An arm plans this long after each poll, since the observer and the plots fill the poll's own tick.
_PLANNING_DELAY = 3 * SECOND // 1000
_STANDBY_STRIDE = 100  # ticks from step to step, while it has nothing to do
_APPROACH_CHECKS = 100  # poses on the way to the start, at which the torque is checked
_DRAWN_PHASES = np.linspace(0, 1, 41)  # of each demonstration: enough for a smooth line


class PrimitivePlayer(DrawingNode):
    """Plays a primitive within the robot's limits, and takes goals and obstacles as it runs. With
    a contact, the service `~/save_terms` saves what it has learned.
    """

    NAME = "primitive_player"
    PARTS = (Robot, LimitSettings, TaskSpace, TaskTopics, ContactSensing, TermStore)

    primitive = Setting("reach", "A file from `teach`.", choices=("reach", "place"), or_file=True)
    playing = Setting(True, "If false, the motion pauses. A real arm starts so.", live=True)
    repeat = Setting(True, "Go back to the start and play again.", live=True)
    speed = Setting(
        1.0, "Against the taught speed, from the next play.", limits=(0.1, 2), live=True
    )
    obstacle_radius = Setting(0.1, "In m or rad; 0 is no obstacle.", limits=(0, 0.5), live=True)
    tolerance = Setting(
        0.1, "The lag in m or rad from which the phase waits.", limits=(0.005, 3), live=True
    )
    approach_speed = Setting(1.0, "On the way to the start, in m/s or rad/s.", limits=(0.01, 10))
    constrained = Setting(True, "Keep to limits and avoid the obstacle, which needs DAQP.")
    look_ahead = Setting(0.0, "How early each point is published, in s.", limits=(0, 0.2))
    standby = Setting(
        False,
        "Leave the reference to `trajectory_publisher`. It changes only while nothing is tracked.",
        live=True,
    )

    states = Input(JointState, "{state_topic}", "The position to start from and to wait for.")
    active = Input(Bool, "active", "While false, the reference is the position.", latched=True)
    reference = Output(JointTrajectory, "reference", "One point for each tick.")
    activity = Output(Bool, "primitive_active", "True unless it is on standby.", latched=True)
    weights = Output(Float64MultiArray, "plot/weights", "Of the demonstrations, at 50 Hz.")

    def setup(self) -> None:
        self._robot = robot = Robot(self)
        self._limits = LimitSettings(self, robot)
        self._states = JointStream(self.states, robot.names, ["position"], self.health)
        self._writer = ReferenceWriter(self.reference, robot.names)
        self._polls = Throttle(_POLL_PERIOD)
        self._reports = Throttle(PLOT_PERIOD)
        self._is_tracked = False  # whether the controller follows our reference
        self._load_error = ""
        try:
            self._load()
        except InputError as error:
            if not self.standby:
                raise
            self._load_error = str(error)  # the rest of the launch is of use without this node
        self.changed("standby")

    def check(self, name: str, value: Any) -> None:
        if name == "standby" and value != self.standby:
            if self._load_error:
                raise InputError(f"this arm cannot play it: {self._load_error}")
            if self._is_controller_active():
                raise InputError("stop the controller first")
        elif name == "playing" and value:
            if self.standby:
                raise InputError("it is on standby; stop the controller, and set standby false")
            if self._robot.is_real:
                self._require_ready_to_play()

    def changed(self, name: str) -> None:
        if name == "standby":
            self._is_tracked = False
            self.stride = _STANDBY_STRIDE if self.standby else 1
            self.activity.publish(Bool(data=not self.standby))
        if self._load_error:
            return
        task = self._playback.task
        task.obstacle_radius = self.obstacle_radius
        task.speed = self.speed
        task.repeat = self.repeat
        task.tolerance = self.tolerance
        task.travel_speed = self.approach_speed
        self._playback.task_changed()

    def interrupted(self, cause: str) -> None:
        if not self.standby:
            super().interrupted(cause)
        self._is_tracked = False

    def step(self, now: int) -> None:
        if self.standby:
            self._stand_by()
            return
        self._states.read(now)
        if self._polls.is_due(now):
            self._poll(now)
        is_active = self._is_controller_active()
        is_fresh = self._states.fresh(now)
        if self._is_tracked and is_active:
            may_play = is_fresh and self.playing and self._sensing.is_fresh(now)
            measured = self._states.values[0] if may_play else None
            for _ in range(self.elapsed_ticks):  # a late loop must not slow the motion
                state = self._playback.step(measured)
            if self._reports.is_due(now):
                self._report(now, is_fresh)
        elif is_fresh:
            state = self._playback.rest_at(self._states.values[0])
            if isinstance(self._playback, ArmPlayback):
                self._playback.defer((_PLANNING_DELAY - now) % _POLL_PERIOD // self.period - 1)
            self._is_tracked = is_active
            if self._robot.is_real and self.playing:
                self.change("playing", False)  # enabling a real arm must not set it moving
        else:
            self._is_tracked = False
            return
        self._writer.publish(now + round(self.look_ahead * SECOND), state)

    def check_health(self) -> None:
        self._robot.place_other_joints(self._states)

    def status(self) -> dict[str, Any]:
        if self.standby:
            return {"standby": True}
        playback = self._playback
        status: dict[str, Any] = {
            "standby": False,
            "ready": self._is_tracked and self._sensing.is_fresh(self.host.now),
            "stage": playback.stage.value,
            "plays": playback.plays,
        }
        if isinstance(playback, ArmPlayback):
            status["ended"] = playback.has_ended
            if playback.practice:
                status |= playback.practice.figures()
        return status

    def shapes(self) -> Iterable[Shape]:
        if self.standby:
            return
        task = self._playback.task
        yield from self._fixed_shapes
        start, goal = self._tip_places(task.start[None]), self._tip_places(task.goal[None])
        yield from end_shapes(start, goal, is_arm=isinstance(self._playback, ArmPlayback))
        if task.obstacle is None:
            return
        if isinstance(self._playback, ArmPlayback):
            yield obstacle_shape(task.obstacle.reshape(-1, 3), task.obstacle_radius)
        elif isinstance(self._playback.space, TipSpace):
            yield obstacle_shape(upright(task.obstacle), task.obstacle_radius)

    def _load(self) -> None:
        """Build the playback, and all that depends on the primitive."""
        robot, limits = self._robot, self._limits
        self._term_store: TermStore | None = None
        if robot.is_real and not self.constrained:
            raise InputError("a real arm must keep to its limits; leave constrained true")
        self._sensing = ContactSensing(self, robot)
        is_arm = isinstance(robot.model, UrdfModel) and self.constrained
        task_space = TaskSpace(self, robot, limits) if is_arm else None
        primitive = self._read_primitive(task_space)
        try:
            self._playback = playback = self._build_playback(primitive, task_space)
        except InputError as error:
            raise type(error)(f"{self.primitive}: {error}") from error

        root = task_space.tool.root if task_space else FRAME
        self._topics = TaskTopics(self, robot, limits, playback, root)
        if isinstance(playback, ArmPlayback) and playback.contact:
            self._term_store = TermStore(self, playback, arm=self._states.topic)
        paths = _demonstrated_paths(playback.primitive)
        if isinstance(playback, ArmPlayback) and playback.rhythm:
            paths += _demonstrated_paths(playback.rhythm)
        self._fixed_shapes = demonstration_shapes([self._tip_places(path) for path in paths])
        if isinstance(playback.space, TipSpace):
            self._fixed_shapes.append(bounds_shape(TipSpace.lower, TipSpace.upper))

    def _read_primitive(self, task_space: TaskSpace | None) -> AnyPrimitive:
        if self.primitive == "reach":
            return reaching()
        if self.primitive != "place":
            return load_primitive(find_file(self.primitive))
        if task_space is None:
            raise InputError("the example place needs a urdf, and constrained left true")
        return task_space.placing()

    def _build_playback(
        self, primitive: AnyPrimitive, task_space: TaskSpace | None
    ) -> PredictivePlayback | ArmPlayback:
        if task_space:
            return task_space.playback(primitive, self._sensing.contact)
        if isinstance(primitive, PoseDMP) or self._sensing.contact:
            raise InputError("a pose or a contact needs a urdf, and constrained left true")
        robot = self._robot
        space = space_for(primitive.names, robot.names, robot.model, self._limits.joints)
        return PredictivePlayback(primitive, space, robot.dt, self.constrained)

    def _is_controller_active(self) -> bool:
        """A simulated plant's controller always is, unless it says otherwise."""
        message = self.active.newest()
        return not self._robot.is_real if message is None else bool(message.data)

    def _require_ready_to_play(self) -> None:
        if not self._is_tracked:
            raise InputError("enable the controller before you play")
        if not self._sensing.is_fresh(self.host.now):
            raise InputError(f"no force comes on {self._sensing.force_topic}; check force_topic")
        self._robot.place_other_joints(self._states)
        start = self._playback.start_joints()
        approach = Trajectory.between(self._playback.position, start, self.approach_speed)
        time = np.linspace(0, approach.duration, _APPROACH_CHECKS)
        self._limits.motions.steered_headroom(time, approach.along(time)[0]).require(1.0)

    def _stand_by(self) -> None:
        if self.playing:
            self.change("playing", False)
        if self._term_store:
            self._term_store.poll()

    def _poll(self, now: int) -> None:
        self._topics.read(now)
        if self._term_store:
            assert isinstance(self._playback, ArmPlayback)
            self._sensing.read(now, self._playback)
            self._term_store.poll()

    def _report(self, now: int, has_fresh_state: bool) -> None:
        playback = self._playback
        if playback.problem:
            self.health.warn("plan", f"stopped: {playback.problem}", error=True)
        if self.playing and not self._sensing.is_fresh(now):
            self.health.warn("pace", f"no force on {self._sensing.force_topic}: waiting")
        elif self.playing and playback.is_waiting:
            cause = "waiting for the robot" if has_fresh_state else "no usable state: waiting"
            self.health.warn("pace", cause)
        if playback.motion and playback.stage is PlaybackStage.PLAY and self.weights.subscribers:
            self.weights.publish(Float64MultiArray(data=doubles(playback.motion.weights)))

    def _tip_places(self, positions: Array) -> Array:
        """Where the tip is (n, 3) at the primitive's `positions`; nowhere, without a model."""
        space, model = self._playback.space, self._robot.model
        if isinstance(space, ToolSpace):
            return positions[:, :3]
        if isinstance(space, TipSpace):
            return upright(positions)
        if model is None:
            return np.zeros((0, 3))
        return np.array([model.skeleton(space.to_joints(position))[-1] for position in positions])


def _demonstrated_paths(primitive: AnyPrimitive) -> list[Array]:
    """The path (n, coordinates) of each demonstration. That of a pose begins with its position."""
    if isinstance(primitive, RhythmicDMP):
        return [periodic_path(primitive.weights[0]).along(_DRAWN_PHASES)[0]]
    return [positions_at(weights, _DRAWN_PHASES) for weights in primitive.weights]
