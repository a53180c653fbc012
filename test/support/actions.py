"""A real rclpy client of follow_joint_trajectory on a Bench."""

import pytest

from support.lockstep import trajectory  # isort: skip

FollowJointTrajectory = pytest.importorskip(
    "control_msgs.action", reason="control_msgs is absent; run: make interfaces"
).FollowJointTrajectory

from rclpy.action import ActionClient

from support.ros import wait_until


class Client:
    """`feedback` fills with that of all its goals."""

    def __init__(self, bench, action="follow_joint_trajectory"):
        self._bench, self.feedback = bench, []
        self._client = ActionClient(bench.probe, FollowJointTrajectory, action)
        bench.cleanup.callback(self._client.destroy)
        wait_until(self._client.server_is_ready, what=action)

    def send(self, message, **fields):
        """The handle of a goal for this JointTrajectory, once it is accepted or rejected."""
        goal = FollowJointTrajectory.Goal(trajectory=message, **fields)
        sent = self._client.send_goal_async(goal, lambda got: self.feedback.append(got.feedback))
        return self._bench.result_of(sent)

    def outcome(self, handle, seconds=10.0):
        """The status, error code and error string with which a goal ends."""
        response = self._bench.result_of(handle.get_result_async(), seconds)
        return response.status, response.result.error_code, response.result.error_string

    def follow(self, message, **fields):
        handle = self.send(message, **fields)
        assert handle.accepted, self._bench.problems()
        return self.outcome(handle)


def message_of(names, time, states):
    """A JointTrajectory of `states` (3, points, joints) of q, qd and qdd."""
    message = trajectory(names, states[0], time, states[1])
    for point, acceleration in zip(message.points, states[2], strict=True):
        point.accelerations = acceleration.tolist()
    return message
