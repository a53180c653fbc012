"""The hardware nodes at their default timeouts, in lockstep with an arm in MuJoCo."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("mujoco", reason="mujoco is not installed")

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control import InputError
from learning_control.control.tasks import excitation
from learning_control.logs.writing import write_csv
from learning_control.nodes.hardware_feedback import HardwareFeedback
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.plants.example_robots import ROBOTS
from support import rig
from support.arms import arm_urdf
from support.lockstep import Workcell
from support.spoiled_states import SpoilingDriver

SPOILING = {"mujoco_driver": SpoilingDriver}
COMMANDS = "mujoco_driver/commands"
SHOULDER = np.eye(7)[1]
PERFECT = [f"mujoco_driver.{name}=0" for name in ("mass_error", "payload", "velocity_noise")]


def sent(commands):
    return np.array([message.data for message in commands])


def positions(references):
    return np.array([message.points[0].positions for message in references])


def top_speed(cell, seconds=0.3):
    return np.abs(cell.record(lambda: cell.arm.velocity, seconds)).max()


def refusal(cell):
    response = cell.call("pd_feedback/enable")
    assert not response.success
    return response.message


def test_it_is_silent_until_enabled_and_then_keeps_the_torque_that_held_the_arm():
    with Workcell() as cell:
        commands, home = cell.watch(Float64MultiArray, COMMANDS), cell.arm.tool
        cell.run(0.1)
        assert not commands
        assert "enable" in cell.set("trajectory_publisher", "shape", "excitation")
        cell.enable(1.2)
        assert np.linalg.norm(cell.arm.tool - home) > 0.02, "the model was meant to be wrong"
        assert rig.drift_through_stops(cell) < 0.5


def test_a_stop_in_motion_brakes_and_an_enable_does_not_resume():
    with Workcell() as cell:
        cell.enable(0.3)
        cell.send([cell.arm.position + 0.7], [1.0])
        cell.run(0.5)
        stopped_at = cell.arm.position
        cell.stop(1.3)
        cell.enable()
        assert top_speed(cell) < 0.05
        assert cell.arm.position == pytest.approx(stopped_at, abs=0.15)  # from 1.3 rad/s


@pytest.mark.parametrize("seconds", [1.0, 3.0])
def test_it_does_not_keep_pressing_on_what_it_has_hit(seconds):
    with Workcell(table=0.35) as cell:
        cell.enable(0.6)
        cell.send([cell.arm.position + 0.6 * SHOULDER], [seconds])
        cell.run_until(lambda: not cell.is_enabled)
        assert cell.arm.contact_force() > 20
        cell.run(0.3)
        assert cell.record(cell.arm.contact_force, 0.3).max() < 10
        assert cell.arm.tool[2] < 0.4


def test_gains_that_are_unstable_from_the_launch_end_in_a_calm_hold():
    with Workcell(["mujoco_driver.delay=0.016"], kp=2000, kd=200) as cell:
        commands, start = cell.watch(Float64MultiArray, COMMANDS), cell.arm.position
        cell.enable()
        cell.run_until(lambda: not cell.is_enabled)
        cell.run(2.0)
        commands.clear()
        assert top_speed(cell) < 0.05
        assert np.ptp(sent(commands), axis=0).max() < 5
        assert cell.arm.position == pytest.approx(start, abs=0.5)


@pytest.mark.parametrize(("first", "second"), [(1, 3), (2, 5)])
def test_two_swapped_joints_end_in_a_calm_hold(first, second):
    joints = list(ROBOTS["panda"].joints)
    joints[first], joints[second] = joints[second], joints[first]
    nodes = ("trajectory_publisher", "feedforward", "pd_feedback", "watchdog")
    with Workcell([f"{node}.joints={','.join(joints)}" for node in nodes]) as cell:
        cell.enable()
        cell.arm.push = np.array([0.0, 20.0, 0.0])
        cell.run_until(lambda: not cell.is_enabled)
        cell.arm.push = np.zeros(3)
        cell.run_until(lambda: top_speed(cell, 0.5) < 0.05, seconds=8)


def move_by_another_controller(cell, change, seconds=0.8):
    start = cell.arm.position
    for u in np.linspace(0, 1, round(1000 * seconds)):
        speed = change * 6 * u * (1 - u) / seconds
        cell.arm.brake_at(start + change * u * u * (3 - 2 * u), speed)
        cell.run(0.001)
    return start + change


def test_the_hold_follows_an_arm_that_another_controller_moves():
    with Workcell() as cell:
        cell.enable(0.8)
        cell.stop(0.1)
        pose = move_by_another_controller(cell, 0.8 * SHOULDER)
        move_by_another_controller(cell, np.zeros(7), 0.5)
        assert np.abs(cell.record(lambda: cell.arm.position, 1.0) - pose).max() < 0.04


@pytest.mark.parametrize("launch", [{}, {"kp": 0}])
def test_without_stiffness_gravity_is_that_of_the_measured_pose_and_a_hold_still_holds(launch):
    with Workcell(PERFECT, error_limit=2, **launch) as cell:
        cell.enable(0.1)
        assert not cell.set("pd_feedback", "kp", 0.0)
        pose = move_by_another_controller(cell, 0.6 * SHOULDER)
        cell.run(0.4)
        assert cell.is_enabled
        assert cell.arm.position == pytest.approx(pose, abs=0.01)
        cell.stop()
        cell.arm.push = np.array([0.0, 0.0, -10.0])
        cell.run(1.0)
        assert top_speed(cell) < 0.05
        assert cell.arm.position == pytest.approx(pose, abs=0.15)


def test_each_bad_state_latches_a_hold_that_does_not_move_the_arm():
    with Workcell(classes=SPOILING) as cell:
        spoiler = cell.nodes["mujoco_driver"].spoiler
        spoiler.clock_ahead = SECOND // 3
        cell.enable(1.0)
        start = cell.arm.tool
        for spoiler.fault in ("shuffled", "no effort", "nan effort"):
            cell.run(0.06)
            assert cell.is_enabled, cell.problems()
        for spoiler.fault, words in (
            ("silent", "no fresh state"),
            ("nan", "joint_states holds a value that is not finite"),
            ("frozen", "joint_states has stamps"),
            ("backward", "joint_states has stamps"),
            ("partial", "joint_states lacks panda_joint2"),
            ("far", "position of panda_joint2 jumped"),
            ("fast", "velocity of panda_joint2 is 50"),
        ):
            cell.await_problem("pd_feedback", words)
            cell.run(0.12)
            spoiler.fault = ""
            cell.run(0.12)
            assert not cell.is_enabled
            cell.enable(0.02)
        assert np.linalg.norm(cell.arm.tool - start) < 0.003


def test_a_second_publisher_of_states_or_commands_latches():
    with Workcell() as cell:
        cell.enable(2.0)  # until then, the simulator would give way to a rival
        intruder = cell.publisher(JointState, "joint_states")
        cell.await_problem("pd_feedback", "stopped: a second publisher")
        cell.probe.destroy_publisher(intruder.publisher)
        cell.publisher(Float64MultiArray, COMMANDS)
        assert "probe also publishes on" in refusal(cell)


def test_a_second_controller_is_refused_and_does_not_disturb_the_first():
    with Workcell() as cell:
        cell.enable()
        first = cell.nodes["pd_feedback"]
        with pytest.raises(InputError, match="already published by pd_feedback"):
            cell.add("rival", (HardwareFeedback, cell.plan.values["pd_feedback"]))
        cell.run(0.1)
        assert first.status()["enabled"]
        assert cell.nodes["trajectory_publisher"].status()["moving"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"assignments": ["mujoco_driver.state_rate=30"]}, "states come at 30 Hz"),
        ({"torque_limit": 15}, "over its torque_limit of 15"),
        ({"torque_limit": 15, "model": "none"}, "over its torque_limit of 15"),
        ({"classes": {"watchdog": None}}, "the watchdog is not running"),
        ({"classes": {"feedforward": None}}, "no fresh feedforward"),
    ],
)
def test_enable_is_refused_with_the_cause(settings, words):
    with Workcell(**settings) as cell:
        cell.run(0.4)
        assert words in refusal(cell)


def test_a_command_topic_that_nobody_hears_is_named():
    class Deaf(SpoilingDriver):
        def setup(self):
            self.command_topic = "elsewhere"
            super().setup()

    with Workcell(classes={"mujoco_driver": Deaf}) as cell:
        assert "nothing listens on /workcell/mujoco_driver/commands" in refusal(cell)


def test_the_watchdog_takes_over_from_a_frozen_controller_and_hands_back_without_a_jolt():
    with Workcell() as cell:
        cell.enable(1.0)
        commands, start = cell.watch(Float64MultiArray, COMMANDS), cell.arm.tool
        cell.frozen.add("hardware_feedback")
        cell.await_problem("watchdog", "holding the arm", seconds=0.1)
        cell.run(0.3)
        cell.frozen.clear()
        cell.await_problem("pd_feedback", "stopped: ")
        cell.run(0.1)
        assert not cell.nodes["watchdog"].status()["engaged"]
        cell.enable(0.1)
        assert np.abs(np.diff(sent(commands), axis=0)).max() <= 2 * 1000 / 1000
        assert np.linalg.norm(cell.arm.tool - start) < 0.001


def test_the_watchdog_stops_an_arm_whose_controller_is_killed_in_motion_and_leaves_it_carried():
    with Workcell() as cell:
        cell.enable(0.3)
        cell.send([cell.arm.position + 0.7], [1.0])
        cell.run(0.5)
        pose = cell.arm.position
        cell.kill("hardware_feedback")
        cell.run(1.7)
        assert top_speed(cell) < 0.05
        assert cell.arm.position == pytest.approx(pose, abs=0.15 + 0.07 * 1.3)  # it takes over late
        cell.interrupt("watchdog")
        assert top_speed(cell, 0.5) < 0.05


def test_a_controller_that_was_frozen_in_motion_does_not_pull_the_arm_back():
    with Workcell() as cell:
        cell.enable(0.3)
        cell.send([cell.arm.position + 0.7], [1.0])
        cell.run(0.5)
        cell.frozen.add("hardware_feedback")
        cell.run(1.5)
        pose = cell.arm.position
        cell.frozen.clear()
        assert np.abs(cell.record(lambda: cell.arm.position, 0.6) - pose).max() < 0.03


def test_the_watchdog_gets_gains_that_were_lowered_but_none_that_were_raised():
    with Workcell(PERFECT) as cell:
        cell.enable(0.05)
        assert not cell.set("pd_feedback", "kp", [50.0, 1000.0, 200.0, 200.0, 80.0, 60.0, 40.0])
        cell.run(0.06)
        commands = cell.watch(Float64MultiArray, COMMANDS)
        cell.kill("hardware_feedback")
        cell.run(0.1)
        before = sent(commands)[-1]
        move_by_another_controller(cell, np.array([0.04, 0, 0, 0, 0, 0, 0]), 0.1)
        move_by_another_controller(cell, np.zeros(7), 0.05)
        assert (sent(commands)[-1] - before)[0] == pytest.approx(-50 * 0.04, abs=0.05)
        assert cell.nodes["watchdog"]._supervisor.interface.hold_plan()[1, 1] == 200


def test_ctrl_c_in_motion_leaves_the_arm_at_rest_on_its_last_command():
    with Workcell() as cell:
        cell.enable(1.0)
        cell.send([cell.arm.position + 0.2], [1.0])
        cell.run(0.5)
        cell.interrupt("hardware_feedback", "watchdog")
        assert top_speed(cell, 0.5) < 0.05


@pytest.mark.parametrize("late", [0.02, 0.2])
def test_a_late_loop_sends_only_the_present_command(late):
    with Workcell() as cell:
        cell.enable(0.1)
        cell.send([cell.arm.position + 0.1], [1.0])
        beats, references = (
            cell.watch(JointState, "heartbeat"),
            cell.watch(JointTrajectory, "reference"),
        )
        cell.run(0.4)
        cell.frozen.add("hardware_feedback")
        cell.run(late)
        before = positions(references)[-2:]
        beats.clear()
        cell.frozen.clear()
        cell.run(0.001)
        assert [nanoseconds(beat.header.stamp) for beat in beats] == [cell.now]
        assert cell.is_enabled == (late < 0.05)
        if cell.is_enabled:  # and the motion has kept its time
            skipped = (positions(references)[-1] - before[1]) / (before[1] - before[0])
            assert skipped == pytest.approx(21, rel=0.05)


def test_bad_goals_are_refused_and_move_nothing():
    with Workcell(torque_limit="87,40,87,87,12,12,12") as cell:
        cell.enable(0.05)
        references = cell.watch(JointTrajectory, "reference")
        cell.run(0.03)
        here = positions(references)[-1]
        for points, times, stamp, words in (
            ([here + 3 * SHOULDER], [9], 0, "keep it within"),
            ([here + 0.5 * np.eye(7)[6]], [0.3], 0, "rad/s, over its limit"),
            ([here + 0.04 * SHOULDER], [0.04], 0, "N m, over its limit"),
            ([here + np.array([0, 1.6, 0, 1.7, 0, 0, 0])], [20], 0, "against gravity alone"),
            ([here + 0.5], [0], 0, "from the robot"),
            ([here * np.nan], [1], 0, "finite"),
            ([here + 0.1], [1], cell.now + 60 * SECOND, "ahead of this clock"),
            ([here + 0.1], [1], cell.now - 100 * SECOND, "it ended 99"),
        ):
            cell.send(points, times, stamp=stamp)
            cell.await_problem("trajectory_publisher", words)
        assert np.ptp(positions(references), axis=0).max() == 0


def test_a_stamp_ahead_waits_and_one_in_the_past_is_joined_where_it_now_is():
    with Workcell() as cell:
        cell.enable(0.05)
        references = cell.watch(JointTrajectory, "reference")
        cell.run(0.03)
        here = positions(references)[-1]
        cell.send([here + 0.02], [0.2], stamp=cell.now + SECOND // 5)
        cell.run(0.19)
        assert positions(references)[-1] == pytest.approx(here)
        cell.run(0.25)
        assert positions(references)[-1] == pytest.approx(here + 0.02)
        cell.send([here - 0.3, here], [1, 5.5], stamp=cell.now - 5 * SECOND)
        cell.run(0.52)
        assert positions(references)[-1] == pytest.approx(here)
        assert positions(references).min(axis=0) == pytest.approx(here)


def test_a_plan_that_touches_the_speed_limit_is_followed():
    limit, time = 2.175, np.arange(0, 1.31, 0.1)
    speed = np.minimum(limit, np.minimum(time, time[-1] - time) * limit / 0.43)
    fine = np.linspace(0, time[-1], 1301)
    way = (
        np.cumsum(np.minimum(limit, np.minimum(fine, time[-1] - fine) * limit / 0.43))[::100] / 1000
    )
    with Workcell(PERFECT[:2], error_limit=0.2) as cell:
        cell.enable(0.05)
        start, base = cell.arm.position, np.eye(7)[0]
        cell.send(start + np.outer(way, base), time, velocities=np.outer(speed, base))
        assert top_speed(cell, 2.0) > 2.1
        assert cell.is_enabled, cell.problems()
        assert cell.arm.position[0] == pytest.approx(way[-1], abs=0.02)


def test_a_shape_and_its_speed_are_checked_for_torque(tmp_path):
    with Workcell(torque_limit=32) as cell:
        cell.enable()
        sines = excitation(cell.arm.position, cell.arm.limits._replace(velocity=2.0), duration=8.0)
        write_csv(sines.sample(0.02, cell.arm.names), tmp_path / "sines.csv")
        assert not cell.set("trajectory_publisher", "shape", str(tmp_path / "sines.csv"))
        cell.await_problem("trajectory_publisher", "N m")
        assert cell.nodes["trajectory_publisher"].shape == "hold"
    with Workcell(velocity_limit=10, torque_limit="7,87,87,87,12,12,12") as cell:
        cell.enable()
        sines = excitation(cell.arm.position, cell.arm.limits, swing=0.3)
        write_csv(sines.sample(0.02, cell.arm.names), tmp_path / "sines.csv")
        assert not cell.set("trajectory_publisher", "shape", str(tmp_path / "sines.csv"))
        cell.run(0.01)
        assert "N m, over its limit of 7" in cell.set("trajectory_publisher", "speed", 2.0)


@pytest.mark.parametrize("third", ["parked", "mimic"])
def test_a_joint_that_is_not_controlled_counts_at_its_real_angle(tmp_path, third):
    text, settings = arm_urdf("yyy", up=False), ["mujoco_driver.parked=joint3:1.5"]
    if third == "mimic":
        mimic = '<mimic joint="joint2" multiplier="2" offset="0.3"/></joint>\n</robot>'
        text, settings = text.replace("</joint>\n</robot>", mimic), []
    (urdf := tmp_path / "arm.urdf").write_text(text)
    frictionless = [f"mujoco_driver.{kind}_friction=0" for kind in ("coulomb", "viscous")]
    settings += PERFECT + frictionless
    with Workcell(settings, urdf=urdf, joints="joint1,joint2", home="0,0.6") as cell:
        cell.enable(0.8)
        assert cell.arm.position == pytest.approx([0, 0.6], abs=1e-3)


@pytest.mark.parametrize("missing", ["kp", "torque_rate_limit", "error_limit", "command_topic"])
def test_each_safety_setting_is_required(missing):
    with Workcell(classes={"hardware_feedback": None}) as cell:
        values = {**cell.plan.values["pd_feedback"], missing: ""}
        with pytest.raises(InputError, match=f"{missing} is required"):
            cell.add("controller", (HardwareFeedback, values))
