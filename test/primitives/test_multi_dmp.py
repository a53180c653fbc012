import numpy as np
import pytest

from learning_control import MultiDMP, read_log
from learning_control.control.trajectory import minimum_jerk
from learning_control.primitives import teach
from learning_control.primitives.examples import grasps, reaches, reaching

PHASE = np.linspace(0, 1, 201)


def test_each_demonstration_keeps_its_own_path_and_pace():
    blend = reaching()
    for time, position in reaches():
        path = blend.rollout(start=position[0])
        assert path.time[-1] == pytest.approx(time[-1])
        assert path.position == pytest.approx(position, abs=1e-4)


def test_a_start_between_two_stays_between_them():
    quick, slow = 1 - minimum_jerk(2 * PHASE), 2 * (1 - minimum_jerk(PHASE))
    path = MultiDMP.fit([(PHASE, quick), (PHASE, slow)]).rollout(start=1.25).position[:, 0]
    assert path == pytest.approx(0.75 * quick + 0.25 * slow, abs=0.02)


def test_the_start_picks_among_different_goals():
    rise = minimum_jerk(PHASE)
    blend = MultiDMP.fit([(PHASE, rise), (PHASE, 5 - 2 * rise)])
    assert blend.rollout(start=5).position[-1] == pytest.approx(3)
    assert blend.rollout(goal=1).position[0] == pytest.approx(0, abs=1e-6)


def test_demonstrations_of_one_length_at_two_places_are_told_apart():
    rise, bump = minimum_jerk(PHASE), np.sin(np.pi * PHASE) ** 2
    blend = MultiDMP.fit([(PHASE, rise + bump), (PHASE, 3 + rise - bump)])
    assert blend.rollout(start=0).position[:, 0] == pytest.approx(rise + bump, abs=1e-6)
    assert blend.rollout(50, 51).position[:, 0] == pytest.approx(50 + rise - bump, abs=1e-6)


@pytest.mark.parametrize("dt", [0.001, 0.005])
def test_pushed_onto_another_demonstration_it_goes_on_like_that_one(dt):
    (_, high), (_, wave), _ = reaches()
    motion = reaching().begin(high[0], duration=2.0)
    motion.step(0.8)
    motion.push(wave[80] - high[80], (wave - high)[[79, 81]].T @ [-50, 50])
    for _ in range(round(0.5 / dt)):
        motion.step(dt)
        assert motion.weights.min() >= 0
        assert motion.weights.sum() == pytest.approx(1)
    assert motion.weights[1] > 0.7
    assert motion.state[0] == pytest.approx(wave[130], abs=0.02)


def test_pushed_outside_it_is_pulled_back_on_24_joints():
    blend = MultiDMP.fit([(log.time, log.position) for log in grasps()])
    motion = blend.begin()
    motion.push(np.random.default_rng(0).normal(0, 0.5, 24))
    states = np.array([motion.step(0.002) for _ in range(1000)])
    assert states[-1, 0] == pytest.approx(blend.goal, abs=1e-5)
    assert np.gradient(states[:, 0], 0.002, axis=0)[1:] == pytest.approx(states[1:, 1], abs=0.05)


def test_repeats_that_differ_by_chance_are_averaged():
    random, rise, bump = np.random.default_rng(1), minimum_jerk(PHASE), np.sin(np.pi * PHASE) ** 2
    shown = [
        rise + start * (1 - rise) + slip * bump for start, slip in random.normal(0, 0.05, (12, 2))
    ]
    blend = MultiDMP.fit([(PHASE, path) for path in shown])
    assert blend.begin(start=0.02).weights.max() < 0.4
    assert blend.rollout(start=shown[3][0]).position[:, 0] == pytest.approx(shown[3], abs=1e-4)


@pytest.mark.parametrize("grasp", ["tripod", "palmar_pinch"])
def test_real_glove_recordings_are_each_repeated(outside_data, grasp):
    files = sorted((outside_data / "grasps").glob(f"{grasp}*"))
    blend, errors = teach([read_log(file, degrees=True) for file in files])
    assert blend.weights.shape == (len(files), 32, 20)
    assert np.degrees(errors).max() < 1.5
