import numpy as np
import pytest

from learning_control import InputError
from learning_control.primitives import Limits, RhythmicDMP


def gait(time, period=1.3):
    """Its second harmonic is the stronger, which tempts a search for the period to halve it."""
    phase = 2 * np.pi * time / period
    return np.column_stack([0.5 + 0.4 * np.sin(phase) + np.cos(2 * phase), 0.3 * np.cos(phase)])


def taught():
    time = np.linspace(0, 4, 401)
    return RhythmicDMP.fit(time, gait(time))


@pytest.mark.parametrize("cycles", [1, 1.6, 3.4, 60])
def test_the_period_is_found_and_the_noise_averaged(cycles):
    time = np.linspace(0, 1.3 * cycles, round(130 * cycles))
    noise = np.random.default_rng(0).normal(0, 0.01, (len(time), 2))
    primitive = RhythmicDMP.fit(100 + time, gait(time) + noise)
    assert primitive.period == pytest.approx(1.3, rel=2e-3)
    path = primitive.rollout(duration=1.3)
    assert path.position == pytest.approx(gait(path.time), abs=0.03)


def test_centre_period_and_amplitude_change():
    path = taught().rollout(goal=[2, 3], period=0.65, amplitude=0.5, duration=3)
    wanted = np.array([2, 3]) + 0.5 * (gait(path.time, 0.65) - [0.5, 0])
    assert path.position == pytest.approx(wanted, abs=1e-3)


def test_from_a_start_it_sets_off_from_rest_and_steps_as_it_rolls_out():
    path, motion = taught().rollout(start=[0, 0], duration=3, dt=0.01), taught().begin([0, 0])
    assert motion.state == pytest.approx(np.zeros((3, 2)), abs=1e-9)
    assert np.array([motion.step(0.01)[0] for _ in range(300)]) == pytest.approx(path.position[1:])
    assert path.position[130:] == pytest.approx(gait(path.time[130:]), abs=1e-3)
    assert not motion.finished


def test_it_keeps_to_limits():
    pytest.importorskip("daqp")
    path = taught().rollout(start=[0, 0], duration=2.6, constraints=[Limits(upper=1.2)])
    assert path.position.max() == pytest.approx(1.2, abs=1e-3)
    assert path.position.max() < 1.2 + 1e-6


def test_a_motion_that_does_not_repeat_is_refused():
    with pytest.raises(InputError, match="does not repeat"):
        RhythmicDMP.fit(np.arange(100), np.arange(100))
