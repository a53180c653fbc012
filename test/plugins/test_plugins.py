"""Loading and guarding a user's code, and comparing it without ROS."""

import json
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from learning_control import InputError
from learning_control.control.feedforward.sources import PhysicsFeedforward
from learning_control.control.laws import PD, Setpoint
from learning_control.dynamics import Rows
from learning_control.plants.pendulum import Pendulum
from learning_control.plugins import (
    Learner,
    PluginError,
    PluginFeedforward,
    PluginLaw,
    Plugins,
    Worker,
)
from support.plugins import EXAMPLES, TROUBLE

STATES = np.random.default_rng(0).normal(size=(60, 6))
ROWS = Rows(STATES, STATES[:, :2] * [2.0, -3.0])
ONE = np.ones(2)


def test_the_classes_that_a_file_defines_or_lists_are_its_plugins(tmp_path):
    assert [*Plugins.load(str(EXAMPLES)).laws] == ["AdaptiveScale", "ComputedTorque"]
    assert [*Plugins.load(str(EXAMPLES)).learners] == ["TrigonometricRidge"]
    (tmp_path / "listed.py").write_text("from sklearn.svm import SVR, SVC\n__all__ = ['SVR']")
    assert [*Plugins.load(str(tmp_path / "listed.py")).learners] == ["SVR"]
    assert "GPR" in Plugins.load("learning_control.regression.gpr").learners


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "no such file"),
        ("x = 1\n1 / 0", "ZeroDivisionError: division by zero at mine.py:2"),
        ("def (", "SyntaxError"),
        ("raise SystemExit", "cannot be imported"),
        ("class A: pass", "has no plug-in"),
        ("class pd:\n def command(self): pass", "pd is the name of a built-in"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, words):
    if text:
        (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=words):
        Plugins.load(str(tmp_path / "mine.py"), ["pd"])


@pytest.mark.parametrize(
    ("kind", "has_variance"),
    [
        (LinearRegression, False),
        (BayesianRidge, True),  # which takes only one output
        (lambda: make_pipeline(StandardScaler(), BayesianRidge()), True),
        (lambda: make_pipeline(StandardScaler(), LinearRegression()), False),
    ],
)
def test_any_regressor_is_a_learner(kind, has_variance):
    torque, variance = Learner("mine", kind, ROWS).predict(np.ones((3, 6)))
    assert torque == pytest.approx(np.tile([2.0, -3.0], (3, 1)), abs=1e-3)
    assert variance.shape == (3, 2) and variance.all() == has_variance


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("RaisingLaw", "RaisingLaw raised KeyError: 'gain' at trouble.py:"),
        ("NanLaw", "gave NaN"),
        ("ShortLaw", "gave the shape (1,), not (2,)"),
        ("ForgetfulLaw", "gave None; return the torques"),
        ("TensorLaw", "gave a TensorLaw, not numbers (RuntimeError: it requires grad"),
        ("LibraryLaw", "at trouble.py:"),
        ("SleepingLaw", "hung for 0.5 s at trouble.py:"),
    ],
)
def test_a_law_that_fails_gives_way_to_the_fallback_at_once(name, words):
    law = PluginLaw(name, Plugins.load(str(TROUBLE)).laws[name], Pendulum(), PD(10, 0), 300 * ONE)
    assert law.command(0 * ONE, 0 * ONE, Setpoint(ONE, 0 * ONE, ONE)).tolist() == [11, 11]
    assert words in law.error and law.has_hung == (name == "SleepingLaw")


def test_a_law_can_neither_pass_the_limit_nor_spoil_its_arguments():
    law = PluginLaw("Wild", Plugins.load(str(TROUBLE)).laws["WildLaw"], Pendulum(), PD(), 5 * ONE)
    q = ONE.copy()
    assert law.command(q, q, Setpoint(q, q, q)).tolist() == [5, -5]
    assert q.tolist() == [1, 1] and not law.error


def test_a_slow_learner_runs_off_the_loop_and_is_dropped_when_it_hangs():
    worker, trusted, state = Worker("SlowLearner"), PhysicsFeedforward(Pendulum()), np.ones((3, 2))
    try:
        source = PluginFeedforward(worker, str(TROUBLE), ROWS, trusted, 0.001)
        assert source.rate < 250
        # The first answer has not come yet, and nothing waits for it.
        assert source.predict(state, False)[0] == pytest.approx(trusted.predict(state, False)[0])
        while source.predict(state, False)[0] != pytest.approx([2, -3]):
            assert not source.error
            time.sleep(0.001)
        while not source.error:
            torque, _ = source.predict(100 * state, False)
            time.sleep(0.001)
        assert "hung" in source.error and np.isnan(torque).all()
        assert source.support(ONE) == pytest.approx(Pendulum().gravity(ONE))
    finally:
        worker.close()


def test_a_learner_that_ends_its_process_is_an_error():
    worker = Worker("ExitingLearner")
    with pytest.raises(PluginError, match="ended its process"):
        worker.fit(str(TROUBLE), ROWS)
    worker.close()


def test_compare_scores_each_plugin_and_shows_why_one_was_dropped(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        f"{EXAMPLES.read_text()}\nimport sys\nsys.path.append({str(TROUBLE.parent)!r})\n"
        "from trouble import OurGaussianProcess as A, RaisingLaw as B\n"
        "class Wrapped(A): pass\nclass Raising(B): pass"
    )
    result = json.loads(cli("compare", "--plugins", "mine.py", "--json").stdout)
    rows = {row["name"]: row for row in result["rows"]}
    error = {name: row["tip_error_mm"] for name, row in rows.items()}
    assert error["none"] == pytest.approx(195, abs=1) and error["gpr"] < 1.2
    assert 5 * error["gpr"] < error["gpr_black_box"] < error["none"] / 5
    for figure in ("tip_error_mm", "torque_error", "coverage"):
        assert rows["Wrapped"][figure] == pytest.approx(rows["gpr"][figure], rel=1e-6)
    assert error["ComputedTorque"] < error["gpr"] and error["AdaptiveScale"] < 1
    assert error["TrigonometricRidge"] < error["none"] / 4
    assert error["gpr"] / 2 < error["impedance"] < 2 * error["gpr"]  # it is about as stiff as PD
    assert error["Raising"] is None and "KeyError" in rows["Raising"]["error"]
    page = Path(tmp_path, "comparison", "index.html").read_text()
    assert "Dropped: Raising raised KeyError" in page and "lwr_black_box" in page


def test_an_arm_is_compared_in_mujoco(monkeypatch):
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    pytest.importorskip("pinocchio", reason="pinocchio is not installed")
    from learning_control import compare
    from learning_control.storage.resources import data_file

    monkeypatch.setattr("learning_control.studies.tracking_tasks._TRAINING_SECONDS", 8.0)
    monkeypatch.setattr("learning_control.studies.tracking_tasks._MOVES", 2)
    result = compare(urdf=data_file("small_arm.urdf"))
    assert result["gpr"].tip_error_mm < result["nominal"].tip_error_mm / 4
    assert result["nominal"].tip_error_mm < result["none"].tip_error_mm
    assert result["impedance"].tip_error_mm < result["nominal"].tip_error_mm / 4
    assert result["gpr"].coverage > 0.8
    assert "<td>gpr_black_box</td>" in result._repr_html_()
