"""Feeling, weighing and guiding on the reference rig with its learned model, in lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("mujoco", reason="mujoco is not installed")

from sensor_msgs.msg import JointState

from learning_control import InverseDynamics
from learning_control.nodes.runtime.messages import nanoseconds
from support import rig, touching
from support.spoiled_states import SpoilingDriver
from support.touching import enabled, state_of

pytestmark = pytest.mark.xdist_group("learned_arm")
SIDEWAYS, DOWN = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, -1.0])


def start_to_move(cell):
    touching.start_move(cell, cell.arm.position + rig.PICK_AND_PLACE[0], 1.6)


def weighed(cell):
    return cell.nodes["feedforward"].status()["weighed_payload"]


def test_a_push_stops_the_arm_unless_the_task_allows_it(rig_model):
    with enabled(model=rig_model, allowed_force=40, error_limit=0.3) as cell:
        torques = cell.watch(JointState, "external_torque")
        start_to_move(cell)
        force = np.array([10.0, -20.0, 20.0])
        assert touching.force_read(cell, force) == pytest.approx(force, abs=2.0)
        assert cell.is_enabled and abs(torques[-1].effort[0]) > 5
        assert not cell.set("feedforward", "allowed_force", 0.0)
        assert touching.seconds_to_brake(cell, force) <= 0.05
        cell.await_problem("pd_feedback", "collision: panda_joint")


def test_the_costly_jobs_of_the_loop_share_no_tick(rig_model):
    topics = ["external_torque", "feedforward/support", "feedforward/friction", "plot/upper"]
    with enabled(model=rig_model) as cell:
        watched = [cell.watch(JointState, topic) for topic in topics]
        cell.run(0.5)
    ticks = [nanoseconds(message.header.stamp) for messages in watched for message in messages]
    assert all(watched) and len(set(ticks)) == len(ticks)


def test_an_arm_that_meets_a_table_does_not_keep_pressing(rig_model):
    with enabled(model=rig_model, table=0.45) as cell:
        cell.send([cell.arm.position + 0.2 * np.eye(7)[1]], [1.0])
        cell.run_until(lambda: not cell.is_enabled, 1.2)
        cell.await_problem("pd_feedback", "collision")
        cell.run(0.5)
        assert cell.arm.contact_force() < 10


def test_a_payload_stops_the_arm_unless_it_is_announced(rig_model, tmp_path):
    saving = [f"feedforward.save_path={tmp_path / 'loaded.npz'}"]
    with enabled(saving, model=rig_model) as cell:
        cell.arm.set_payload(2.7)
        cell.run(0.4)
        assert not cell.is_enabled
        assert cell.call("feedforward/announce_payload").success
        cell.enable(0.3)
        rig.pick_and_place(cell, moves=1)
        assert weighed(cell) == pytest.approx(1.5, abs=0.1)
        assert cell.call("feedforward/save").success
        assert touching.seconds_to_brake(cell, 30 * SIDEWAYS) <= 0.05
        cell.run(0.8)
        touching.guide(cell)
        assert touching.drift(cell, 0.5) < 5
    before, after = (InverseDynamics.load(path) for path in (rig_model, tmp_path / "loaded.npz"))
    assert after.payload().mass - before.payload().mass == pytest.approx(1.5, abs=0.2)


@pytest.mark.parametrize(
    ("push", "mass"), [(9.81 * DOWN, 1.0), (10 * (DOWN + SIDEWAYS), 0.0), (-10 * DOWN, 0.0)]
)
def test_online_learning_takes_only_a_load_that_fits_a_mass(rig_model, push, mass):
    allowed = 0 if mass else 30
    with enabled(model=rig_model, online=True, allowed_force=allowed, error_limit=0.3) as cell:
        cell.arm.push = push
        rig.pick_and_place(cell, moves=1)
        assert weighed(cell) == pytest.approx(mass, abs=0.1)
        assert mass or cell.nodes["feedforward"].status()["updates"] == 0


@pytest.mark.parametrize("carried", [False, True])
def test_a_guided_arm_floats_and_yields_to_a_light_hand(rig_model, carried):
    with enabled(model=rig_model, compensates_gravity=carried) as cell:
        cell.run(0.3)
        touching.guide(cell)
        assert touching.drift(cell, 0.7) < 5
        assert touching.travel_under(cell, 5 * SIDEWAYS, 0.7) > 20
        cell.run(0.7)
        assert touching.drift(cell, 0.3) < 1
        assert state_of(cell) == "guiding"
        cell.enable()
        assert touching.drift(cell, 0.3) < 3 and state_of(cell) == "tracking"


def test_guiding_keeps_to_the_limits_and_holds_on_a_fault(rig_model):
    limits = {"position_max": "0.5,1.7,2.8,-0.1,2.8,3.7,2.8"}
    with enabled(classes={"mujoco_driver": SpoilingDriver}, model=rig_model, **limits) as cell:
        touching.guide(cell)
        cell.arm.push = 15 * SIDEWAYS
        states = cell.record(lambda: (cell.arm.position[0], np.abs(cell.arm.velocity).max()), 1.5)
        assert 0.35 < states[:, 0].max() < 0.5 and states[:, 1].max() < 1.6
        cell.arm.push = np.zeros(3)
        cell.nodes["mujoco_driver"].spoiler.fault = "no effort"
        cell.await_problem("pd_feedback", "guiding ended: the states have no effort")
        cell.await_problem("feedforward", "no collision is felt")
        cell.run(0.5)
        assert state_of(cell) == "holding"
        assert touching.travel_under(cell, -5 * SIDEWAYS, 0.4) < 10


def test_a_model_that_is_too_poor_is_not_floated_on(rig_model, rig_log, tmp_path):
    def refusal(cell):
        response = cell.call("pd_feedback/guide")
        assert not response.success
        return response.message

    with touching.Workcell(payload=2.7, collision_threshold=0) as cell:
        assert "call enable first" in refusal(cell)
        cell.enable(0.6)
        assert "needs a learned model" in refusal(cell)
        assert not cell.set("feedforward", "model", str(rig_model))
        cell.run(0.8)
        assert "N m off at panda_joint" in refusal(cell)
    brief = tmp_path / "brief.npz"
    InverseDynamics.fit(rig_log.rows(slice(1500, 2000)), urdf=rig.urdf_of(cell)).save(brief)
    with enabled(model=brief, home="1.5,0.8,1,-1,1,1,0") as cell:
        assert "knows the weight on" in refusal(cell)
