import copy
from dataclasses import replace

import numpy as np
import pytest

from learning_control import InputError, InverseDynamics
from learning_control.plants import Pendulum, UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, noisy_log, rms, waves

PLANT = Pendulum()
LOADED = replace(PLANT, payload=1.0)
STATE, ELSEWHERE = waves(2, seed=0), waves(2, seed=1, rows=100)
THREE_SECONDS = waves(2, seed=2, rows=300, seconds=3)


@pytest.fixture(scope="module")
def fitted():
    return InverseDynamics.fit(noisy_log(STATE, PLANT.torque(*STATE), 0.3))


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def teach(model, plant, state, noise=0.1):
    model.update(*state, noisy_log(state, plant.torque(*state), noise).effort)


def error(model, plant, state=ELSEWHERE):
    return rms(model.predict(*state)[0] - plant.torque(*state))


def test_follows_a_payload_on_and_off(model):
    assert error(model, LOADED, THREE_SECONDS) > 5
    for plant in (LOADED, PLANT):
        teach(model, plant, THREE_SECONDS)
        assert error(model, plant, THREE_SECONDS) < 0.1


def test_follows_a_payload_on_a_urdf_arm():
    text, state, later = arm_urdf("zyy"), waves(3, seed=0), waves(3, seed=1)
    model = InverseDynamics.fit(
        noisy_log(state, arm_torque(UrdfRobot(text), state), 0.05), urdf=text
    )
    torque = arm_torque(UrdfRobot(text.replace('"2.25"', '"4.25"')), later)
    model.update(*later, torque)
    assert rms(model.predict(*later)[0] - torque) < 0.05


@pytest.mark.parametrize("options", [{"method": "lwr"}, {"classic": 30.0}])
def test_other_models_keep_learning(options):
    model = InverseDynamics.fit(noisy_log(STATE, PLANT.torque(*STATE), 0.3), **options)
    before = error(model, LOADED, THREE_SECONDS)
    teach(model, LOADED, THREE_SECONDS)
    assert error(model, LOADED, THREE_SECONDS) < before / 2


@pytest.mark.parametrize("period", [1, 50])
def test_no_wind_up_at_rest_or_on_a_repeated_motion(model, period):
    variance = model.predict(*ELSEWHERE)[1]
    q, qd, qdd = (np.resize(part[:period], (5000, 2)) for part in STATE)
    teach(model, PLANT, (q, qd * (period > 1), qdd * (period > 1)), noise=0.3)
    assert error(model, PLANT) < 0.1
    assert (model.predict(*ELSEWHERE)[1] <= variance * 1.001).all()


def test_samples_far_noisier_than_the_log_are_averaged_and_not_chased():
    model = InverseDynamics.fit(noisy_log(STATE, PLANT.torque(*STATE), 0.01))
    state = waves(2, seed=2, rows=2000, seconds=20)
    teach(model, PLANT, state, noise=1.0)
    assert error(model, PLANT) < 0.3


def test_follows_a_slow_drift_and_samples_in_any_order(model):
    state = waves(2, seed=2, rows=3000, seconds=30)
    share = np.linspace(0, 1, 3000)[:, None]
    model.update(*state, (1 - share) * PLANT.torque(*state) + share * LOADED.torque(*state))
    assert error(model, LOADED, [part[-100:] for part in state]) < 1.0
    teach(model, PLANT, np.random.default_rng(0).uniform(-3, 3, (3, 200, 2)))
    assert error(model, PLANT) < 0.1


def test_one_wild_sample_changes_next_to_nothing(model):
    before = model.predict(*ELSEWHERE)[0]
    model.update(*(part[0] for part in STATE), [1e4, -1e4])
    np.testing.assert_allclose(model.predict(*ELSEWHERE)[0], before, atol=0.01)


def test_a_bad_batch_changes_nothing(model):
    before, torque = model.predict(*ELSEWHERE), LOADED.torque(*STATE)
    torque[-1] = np.nan
    with pytest.raises(InputError, match="tau must be finite"):
        model.update(*STATE, torque)
    np.testing.assert_array_equal(model.predict(*ELSEWHERE), before)


def test_learning_goes_on_alike_after_saving_and_the_file_does_not_grow(model, tmp_path):
    model.save(tmp_path / "before.npz")
    teach(model, LOADED, [part[:3] for part in THREE_SECONDS])
    model.save(tmp_path / "after.npz")
    loaded = InverseDynamics.load(tmp_path / "after.npz")
    for one in (model, loaded):
        teach(one, LOADED, THREE_SECONDS)
    np.testing.assert_allclose(loaded.predict(*ELSEWHERE), model.predict(*ELSEWHERE))
    assert len({path.stat().st_size for path in tmp_path.iterdir()}) == 1
