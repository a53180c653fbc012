import json

import numpy as np
import pytest

from learning_control import InverseDynamics
from learning_control.logs import write_csv
from learning_control.plants import Pendulum
from support.learning import noisy_log, waves
from support.named_arm import NAMED_ARM, named_log

NAMES = ["<b>$shoulder$", "elbow"]


def write_log(path, seed, names=NAMES, scale=(1.0, 1.0)):
    state = [part * scale for part in waves(2, seed, rows=300)]
    time = np.linspace(0, 12, 300)
    log = noisy_log(state, Pendulum().torque(*state), 0.2, seed, time=time, names=names)
    write_csv(log.joints(names[:: 1 - 2 * seed]), path)


def test_fit_then_evaluate_on_a_log_in_another_joint_order(cli, tmp_path):
    write_log(tmp_path / "first.csv", seed=0)
    write_log(tmp_path / "second.csv", seed=1)
    fitted = json.loads(cli("fit", "first.csv", "-o", "model.npz", "--json").stdout)
    assert (fitted["joints"], fitted["structure"]) == (NAMES, "chain")
    assert fitted["held_out"]["joints"]["elbow"]["error"] == pytest.approx(0.2, rel=0.15)

    scores = json.loads(cli("evaluate", "model.npz", "second.csv", "--out", "out", "--json").stdout)
    assert scores["error"] == pytest.approx(0.2, rel=0.15) and scores["coverage"] > 0.9
    assert all((tmp_path / "out" / name).stat().st_size for name in ("torques.png", "errors.png"))
    assert "&lt;b&gt;$shoulder$" in (tmp_path / "out" / "index.html").read_text("utf-8")


def test_fit_prints_scores_and_names_a_joint_that_hardly_moved(cli, tmp_path):
    write_log(tmp_path / "log.csv", seed=0, scale=(1.0, 0.01))
    done = cli("fit", "log.csv", "-o", "model.npz", "--method", "lwr", "--out", "page")
    assert "within ±2σ" in done.stdout and "not trusted  too little excited" in done.stdout
    assert "that moves elbow farther" in done.stdout.splitlines()[-1]
    assert "held-out" in done.stderr
    assert "</h1>\n<p>Verdict: 1 of 2" in (tmp_path / "page/index.html").read_text("utf-8")
    assert InverseDynamics.load(tmp_path / "model.npz").method == "lwr"


def test_a_contradiction_is_refused_and_its_remedy_stays_with_the_model(cli, tmp_path):
    log = named_log().rows(slice(None, None, 3))
    write_csv(log.replace(effort=-log.effort, names=None), tmp_path / "log.csv")
    (tmp_path / "arm.urdf").write_text(NAMED_ARM)
    fit = "fit", "log.csv", "--urdf", "arm.urdf", "-o", "model.npz"
    line = cli(*fit, status=2).stderr.strip().splitlines()[-1]
    assert "shoulder" in line and "--effort-scale -1" in line
    assert not (tmp_path / "model.npz").exists()

    assert "matched by order to waist, shoulder, elbow" in cli(*fit, "--effort-scale=-1").stdout
    scores = json.loads(cli("evaluate", "model.npz", "log.csv", "--json").stdout)
    assert scores["error"] < 0.1 and "the model's --effort-scale -1,-1,-1" in scores["notes"][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "log.csv", "-o", "log.csv"], "log.csv: is also an input"),
        (["fit", "log.csv", "-o", "new.npz", "--urdf", "none.urdf"], "none.urdf: No such file"),
        (["evaluate", "log.csv", "log.csv"], "log.csv: is cut off, damaged or not a model"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, tmp_path, arguments, message):
    write_log(tmp_path / "log.csv", seed=0)
    before = (tmp_path / "log.csv").read_bytes()
    (line,) = cli(*arguments, status=2).stderr.strip().splitlines()
    assert message in line
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
