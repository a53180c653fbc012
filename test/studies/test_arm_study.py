import json

import numpy as np
import pytest
from scipy.io import savemat

from learning_control.kinematics import classic, default
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.kinematics.samples import Samples
from learning_control.plants.arm import Arm
from learning_control.studies.arm import ArmStudy
from learning_control.studies.report import Report

ARM = Arm([0.4, 0.3, 0.2])
SAMPLES = Samples.of(ARM, rows=300)


@pytest.fixture
def brief_training(monkeypatch):
    monkeypatch.setattr(classic, "FORWARD_EPOCHS", 2000)
    monkeypatch.setattr(classic, "MAX_CONTROLLER_EPOCHS", 500)
    monkeypatch.setattr(default, "ROUNDS", 1)


def test_the_command_writes_figures_numbers_and_a_model(cli, tmp_path):
    done = cli("study", "arm", "--out", "out", "--save", "arm.npz", "--json")
    numbers = json.loads(done.stdout)
    miss = numbers["miss_percent"]
    assert miss["classic_distal"]["mean"] < miss["classic_direct"]["mean"] / 4
    assert miss["default_distal"]["mean"] < 0.3
    assert miss["default_refined"]["p99"] < 0.5
    assert 50 < numbers["training"]["classic_distal"]["epochs"] < classic.MAX_CONTROLLER_EPOCHS
    page = (tmp_path / "out" / "index.html").read_text()
    for figure in ("quiver_classic", "quiver_default", "learning_curves", "averaging"):
        assert f"{figure}.png" in page
        assert (tmp_path / "out" / f"{figure}.png").stat().st_size > 10_000
    assert "distal teacher" in done.stderr
    joints = InverseKinematics.load(tmp_path / "arm.npz").predict((0.2, 0.6))
    np.testing.assert_allclose(Arm().tip(joints), (0.2, 0.6), atol=0.003)


@pytest.mark.usefixtures("brief_training")
def test_a_files_forward_model_is_used_and_an_unknown_arm_is_only_estimated(tmp_path, capsys):
    tips = SAMPLES.tips + np.array([2.0, -1.0])
    qnet = np.cos(SAMPLES.joints + np.array([np.pi / 2, 0, 0]))
    first = np.random.default_rng(0).normal(size=(60, 4))
    hidden = np.column_stack([np.tanh(qnet @ first[:, :3].T + first[:, 3]), np.ones(len(qnet))])
    second, sse, *_ = np.linalg.lstsq(hidden, tips, rcond=None)
    variables = {"train_x": tips, "train_q": SAMPLES.joints, "train_qnet": qnet}
    savemat(tmp_path / "arm.mat", variables | {"fwd_Weight1": first, "fwd_Weight2": second.T})
    study, report = ArmStudy(tmp_path / "arm.mat"), Report(tmp_path, "Arm")
    study.describe(study.train(), report)
    assert report.numbers["training"]["classic_forward"] == {
        "epochs": 0,
        "sse": pytest.approx(sse.sum()),
    }
    assert report.numbers["links"] is None
    assert "only estimates" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--links", "long,short"], "cannot read --links"),
        (["--data", "arm.mat", "--links", "1/3,1/3,1/3"], "arm.mat: its pairs are not those of"),
        (["--data", "arm.mat", "--save", "arm.mat"], "is the data"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(cli, tmp_path, options, message):
    savemat(tmp_path / "arm.mat", {"train_x": SAMPLES.tips, "train_q": SAMPLES.joints})
    assert message in cli("study", "arm", "--out", "out", *options, status=2).stderr
    assert not (tmp_path / "out").exists()
