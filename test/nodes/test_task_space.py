"""Poses and contacts in the workcell, in lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("daqp")
pytest.importorskip("mujoco")


from learning_control import InputError, Log
from learning_control.control.trajectory import minimum_jerk
from learning_control.plants.example_robots import ROBOTS
from learning_control.primitives import teach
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
def test_a_pose_is_played_to_a_live_goal(rig_model, reach):
    with Workcell(primitive=reach, model=rig_model) as cell:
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
def test_a_glass_is_set_down_gently_and_then_at_the_taught_pace(rig_model):
    with Workcell(primitive="place", model=rig_model, table=0.385) as cell:
        playing.start(cell)
        first, second = playing.trial(cell), playing.trial(cell)
    assert first.peak < 10
    assert second.peak < 3
    assert second.final == pytest.approx(2, abs=0.5)
    assert second.touched_after < 3 + 1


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
