"""Iterative learning on linear plants, some of which are nothing like the one that it assumes."""

from pathlib import Path

import numpy as np
import pytest
from scipy.signal import cont2discrete, lfilter

from learning_control import InputError
from learning_control.control import IterativeLearner, Repertoire, TrialOutcome

DT = 0.01
TIME = np.arange(0.0, 3.0, DT)
WANTED = np.column_stack([np.sin(np.pi * TIME / 3) ** 4, -(np.sin(np.pi * TIME / 1.5) ** 4) / 2])
PUSH = np.outer(np.exp(-(((TIME - 1.2) / 0.15) ** 2)), [0.0, 0.1])
NAMES = ("hip", "knee")


class Plant:
    """Follows its command as a damped spring, and sags by `load` times the wanted position."""

    def __init__(self, frequency=20.0, damping=0.6, delay=0.0, gain=1.0, noise=1e-5):
        system = [frequency**2], [1.0, 2 * damping * frequency, frequency**2]
        numerator, self._denominator, _ = cont2discrete(system, DT)
        self._numerator = np.append(np.zeros(round(delay / DT)), gain * numerator)
        self._noise, self._random, self.load = noise, np.random.default_rng(0), 0.02

    def error(self, correction):
        moved = lfilter(self._numerator, self._denominator, correction, axis=0)
        return self.load * WANTED - moved + self._random.normal(0, self._noise, WANTED.shape)


def practise(learner, plant, trials):
    """The RMS error of each trial."""
    sizes = []
    for _ in range(trials):
        error = plant.error(learner.correction)
        learner.learn(error)
        sizes.append(np.sqrt(np.mean(error**2)))
    return np.array(sizes)


@pytest.mark.parametrize(
    "plant", [Plant(), Plant(7.0, 0.4), Plant(80.0, 1.0), Plant(delay=0.12), Plant(12.0, 0.1)]
)
def test_the_error_falls_and_stays_down(plant):
    sizes = practise(IterativeLearner(WANTED, DT, 0.05), plant, 60)
    assert sizes[5] < sizes[0] / 2
    assert sizes[30:].max() < sizes[0] / 30


@pytest.mark.parametrize(
    "plant",
    [Plant(gain=-1.0), Plant(gain=0.0), Plant(gain=6.0), Plant(9.0, 0.01), Plant(delay=0.5)],
)
def test_it_never_diverges_on_a_plant_that_it_does_not_understand(plant):
    learner = IterativeLearner(WANTED, DT, 0.05)
    sizes = practise(learner, plant, 100)
    assert sizes[20:].max() < 1.2 * sizes[0]
    assert np.sqrt(np.mean(plant.error(learner.best) ** 2)) < 1.01 * sizes[0]


@pytest.mark.parametrize("before", [0, 1, 2, 8])
def test_a_push_is_not_learned(before):
    learner, plant = IterativeLearner(WANTED, DT, 0.05), Plant()
    practise(learner, plant, before)
    best = learner.best
    outcome = learner.learn(plant.error(learner.correction) + PUSH)
    assert outcome is (TrialOutcome.DISTURBED if before > 1 else TrialOutcome.KEPT)
    assert learner.correction is best
    sizes = practise(learner, plant, 8)
    assert (np.diff(sizes) < 2e-5).all()
    assert sizes[-1] < 1e-3


def test_a_lasting_change_is_learned_and_shows_in_a_replay():
    learner, plant = IterativeLearner(WANTED, DT, 0.05), Plant()
    practise(learner, plant, 8)
    for load, outdated in ((0.02, [False, False]), (-0.01, [False, True])):
        plant.load = load
        for expected in outdated:
            learner.check(plant.error(learner.best))
            assert learner.is_outdated == expected
    assert practise(learner, plant, 10)[-1] < 1e-3
    assert not learner.is_outdated


def test_corrections_are_bounded():
    learner = IterativeLearner(WANTED, DT, [0.005, 0.05])
    practise(learner, Plant(), 15)
    assert np.abs(learner.correction).max(axis=0) == pytest.approx([0.005, 0.01], rel=0.05)
    with pytest.raises(InputError, match="must be finite"):
        learner.learn(np.nan * WANTED)


def test_saved_corrections_are_for_their_own_motion_speed_and_arm(tmp_path):
    path, repertoire = tmp_path / "corrections.npz", Repertoire(NAMES, 0.05, "left")
    with pytest.raises(InputError, match="nothing is learned"):
        repertoire.save(path)
    practise(learner := repertoire.find_or_add(WANTED, DT), Plant(), 6)
    repertoire.save(path)

    loaded = Repertoire(NAMES[::-1], 0.05, "left")
    loaded.load(path)
    found = loaded.find(WANTED[:, ::-1] + 0.001, DT)
    np.testing.assert_array_equal(found.correction[:, ::-1], learner.best)
    with pytest.raises(InputError, match="for this motion"):
        loaded.find(WANTED[:, ::-1] + 0.01, DT)
    with pytest.raises(InputError, match="for this speed"):
        loaded.find(WANTED[:, ::-1], 1.02 * DT)
    with pytest.raises(InputError, match=r"another arm \(left, not right\)"):
        Repertoire(NAMES, 0.05, "right").load(path)
    with pytest.raises(InputError, match="is for the joints hip, knee"):
        Repertoire(["hip", "ankle"], 0.05, "left").load(path)


def test_motions_that_never_recur_do_not_push_out_a_practised_one():
    repertoire = Repertoire(NAMES, 0.05)
    practise(learner := repertoire.find_or_add(WANTED, DT), Plant(), 4)
    for offset in range(1, 40):
        repertoire.find_or_add(WANTED + offset, DT)
    assert len(repertoire.learners) == 32
    assert repertoire.find(WANTED, DT) is learner


def test_version_1_opens():
    repertoire = Repertoire(NAMES, 0.05)
    repertoire.load(Path(__file__).parents[1] / "samples" / "corrections_v1.npz")
    assert np.abs(Plant().error(repertoire.find(WANTED, DT).best)).max() < 1e-3
