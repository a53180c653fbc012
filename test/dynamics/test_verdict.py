import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("pinocchio", reason="pinocchio is not installed")

from learning_control import InverseDynamics
from learning_control.dynamics import evaluate, export_model, verdict_of_evaluation, verdict_of_fit
from learning_control.dynamics.verdict import reason_not_to_run
from learning_control.logs import write_csv
from learning_control.plots import evaluation as plots
from support.named_arm import NAMED_ARM, NAMES, named_log

OTHER = named_log(seed=1)


@pytest.fixture(scope="module")
def model():
    return InverseDynamics.fit(named_log(), urdf=NAMED_ARM)


def judged(model, *logs):
    return verdict_of_evaluation(evaluate(model, logs, check=False)).as_dict()


def test_a_good_model_is_trusted_on_its_own_log_and_on_another(model):
    assert verdict_of_fit(model).trusted
    assert judged(model, OTHER)["trusted"] and not judged(model, OTHER)["next"]


@pytest.mark.parametrize(
    ("log", "status", "reason", "advice"),
    [
        (named_log().rows(slice(100, 300)), "unproven", "this very motion", "another motion"),
        (named_log(seed=1, moving=(0, 0, 0), friction=0), "unproven", "not test it", "both ways"),
        (OTHER.replace(effort=OTHER.effort / 11), "not trusted", "is 11 times", "--effort-scale"),
        (OTHER.replace(effort=-OTHER.effort), "not trusted", "is -1 times", "--effort-scale"),
        (named_log(seed=1, friction=1.0), "not trusted", "within ±2σ", "has changed"),
    ],
    ids=["its own log", "at rest", "amperes", "reversed", "more friction"],
)
def test_each_bad_case_has_its_reason_and_advice(model, log, status, reason, advice):
    verdict = judged(model, log)
    shoulder = verdict["joints"]["shoulder"]
    assert not verdict["trusted"] and shoulder["status"] == status
    assert reason in shoulder["reasons"][0] and advice in " ".join(verdict["next"])


def test_the_models_own_log_cannot_outvote_another(model):
    changed = named_log(seed=1, friction=1.0).rows(slice(100))
    assert judged(model, named_log(), changed)["joints"]["shoulder"]["status"] == "not trusted"
    assert judged(model, named_log(), OTHER)["trusted"]


def test_a_joint_that_hardly_moved_is_not_trusted_and_the_advice_is_a_command(tmp_path):
    poor = InverseDynamics.fit(named_log(moving=(0.6, 0.6, 0.01)), urdf=NAMED_ARM)
    verdict = verdict_of_fit(poor)
    assert verdict.status("elbow") == "not trusted" and verdict.status("shoulder") == "trusted"
    assert (
        "learning-control excite --urdf ARM.urdf --joints waist,shoulder,elbow" in verdict.advice[0]
    )
    assert "too little excited in the fit" in judged(poor, OTHER)["joints"]["elbow"]["reasons"][-1]
    assert "does not trust elbow" in export_model(poor, tmp_path / "poor.yaml").notes[0]
    assert verdict_of_fit(replace(poor, sample=None)).status("elbow") == "not trusted"


@pytest.mark.parametrize(("still", "may_run"), [([], False), ([2], True), ([0, 1, 2], False)])
def test_a_large_error_is_excused_only_on_a_joint_that_stuck_while_others_moved(
    model, still, may_run
):
    model = deepcopy(model)
    scores = model.summary["held_out"]["joints"]["elbow"]
    scores["error"] = 0.8 * scores["torque"]
    velocity = np.hsplit(model.sample.states, 3)[1]
    velocity[: round(0.7 * len(velocity)), still] = 0.0
    assert verdict_of_fit(model).status("elbow") == "not trusted"
    assert (reason_not_to_run(model) == "") == may_run


def test_torques_are_drawn_over_the_logs_own_time_with_its_gaps(model):
    log = OTHER.replace(time=OTHER.time + 10 + 5 * (OTHER.time > 6), acceleration=None)
    (comparison,) = evaluate(model, [log]).logs
    time = plots.torques(comparison, NAMES).axes[0].lines[0].get_xdata()
    assert [np.nanmin(time), np.nanmax(time)] == pytest.approx([10, 27], abs=0.7)
    assert np.isnan(time).sum() == 1


def test_the_verdict_ends_the_terminal_and_tops_the_page(model, cli, tmp_path):
    model.save(tmp_path / "arm.npz")
    write_csv(OTHER, tmp_path / "same.csv")
    write_csv(named_log(seed=2, friction=1.0), tmp_path / "stiffer.csv")
    done = cli("evaluate", "arm.npz", "same.csv", "stiffer.csv", "--out", "page", "--json")
    answer = json.loads(done.stdout)
    same, stiffer = answer["logs"]
    assert (same["source"], stiffer["source"]) == ("same.csv", "stiffer.csv")
    assert same["error"] < 0.06 < 0.4 < stiffer["error"] < stiffer["urdf_error"] < stiffer["torque"]
    assert done.stderr.splitlines()[-1] == f"Next: {answer['verdict']['next'][-1]}"
    page = (tmp_path / "page/index.html").read_text("utf-8")
    assert "</h1>\n<p>Verdict: 3 of 3 joints not trusted.</p>" in page
    assert {"feedforwards.png", "torques_2.png", "friction.png", "parameters.png"} < set(
        answer["files"]
    )
