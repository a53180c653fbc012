import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from learning_control import InputError, Optimizer
from learning_control.tuning import candidates, search
from learning_control.tuning.acquisition import (
    log_expected_improvement,
    log_probability_of_improvement,
)
from learning_control.tuning.surrogate import Surrogate, SurrogateSettings, TrainingSet, standardise

SQUARE = {"a": (0, 1), "b": (0, 1)}


def bowl(a, b):
    return -((a - 0.3) ** 2) - (b - 0.8) ** 2


def searched(function, evaluations, bounds=SQUARE, **settings):
    optimizer = Optimizer(bounds, **settings)
    list(search(optimizer, function, evaluations))
    return optimizer


def points(optimizer):
    return np.array([list(trial.point.values()) for trial in optimizer.trials])


@pytest.mark.parametrize(("acquisition", "tolerance"), [("ei", 0.01), ("pi", 0.1)])
def test_it_finds_the_top_of_a_bowl(acquisition, tolerance):
    best = searched(bowl, 25, acquisition=acquisition).best
    assert best.point == pytest.approx({"a": 0.3, "b": 0.8}, abs=tolerance)


@pytest.mark.parametrize("acquisition", ["ei", "pi"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e250, 0), (3, 1e6), (1, -50)])
def test_the_objectives_units_make_no_difference(acquisition, scale, shift):
    plain = searched(bowl, 9, acquisition=acquisition)
    changed = searched(lambda a, b: scale * bowl(a, b) + shift, 9, acquisition=acquisition)
    assert points(changed) == pytest.approx(points(plain), abs=1e-3)


def test_minimising_over_a_logarithmic_range():
    bounds = {"rate": (1e-8, 1, "log")}
    best = searched(lambda rate: math.log(rate / 1e-5) ** 2, 15, bounds, minimise=True).best
    assert best.point["rate"] == pytest.approx(1e-5, rel=0.2)
    assert best.value >= 0


def test_an_optimum_in_a_corner_is_reached_and_not_repeated():
    optimizer = searched(lambda a, b: a - b, 20)
    assert optimizer.best.point == pytest.approx({"a": 1, "b": 0})
    assert len(np.unique(points(optimizer), axis=0)) == 20


@pytest.mark.parametrize("value", [0.0, 7.5, math.nan])
def test_a_flat_objective_is_explored(value):
    visited = points(searched(lambda a, b: value, 30))
    assert len(np.unique(np.floor(3 * visited), axis=0)) == 9


def test_failures_are_recorded_avoided_and_never_best():
    def fragile(a, b):
        if a > 0.6:
            raise RuntimeError("fell over")
        return math.inf if b < 0.2 else bowl(a, b)

    optimizer = searched(fragile, 40)
    failed = [trial for trial in optimizer.evaluations if trial.value is None]
    assert {trial.error for trial in failed} == {"RuntimeError: fell over", "the value was inf"}
    assert len(failed) < 14  # at random, 21 would fail
    assert optimizer.best.value > -0.005
    assert optimizer.recommend().value is not None


def test_under_noise_the_recommendation_beats_the_luckiest_value():
    recommended, luckiest = [], []
    for seed in range(6):
        noise = np.random.default_rng(seed).normal
        optimizer = searched(lambda a, b, noise=noise: bowl(a, b) + noise(0, 0.1), 40, seed=seed)
        recommended.append(-bowl(**optimizer.recommend().point))
        luckiest.append(-bowl(**optimizer.best.point))
    assert np.mean(recommended) < min(np.mean(luckiest), 0.03)


def test_a_batch_holds_different_points_and_any_order_of_results_gives_one_run():
    runs = []
    for order in (1, -1):
        optimizer = searched(bowl, 8)
        batch = [optimizer.ask() for _ in range(4)]
        for point in batch[::order]:
            optimizer.tell(point, bowl(**point))
        runs.append(optimizer.trials)
    assert runs[0] == runs[1]
    last = points(optimizer)[-4:]
    assert min(math.dist(last[i], last[j]) for i in range(4) for j in range(i)) > 0.01


def test_a_rounded_point_answers_the_one_that_was_asked():
    optimizer = Optimizer({"n": (0, 10)})
    optimizer.tell({"n": round(optimizer.ask()["n"])}, np.float32(2))
    assert (optimizer.pending, len(optimizer.trials), optimizer.best.value) == ([], 1, 2)


@pytest.mark.parametrize("unrelated", [0.0, 0.4, 0.6, 0.93, 1.0])
def test_an_unrelated_point_leaves_the_pending_one(unrelated):
    optimizer = Optimizer({"x": (0, 1)})
    asked = optimizer.ask()
    optimizer.tell({"x": unrelated}, 1.0)
    assert (optimizer.pending, optimizer.best.point) == ([asked], {"x": unrelated})


def test_whole_numbers_and_choices_are_searched_beside_ranges(tmp_path):
    def cost(n, kind, k, flag):
        assert (type(n), type(flag)) == (int, bool)
        return (n - 6) ** 2 / 10 + {"a": 1, "b": 0, "c": 2}[kind] + (k - 3) ** 2 / 10 + flag

    bounds = {"n": (1, 8, "int"), "kind": ["a", "b", "c"], "k": (1.0, 9.0), "flag": [True, False]}
    optimizer = searched(cost, 40, bounds, minimise=True)
    assert optimizer.best.point == pytest.approx({"n": 6, "kind": "b", "k": 3, "flag": 0}, abs=0.2)
    optimizer.save(tmp_path / "run.json")
    resumed = Optimizer(bounds, minimise=True).resume(tmp_path / "run.json")
    assert repr(resumed.trials) == repr(optimizer.trials)
    assert resumed.ask() == optimizer.ask()


def test_a_small_discrete_space_is_used_up_before_a_point_is_repeated():
    bounds = {"n": (1, 4, "int"), "size": [8, 16, 64]}
    optimizer = searched(lambda n, size: n * size, 14, bounds)
    assert len(np.unique(points(optimizer)[:12], axis=0)) == 12


def test_the_best_point_keeps_a_measured_constraint():
    optimizer = searched(lambda a, b: (a + b, a * a + b * b - 0.5), 25)
    assert optimizer.best.point == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.05)
    assert max(optimizer.best.constraint, optimizer.recommend().constraint) <= 0


def test_a_small_feasible_region_is_found():
    optimizer = searched(lambda a, b: (a, math.hypot(a - 0.15, b - 0.8) - 0.08), 30)
    assert optimizer.best.value == pytest.approx(0.23, abs=0.02)


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.5, 0.5 + 1e-12, 1]), st.floats()), max_size=14),
    st.sampled_from(["ei", "pi"]),
)
def test_any_history_with_repeats_gives_a_point_in_range(history, acquisition):
    optimizer = Optimizer({"x": (0, 1)}, acquisition=acquisition)
    for x, value in history:
        optimizer.tell({"x": x}, value)
    assert all(0 <= optimizer.ask()["x"] <= 1 for _ in range(2))
    finite = [value for _, value in history if math.isfinite(value)]
    assert (optimizer.best and optimizer.best.value) == max(finite, default=None)


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=30, unique=True))
def test_warping_keeps_the_order(values):
    warped = standardise(np.sort(values).astype(float), power=-0.5)
    assert np.all(np.diff(warped) >= 0)
    assert (warped.mean(), warped.std()) == pytest.approx((0, 1))


def test_acquisitions_agree_with_their_integrals():
    gain, std = np.array([-3.0, 0.0, 1.0]), np.array([1.0, 2.0, 0.5])
    z, step = np.linspace(-9, 9, 400_001, retstep=True)
    weights, excess = step * np.exp(-z * z / 2) / math.sqrt(2 * math.pi), gain + np.outer(z, std)
    expected = np.log([weights @ excess.clip(0), weights @ (excess > 0)])
    assert log_expected_improvement(gain, std) == pytest.approx(expected[0], abs=1e-3)
    assert log_probability_of_improvement(gain, std) == pytest.approx(expected[1], abs=1e-3)


def told(rows, values):
    optimizer = Optimizer(SQUARE)
    for (a, b), value in zip(rows, values, strict=True):
        optimizer.tell({"a": a, "b": b}, value)
    return optimizer.observations()


def test_the_classic_threshold():
    random = np.random.default_rng(0)
    seen = told(random.random((10, 2)), random.normal(size=10))
    classic = Surrogate.classic(TrainingSet(seen, is_screened=False), margin=10)
    assert classic.threshold == pytest.approx(seen.scores.max() + 10 * math.exp(-10 / 50))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Optimizer({}), "1 to 50 ranges"),
        (lambda: Optimizer({"x": (2, 1)}), "low < high"),
        (lambda: Optimizer({"x": (0, math.inf)}), "finite"),
        (lambda: Optimizer({"x": 3}), r"\(low, high\)"),
        (lambda: Optimizer({"x": (0, 1, "log")}), "above zero"),
        (lambda: Optimizer({"n": (0.5, 3, "int")}), "whole numbers"),
        (lambda: Optimizer({"x": [0, 1, "linear"]}), "list of choices"),
        (lambda: Optimizer({"kind": ["a", "a"]}), "each of them once"),
        (lambda: Optimizer({"kind": [abs, max]}), "text, numbers"),
        (lambda: Optimizer({"kind": ["a", "b"]}).tell({"kind": "c"}, 1), "one of: a, b"),
        (lambda: Optimizer({"n": (1, 3, "int")}).tell({"n": 1.5}, 1), "whole number"),
        (lambda: Optimizer(SQUARE, safe_start={"a": 0}), "keys"),
        (lambda: Optimizer(SQUARE, seed=-1), "seed"),
        (lambda: Optimizer(SQUARE, acquisition="ucb"), "ei, pi"),
        (lambda: Optimizer(SQUARE).tell({"a": 0}, 1), "keys"),
        (lambda: Optimizer(SQUARE).tell({"a": 0, "b": 2}, 1), "outside its range"),
        (lambda: Optimizer(SQUARE).tell({"a": 0, "b": 0}, [1, 2]), "one number"),
        (lambda: searched(bowl, 5000), "1 to 2000"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_suggestion_uses_one_thread_and_gives_the_others_back(monkeypatch):
    """NumPy's and SciPy's pools spin against each other, at twenty times the cost."""

    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, first = [], np.array([0.5])
    monkeypatch.setattr(candidates, "initial_point", lambda *_: seen.append(threads()) or first)
    with threadpool_limits(2):
        before = threads()
        Optimizer({"x": (0, 1)}).ask()
        assert (seen, threads()) == ([{1}], before)


def test_a_ridge_step_carries_on_along_a_diagonal():
    along = np.linspace(0.2, 0.5, 9)
    points = np.vstack([np.column_stack([along, along]), [[0.2, 0.6], [0.6, 0.2], [0.1, 0.4]]])
    values = np.append(along, [0, 0, 0])
    model = Surrogate.for_expected_improvement(
        TrainingSet(told(points, values)), SurrogateSettings()
    )
    x, y = candidates.ridge_step(model, np.random.default_rng(0))
    assert x > 0.55
    assert x == pytest.approx(y, abs=0.1)
