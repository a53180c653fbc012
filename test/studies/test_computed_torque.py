import json

import pytest

from learning_control import read_log
from learning_control.storage.resources import data_file

FILES = {
    *(f"part_{part}.png" for part in ("a2", "b1", "b2", "c1", "c2")),
    *("with_feedback.gif", "without_feedback.gif", "comparison.png", "index.html"),
}


def test_gpr_on_our_data(cli, tmp_path):
    result = json.loads(cli("study", "gpr", "--out", "out", "--json").stdout)
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES
    errors = result["tip_error_mm"]
    assert errors["exact"] < 1e-6 < errors["default GPR"] < 1.5 < errors["none"]
    page = (tmp_path / "out" / "index.html").read_text()
    assert "501 rows of pendulum_training.mat" in page and "<dt>GPR, p2" in page


def test_lwr_prints_the_classic_lines(cli, outside_data):
    data, task = (
        outside_data / "course" / f"{n}.mat" for n in ("doublependulumdata", "desiredtrajectory")
    )
    printed = cli("study", "lwr", "--out", "out", "--data", data, "--trajectory", task).stdout
    assert printed.splitlines()[:3] == [
        "LOOCV RMS error for h = 100 is 0.7276",
        "LOOCV RMS error for h = 1000 is 1.4032",
        "LOOCV RMS error for h = 10000 is 2.5039",
    ]
    assert "roots of the median" in printed
    assert "scored on our own pendulum. If doublependulumdata.mat" in printed


def test_the_wrong_file_writes_nothing(cli, tmp_path):
    wrong = data_file("pendulum_training.mat")
    assert "no times" in cli("study", "gpr", "--out", "out", "--trajectory", wrong, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_the_shipped_data_is_what_the_command_makes(cli, tmp_path):
    cli("study", "pendulum-data", "--out", ".")
    made, shipped = (read_log(f / "pendulum_training.mat") for f in (tmp_path, data_file("")))
    assert made.effort.shape == (501, 2)
    assert made.effort == pytest.approx(shipped.effort, abs=1e-6)
