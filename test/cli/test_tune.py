import json

import pytest

from learning_control import Optimizer

TRIAL = """
import os
from offsets import BEST

def cost(x, rate):
    print("chatter")
    with open("calls", "a") as calls:
        calls.write(".")
    if os.path.getsize("calls") == 11:
        os.kill(os.getpid(), 9)
    return (x - BEST) ** 2 + rate

def broken(x):
    return x / 0
"""
RANGES = ["--range", "x=-5:5", "--range", "rate=1e-3:1:log", "--minimise", "--evaluations", 20]


@pytest.fixture(autouse=True)
def trial(tmp_path):
    (tmp_path / "trial.py").write_text(TRIAL)
    (tmp_path / "offsets.py").write_text("BEST = 2")


def test_a_killed_search_goes_on_as_if_unbroken(cli, tmp_path):
    cli("tune", "function", "trial.py:cost", *RANGES, status=-9)
    assert len(Optimizer.load(tmp_path / "cost.json").evaluations) == 10
    result = json.loads(cli("tune", "function", "trial.py:cost", *RANGES, "--json").stdout)
    assert result["best"]["x"] == pytest.approx(2, abs=0.2)
    assert (tmp_path / "calls").stat().st_size == 21
    cli("tune", "function", "trial.py:cost", *RANGES, "-o", "whole.json")
    assert (tmp_path / "whole.json").read_text() == (tmp_path / "cost.json").read_text()


def test_a_run_knows_its_function(cli, tmp_path):
    command = ["tune", "function", "trial.py:cost", *RANGES[:-1], 2]
    cli(*command)
    (tmp_path / "trial.py").write_text(f"# A comment changes nothing.\n{TRIAL}")
    cli(*command)
    saved = (tmp_path / "cost.json").read_text()
    (tmp_path / "offsets.py").write_text("BEST = -3")
    assert "cost.json: holds the values of another function" in cli(*command, status=2).stderr
    assert (tmp_path / "cost.json").read_text() == saved
    cli(*command[:-1], 3, "--same-function")
    assert len(Optimizer.load(tmp_path / "cost.json").trials) == 3


def test_a_file_of_the_same_name_in_another_folder_is_another_function(cli, tmp_path):
    for folder, status in (("a", 0), ("b", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "f.py").write_text(f"def f(x):\n    return x * {ord(folder)}")
        cli(
            "tune",
            "function",
            f"{folder}/f.py:f",
            "--range=x=0:1",
            "--evaluations=1",
            status=status,
        )


def test_a_second_search_on_a_file_is_refused_before_it_evaluates(cli, tmp_path):
    with Optimizer({"x": (0, 1)}).resume(tmp_path / "cost.json").reserved():
        refusal = cli("tune", "function", "trial.py:cost", *RANGES, status=2).stderr
    assert "cost.json: another search is running" in refusal
    assert not (tmp_path / "calls").exists()


def test_a_safe_search_with_whole_numbers_and_choices(cli, tmp_path):
    (tmp_path / "f.py").write_text("def f(k, n, kind):\n    return k + n + len(kind), k - 5")
    options = "--range k=1:9 --range n=1:50:int --range kind=a,bb --evaluations 20 --json"
    start = "--safe-start k=2 --safe-start n=3 --safe-start kind=a"
    result = json.loads(cli("tune", "function", "f.py:f", *f"{options} {start}".split()).stdout)
    assert Optimizer.load(tmp_path / "f.json").trials[0] == (
        {"k": 2, "n": 3, "kind": "a"},
        6,
        "",
        -3,
    )
    assert (result["broke_constraint"], result["value"] > 12) == (0, True)


def test_tune_slip_takes_its_ranges_start_and_fitness(cli, tmp_path):
    ranges = ["--range", "stiffness=13000:14000", "--range", "walk_angle_deg=66.5:68"]
    options = ["--start", "0.97,1.19", "--fitness", "steps", "--max-distance", 10]
    result = json.loads(cli("tune", "slip", *ranges, *options, "--evaluations", 7, "--json").stdout)
    assert (result["gait"], result["distance"]) == ("walk", pytest.approx(10))
    assert 16 < result["value"] < 22
    saved = Optimizer.load(tmp_path / "slip_walk.json")
    assert (saved.bounds["stiffness"], saved.objective["speed"]) == ((13000, 14000), 1.19)


def test_the_classic_setting(cli, tmp_path):
    assert "no run" in cli("tune", "slip", "--gait=run", "--classic", "--evaluations=1").stdout
    saved = Optimizer.load(tmp_path / "slip_run.json")
    assert (saved.acquisition, saved.margin) == ("pi", 10)
    assert (saved.objective["speed"], saved.objective["random_starts"]) == (5, 30)


def test_tune_gains_starts_from_the_default_gains_and_beats_them(cli, tmp_path):
    assert "beat the default ones; keep those" in cli("tune", "gains", "--evaluations", 1).stdout
    result = json.loads(cli("tune", "gains", "--evaluations", 15, "--json").stdout)
    assert result["value"] == pytest.approx(result["tip_error_mm"] + 2 * result["feedback_torque"])
    assert result["value"] < 42  # the default gains cost 47
    assert Optimizer.load(tmp_path / "gains.json").trials[0].point == {"kp": 100, "kd": 20}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("function trial.py:cost --range x=0:1", "one --range for each argument"),
        ("function gone.py:cost --range x=0:1", "gone.py: cannot be imported"),
        ("function trial:broken --range x=0:1 --evaluations 2", "ZeroDivisionError"),
        ("function trial.py:broken --range x=0,1", "NAME=LOW:HIGH"),
        ("live --range k=1:2 --cost /error --constraint /heat", "give --safe-start"),
        ("live --range k=1:2 --safe-start k=1 --cost /error", "give --constraint"),
        ("slip --range k=1:2", "use one of: stiffness"),
        ("gains -o trial.py", "not a tuning run file"),
    ],
)
def test_bad_input_is_one_line(cli, tmp_path, arguments, message):
    assert message in cli("tune", *arguments.split(), status=2).stderr.splitlines()[-1]
    assert (tmp_path / "trial.py").read_text() == TRIAL
