import numpy as np
import pytest

pytest.importorskip("pinocchio")

from learning_control.control.closed_loop import desired_states, tip_error, track
from learning_control.control.gains import PAYLOAD_SHARE, inertia_gains
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.tasks import excitation
from learning_control.plants import EulerArm, UrdfModel
from learning_control.storage import data_file


def test_a_payload_weighs_on_the_tip():
    arm = UrdfModel(data_file("small_arm.urdf"))
    q, rest = np.array([0.0, np.pi / 2, 0.0, 0.0]), np.zeros(4)
    extra = arm.carrying(2.0).torque(q, rest, rest) - arm.torque(q, rest, rest)
    assert arm.skeleton(q)[-1] == pytest.approx([0.77, 0.0, 0.15])
    assert extra == pytest.approx(-2 * 9.81 * np.array([0.0, 0.77, 0.42, 0.12]))


def check_default_gains_are_stable(arm):
    motion = excitation(arm.home, arm.limits, duration=3.0)
    MotionCheck(arm.names, arm.limits).require(motion)
    reference, law = motion.sample().rows(slice(1500)), inertia_gains(arm, 0.001)
    for plant in (EulerArm(arm), EulerArm(arm, PAYLOAD_SHARE * arm.mass, 1.0)):
        run = track(plant, reference, plant.torque(*desired_states(reference)), law)
        assert tip_error(arm, reference, run) < 1e-3


def test_default_gains_suit_our_arm():
    check_default_gains_are_stable(UrdfModel(data_file("small_arm.urdf")))


@pytest.mark.parametrize("name", ["ur5_robot", "panda", "shadow_hand_right"])
def test_default_gains_suit_other_arms(outside_data, name):
    check_default_gains_are_stable(UrdfModel(outside_data / "urdf" / f"{name}.urdf"))
