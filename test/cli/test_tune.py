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


def test_tune_gains_beats_the_default_gains(cli):
    result = json.loads(cli("tune", "gains", "--evaluations", 15, "--json").stdout)
    assert result["value"] == pytest.approx(result["tip_error_mm"] + 2 * result["feedback_torque"])
    assert result["value"] < 42  # the default gains cost 47


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("function trial.py:cost --range x=0:1", "one --range for each argument"),
        ("function gone.py:cost --range x=0:1", "gone.py: cannot be imported"),
        ("function trial:broken --range x=0:1 --evaluations 2", "ZeroDivisionError"),
        ("function trial.py:broken --range x=0,1", "NAME=LOW:HIGH"),
        ("slip --range k=1:2", "use one of: stiffness"),
        ("gains -o trial.py", "not a tuning run file"),
    ],
)
def test_bad_input_is_one_line(cli, tmp_path, arguments, message):
    assert message in cli("tune", *arguments.split(), status=2).stderr.splitlines()[-1]
    assert (tmp_path / "trial.py").read_text() == TRIAL
