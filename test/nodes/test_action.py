"""follow_joint_trajectory, between a real rclpy client and the hardware nodes on a MuJoCo arm."""

import numpy as np
import pytest
import yaml

from support.actions import Client, message_of  # isort: skip

from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.msg import JointTolerance

from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds, set_stamp
from learning_control.storage.resources import config_file
from support.lockstep import Workcell, trajectory
from support.plans import time_optimal
from support.servo_rig import ServoCell

pytestmark = pytest.mark.xdist_group("action")
SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
BASE = np.eye(7)[0]


def action_of_moveit():
    """The name that MoveIt makes of the controller file that we ship."""
    text = config_file("moveit_controllers.yaml").read_text("utf-8")
    manager = yaml.safe_load(text)["moveit_simple_controller_manager"]
    (name,) = manager["controller_names"]
    assert manager[name]["type"] == "FollowJointTrajectory"
    return "/".join(filter(None, [name, manager[name]["action_ns"]]))


@pytest.fixture(scope="module")
def running():
    exact = ("mujoco_driver.mass_error=0", "mujoco_driver.rotor_inertia=0.1")
    with Workcell(exact, payload=0, look_ahead=0.004) as cell:
        cell.client = Client(cell, action_of_moveit())
        yield cell


@pytest.fixture
def cell(running):
    running.enable(0.02)
    running.client.feedback.clear()
    return running


def turn(cell, angle, seconds):
    """A turn of the base toward the middle of its range."""
    here = cell.arm.position
    target = here - np.copysign(angle, here[0]) * BASE
    return trajectory(cell.arm.names, [target], [seconds]), target


def test_a_plan_at_the_speed_limit_succeeds_on_time_with_feedback(cell):
    start = cell.arm.position
    time, states = time_optimal(start, start + 1.2 * BASE, 2.175, 15.0)
    backwards = message_of(cell.arm.names[::-1], time, states[:, :, ::-1])
    began = cell.now
    assert cell.client.follow(backwards) == (SUCCEEDED, 0, "the goal was reached")
    assert time[-1] < (cell.now - began) / SECOND < time[-1] + 0.5  # MoveIt's margin
    assert cell.arm.position == pytest.approx(states[0, -1], abs=0.02)

    feedback = cell.client.feedback
    assert {tuple(one.joint_names) for one in feedback} == {cell.arm.names}
    assert np.diff([nanoseconds(one.header.stamp) for one in feedback[1:]]) == pytest.approx(
        SECOND / 20, rel=0.05
    )
    desired, actual, error = np.array(
        [(one.desired.positions, one.actual.positions, one.error.positions) for one in feedback]
    ).transpose(1, 0, 2)
    assert error == pytest.approx(desired - actual) and 0 < np.abs(error).max() < 0.03
    assert max(one.desired.velocities[0] for one in feedback) == pytest.approx(2.175, rel=0.02)


def test_cancelling_stops_the_arm_on_its_path(cell):
    message, target = turn(cell, 1.0, 2.0)
    handle = cell.client.send(message)
    cell.run(0.5)
    assert cell.result_of(handle.cancel_goal_async()).goals_canceling
    assert cell.client.outcome(handle)[:2] == (GoalStatus.STATUS_CANCELED, 0)
    cell.run(0.6)
    assert np.abs(cell.arm.velocity).max() < 0.02
    assert 0.5 < abs(cell.arm.position[0] - target[0]) < 0.9


def test_a_goal_is_pre_empted_by_a_good_one_alone(cell):
    client, (message, target) = cell.client, turn(cell, 0.2, 0.8)
    first = client.send(message)
    old = turn(cell, 0.1, 1.0)[0]
    set_stamp(old, cell.now - 5 * SECOND)
    for rejected, words in (
        (trajectory(["elbow"], [[0.0]], [1.0]), "exactly the joints"),
        (trajectory(cell.arm.names, [], []), "0 points"),
        (trajectory(cell.arm.names, [target] * 2, [2.0, 1.0]), "must rise"),
        (trajectory(cell.arm.names, [target], [1.0], [BASE]), "ends in motion"),
        (old, "it ended 4"),
    ):
        assert not client.send(rejected).accepted
        assert words in cell.problems()["trajectory_publisher"]
    status, code, reason = client.follow(turn(cell, 1.0, 0.1)[0])
    assert (status, code) == (ABORTED, -1) and "over its limit" in reason
    assert client.outcome(first)[0] == SUCCEEDED
    assert cell.arm.position == pytest.approx(target, abs=0.02)

    first = client.send(turn(cell, 0.5, 5.0)[0])
    cell.run(0.1)
    second = client.send(turn(cell, 0.05, 0.4)[0])
    assert client.outcome(first) == (ABORTED, -1, "pre-empted by a newer trajectory")
    assert client.outcome(second)[0] == SUCCEEDED


def test_tolerances_abort_with_their_codes(cell):
    tight = [JointTolerance(name="panda_joint1", position=1e-5)]
    message, target = turn(cell, 0.5, 1.0)
    status, code, reason = cell.client.follow(message, path_tolerance=tight)
    assert (status, code) == (ABORTED, -4) and "position of panda_joint1" in reason
    cell.run(0.5)
    assert abs(cell.arm.position[0] - target[0]) > 0.45

    status, code, reason = cell.client.follow(
        turn(cell, 0.1, 0.4)[0], goal_tolerance=tight, goal_time_tolerance=Duration(nanosec=10**8)
    )
    assert (status, code) == (ABORTED, -5) and "goal tolerance of 1e-05" in reason


def test_a_fault_aborts_the_goal_and_none_is_taken_until_the_next_enable(cell):
    handle = cell.client.send(turn(cell, 0.3, 3.0)[0])
    cell.run(0.1)
    cell.frozen.add("watchdog")
    reason = "the controller stopped: the watchdog is not running"
    assert cell.client.outcome(handle) == (ABORTED, -1, reason)
    cell.frozen.clear()
    assert not cell.client.send(turn(cell, 0.1, 1.0)[0]).accepted
    cell.run(0.1)


def test_an_arm_that_takes_positions_has_arrived_when_its_goal_succeeds():
    with ServoCell(robot="ur5", look_ahead=0.02, error_limit=0.5) as cell:
        cell.enable(0.1)
        client, start = Client(cell), cell.arm.position
        time, states = time_optimal(start, start + 1.5 * np.eye(6)[0], 3.15, 10.0)
        assert client.follow(message_of(cell.arm.names, time, states))[0] == SUCCEEDED
        assert cell.arm.position[0] == pytest.approx(states[0, -1, 0], abs=0.01)
        assert max(one.error.positions[0] for one in client.feedback) > 0.02  # the servo's lag
