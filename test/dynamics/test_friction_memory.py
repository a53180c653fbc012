import numpy as np
import pytest

from learning_control.dynamics import FrictionMemory, dahl_states

WIDTHS = np.array([1e-3, 0.1])


def test_a_state_rises_over_its_width_and_stays_at_rest():
    position = np.array([0.0, 0.04, 0.1, 0.1, 0.1, -0.1])[:, None]
    states = dahl_states(position, WIDTHS)[:, 0]
    risen = 1 - np.exp(-1)
    assert states[[0, 2, 4], 1] == pytest.approx([0.0, risen, risen])
    assert states[-1] == pytest.approx([-1.0, -1 + (1 + risen) * np.exp(-2)])


def test_one_sample_after_another_gives_the_states_of_the_whole_motion():
    position = np.random.default_rng(0).normal(0, 0.01, (50, 3)).cumsum(axis=0)
    memory = FrictionMemory(WIDTHS, 3)
    stepped = np.array([memory.advance(q) for q in position])
    rows = np.array([0, 7, 49])
    np.testing.assert_allclose(dahl_states(position, WIDTHS, rows), stepped[rows], atol=1e-12)
