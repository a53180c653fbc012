import numpy as np
import pytest

from learning_control.control.guard import Envelope, Hold, Limiter
from learning_control.control.pd import PD
from learning_control.plants.robot_model import Limits

ONE = np.ones(2)
ENVELOPE = Envelope(("hip", "knee"), Limits(-ONE, ONE, 2 * ONE, 10 * ONE), 0.1 * ONE)


@pytest.mark.parametrize(
    ("q", "qd", "desired", "words"),
    [
        (1.1, 0, 1.1, "position of knee"),
        (0, -2.1, 0, "velocity of knee"),
        (0, 0, 0.2, "tracking error of knee"),
    ],
)
def test_each_breach_is_named(q, qd, desired, words):
    assert words in ENVELOPE.breach(np.array([[0, q], [0, qd]]), np.array([0, desired]))
    assert ENVELOPE.breach(0.4 * np.array([[0, q], [0, qd]]), 0.4 * np.array([0, desired])) is None


@pytest.mark.parametrize(
    ("wanted", "words"), [(9.0, "torque rate of knee"), (99, "torque of knee")]
)
def test_commands_are_bounded_and_a_lasting_cut_is_a_breach(wanted, words):
    limiter = Limiter(ENVELOPE.names, 10 * ONE, 100 * ONE)
    sent, breaches = [limiter.limit(np.zeros(2), 0.001)], []
    for _ in range(200):
        sent.append(limiter.limit(np.array([0.0, wanted]), 0.001))
        breaches.append(limiter.breach)
    assert np.abs(np.diff(sent, axis=0)).max() == pytest.approx(0.1)
    assert np.max(sent) == min(wanted, 10)
    assert not any(breaches[:19])
    assert words in breaches[21]


def test_brief_cuts_in_different_joints_do_not_add_up():
    limiter = Limiter(ENVELOPE.names, 10 * ONE, 1e6 * ONE)
    for wanted in np.tile(11 * np.eye(2), (50, 1)):
        limiter.limit(wanted, 0.001)
        assert limiter.breach is None


def test_the_safe_output_holds_the_pose_and_without_a_state_only_supports():
    hold = Hold(PD(10.0, 1.0), support=3 * ONE)
    assert hold.torque(np.array([ONE, 0 * ONE])) == pytest.approx(3)
    assert hold.torque(np.array([1.1 * ONE, ONE])) == pytest.approx(1)
    assert hold.torque(None) == pytest.approx(3)
    assert hold.torque(np.array([-ONE, 0 * ONE])) == pytest.approx(3)
