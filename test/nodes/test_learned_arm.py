"""The hardware nodes with a learned model of the reference rig, in lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("mujoco", reason="mujoco is not installed")

from sensor_msgs.msg import JointState

from learning_control import InverseDynamics
from support import rig
from support.lockstep import Workcell
from support.spoiled_states import SpoilingDriver

# The fixtures are slow, so one worker runs them all.
pytestmark = pytest.mark.xdist_group("learned_arm")


@pytest.fixture
def model(rig_model):
    return rig_model


def changed(model, folder, change):
    copy = InverseDynamics.load(model)
    change(copy)
    copy.save(folder / "changed.npz")
    return folder / "changed.npz"


@pytest.mark.parametrize(
    ("assignments", "arguments"),
    [
        ([], {}),
        ([], {"compensates_gravity": True}),
        (["mujoco_driver.declared_payload=1.2"], {"compensates_gravity": True}),
        (
            ["mujoco_driver.declared_payload=1.2"],
            {"compensates_gravity": True, "drive_payload": 1.2},
        ),
    ],
    ids=["bare", "payload unknown to the drives", "declared, measured", "declared, stated"],
)
def test_the_payload_is_carried_exactly_once(model, assignments, arguments):
    with Workcell(assignments, model=model, **arguments) as cell:
        cell.enable(0.5)
        assert rig.pick_and_place(cell, moves=2) < 2.0


def test_friction_that_the_drives_cancel_is_not_sent_twice(model):
    errors = {}
    for stated, share in (("", 0.8), ("0", 0.0)):
        settings = (
            "mujoco_driver.compensates_friction=0.8",
            f"feedforward.compensates_friction={stated}",
        )
        with Workcell(settings, model=model) as cell:
            cell.enable(0.1)
            errors[stated] = rig.pick_and_place(cell, moves=2)
            shares = cell.nodes["feedforward"].status()["cancelled_friction"]
        assert shares == pytest.approx([share] * 7, abs=0.1)
    assert errors[""] < 2.0 < errors["0"] / 2


def test_online_learning_does_not_learn_a_table(model):
    with Workcell(model=model, online=True, table=0.47, allowed_force=100) as cell:
        cell.enable(0.2)
        cell.send([cell.arm.position + 0.08 * np.eye(7)[1]], [1.0])
        cell.run(1.5)
        force = cell.record(cell.arm.contact_force, 3.0)
        assert cell.is_enabled
        assert force[0] > 5 and force[-1] < force[0] + 1


def test_a_hold_uses_no_online_update(model):
    with Workcell(model=model, online=True) as cell:
        supports = cell.watch(JointState, "feedforward/support")
        cell.enable(0.1)
        rig.pick_and_place(cell, moves=1)
        assert cell.nodes["feedforward"].status()["updates"] > 3
        fitted = InverseDynamics.load(model).gravity(supports[-1].position)
        assert supports[-1].effort == pytest.approx(fitted)


def test_online_learning_keeps_the_scale_of_the_models_effort(model, tmp_path):
    in_amperes = changed(model, tmp_path, lambda m: setattr(m, "effort_scale", np.full(7, 10.0)))
    with Workcell(["mujoco_driver.effort_scale=10"], model=in_amperes, online=True) as cell:
        cell.enable(0.1)
        assert rig.pick_and_place(cell, moves=2) < 2.0
        assert cell.nodes["feedforward"].status()["updates"] > 10


def test_an_arm_that_reports_no_effort_teaches_nothing(model):
    spoiling = {"mujoco_driver": SpoilingDriver}
    with Workcell(classes=spoiling, model=model, online=True) as cell:
        cell.nodes["mujoco_driver"].spoiler.fault = "no effort"
        cell.enable()
        cell.await_problem("feedforward", "zero effort: not learning")


def test_a_swap_to_a_better_model_does_not_move_a_stopped_arm(model):
    with Workcell() as cell:
        cell.enable(1.2)
        cell.stop(0.1)
        start = cell.arm.tool
        assert not cell.set("feedforward", "model", str(model))
        cell.run(0.8)
        cell.enable(0.5)
        assert cell.nodes["feedforward"].status()["model"] == str(model)
        assert np.linalg.norm(cell.arm.tool - start) < 0.001


def test_a_model_that_opposes_the_urdf_is_neither_enabled_nor_swapped_in(model, tmp_path):
    def reverse(model):
        parameters = model.predictor.parameters
        parameters.mean = parameters.initial_mean = -parameters.mean

    reversed_ = changed(model, tmp_path, reverse)
    with Workcell(model=reversed_) as cell:
        assert (
            "opposes the URDF's gravity at panda_joint2" in cell.call("pd_feedback/enable").message
        )
        assert not cell.set("feedforward", "model", "nominal")
        cell.run(0.6)
        cell.enable()
        assert not cell.set("feedforward", "model", str(reversed_))
        cell.await_problem("feedforward", "keeping nominal: the support of")


def test_a_model_that_its_fit_does_not_trust_runs_only_if_that_is_allowed(model, tmp_path):
    def spoil(model):
        scores = model.summary["held_out"]["joints"]["panda_joint4"]
        scores["error"] = 0.8 * scores["torque"]

    untrusted = changed(model, tmp_path, spoil)
    with Workcell(model=untrusted) as cell:
        assert "does not trust panda_joint4" in cell.call("pd_feedback/enable").message
        assert not cell.set("feedforward", "model", "nominal")
        cell.run(0.1)
        assert not cell.set("feedforward", "model", str(untrusted))
        cell.await_problem("feedforward", "held-out error is 80% of its torque")
        assert cell.nodes["feedforward"].status()["model"] == "nominal"
    with Workcell(model=untrusted, allow_untrusted_model=True) as cell:
        cell.enable()


def test_an_arm_is_held_to_the_sign_and_unit_of_its_models_effort(model):
    with Workcell(["mujoco_driver.effort_scale=-1"], model=model) as cell:
        assert "is reversed" in cell.call("pd_feedback/enable").message
    with Workcell(["mujoco_driver.effort_scale=10"], model=model, online=True) as cell:
        cell.enable(0.2)
        assert not cell.is_enabled  # nothing tells such an effort from a collision
        assert not cell.set("feedforward", "collision_threshold", 0.0)
        cell.enable()
        cell.await_problem("feedforward", "is in another unit")
        assert rig.pick_and_place(cell, moves=1) < 2.0
        assert cell.nodes["feedforward"].status()["updates"] == 0
