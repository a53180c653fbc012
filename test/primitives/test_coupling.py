import numpy as np
import pytest

from learning_control import InputError
from learning_control.plants import table as plant
from learning_control.plants.table import GlassRobot, Table
from learning_control.primitives import ContactPractice, TermDatabase, glass_learner, simulate
from learning_control.studies.placing import first_try, learn_heights

DT = 0.004


def forces(table, trials, gentle=False):
    """Each trial's peak and final force."""
    learner = glass_learner(gentle=gentle)
    runs = [simulate(learner, table, seed, DT).force for seed in range(trials)]
    return np.array([(force.max(), force[-1]) for force in runs]).T


def test_it_is_gentle_by_trial_5_and_stays_so_to_trial_100():
    peaks, finals = forces(Table(), 100)
    assert peaks[0] > 50
    assert peaks[4:].max() <= 2.5
    assert finals[4:] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("table", [Table(0.15, 500), Table(0.05, 20_000), Table(-0.03, 20_000)])
def test_soft_stiff_and_lower_tables(table):
    peaks, finals = forces(table, 5)
    assert peaks[4] <= 2.5
    assert finals[4] == pytest.approx(2, abs=0.1)
    assert table.height > 0 or peaks.max() < 6


def test_a_slower_robot_on_a_table_that_hardens(monkeypatch):
    def hertz(robot):
        return 30_000 * max(robot.table.height - robot.position[1], 0.0) ** 1.5

    monkeypatch.setattr(plant, "LAG", 0.04)
    monkeypatch.setattr(GlassRobot, "force", property(hertz))
    peaks, finals = forces(Table(), 10)
    assert peaks[4:].max() <= 2.5
    assert finals[4:] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("table", [Table(0.15, 500), Table(0.05), Table(-0.03, 20_000)])
def test_outside_the_classic_study_the_first_trial_is_gentle(table):
    learner = glass_learner()
    first, *later = (simulate(learner, table, seed, DT) for seed in range(4))
    assert first.force.max() < 6
    assert first.time[-1] < 15
    for trial in later:
        assert trial.force.max() < 2.5
        assert trial.force[-1] == pytest.approx(2, rel=0.1)
        assert trial.time[np.argmax(trial.force > 0)] < 1.5 + 1  # at the taught pace


@pytest.mark.parametrize("gentle", [True, False])
def test_a_table_that_was_lowered_is_found_again(gentle):
    learner = glass_learner(gentle=gentle)
    for height in (0.15, 0.15, 0.02, 0.02, 0.02):
        force = simulate(learner, Table(height), dt=DT).force
        assert force[-1] > 0.9
    assert force[-1] == pytest.approx(2, abs=0.15)


def test_a_table_that_was_raised_unannounced_stops_the_motion_and_is_learned():
    learner = glass_learner()
    peaks = [simulate(learner, Table(h), dt=DT).force.max() for h in (0.02, 0.07, 0.07)]
    assert peaks[1] < 10  # the classic trial hits it with 78 N
    assert peaks[2] < 2.5


def test_a_spike_of_force_in_the_air_only_delays_the_trial():
    learner = glass_learner()
    robot, trial = GlassRobot(Table(0.1), learner.start, DT), learner.begin()
    while not trial.finished:
        spike = 5.0 * (0.30 < trial.seconds < 0.32)
        robot.step(trial.step(DT, robot.position, robot.sense() + spike)[0])
    assert trial.touch_height == pytest.approx(0.1, abs=0.001)
    assert robot.force == pytest.approx(2, rel=0.1)


def test_without_a_table_the_search_ends_and_nothing_is_learned():
    learner = glass_learner()
    outcome = simulate(learner, Table(height=-1.0), dt=DT)
    assert outcome.position[-1, 1] == pytest.approx(-0.1, abs=0.002)
    assert not learner.term.any()


@pytest.mark.parametrize(("stiffness", "worst"), [(2000, 2.5), (20_000, 6.0)])
def test_the_first_try_at_new_heights(stiffness, worst):
    learner, database = learn_heights(Table(stiffness=stiffness))
    for height in (-0.02, 0.007, 0.033, 0.051, 0.074, 0.085):
        assert (
            1.8 < first_try(learner, database.predict(height), Table(height, stiffness), 0) < worst
        )


def test_practice_recalls_a_term_when_the_table_moves():
    table, practice = Table(), ContactPractice(glass_learner(), DT)
    robot = GlassRobot(table, practice.learner.primitive.start, DT)

    def next_trial(height):
        while robot.position[1] < 0.24 or (table.height != height and practice.trial):
            robot.step(practice.step(robot.position, robot.sense(), table.height)[0])
        table.height = height
        for under_way in (False, True):
            while bool(practice.trial) == under_way:
                robot.step(practice.step(robot.position, robot.sense(), height)[0])
        assert practice.last_peak < 2.6  # as measured, so with the noise
        return practice.last_seconds

    seconds = [next_trial(height) for height in (0.02, 0.02, 0.05, 0.05, 0.07)]
    assert min(seconds[0], seconds[2]) > 4.5
    assert max(seconds[1], seconds[3], seconds[4]) < 4
    practice.forget()
    assert next_trial(0.07) > 4.5


def test_saved_terms_go_on_at_the_taught_pace_and_know_their_task(tmp_path):
    def first_trial(database):
        practice = ContactPractice(glass_learner(), DT, database=database)
        robot = GlassRobot(Table(0.02), practice.learner.start, DT)
        while not practice.trials:
            robot.step(practice.step(robot.position, robot.sense(), None)[0])
        return practice.last_seconds

    database = TermDatabase(glass_learner().task)
    assert first_trial(database) > 4.5
    database.save(tmp_path / "terms.npz")
    loaded = TermDatabase.load(tmp_path / "terms.npz")
    assert loaded.suits(glass_learner().task)
    assert not loaded.suits(glass_learner(force=5).task)
    assert first_trial(loaded) < 4


def test_a_failed_sensor_and_an_empty_database_are_named():
    with pytest.raises(InputError, match="finite"):
        glass_learner().begin().step(DT, np.zeros(2), np.nan)
    with pytest.raises(InputError, match="empty"):
        TermDatabase().predict(0.0)
