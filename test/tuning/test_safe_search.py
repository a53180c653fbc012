import numpy as np
import pytest

from learning_control import InputError, Optimizer
from learning_control.tuning import search

SQUARE, START = {"a": (0, 1), "b": (0, 1)}, {"a": 0.2, "b": 0.3}


def in_a_disc(a, b):
    """The best safe point is (0.65, 0.3), on the disc's edge."""
    return -((a - 0.9) ** 2) - (b - 0.3) ** 2, (a - 0.3) ** 2 + (b - 0.3) ** 2 - 0.35**2


@pytest.mark.parametrize("unit", [1e-6, 1e4])
def test_it_reaches_the_edge_without_crossing_it_in_any_unit(unit):
    optimizer = Optimizer(SQUARE, safe_start=START)
    list(search(optimizer, lambda a, b: tuple(unit * np.array(in_a_disc(a, b))), 25))
    assert optimizer.trials[0].point == START
    assert max(trial.constraint for trial in optimizer.trials) <= 0
    assert optimizer.best.point == pytest.approx({"a": 0.65, "b": 0.3}, abs=0.04)


def test_it_keeps_a_noisy_constraint():
    optimizer, noise = Optimizer(SQUARE, safe_start=START), np.random.default_rng(0).normal
    list(search(optimizer, lambda a, b: tuple(noise(in_a_disc(a, b), 0.005)), 30))
    assert max(in_a_disc(**trial.point)[1] for trial in optimizer.trials) <= 0
    assert optimizer.recommend().point["a"] > 0.55


@pytest.mark.parametrize("seed", range(4))
def test_it_follows_a_slope_that_its_first_steps_cannot_tell_from_noise(seed):
    """As with an arm's gains: the first step gains 3%, and the noise is 6%."""
    noise = np.random.default_rng(seed).normal

    def cost(a, b, c):
        return np.exp(noise(-1.5 * a, 0.06)) + (b - 0.5) ** 2, noise(a - 1.2, 0.02)

    start = {"a": 0.2, "b": 0.5, "c": 0.5}
    optimizer = Optimizer(dict.fromkeys(start, (0, 1)), seed, minimise=True, safe_start=start)
    list(search(optimizer, cost, 20))
    assert optimizer.recommend().point["a"] > 0.7


def test_it_leaves_a_lesser_peak_that_it_has_measured_to_within_the_noise():
    def cost(a, b):
        lesser_dip = 0.25 * np.exp(-((a / 0.15) ** 2 + ((b - 0.9) / 0.3) ** 2))
        return noise(1 - lesser_dip - 0.5 * a**2, 0.03), noise(a - 1.5, 0.02)

    found = 0
    for seed in range(10):
        noise = np.random.default_rng(seed).normal
        optimizer = Optimizer(SQUARE, seed, minimise=True, safe_start={"a": 0.1, "b": 0.6})
        list(search(optimizer, cost, 30))
        found += optimizer.recommend().point["a"] > 0.8
    assert found >= 9


def test_it_widens_the_safe_region_past_a_lesser_peak():
    def two_peaks(k):
        return np.exp(-((k - 3) ** 2)) + 2 * np.exp(-((k - 6.5) ** 2)), k - 8

    optimizer = Optimizer({"k": (1, 10)}, safe_start={"k": 3})
    list(search(optimizer, two_peaks, 25))
    assert max(trial.point["k"] for trial in optimizer.trials) <= 8
    assert optimizer.best.point["k"] == pytest.approx(6.5, abs=0.2)


def test_a_failure_counts_as_unsafe():
    optimizer = Optimizer({"k": (0, 1)}, safe_start={"k": 0.1})
    list(search(optimizer, lambda k: (k, -1.0) if k < 0.5 else None, 25))
    assert 1 <= sum(bool(trial.error) for trial in optimizer.trials) <= 3


def test_a_point_that_was_once_unsafe_is_not_tried_again():
    """As where an arm drifts off slowly: the point had the widest margin at its first trial."""
    optimizer = Optimizer({"k": (0, 1)}, safe_start={"k": 0.5})
    for k, constraint in [(0.5, -0.8), (0.55, -0.7), (0.3, -0.9), (0.3, 0.4)]:
        optimizer.tell({"k": k}, k, constraint=constraint)
    assert optimizer.ask()["k"] > 0.4


def test_a_penalty_that_keeps_the_constraint_does_not_end_the_search():
    optimizer = Optimizer(SQUARE, safe_start=START)
    optimizer.tell(START, 0.2, constraint=-1.0)
    optimizer.tell(START | {"a": 0.1}, -1e6, constraint=-1.0)
    list(search(optimizer, lambda a, b: (a if a > 0.15 else -1e6, -1.0), 12))
    assert optimizer.best.value > 0.7


def test_a_safe_search_resumes_exactly(tmp_path):
    for name, budgets in (("whole", [8]), ("halves", [4, 8])):
        for budget in budgets:
            optimizer = Optimizer(SQUARE, safe_start=START).resume(tmp_path / name)
            list(search(optimizer, in_a_disc, budget))
    assert (tmp_path / "whole").read_text() == (tmp_path / "halves").read_text()


def test_it_goes_nowhere_from_a_start_that_is_not_known_to_be_safe():
    optimizer = Optimizer(SQUARE, safe_start=START)
    assert optimizer.ask() == optimizer.ask() == START
    with pytest.raises(InputError, match="needs the constraint"):
        optimizer.tell(START, 1.0)
    optimizer.tell(START, 1.0, constraint=0.5)
    with pytest.raises(InputError, match=r"not safe \(its constraint was 0.5"):
        optimizer.ask()
