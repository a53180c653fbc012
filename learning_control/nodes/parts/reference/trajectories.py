"""Whole trajectories, from the topic `joint_trajectory` and from the action."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.reference.goals import Goal, GoalFollower, Tolerances
from learning_control.control.reference.interpolation import Interpolator
from learning_control.control.reference.player import Player
from learning_control.control.reference.waypoints import require_valid
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.nodes.parts.reference.action_server import ACTION, TrajectoryActionServer
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointSample, JointStream
from learning_control.nodes.runtime.topics import Input

MAX_POINTS = 2000  # reading more would stall the loop
NOT_ACTIVE = "the controller is not active; enable it first"
_KEPT_SECONDS = 0.3  # of the reference: the longest look_ahead, and the age of a fresh state


class Trajectories(Part):
    """Follows goals on the node's player, and judges them by the measured states.

    Args:
        node: Its owner.
        robot: The robot that follows them.
        player: The source of the reference.
        check: The robot's limits.
        states: Its measured position and velocity.
        hold: Sets the node's shape to hold, which stops the player.

    Attributes:
        action_status: Whether the action is served, in words.
    """

    path_tolerance = Setting(NUMBERS, "A goal's default in rad; by default none.", limits=(0, 1e6))
    goal_tolerance = Setting(NUMBERS, "Likewise, after its last point.", limits=(0, 1e6))
    stopped_velocity_tolerance = Setting(
        0.01, "The speed in rad/s under which a goal has settled; 0 is any.", limits=(0, 1e6)
    )
    goal_time = Setting(0.0, "The s that a goal has to settle in; 0 is for ever.", limits=(0, 1e6))
    torque_rate_limit = Setting(
        NUMBERS, "In N m/s. A trajectory's corners are rounded to suit it.", limits=(1e-6, 1e9)
    )

    trajectories = Input(
        JointTrajectory,
        "joint_trajectory",
        "Checked, then followed; an empty one stops.",
        reliable=True,
    )
    stop_reason = Input(String, "stop_reason", "For a goal that a fault aborts.", latched=True)

    def __init__(
        self,
        node: Any,
        robot: Robot,
        player: Player,
        check: MotionCheck,
        states: JointStream,
        hold: Callable[[], None],
    ) -> None:
        super().__init__(node)
        self._robot = robot
        self._states = states
        self._hold = hold
        self._refusal = NOT_ACTIVE
        self._references: deque[JointSample] = deque(maxlen=round(_KEPT_SECONDS / robot.dt))
        self._judged: JointSample | None = None  # the last state that a goal was judged by
        self._tolerances = self._default_tolerances()
        self._follower = GoalFollower(
            player,
            Interpolator(check, robot.per_joint("torque_rate_limit", np.inf)),
            Background(node.host.lockstep),
            lead=node.look_ahead + robot.dt,  # the player is a tick ahead, for its differences
            before_start=hold,
            on_failure=self._warn,
        )
        self._action: TrajectoryActionServer | None = None
        self.action_status = "served"
        try:
            self._action = TrajectoryActionServer(node, self._take_goal, self._follower.cancel)
        except ImportError:
            self.action_status = "absent, since control_msgs is not installed"
            if robot.is_real:
                node.get_logger().info(
                    f"the action {ACTION} is {self.action_status}. The topic joint_trajectory "
                    "works without it; for MoveIt, install ros-$ROS_DISTRO-control-msgs"
                )

    def changed(self, name: str) -> None:
        if name == "shape":
            self._follower.abort(f"stopped, for the shape {self.node.shape}")

    def abort(self, cause: str = "") -> None:
        """End every goal, since the controller has stopped; by default for the cause it gave."""
        if not (self._follower.pending or self._follower.active):
            return
        if not cause and (given := self.stop_reason.newest()):
            cause = given.data
        self._follower.abort(f"the controller stopped: {cause or 'it is not active'}")

    def step(self, now: int, refusal: str) -> None:
        """Take new goals, and advance those under way. Call it before each player's step.

        Args:
            now: The tick's time in ns.
            refusal: Why no goal can be taken now; "" if one can.
        """
        self._refusal = refusal
        for message in self.trajectories.take():
            if message.points or refusal:
                self._submit(message, self._tolerances)
            else:
                self._hold()
        self._follower.advance(now / SECOND)
        if self._follower.active:
            self._judge(self._follower.active, now)
        if self._action:
            self._action.conclude_goals()

    def remember(self, reference: JointSample) -> None:
        """Keep a point of the reference, for the state that will be measured at its time."""
        self._references.append(reference)

    def _default_tolerances(self) -> Tolerances:
        robot = self._robot
        joints = len(robot.names)
        any_speed = np.zeros(joints)
        stopped_speed = np.full(joints, self.stopped_velocity_tolerance)
        return Tolerances(
            robot.names,
            path=np.array([robot.per_joint("path_tolerance", 0.0), any_speed]),
            goal=np.array([robot.per_joint("goal_tolerance", 0.0), stopped_speed]),
            goal_time=self.goal_time,
        )

    def _judge(self, goal: Goal, now: int) -> None:
        """Compare the newest state, once, with the reference of its own time."""
        self._states.read_newest(now)
        if not self._states.fresh(now):
            return
        measured = self._states.history[-1]
        if measured is self._judged:
            return
        self._judged = measured
        for time, desired in reversed(self._references):
            if time <= measured.time:
                if self._action:
                    self._action.report(goal, measured, desired)
                self._follower.observe(time / SECOND, desired[:2], measured.values)
                return

    def _take_goal(self, request: Any) -> Goal | None:
        """Submit an action's request. Bad tolerances only warn, as in the usual controller."""
        try:
            goal_time = nanoseconds(request.goal_time_tolerance) / SECOND
            tolerances = self._tolerances.overruled(
                request.path_tolerance, request.goal_tolerance, goal_time
            )
        except InputError as error:
            self.node.health.warn("tolerance", f"using the default tolerances: {error}")
            tolerances = self._tolerances
        return self._submit(request.trajectory, tolerances)

    def _submit(self, message: Any, tolerances: Tolerances) -> Goal | None:
        """The goal of a JointTrajectory; None, with a warning, if it is refused at once."""
        now = self.node.host.now
        stamp = nanoseconds(message.header.stamp)
        try:
            if self._refusal:
                raise InputError(self._refusal)
            waypoints = read_waypoints(message, self._robot.names)
            goal = Goal(waypoints, stamp / SECOND if stamp else None, tolerances)
            self._follower.submit(goal, now / SECOND)
        except InputError as error:
            self._warn(f"trajectory refused: {error}")
            return None
        if self._robot.is_real:
            self._states.read_newest(now)
            self._robot.place_other_joints(self._states)
        return goal

    def _warn(self, problem: str) -> None:
        self.node.health.warn("trajectory", problem, error=True)


def read_waypoints(message: Any, names: Sequence[str]) -> Log:
    """The points of a JointTrajectory, in the order of `names`, with times in s from its start.

    Raises:
        InputError: If it has other joints, too many points, or points that cannot be followed.
    """
    if sorted(message.joint_names) != sorted(names):
        raise InputError(f"it must name exactly the joints {', '.join(names)}")
    if not 0 < len(message.points) <= MAX_POINTS:
        raise InputError(f"it has {len(message.points)} points; send 1 to {MAX_POINTS}")
    order = [message.joint_names.index(name) for name in names]

    def column(field: str) -> Array | None:
        rows = [getattr(point, field) for point in message.points]
        lengths = set(map(len, rows))
        if field != "positions" and lengths == {0}:
            return None
        if lengths != {len(names)}:
            raise InputError(f"each point needs {len(names)} {field}")
        # Each row is an array of doubles. This runs between ticks, and np.array takes far longer.
        return np.frombuffer(b"".join(rows)).reshape(len(rows), -1)[:, order]

    positions: Any = column("positions")
    time = [nanoseconds(point.time_from_start) / SECOND for point in message.points]
    waypoints = Log(positions, column("velocities"), column("accelerations"), None, time, names)
    require_valid(waypoints)
    return waypoints
