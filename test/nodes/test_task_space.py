"""Poses and contacts on the hardware launch and in the workcell, in lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("daqp")
pytest.importorskip("mujoco")

from geometry_msgs.msg import Point, PointStamped, Pose, PoseArray

from learning_control import InputError, Log
from learning_control.control.trajectory import minimum_jerk
from learning_control.nodes.primitive_player import PrimitivePlayer
from learning_control.plants.example_robots import ROBOTS
from learning_control.primitives import PoseDMP, TermDatabase, teach
from support import playing
from support.lockstep import Workcell

PANDA = ROBOTS["panda"]


@pytest.fixture(scope="module")
def reach(tmp_path_factory):
    time = np.linspace(0, 1, 101)
    joints = PANDA.home + np.outer(minimum_jerk(time), [0.3, 0.2, 0, 0.1, 0.1, 0, -0.2])
    path = tmp_path_factory.mktemp("reach") / "reach.npz"
    teach([Log(joints, time=time, names=PANDA.joints)], urdf=PANDA.urdf).primitive.save(path)
    return path


@pytest.mark.xdist_group("learned_arm")
@pytest.mark.parametrize("law", ["pd", "impedance"])
def test_a_pose_is_played_to_a_live_goal(rig_model, reach, law):
    arguments = {"primitive": reach, "model": rig_model, "law": law, "stiffness": "1500,60"}
    with playing.HardwareLaunch(**arguments) as cell:
        goals = playing.goal_publisher(cell)
        goal = playing.tool_pose(cell) + np.array([0.05, -0.15, -0.1, 0, 0, 0, 0])
        goals.publish(playing.pose_message(goal * [1000, 1000, 1000, 1, 1, 1, 1]))
        cell.await_problem("primitive_player", "give metres in the frame panda_link0")
        goals.publish(playing.pose_message(np.r_[goal[:3], np.zeros(4)]))
        cell.await_problem("primitive_player", "unit quaternion")
        playing.start(cell)
        cell.run(1.3)
        goals.publish(playing.pose_message(goal))
        millimetres, degrees = playing.miss_at_the_end(cell, goal)
    assert millimetres < 2
    assert degrees < 1


def test_under_impedance_the_tool_gives_way_as_its_stiffness_says():
    frictionless = ["mujoco_driver.coulomb_friction=0", "mujoco_driver.mass_error=0"]
    with Workcell(
        frictionless, law="impedance", stiffness="3000,500,3000,80,80,80", payload=0
    ) as cell:
        cell.enable(0.2)
        before = cell.arm.tool
        cell.set("pd_feedback", "kp", 150.0)  # which must leave the law as it is
        cell.set("mujoco_driver", "push", [10.0, 10.0, 0.0])
        cell.run(1.2)
        assert cell.arm.tool - before == pytest.approx([10 / 3000, 10 / 500, 0], abs=7e-4)


@pytest.mark.xdist_group("learned_arm")
def test_a_glass_is_set_down_gently_and_after_a_restart_at_the_taught_pace(rig_model, tmp_path):
    home = playing.RIG_DRIVER["home"]
    driver = {"glass": True, "table": 0.385}
    arguments = {"primitive": "place", "model": rig_model, "terms_file": tmp_path / "terms.npz"}
    arguments |= {"contact_force": 2, "force_topic": "wrist_wrench", "rate": 500}
    with playing.HardwareLaunch([f"primitive_player.home={home}"], driver, **arguments) as cell:
        assert "nothing is learned" in cell.call("primitive_player/save_terms").message
        playing.start(cell)
        assert playing.trial(cell).peak < 10
        assert cell.call("primitive_player/save_terms").success
    assert TermDatabase.load(tmp_path / "terms.npz").last_term.any()

    with playing.HardwareLaunch([f"primitive_player.home={home}"], driver, **arguments) as cell:
        playing.start(cell)
        landing = playing.trial(cell)
    assert landing.peak < 3
    assert landing.final == pytest.approx(2, abs=0.5)
    assert landing.touched_after < 3 + 1

    with pytest.raises(InputError, match="was learned on /joint_states, not on /workcell/"):
        Workcell(primitive="place", terms_file=tmp_path / "terms.npz")


@pytest.mark.xdist_group("learned_arm")
def test_a_rhythm_wipes_a_table_that_is_not_as_taught(rig_model, tmp_path):
    time = np.linspace(0, 4, 201)
    # The second joint raises and lowers the glass by some mm, as if the table were tilted.
    joints = PANDA.home + np.outer(np.sin(np.pi * time), [0.15, 0.016, 0, 0, 0, 0, 0])
    wipe = teach([Log(joints, time=time, names=PANDA.joints)], "rhythmic").primitive
    wipe.save(tmp_path / "wipe.npz")
    driver = {"glass": True, "table": 0.39, "grip_stiffness": 2000}
    arguments = {"primitive": tmp_path / "wipe.npz", "model": rig_model, "rate": 250}
    arguments |= {"contact_force": 5, "force_topic": "wrist_wrench"}
    with playing.HardwareLaunch(["primitive_player.contact_range=0"], driver, **arguments) as cell:
        playing.start(cell)
        assert playing.trial(cell).peak < 7
        cell.run_until(lambda: playing.status(cell)["cycles"] == 1, 6)
        first_error = playing.status(cell)["force_error"]
        force, y = cell.record(lambda: (cell.arm.contact_force(), cell.arm.tool[1]), 4.3)[-2000:].T
        assert playing.status(cell)["force_error"] < 0.8 * first_error
    assert np.ptp(y) > 0.08
    assert force.mean() == pytest.approx(5, abs=0.5)
    # MuJoCo's sliding contact chatters, so the force is averaged over each 0.1 s.
    assert force.reshape(-1, 100).mean(axis=1) == pytest.approx(5, abs=2.5)


def test_the_workcell_hands_the_reference_to_its_player_and_back():
    with Workcell(classes={"primitive_player": PrimitivePlayer}, payload=0) as cell:
        driver, player = cell.nodes["mujoco_driver"], cell.nodes["primitive_player"]
        cell.enable(0.1)
        assert "stop the controller" in cell.set("primitive_player", "standby", False)
        assert "on standby" in cell.set("primitive_player", "playing", True)
        cell.stop(0.1)
        before = driver.arm.position
        assert cell.call("mujoco_driver/set_table").success
        assert not cell.set("primitive_player", "standby", False)
        cell.enable()
        cell.run_until(lambda: player.status()["ready"])
        assert driver.arm.glass[1, 2] - driver.arm.table_corners[1, 2] == pytest.approx(
            0.1, abs=0.02
        )
        assert driver.arm.position == pytest.approx(before, abs=0.01)
        assert cell.set("trajectory_publisher", "shape", "excitation")
        assert not cell.set("primitive_player", "playing", True)
        cell.run_until(lambda: player.status()["stage"] == "travel")
        assert cell.is_enabled, cell.problems()

        cell.stop(0.05)
        assert not cell.set("primitive_player", "standby", True)
        assert cell.call("mujoco_driver/clear_table").success
        cell.enable(0.1)
        assert cell.is_enabled, cell.problems()
        assert driver.arm.table_corners is None
        assert cell.nodes["trajectory_publisher"].status()["moving"]


def test_obstacles_and_a_start_are_taken_from_their_topics(reach):
    with playing.HardwareLaunch(primitive=reach) as cell:
        balls = [Pose(position=Point(x=0.5, y=y, z=0.2)) for y in (-0.2, 0.2)]
        cell.publisher(PoseArray, "obstacles").publish(PoseArray(poses=balls))
        starts, start = (
            cell.publisher(PointStamped, "start"),
            PointStamped(point=Point(x=0.4, z=0.5)),
        )
        starts.publish(start)
        cell.run(0.05)
        start.header.frame_id = "camera"
        starts.publish(start)
        cell.await_problem("primitive_player", "start refused: its frame must be panda_link0")
        drawn = {shape.name: shape.points for shape in cell.nodes["primitive_player"].shapes()}
    assert drawn["start"] == pytest.approx(np.array([[0.4, 0, 0.5]]))
    assert drawn["obstacle"][:, 1] == pytest.approx([-0.2, 0.2])


@pytest.mark.parametrize(("height", "has_floor"), [(0.3, True), (-0.1, False)])
def test_there_is_a_floor_unless_the_motion_was_taught_below_it(tmp_path, height, has_floor):
    down = [1, 0, 0, 0]
    taught = PoseDMP.fit([0, 1], [[0.4, 0, 0.4, *down], [0.5, 0, height, *down]])
    taught.posture = dict(zip(PANDA.joints, PANDA.home, strict=True))
    taught.save(tmp_path / "down.npz")
    with playing.HardwareLaunch(primitive=tmp_path / "down.npz") as cell:
        pairs = cell.nodes["primitive_player"]._playback._ik.collisions.pairs
    assert any(other == "the floor" for _, other in pairs) == has_floor


def test_without_a_force_a_contact_does_not_start():
    with Workcell(primitive="place", force_topic="elsewhere") as cell:
        cell.enable(0.1)
        assert "no force comes on elsewhere" in cell.set("primitive_player", "playing", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"contact_force": 2}, "give primitive too"),
        ({"law": "impedance"}, "needs a stiffness"),
        ({"primitive": "place", "tool_frame": "paw"}, "unknown .* 'paw'"),
    ],
)
def test_settings_that_cannot_work_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Workcell(**arguments)
