"""A share of the random sequences that `benchmarks/sequences.py` plays ten thousand of."""

import numpy as np
import pytest

pytest.importorskip("mujoco", reason="mujoco is not installed")
pytest.importorskip("pinocchio", reason="pinocchio is not installed")

from learning_control.control.safety.hold import Hold, JointHold
from learning_control.plants.urdf_model import UrdfModel
from support.sequences import breaches

# Each of these once found a fault: a false velocity that threw the arm, a brake that the limit on
# the torque's rate turned into a push, a hold that crept or swung, an enable that dropped a load.
FOUND = (224, 333, 384, 627, 885, 1566, 1797, 2190, 100415)
# A whole arm that swung slowly, a joint thrown far, and a stuck joint that noise shook loose.
FOUND += (2562, 3225, 3468, 3923, 203156, 203723, 205567, 205813, 206606)
# A swap of the model that moved a creeping arm, whose URDF gives torque limits far too high.
FOUND += (302851, 304920)
# A stuck joint that noise shook loose after an enable.
FOUND += (609676,)


@pytest.mark.parametrize("seeds", [FOUND, range(25)])
def test_no_promise_is_broken(seeds):
    assert not "\n".join(filter(None, map(breaches, seeds)))


def test_a_urdf_with_placeholder_inertias_does_not_upset_the_hold(monkeypatch):
    monkeypatch.setattr(UrdfModel, "inertia", lambda model, q: 100 * np.eye(len(q)))
    assert not "\n".join(filter(None, map(breaches, range(8))))


def test_the_sequences_notice_a_hold_without_feedback(monkeypatch):
    monkeypatch.setattr(JointHold, "feedback", lambda *state, **tick: 0.0)
    assert any("still moves" in breaches(seed) for seed in range(20))


def test_the_sequences_notice_an_enable_that_drops_the_load(monkeypatch):
    monkeypatch.setattr(Hold, "steady_torque", lambda hold: hold._weight - hold.load)
    assert any("unasked" in breaches(seed) for seed in (*FOUND, *range(60)))
