import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning_control import InputError, Optimizer
from learning_control.tuning import search

SAMPLE = Path(__file__).parents[1] / "samples" / "tuning_run_v1.json"
BOUNDS = {"a": (0, 1), "b": (1, 100, "log")}


def hill(a, b):
    return None if a > 0.9 else -((a - 0.3) ** 2) - (b / 100 - 0.2) ** 2


@pytest.mark.parametrize("acquisition", ["ei", "pi"])
def test_ten_and_ten_equal_twenty(tmp_path, acquisition):
    for name, budgets in (("whole", [20]), ("halves", [10, 20])):
        for budget in budgets:
            list(search(Optimizer(BOUNDS, 3, acquisition).resume(tmp_path / name), hill, budget))
    assert (tmp_path / "whole").read_text() == (tmp_path / "halves").read_text()
    assert len(Optimizer.load(tmp_path / "whole").evaluations) == 20


def test_unfinished_points_are_asked_for_again(tmp_path):
    optimizer = Optimizer(BOUNDS).resume(tmp_path / "run.json")
    first, second, third = (optimizer.ask() for _ in range(3))
    optimizer.tell(second, 1.0)
    resumed = Optimizer(BOUNDS).resume(tmp_path / "run.json")
    assert [resumed.ask() for _ in range(3)] == [first, third, optimizer.ask()]


def test_the_first_version_still_opens():
    run = Optimizer.load(SAMPLE)
    assert run.bounds == {"x": (-1, 1), "rate": (0.001, 1, "log")}
    assert (run.seed, run.minimise, run.objective) == (4, True, {"name": "trial.py:cost"})
    assert run.best == ({"x": 0.25, "rate": 0.01}, 1.5, "", None)
    assert [trial.error for trial in run.evaluations] == ["", "", "the value was nan"]
    assert run.pending == [{"x": 0.0, "rate": 0.5}]


def test_the_first_version_still_resumes(tmp_path):
    (file := tmp_path / "run.json").write_bytes(SAMPLE.read_bytes())
    old = Optimizer.load(file)
    run = Optimizer(old.bounds, 4, minimise=True, objective=old.objective, fingerprint="new")
    list(search(run.resume(file), lambda x, rate: x * x + rate, 8))
    saved = Optimizer.load(file)
    assert (saved.trials[:3], saved.trials[3].value) == (old.trials[:3], 0.5)
    assert (len(saved.evaluations), saved.fingerprint) == (8, "new")


def test_two_searches_on_one_file_lose_nothing(tmp_path):
    file = tmp_path / "run.json"
    first, second = (Optimizer(BOUNDS).resume(file) for _ in range(2))
    first.tell(first.ask(), 1.0)
    with pytest.raises(InputError, match=r"run\.json: another search .* saved in run-"):
        second.tell(second.ask(), 2.0)
    first.tell(first.ask(), 3.0)
    values = [[trial.value for trial in Optimizer.load(run).trials] for run in tmp_path.iterdir()]
    assert sorted(values) == [[1, 3], [2]]


@pytest.mark.parametrize("change", [{"seed": 1}, {"minimise": True}, {"objective": {"name": "b"}}])
def test_another_search_does_not_touch_the_file(tmp_path, change):
    list(search(Optimizer(BOUNDS).resume(file := tmp_path / "run.json"), hill, 2))
    before = file.read_text()
    with pytest.raises(InputError, match=f"run.json: holds a run with {next(iter(change))}"):
        Optimizer(BOUNDS, **change).resume(file)
    assert file.read_text() == before


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    optimizer = Optimizer(BOUNDS).resume(file := tmp_path / "run.json")
    list(search(optimizer, hill, 3))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        list(search(optimizer, hill, 5))
    assert list(tmp_path.iterdir()) == [file]
    assert (len(Optimizer.load(file).trials), len(optimizer.evaluations)) == (3, 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "newer than this release"),
        ({"format": "learning_control model"}, "give a tuning run file"),
        ({"trials": [{}] * 2001}, "over 2000 trials"),
        ({"trials": [{"point": {"x": 5, "rate": 1}, "value": 1, "error": ""}]}, "outside"),
        ({"minimise": "false"}, "true or false"),
        ({"trials": None}, "damaged"),
    ],
)
def test_bad_files_are_refused(tmp_path, change, message):
    (file := tmp_path / "run.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(InputError, match=f"run.json: .*{message}"):
        Optimizer.load(file)


@given(st.integers(0, len(SAMPLE.read_bytes()) - 3))
def test_a_cut_off_file_is_refused(tmp_path_factory, length):
    (file := tmp_path_factory.mktemp("cut") / "run.json").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(InputError, match="cut off"):
        Optimizer.load(file)
