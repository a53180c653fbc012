"""A share of the random sequences that `benchmarks/sequences.py` plays ten thousand of."""

import pytest

pytest.importorskip("mujoco", reason="mujoco is not installed")
pytest.importorskip("pinocchio", reason="pinocchio is not installed")

from learning_control.control.hold import Hold, JointHold
from support.sequences import breaches

# Each of these once found a fault: a false velocity that threw the arm, a brake that the limit on
# the torque's rate turned into a push, a hold that crept or swung, an enable that dropped a load.
FOUND = (224, 333, 384, 627, 885, 1566, 1797, 2190, 100415)


@pytest.mark.parametrize("seeds", [FOUND, range(40)])
def test_no_promise_is_broken(seeds):
    assert not "\n".join(filter(None, map(breaches, seeds)))


def test_the_sequences_notice_a_hold_without_feedback(monkeypatch):
    monkeypatch.setattr(JointHold, "feedback", lambda *state, dt: 0.0)
    assert any("still moves" in breaches(seed) for seed in range(20))


def test_the_sequences_notice_an_enable_that_drops_the_load(monkeypatch):
    monkeypatch.setattr(Hold, "steady_torque", lambda hold: hold._weight - hold.load)
    assert any("unasked" in breaches(seed) for seed in (*FOUND, *range(60)))
