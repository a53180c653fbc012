import numpy as np
import pytest

from learning_control import InputError, InverseDynamics
from learning_control.dynamics import poorly_excited
from learning_control.dynamics.rigid_body import Chain
from learning_control.plants import UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, noisy_log, rms, waves

ARM = arm_urdf("zyy")
LOADED = UrdfRobot(ARM.replace('"2.25"', '"4.25"'))  # 2 kg more on the last link
STATE, ELSEWHERE = waves(3, seed=0), waves(3, seed=1, rows=100)


def at_rest(q):
    return q, 0 * q, 0 * q


def error(model, robot, state):
    return rms(model.predict(*state)[0] - arm_torque(robot, state))


@pytest.mark.parametrize("axes", ["y", "zy", "yy", "zyxyzyx"])
def test_a_chains_features_span_pinocchios_torques(axes):
    state = waves(len(axes), seed=0, rows=150)
    torque = arm_torque(UrdfRobot(arm_urdf(axes)), state, friction=0.0).ravel()
    chain = Chain(range(len(axes)), np.eye(3)[["xyz".index(axis) for axis in axes]], len(axes))
    features = chain.features(np.hstack(state))
    flat = features.reshape(len(torque), -1)
    np.testing.assert_allclose(flat @ np.linalg.lstsq(flat, torque, 1e-10)[0], torque, atol=1e-8)
    np.testing.assert_allclose(chain.features(np.hstack(state)[9]), features[9], atol=1e-9)


@pytest.mark.parametrize(
    ("axes", "order", "zero"),
    [("y", [0], 0.4), ("zyx", [2, 0, 1], 0.5), ("zyyyzy", [2, 1, 0, 3, 4, 5], 0.0)],
)
def test_without_a_urdf_the_structure_is_found(axes, order, zero):
    robot = UrdfRobot(arm_urdf(axes), [f"joint{index + 1}" for index in order])
    (q, *rates), (other_q, *other_rates) = waves(len(axes), 0), waves(len(axes), 1, rows=100)
    model = InverseDynamics.fit(noisy_log((q + zero, *rates), arm_torque(robot, (q, *rates)), 0.05))
    predicted, _ = model.predict(other_q + zero, *other_rates)
    assert rms(predicted - arm_torque(robot, (other_q, *other_rates))) < 0.05


def test_a_gantry_gets_independent_joints():
    def torque(q, qd, qdd):
        return [30.0, 12.0, 5.0] * qdd + [0.0, 0.0, 49.0] + 3.0 * qd

    model = InverseDynamics.fit(noisy_log(STATE, torque(*STATE), 0.5))
    assert rms(model.predict(*ELSEWHERE)[0] - torque(*ELSEWHERE)) < 0.15


@pytest.mark.parametrize("method", ["gpr", "lwr"])
def test_a_payload_and_friction_correct_the_urdf(method):
    model = InverseDynamics.fit(noisy_log(STATE, arm_torque(LOADED, STATE), 0.1), method, ARM)
    nominal = rms(arm_torque(UrdfRobot(ARM), ELSEWHERE, 0.0) - arm_torque(LOADED, ELSEWHERE))
    assert error(model, LOADED, ELSEWHERE) < nominal / 100


def test_friction_that_grows_with_the_load_is_learned():
    def torque(state):
        rigid = arm_torque(LOADED, state, 0.0)
        return rigid + 0.1 * np.abs(rigid) * np.tanh(state[1] / 0.02)

    model = InverseDynamics.fit(noisy_log(STATE, torque(STATE), 0.05), urdf=ARM)
    assert rms(model.predict(*ELSEWHERE)[0] - torque(ELSEWHERE)) < 0.05


def test_a_joint_that_stood_still_keeps_the_urdfs_weight_and_is_named():
    robot, state = UrdfRobot(ARM), [part * [1, 1, 0] for part in STATE]
    model = InverseDynamics.fit(noisy_log(state, arm_torque(robot, state), 0.05), urdf=ARM)
    q = ELSEWHERE[0]
    assert rms(model.gravity(q) - arm_torque(robot, at_rest(q))) < 0.2
    assert list(model.summary["poorly_excited"]) == ["joint3"]
    assert model.predict(*ELSEWHERE)[1][:, 2].mean() > 20 * model.predict(*state)[1][:, 2].mean()


def test_the_urdfs_friction_holds_where_the_log_shows_none_and_yields_where_it_does():
    urdf = ARM.replace("<limit", '<dynamics friction="1.5" damping="4"/><limit')
    state = [part * [1, 1, 0] for part in STATE]
    model = InverseDynamics.fit(
        noisy_log(state, arm_torque(UrdfRobot(ARM), state), 0.05), urdf=urdf
    )
    forward, backward = (model.predict(np.zeros(3), [way] * 3, np.zeros(3))[0] for way in (1, -1))
    assert (forward - backward) / 2 == pytest.approx([1.0, 1.0, 5.5], abs=0.1)


def test_joints_are_matched_by_name_and_the_others_locked():
    robot, state = UrdfRobot(ARM, ["joint3", "joint2"]), waves(2, seed=0)
    log = noisy_log(state, arm_torque(robot, state), 0.05, names=robot.names)
    assert error(InverseDynamics.fit(log, urdf=ARM), robot, waves(2, seed=1)) < 0.03
    with pytest.raises(InputError, match="no moving joint elbow"):
        InverseDynamics.fit(log.replace(names=["elbow", "joint2"]), urdf=ARM)


def test_numbered_columns_take_the_urdfs_names():
    log = noisy_log(STATE, arm_torque(LOADED, STATE), 0.1)
    named = ARM.replace('name="joint', 'name="axis')
    assert InverseDynamics.fit(log, urdf=named).names == ("axis1", "axis2", "axis3")


def test_gravity_is_never_added_to_a_log_without_it():
    robot, q = UrdfRobot(ARM), ELSEWHERE[0]
    weighed = noisy_log(STATE, arm_torque(robot, STATE), 0.05)
    free = weighed.replace(effort=weighed.effort - arm_torque(robot, at_rest(STATE[0])))
    for options in ({"urdf": ARM}, {"includes_gravity": False}):
        model = InverseDynamics.fit(free, **options)
        assert not model.includes_gravity and not model.gravity(q).any()
        assert rms(model.predict(*at_rest(q))[0]) < 0.02
    with pytest.raises(InputError, match="includes gravity"):
        InverseDynamics.fit(weighed, urdf=ARM, includes_gravity=False)


def test_each_lack_of_excitation_has_its_reason():
    state = np.array(waves(6, seed=0))
    state[..., 1] *= 0.01
    state[1, :, 2] = np.abs(state[1, :, 2])
    state[..., 4] = -2 * state[..., 3]
    reasons = poorly_excited(np.hstack(state), "abcdef")
    assert list(reasons) == ["b", "c", "d", "e"]
    assert "travels" in reasons["b"] and "one way" in reasons["c"] and "with e" in reasons["d"]
