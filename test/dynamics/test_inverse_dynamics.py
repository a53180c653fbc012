import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learning_control import InputError, InverseDynamics, Log, read_log
from learning_control.control.closed_loop import desired_states, tip_error, track
from learning_control.control.tasks import circle, figure_of_eight
from learning_control.dynamics import leave_one_out
from learning_control.plants import Pendulum
from support.learning import noisy_log, rms, waves

methods = pytest.mark.parametrize("method", ["gpr", "lwr"])
PLANT = Pendulum(viscous=0.4, coulomb=0.6)
STATE, ELSEWHERE = waves(2, seed=0, rows=200), waves(2, seed=1, rows=50)
LOG = noisy_log(STATE, PLANT.torque(*STATE), 0.3)


@pytest.fixture(scope="module")
def model():
    return InverseDynamics.fit(LOG)


@pytest.fixture(scope="module")
def course(outside_data):
    return read_log(outside_data / "course" / "doublependulumdata.mat")


def check_tracking(model, plant, reference, millimetres, zero=0.0):
    q, qd, qdd = desired_states(reference)
    torque, variance = model.predict(q + zero, qd, qdd)
    error, std = torque - plant.torque(q, qd, qdd), np.sqrt(variance)
    assert tip_error(plant, reference, track(plant, reference, torque)) < millimetres / 1000
    assert np.mean(np.abs(error) < 2 * std) >= 0.9
    assert std.mean() < 3 * rms(error)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("lwr", {100: 0.7276, 1000: 1.4032, 1e4: 2.5039}),
        ("gpr", {30: 2.085, 50: 3.325, 100: 3.6204}),
    ],
)
def test_classic_leave_one_out(course, method, expected):
    found = {setting: leave_one_out(course, method, setting)[0] for setting in expected}
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("method", "setting", "error"), [("lwr", 1e4, 8.8), ("gpr", 30, 25.3)])
def test_classic_settings_stay_raw(course, method, setting, error):
    state = desired_states(circle(Pendulum()).sample(0.002))
    torque, _ = InverseDynamics.fit(course, method, classic=setting).predict(*state)
    assert rms(torque - Pendulum().torque(*state)) == pytest.approx(error, rel=0.03)


@methods
def test_the_course_data_track_the_larger_circle(course, method):
    check_tracking(InverseDynamics.fit(course, method), Pendulum(), circle(Pendulum()).sample(), 1)


@pytest.mark.parametrize(
    ("plant", "zero"),
    [
        (Pendulum((1.0, 2.0), (0.5, 0.9), rods=True, viscous=0.5, coulomb=1.0), (0.0, 0.0)),
        (Pendulum((4.0, 0.7), (1.0, 0.4), coulomb=0.3), (np.pi / 2, 0.7)),
    ],
)
def test_other_pendulums_on_motion_not_trained_on(plant, zero):
    q, qd, qdd = waves(2, seed=3)
    model = InverseDynamics.fit(noisy_log((q + zero, qd, qdd), plant.torque(q, qd, qdd), 0.3))
    check_tracking(model, plant, figure_of_eight(plant).sample(), 2, zero)
    assert np.sqrt(model.noise_variance) == pytest.approx(0.3, rel=0.15)


def test_inertia_learned_slowly_holds_at_a_hundred_times_the_acceleration(model):
    q, qd, qdd = ELSEWHERE
    truth = PLANT.torque(q, qd, 100 * qdd)
    assert rms(model.predict(q, qd, 100 * qdd)[0] - truth) < 0.01 * rms(truth)


@methods
def test_the_residual_learns_what_no_rigid_body_explains(method):
    def torque(q, qd, qdd):
        return PLANT.torque(q, qd, qdd) + 2.0 * np.sin(4.0 * q[:, ::-1])

    state, other = waves(2, seed=0, rows=800, seconds=60), waves(2, seed=1, rows=100)
    model = InverseDynamics.fit(noisy_log(state, torque(*state), 0.1), method)
    assert rms(model.predict(*other)[0] - torque(*other)) < {"gpr": 0.3, "lwr": 1.2}[method]

    far = other[0] + 20 * np.pi, *other[1:]
    predicted, variance = model.predict(*far)
    assert rms(predicted - PLANT.torque(*other)) < 4.0  # of about 25: gravity is still held
    assert variance.mean() > 2 * model.predict(*state)[1].mean()


def test_positions_and_torques_are_enough():
    q, qd, qdd = waves(2, seed=0, rows=2400)
    log = Log(position=q.round(4), effort=PLANT.torque(q, qd, qdd), time=np.linspace(0, 12, 2400))
    model = InverseDynamics.fit([log.rows(slice(1200)), log.rows(slice(1200, None))])
    assert rms(model.predict(*ELSEWHERE)[0] - PLANT.torque(*ELSEWHERE)) < 0.2


def test_one_state_equals_a_batch(model):
    batch = model.predict(*ELSEWHERE)
    single = model.predict(*(part[7].tolist() for part in ELSEWHERE))
    np.testing.assert_allclose(single, np.array(batch)[:, 7], rtol=1e-8)
    assert model.predict(*np.empty((3, 0, 2)))[0].shape == (0, 2)


def test_gravity_is_the_torque_at_rest(model):
    q = ELSEWHERE[0]
    assert rms(model.gravity(q) - PLANT.torque(q, 0 * q, 0 * q)) < 0.15


@methods
@settings(max_examples=10)
@given(st.integers(2, 8), st.integers(1, 3), st.booleans())
def test_variance_is_finite_on_degenerate_logs(method, rows, repeats, constant):
    log = LOG.rows(np.arange(rows).repeat(repeats))
    log = log.replace(effort=np.ones_like(log.effort) * [1.0, 0.0]) if constant else log
    model = InverseDynamics.fit(log, method)
    torque, variance = model.predict(*ELSEWHERE)
    assert np.isfinite([torque, variance]).all() and (variance >= 0).all()
    assert (model.noise_variance > 0).all()


@methods
@settings(max_examples=3)
@given(st.integers(0, 100))
def test_neither_units_of_torque_nor_joint_order_matter(method, seed):
    state = waves(2, seed, rows=150)
    log = noisy_log(state, PLANT.torque(*state), 0.3, seed)
    torque, variance = InverseDynamics.fit(log, method).predict(*ELSEWHERE)
    scaled = InverseDynamics.fit(log.replace(effort=1000 * log.effort), method)
    np.testing.assert_allclose(scaled.predict(*ELSEWHERE), [1e3 * torque, 1e6 * variance], 1e-3)
    swapped = InverseDynamics.fit(log.joints(log.names[::-1]), method)
    moments = np.array(swapped.predict(*(part[:, ::-1] for part in ELSEWHERE)))
    np.testing.assert_allclose(moments[..., ::-1], [torque, variance], 1e-3)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (([0, 0, 0], [0, 0], [0]), "has 2 joints"),
        ((np.zeros((4, 2)), np.zeros((3, 2)), np.zeros((4, 2))), "has 2 joints"),
        (([0, np.nan], [0, 0], [0, 0]), "q must be finite"),
        (([0, 0], "fast", [0, 0]), "qd must be an array of numbers"),
    ],
)
def test_bad_states_are_refused(model, state, message):
    with pytest.raises(InputError, match=message):
        model.predict(*state)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"log": "run.csv"}, "read_log"),
        ({"log": LOG, "method": "nn"}, "gpr, lwr"),
        ({"log": LOG, "classic": -1.0}, "h or p2"),
        ({"log": LOG, "classic": 30.0, "urdf": "arm.urdf"}, "no URDF"),
        ({"log": LOG.replace(effort=None)}, "no effort"),
        ({"log": LOG.replace(effort=1e200 * LOG.effort)}, "beyond 1e9"),
        ({"log": Log(*waves(33, 0), effort=np.ones((600, 33)))}, "takes 32"),
    ],
)
def test_bad_fits_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        InverseDynamics.fit(**arguments)
