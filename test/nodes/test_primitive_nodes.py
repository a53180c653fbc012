"""The primitives and placing demos, in lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("daqp")

from geometry_msgs.msg import Point, PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from learning_control import DMP, InputError, MultiDMP
from learning_control.control.trajectory import minimum_jerk
from learning_control.plants.example_robots import ROBOTS
from learning_control.plants.pendulum import Pendulum
from learning_control.primitives.examples import grasps
from support.lockstep import Bench


def tip(state):
    return Pendulum().skeleton(np.array(state.position))[-1, ::2]


def test_the_pendulum_goes_round_a_new_obstacle_to_a_new_goal():
    with Bench("primitives", {"model": "exact"}, ["primitive_player.repeat=false"]) as bench:
        states, markers = (
            bench.watch(JointState, "plot/actual"),
            bench.watch(MarkerArray, "markers"),
        )
        goals, obstacles = (bench.publisher(PointStamped, name) for name in ("goal", "obstacle"))
        goals.publish(PointStamped(point=Point(x=float("nan"))))
        bench.await_problem("primitive_player", "goal refused")
        bench.run_until(lambda: states and tip(states[-1])[0] < -0.45)
        states.clear()
        goals.publish(PointStamped(point=Point(x=0.6, z=0.75)))
        obstacles.publish(PointStamped(point=Point(x=0.0, z=0.74)))
        bench.run_until(lambda: states and np.hypot(*(tip(states[-1]) - [0.6, 0.75])) < 0.005, 10)
        gaps = [np.hypot(*(tip(state) - [0, 0.74])) for state in states]
        assert min(gaps) == pytest.approx(0.1, abs=0.01)
        drawn = {marker.ns for message in markers for marker in message.markers}
        assert {"goal", "obstacle", "start", "demonstration 3"} <= drawn
        obstacles.publish(PointStamped(point=Point(x=0.6, z=0.75)))
        bench.await_problem("primitive_player", "inside an obstacle")


def test_a_taught_file_is_played_on_seven_joints_within_their_speed_limit(tmp_path):
    blend = MultiDMP.fit([(log.time, log.position) for log in grasps(joints=7)])
    blend.save(tmp_path / "grasp.npz")
    nobody = dict.fromkeys(("pendulum_simulator", "feedforward", "pd_feedback", "monitor"))
    settings = {"primitive": tmp_path / "grasp.npz", "joints": ",".join(blend.names)}
    settings |= {"velocity_limit": 1, "tolerance": 1}
    assignments = [f"primitive_player.{name}={value}" for name, value in settings.items()]
    with Bench("primitives", assignments=assignments, classes=nobody) as bench:
        references = bench.watch(JointTrajectory, "reference")
        robot = bench.publisher(JointState, "joint_states")
        for _ in range(200):
            position = references[-1].points[0].positions if references else blend.start.tolist()
            robot.publish(JointState(name=list(blend.names), position=position))
            bench.run(0.01)
    assert 0.99 < np.abs([message.points[0].velocities for message in references]).max() < 1 + 1e-4


@pytest.fixture
def nodding(tmp_path):
    """The hardware launch on the reference rig, which plays a nod of its shoulder."""
    pytest.importorskip("mujoco")
    from support.playing import HardwareLaunch

    time, panda = np.linspace(0, 0.8, 81), ROBOTS["panda"]
    nod = panda.home + 0.3 * np.outer(minimum_jerk(time / 0.8), np.eye(7)[1])
    DMP.fit(time, nod, names=panda.joints).save(tmp_path / "nod.npz")
    limit = "primitive_player.torque_limit=87,40,87,87,12,12,12"
    with HardwareLaunch([limit], {"payload": 0}, primitive=tmp_path / "nod.npz") as cell:
        yield cell


def test_on_hardware_nothing_moves_until_it_is_enabled_and_told_to_play(nodding):
    assert "enable the controller" in nodding.set("primitive_player", "playing", True)
    start = nodding.arm.position
    nodding.enable(0.5)
    assert nodding.arm.position == pytest.approx(start, abs=0.02)
    assert not nodding.set("primitive_player", "playing", True)
    nodding.run_until(lambda: nodding.arm.position[1] > start[1] + 0.25)


def test_a_speed_or_a_goal_that_needs_too_much_torque_is_refused(nodding):
    assert "N m, over its limit of 40" in nodding.set("primitive_player", "speed", 2.0)
    stretched = JointState(name=list(nodding.arm.names), position=[0, 1.5, 0, -0.2, 0, 1.8, 0.8])
    nodding.publisher(JointState, "joint_goal").publish(stretched)
    nodding.await_problem("primitive_player", "goal refused: panda_joint2 would need")


def test_a_missing_primitive_is_named():
    with pytest.raises(InputError, match=r"gone\.npz"):
        Bench("primitives", {"primitive": "gone.npz"})


def test_the_glass_lands_gently_from_the_first_trial_on_and_the_table_rises():
    with Bench("placing", {"height": 0.15}) as bench:
        forces, tables = bench.watch(WrenchStamped, "force"), bench.watch(PointStamped, "table")
        status = bench.nodes["placing_controller"].status
        bench.run_until(lambda: status()["trials"] == 2, 12)
        assert status()["trial_seconds"] < 1.5 + 2.5  # the taught motion, then landing and pressing
        assert bench.set("table_simulator", "height", 0.5)
        assert not bench.set("table_simulator", "height", 0.08)
        bench.run_until(lambda: tables[-1].point.z == 0.08)
    assert 1.9 < max(message.wrench.force.z for message in forces) < 3  # with the sensor's noise
