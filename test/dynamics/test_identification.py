"""Friction's memory, gravity, the delay, physical inertias, and σ beyond the log."""

import copy

import numpy as np
import pytest

from learning_control import InputError, InverseDynamics, Log
from learning_control.control.feedforward.drives import Drives
from learning_control.control.feedforward.sources import LearnedFeedforward
from learning_control.dynamics import dahl_states, export_model
from learning_control.dynamics.rigid_body.consistency import nearest_consistent
from learning_control.dynamics.rigid_body.inertia import PSEUDO_INERTIA_BASIS, body_parameters
from learning_control.plants import UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, is_physical, noisy_log, rms, waves

ARM = arm_urdf("zyy")
ROBOT = UrdfRobot(ARM)
TIME = np.linspace(0, 12, 600)
STATE, ELSEWHERE = waves(3, seed=0), waves(3, seed=1)


def sticky_torque(state):
    """2 N m of Dahl friction, with a width that is none of the model's."""
    return arm_torque(ROBOT, state, 0.0) + 2.0 * dahl_states(state[0], np.array([0.01]))[..., 0]


def out_and_rest():
    """Joints that move by 0.5, -0.5 and 0.5 rad within 2 s, and then stand for 1 s."""
    time = np.linspace(0, 3, 301)
    phase, way = np.pi * time.clip(max=2)[:, None], np.array([0.5, -0.5, 0.5]) / 2
    state = (phase - np.sin(phase)) / np.pi, 1 - np.cos(phase), np.pi * np.sin(phase)
    return Log(*(way * part for part in state), time=time)


def covered(model, state, torque):
    """The least share of any joint's torques within ±2σ."""
    predicted, variance = model.predict(*state)
    is_covered = (predicted - torque) ** 2 <= 4 * (variance + model.noise_variance)
    return is_covered.mean(axis=0).min()


@pytest.fixture(scope="module")
def sticky():
    return InverseDynamics.fit(noisy_log(STATE, sticky_torque(STATE), 0.05, time=TIME), urdf=ARM)


def test_memory_predicts_reversals_better_than_each_state_alone(sticky):
    truth = sticky_torque(ELSEWHERE)
    along = rms((sticky.predict_motion(Log(*ELSEWHERE, time=TIME))[0] - truth)[50:])
    assert along < 0.2 and along < rms(sticky.predict(*ELSEWHERE)[0] - truth) / 3
    assert covered(sticky, ELSEWHERE, truth) > 0.85


def test_at_rest_friction_keeps_its_direction_offline_and_live(sticky, tmp_path):
    sticky.save(tmp_path / "model.npz")
    model, motion = InverseDynamics.load(tmp_path / "model.npz"), out_and_rest()
    states = np.stack([motion.position, motion.velocity, motion.acceleration], axis=1)
    torque, variance = model.predict_motion(motion)
    weight = model.gravity(motion.position[-1])
    assert torque[-1] - weight == pytest.approx([2, -2, 2], abs=0.15)

    follower = model.follower()
    followed = np.array([follower.step(*state) for state in states])
    np.testing.assert_allclose(followed, np.stack([torque, variance], axis=1), 1e-6, 1e-9)
    assert follower.friction() == pytest.approx([2, -2, 2], abs=0.15)

    source = LearnedFeedforward(model, model.names, Drives(), dt=0.01)
    live = [source.predict(state, False)[0] for state in states]
    assert live[-1] == pytest.approx(torque[-1], abs=0.01)
    assert source.support(motion.position[-1]) == pytest.approx(weight)
    source.forget_drives()
    assert source.predict(states[-1], False)[0] == pytest.approx(weight)


def test_a_motion_may_lack_rates_and_have_its_joints_in_any_order(sticky):
    whole = Log(*ELSEWHERE, time=TIME, names=sticky.names)
    expected, _ = sticky.predict_motion(whole)
    bare = Log(ELSEWHERE[0], time=TIME).joints(sticky.names[::-1])
    assert rms(sticky.predict_motion(bare)[0] - expected) < 0.01
    np.testing.assert_allclose(sticky.predict_motion(whole, rows=[9, 400])[0], expected[[9, 400]])
    for rows in (0, 1):
        assert sticky.predict_motion(whole.rows(slice(rows)))[0].shape == (rows, 3)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("run.csv", "read_log"),
        (Log(*ELSEWHERE, time=-TIME), "runs backward"),
        (Log(ELSEWHERE[0]), "has no time"),
        (Log(ELSEWHERE[0] * np.nan, *ELSEWHERE[1:]), "NaN"),
    ],
)
def test_bad_motions_are_refused(sticky, log, message):
    with pytest.raises(InputError, match=message):
        sticky.predict_motion(log)


def test_a_copy_predicts_alike_and_learns_apart(sticky):
    twin, before = copy.deepcopy(sticky), sticky.predict(*ELSEWHERE)
    np.testing.assert_array_equal(twin.predict(*ELSEWHERE), before)
    twin.update(*STATE, sticky_torque(STATE) + 5.0)
    np.testing.assert_array_equal(sticky.predict(*ELSEWHERE), before)


def test_a_fit_without_memory_to_spare_ends_in_one_line(monkeypatch):
    monkeypatch.setattr("learning_control.dynamics.model.identify", lambda *_: np.empty(2**50))
    with pytest.raises(InputError, match="ran out of memory"):
        InverseDynamics.fit(noisy_log(STATE, sticky_torque(STATE), 0.05))


@pytest.mark.parametrize("down", [(-1, 0, 0), (0, 0, 1), (0.174, 0, -0.985)])
def test_gravitys_direction_is_fitted_and_told(down):
    gravity = 9.81 * np.array(down)
    mounted = ROBOT.under_gravity(gravity)
    model = InverseDynamics.fit(noisy_log(STATE, arm_torque(mounted, STATE), 0.05), urdf=ARM)
    found = model.parameters().gravity
    assert found.value == pytest.approx(gravity, abs=0.02) and found.determined.all()
    assert model.summary["gravity"] == pytest.approx(gravity, abs=0.02)
    assert "and was fitted so" in model.summary["notes"][0]
    assert rms(model.predict(*ELSEWHERE)[0] - arm_torque(mounted, ELSEWHERE)) < 0.03


@pytest.mark.parametrize("rows_late", [2, 0, -1])
def test_the_delay_is_fitted(rows_late):
    def log(state, noise):
        effort = np.roll(arm_torque(ROBOT, state), -rows_late, axis=0)
        return noisy_log(state, effort, noise, time=TIME).rows(slice(2, -2))

    model, other = InverseDynamics.fit(log(STATE, 0.05), urdf=ARM), log(ELSEWHERE, 0.0)
    assert model.delay == pytest.approx(rows_late * TIME[1], abs=0.001)
    assert rms((model.predict_motion(other)[0] - other.effort)[2:-2]) < 0.04


def test_friction_that_turns_early_in_a_small_motion_is_no_delay():
    """The effort of a joint that sticks reverses before its motion does; here by 40 ms."""
    state = [0.05 * part for part in STATE]
    friction = 2.0 * np.tanh(np.roll(state[1], -2, axis=0) / 0.02)
    log = noisy_log(state, arm_torque(ROBOT, state, 0.0) + friction, 0.05, time=TIME)
    assert InverseDynamics.fit(log.rows(slice(-2)), urdf=ARM).delay == 0.0


def test_rows_where_a_joint_sticks_do_not_hide_its_rotor():
    q, qd, qdd = STATE
    is_stuck = np.abs(qd) < 0.15
    state = q, np.where(is_stuck, 0.0, qd), qdd
    stiction = is_stuck * 3.0 * np.sin(7 * TIME[:, None] + [0, 1, 2])
    torque = arm_torque(ROBOT, state, 2.0) + 0.1 * qdd + stiction
    model = InverseDynamics.fit(noisy_log(state, torque, 0.02, time=TIME), urdf=ARM)
    assert model.parameters().joints["joint3"].armature.value == pytest.approx(0.1, abs=0.02)
    assert model.delay == 0.0


def test_the_nearest_possible_body_moves_only_what_is_in_doubt():
    wanted = np.append(body_parameters(2.0, np.zeros(3), np.diag([1.0, 1.0, 3.0])), -0.1)
    deviation = np.full(11, 1e-3)
    deviation[[9, 10]] = 1.0  # zz, which no body has above xx + yy; and the armature
    found = nearest_consistent(
        wanted, np.diag(deviation**2), PSEUDO_INERTIA_BASIS, 1, slice(10, 11)
    )
    assert is_physical(found[None, :10])
    assert found == pytest.approx([*wanted[:9], 2.0, 0.0], abs=0.07) and found[10] > 0


def test_the_inertias_of_a_short_noisy_log_are_possible():
    state = waves(3, seed=0, rows=100, seconds=2)
    light = UrdfRobot(ARM.replace('"2.25"', '"0.3"'))
    model = InverseDynamics.fit(noisy_log(state, arm_torque(light, state), 0.5), urdf=ARM)
    assert is_physical(model.predictor.parameters.mean[:30].reshape(3, 10))


def test_the_mass_matrix_of_a_chain_is_positive_in_every_pose():
    state = [0.3 * part for part in waves(3, seed=0, rows=100, seconds=2)]
    model = InverseDynamics.fit(noisy_log(state, arm_torque(ROBOT, state), 0.2))
    assert model.summary["structure"] == "chain"
    for q in np.random.default_rng(0).uniform(-3, 3, (50, 3)):
        assert np.linalg.eigvalsh(model.mass_matrix(q))[0] > 0


def test_a_urdf_whose_axis_is_a_little_off_is_corrected_and_kept(tmp_path):
    skewed = UrdfRobot('<axis xyz="0.0599 0.9982 0"/>'.join(ARM.rsplit('<axis xyz="0 1 0"/>', 1)))
    model = InverseDynamics.fit(noisy_log(STATE, arm_torque(skewed, STATE), 0.02), urdf=ARM)
    assert model.urdf is not None and "geometry does not fit" in model.summary["notes"][0]
    model.save(tmp_path / "model.npz")
    predicted, _ = InverseDynamics.load(tmp_path / "model.npz").predict(*ELSEWHERE)
    assert rms(predicted - arm_torque(skewed, ELSEWHERE)) < 0.01
    assert "corrects the URDF's geometry" in export_model(model, tmp_path / "arm.urdf").notes[0]


@pytest.mark.parametrize(
    "torque",
    [arm_torque(UrdfRobot(arm_urdf("zyy", up=False)), STATE), -arm_torque(ROBOT, STATE)],
    ids=["other links", "impossible inertias"],
)
def test_a_urdf_that_the_log_contradicts_gives_way_to_a_chain(torque):
    model = InverseDynamics.fit(noisy_log(STATE, torque, 0.05), urdf=ARM, check=False)
    assert model.summary["held_out"]["error"] < 0.06
    assert model.urdf is None and "the URDF was set aside" in model.summary["notes"][0]


def test_a_spring_is_bounded_beyond_the_log_where_sigma_grows(tmp_path):
    leaning = arm_torque(ROBOT, STATE) - [0, 0, 20] * (STATE[0] - STATE[0].min(axis=0))
    model = InverseDynamics.fit(noisy_log(STATE, leaning, 0.05), urdf=ARM, check=False)
    far = ELSEWHERE[0] + [0, 0, 6], *ELSEWHERE[1:]
    free = arm_torque(ROBOT, far)
    assert np.abs(model.predict(*far)[0] - free).max() < 20 * np.ptp(STATE[0][:, 2]) + 1
    assert covered(model, far, free) > 0.85
    assert "joint3 acts as a spring of -20 N m/rad" in model.summary["notes"][0]
    assert model.parameters().joints["joint3"].stiffness.value == pytest.approx(-20, abs=0.2)
    notes = export_model(model, tmp_path / "arm.urdf").notes
    assert "the file leaves out the spring that the model has on joint3" in notes


def sigma_over_error(model, state, torque):
    predicted, variance = model.predict(*state)
    return np.sqrt(variance + model.noise_variance).mean() / rms(predicted - torque)


@pytest.mark.parametrize("axes", ["xzy", "xzyyzy"])
def test_sigma_admits_that_a_chain_does_not_describe_an_arm_on_a_rail(axes):
    rail = UrdfRobot(arm_urdf(axes).replace("revolute", "prismatic", 1))
    near, (q, *rates) = [0.3 * part for part in waves(len(axes), 0)], waves(len(axes), 1)
    far = q + np.resize([0.5, 0.7, -0.6], len(axes)), *rates
    model = InverseDynamics.fit(noisy_log(near, arm_torque(rail, near), 0.02))
    truth = arm_torque(rail, far)
    assert rms(model.predict(*far)[0] - truth) > 0.5
    assert covered(model, far, truth) > 0.85


@pytest.mark.parametrize("axes", ["zy", "zyy"])
def test_sigma_admits_that_a_chain_does_not_describe_two_arms(axes):
    arm, joints = UrdfRobot(arm_urdf(axes)), 2 * len(axes)

    def torque(state):
        left, right = np.split(np.array(state), 2, axis=2)
        return np.hstack([arm_torque(arm, left), arm_torque(arm, right)])

    near, far = [0.3 * part for part in waves(joints, seed=0)], waves(joints, seed=1)
    model = InverseDynamics.fit(noisy_log(near, torque(near), 0.02))
    assert covered(model, far, torque(far)) > 0.85


def test_sigma_admits_that_a_chain_does_not_describe_flexible_joints():
    def at_the_motors(state):
        """The links sag behind the motors' encoders, on springs of 200 N m/rad."""
        torque = arm_torque(ROBOT, state)
        return (state[0] + torque / 200, *state[1:]), torque

    model = InverseDynamics.fit(noisy_log(*at_the_motors([0.3 * part for part in STATE]), 0.02))
    assert covered(model, *at_the_motors(ELSEWHERE)) > 0.85


def test_a_true_chain_keeps_its_sigma_narrow_when_it_moves_faster_and_turns_its_wrist_further():
    arm = UrdfRobot(arm_urdf("zyyzyz"))

    def torque(state):
        """With a ripple, so that the errors persist as a real arm's do."""
        return arm_torque(arm, state) * (1 + 0.02 * np.sin(9 * state[0]))

    state, (q, qd, qdd) = waves(6, seed=0), waves(6, seed=1)
    other = q + np.array([0, 0, 0, 0, 0, 4]), 1.5 * qd, 2.25 * qdd
    model = InverseDynamics.fit(noisy_log(state, torque(state), 0.02))
    assert covered(model, other, torque(other)) > 0.85
    assert sigma_over_error(model, other, torque(other)) < 2


def test_a_chain_that_needs_impossible_inertias_says_so():
    model = InverseDynamics.fit(noisy_log(STATE, -arm_torque(ROBOT, STATE), 0.05), check=False)
    assert "check the sign of the effort" in model.summary["notes"][0]
