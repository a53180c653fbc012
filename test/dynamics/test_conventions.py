"""Logs and live arms are held to the conventions that a model was fitted with."""

import re
from dataclasses import replace

import numpy as np
import pytest

from learning_control import InputError, InverseDynamics
from learning_control.dynamics.checks import effort_contradiction
from learning_control.dynamics.evaluation import evaluate
from support.named_arm import NAMED_ARM, NAMES, named_log

LOG = named_log(seed=1)
LOADED_ARM = NAMED_ARM.replace('"2.25"', '"5"')
STILL = (0, 0, 0)


@pytest.fixture(scope="module", params=[NAMED_ARM, None], ids=["URDF", "chain"])
def model(request):
    return InverseDynamics.fit(named_log().rows(slice(None, None, 2)), urdf=request.param)


@pytest.fixture(scope="module")
def weightless():
    return InverseDynamics.fit(named_log(down=(0, 0, 0)).rows(slice(None, None, 3)), urdf=NAMED_ARM)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (LOG.replace(effort=-LOG.effort), "seems reversed.*--effort-scale -1 "),
        (LOG.replace(effort=LOG.effort * [1, 1, -1]), "of elbow seems reversed.*1,1,-1"),
        (LOG.replace(effort=LOG.effort / 11), "times too small.*--effort-scale 1[01]"),
        (LOG.replace(effort=LOG.effort / [1, 1, 11]), "of elbow seems .* too small"),
        (LOG.replace(effort=LOG.effort * [1, 1, 0]), "elbow is dead"),
        (LOG.joints(NAMES[::-1]).replace(names=None), "--names elbow,shoulder,waist"),
        (named_log(seed=1, down=(0, 0, 0)), "seems to lack the gravity"),
        (named_log(seed=1, down=(0, 0, 1)), "mounted upside down"),
    ],
    ids=["reversed", "one sign", "amperes", "one unit", "dead", "order", "no gravity", "ceiling"],
)
def test_evaluate_refuses_another_convention(model, log, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, [log])
    assert evaluate(model, [log], check=False).scores.overall().error > 1.0


@pytest.mark.parametrize("change", [{"urdf": LOADED_ARM}, {"friction": 3}, {"down": (1, 0, 0)}])
def test_evaluate_scores_an_arm_that_has_changed(model, change):
    assert evaluate(model, [named_log(seed=1, **change)]).scores.overall().error > 1.0


def test_evaluate_applies_the_models_scale_only_where_it_is_needed(model):
    in_amperes = replace(model, effort_scale=np.array([11.0, 11.0, -9.0]))
    raw = LOG.replace(effort=LOG.effort / in_amperes.effort_scale)
    for log, note in ((raw, "was read with"), (LOG, "without")):
        evaluation = evaluate(in_amperes, [log])
        assert evaluation.scores.overall().error < 0.1 and note in evaluation.notes[0]


def test_a_model_without_gravity_refuses_effort_with_it(weightless):
    with pytest.raises(InputError, match="seems to include gravity"):
        evaluate(weightless, [LOG])
    held = named_log(moving=STILL)
    assert "includes the arm's weight" in effort_contradiction(
        weightless, held.position, held.effort
    )
    assert effort_contradiction(weightless, held.position, 0.01 * held.effort) is None


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        (-1, "shoulder is reversed"),
        ([1, 1, -1], "elbow is reversed"),
        (1 / 11, "shoulder is in another unit"),
        (100, "shoulder is in another unit"),
        ([1, 1, 0], "elbow .* is not measured"),
        (np.nan, "NaN"),
    ],
)
def test_a_live_arm_is_held_to_the_model(model, factor, message):
    held = named_log(moving=STILL).rows(slice(20))
    assert re.search(message, effort_contradiction(model, held.position, held.effort * factor))


def test_a_live_arm_may_have_a_payload_friction_and_a_known_scale(model):
    held = named_log(LOADED_ARM, moving=STILL)
    q, effort = held.position[0], held.effort[0] + 0.5
    assert effort_contradiction(model, q, effort) is None
    assert effort_contradiction(model, q, effort / -11, effort_scale=-11) is None
    scaled = replace(model, effort_scale=np.full(3, -11.0))
    assert effort_contradiction(scaled, q, effort / -11) is None
    with pytest.raises(InputError, match="for 3 joints"):
        effort_contradiction(model, q, effort[:2])
