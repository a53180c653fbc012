"""Named parameters and payloads, on an arm whose true ones are known."""

import json
from pathlib import Path

import numpy as np
import pytest

from learning_control import InputError, InverseDynamics
from learning_control.dynamics.rigid_body.inertia import body_parameters
from learning_control.logs import write_csv
from learning_control.plants import UrdfRobot
from learning_control.plants.robot_model import ball_inertia
from support.arms import arm_urdf
from support.learning import noisy_log, rms, waves

ARM = arm_urdf("zyyx")
ROBOT = UrdfRobot(ARM)
STATE = waves(4, seed=0)
MASS, CENTRE = 1.5, np.array([0.05, -0.03, 0.3])


def torque(state, payload):
    """The links' masses are 6% off, and each joint has friction, a rotor and an offset."""
    inertias = ROBOT.inertial_parameters() * np.array([[1.06], [0.94], [1.06], [0.94]])
    inertias[-1] += body_parameters(payload, CENTRE, ball_inertia(payload) * np.eye(3))
    rigid = np.array(list(map(ROBOT.regressor, *state))) @ inertias.ravel()
    return rigid + 0.8 * np.tanh(state[1] / 0.01) + 0.5 * state[1] + 0.2 * state[2] + 0.3


def log(payload):
    return noisy_log(STATE, torque(STATE, payload), 0.03)


@pytest.fixture(scope="module")
def loaded():
    return InverseDynamics.fit(log(MASS), urdf=ARM)


@pytest.fixture(scope="module")
def empty():
    return InverseDynamics.fit(log(0.0), urdf=ARM)


def test_a_joints_terms_have_their_names_units_and_deviations(loaded):
    joint = loaded.parameters().joints["joint4"]
    for name, truth in {"coulomb": 0.8, "viscous": 0.5, "armature": 0.2, "offset": 0.3}.items():
        found = getattr(joint, name)
        assert abs(found.value - truth) < 3 * found.deviation < 0.05, name
        assert found.determined and found.prior == 0.0
    assert loaded.friction([[1.0] * 4, [-2.0] * 4])[:, 3] == pytest.approx([1.3, -1.8], abs=0.03)


def test_what_the_log_cannot_show_stays_at_the_urdf_and_says_so(empty):
    parameters = empty.parameters()
    base = parameters.links["joint1"]  # it only turns about the vertical
    assert base.link == "link1" and not base.mass.determined
    assert base.mass.prior == 4.0 and base.mass.value == pytest.approx(4.0, abs=0.1)
    assert not parameters.delay.determined  # the log has no time
    plain = json.loads(json.dumps(parameters.as_dict()))
    assert np.shape(plain["links"]["joint4"]["inertia"]["deviation"]) == (3, 3)


def test_links_keep_their_names_when_the_log_has_another_order():
    model = InverseDynamics.fit(log(MASS).joints(ROBOT.names[::-1]), urdf=ARM)
    assert model.parameters().links["joint1"].mass.prior == 4.0
    assert model.payload().link == "link4"


def test_the_mass_matrix_includes_the_rotors(empty):
    q, rest = STATE[0][:1].repeat(4, axis=0), np.zeros((4, 4))
    truth = torque((q, rest, np.eye(4)), 0.0) - torque((q, rest, rest), 0.0)
    np.testing.assert_allclose(empty.mass_matrix(q[0]), truth, atol=0.02)


def test_a_payload_from_one_log_and_closer_from_two(loaded, empty, tmp_path):
    loaded.save(tmp_path / "model.npz")
    model = InverseDynamics.load(tmp_path / "model.npz")
    one, two = model.payload(), model.payload(without=empty)
    for found in (one, two):
        assert abs(found.mass - MASS) < 2.5 * found.mass_deviation
        assert (np.abs(found.centre - CENTRE) < 2.5 * found.centre_deviation).all()
    assert two.mass_deviation < 0.03 and 3 * two.mass_deviation < one.mass_deviation < 0.3
    assert abs(empty.payload().mass) < 2.5 * empty.payload().mass_deviation


def test_a_known_payload_is_added_to_a_copy(empty):
    state = waves(4, seed=1, rows=50)
    carrying = empty.carrying(MASS, CENTRE)
    assert rms(carrying.predict(*state)[0] - torque(state, MASS)) < 0.03
    assert rms(empty.predict(*state)[0] - torque(state, 0.0)) < 0.03
    assert carrying.payload(without=empty).mass == pytest.approx(MASS, abs=0.03)


def test_a_payload_needs_a_urdf_and_the_same_one(loaded):
    samples = Path(__file__).parents[1] / "samples"
    chain, old = (InverseDynamics.load(samples / f"model{kind}_v1.npz") for kind in ("", "_urdf"))
    for ask, message in (
        (chain.payload, "--urdf"),
        (old.payload, "version 1"),
        (lambda: loaded.payload(without=old), "differ in their joints"),
        (lambda: loaded.payload(without="empty.npz"), "InverseDynamics.load"),
    ):
        with pytest.raises(InputError, match=message):
            ask()


def test_fit_prints_the_payload_against_an_earlier_model(cli, tmp_path, empty):
    empty.save(tmp_path / "empty.npz")
    write_csv(log(MASS), tmp_path / "loaded.csv")
    (tmp_path / "arm.urdf").write_text(ARM)
    options = "--urdf", "arm.urdf", "--without", "empty.npz", "-o", "loaded.npz", "--json"
    done = cli("fit", "loaded.csv", *options)
    assert json.loads(done.stdout)["payload"]["mass"] == pytest.approx(MASS, abs=0.05)
    assert "Payload on link4, beyond empty.npz: 1.5" in done.stderr
