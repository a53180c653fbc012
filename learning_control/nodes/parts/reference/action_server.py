"""The action FollowJointTrajectory on rclpy. What becomes of a goal is decided elsewhere."""

from collections.abc import Callable
from typing import Any, NamedTuple

from builtin_interfaces.msg import Duration
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectoryPoint

from learning_control.arrays import Array
from learning_control.control.reference.goals import ErrorCode, Goal
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import Throttle, doubles, set_stamp
from learning_control.nodes.runtime.streams import JointSample

ACTION = "follow_joint_trajectory"
_FEEDBACK_PERIOD = SECOND // 20  # joint_trajectory_controller's default action_monitor_rate


class _OpenGoal(NamedTuple):
    """A client's goal: rclpy's handle, and the future that its task awaits."""

    handle: Any
    ended: Future


class TrajectoryActionServer:
    """Serves `follow_joint_trajectory`.

    Args:
        node: The LoopNode to serve it on.
        submit: Takes a request, and returns its goal, or None to reject it.
        cancel: Ends a goal at its client's wish.

    Raises:
        ImportError: Where control_msgs is not installed.
    """

    def __init__(
        self, node: Any, submit: Callable[[Any], Goal | None], cancel: Callable[[Goal], None]
    ) -> None:
        from control_msgs.action import FollowJointTrajectory

        self._node = node
        self._type = FollowJointTrajectory
        self._submit = submit
        self._cancel = cancel
        self._calls: dict[Goal, _OpenGoal] = {}
        self._submitted: Goal | None = None  # from its request until rclpy gives it a handle
        self._feedbacks = Throttle(_FEEDBACK_PERIOD)
        server = ActionServer(
            node,
            FollowJointTrajectory,
            ACTION,
            execute_callback=self._execute,
            goal_callback=self._on_request,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
        )
        node.cleanup.callback(server.destroy)

    def report(self, goal: Goal, measured: JointSample, desired: Array) -> None:
        """Give a goal's client its feedback, if that is due.

        Args:
            goal: The active one, which may have come by the topic and so have no client.
            measured: The arm's position and velocity, (2, joints).
            desired: The reference of the same time, (3, joints).
        """
        elapsed = measured.time - goal.started_at * SECOND
        if goal not in self._calls or elapsed < 0 or not self._feedbacks.is_due(measured.time):
            return
        seconds, nanoseconds = divmod(round(elapsed), SECOND)
        since_start = Duration(sec=seconds, nanosec=nanoseconds)
        feedback = self._type.Feedback(
            joint_names=list(goal.waypoints.names),
            desired=_point(desired, since_start),
            actual=_point(measured.values, since_start),
            error=_point(desired[:2] - measured.values, since_start),
        )
        set_stamp(feedback, measured.time)
        self._calls[goal].handle.publish_feedback(feedback)

    def conclude_goals(self) -> None:
        """Tell the clients of the goals that are over."""
        for goal, call in self._calls.items():
            if goal.result and not call.ended.done():
                call.ended.set_result(None)
                self._node.host.has_tasks = True

    def _on_request(self, request: Any) -> GoalResponse:
        self._submitted = self._submit(request)
        return GoalResponse.ACCEPT if self._submitted else GoalResponse.REJECT

    def _on_accepted(self, handle: Any) -> None:
        assert self._submitted is not None
        self._calls[self._submitted] = _OpenGoal(handle, Future())
        handle.execute()

    async def _execute(self, handle: Any) -> Any:
        goal = self._goal_of(handle)
        await self._calls[goal].ended
        del self._calls[goal]
        assert goal.result is not None
        code, reason, is_cancelled = goal.result
        if is_cancelled:
            handle.canceled()
        elif code is ErrorCode.SUCCESSFUL:
            handle.succeed()
        else:
            handle.abort()
        return self._type.Result(error_code=int(code), error_string=reason)

    def _on_cancel(self, handle: Any) -> CancelResponse:
        self._cancel(self._goal_of(handle))  # rclpy passes on no goal that has ended
        return CancelResponse.ACCEPT

    def _goal_of(self, handle: Any) -> Goal:
        return next(goal for goal, call in self._calls.items() if call.handle == handle)


def _point(state: Array, since_start: Duration) -> JointTrajectoryPoint:
    """From the rows of q and qd, and of qdd if there is one."""
    point = JointTrajectoryPoint(
        time_from_start=since_start, positions=doubles(state[0]), velocities=doubles(state[1])
    )
    if len(state) > 2:
        point.accelerations = doubles(state[2])
    return point
