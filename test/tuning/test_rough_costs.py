import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning_control import Optimizer
from learning_control.tuning import search
from learning_control.tuning.feasibility import SuccessClassifier
from learning_control.tuning.screening import screen

POINTS = np.random.default_rng(0).random((30, 2))
BOWL = -np.sum((POINTS - 0.4) ** 2, axis=1)


def minimised(cost, bounds, evaluations, seed=0):
    optimizer = Optimizer(bounds, seed, minimise=True)
    list(search(optimizer, cost, evaluations))
    return optimizer


@pytest.mark.parametrize("penalty", [10, 1e6, 1e300, math.nan])
def test_an_optimum_beside_a_cliff_is_found(penalty):
    def cost(x, y):
        return penalty if x + y > 0.3 else (x - 0.3) ** 2 + (y + 0.2) ** 2

    assert minimised(cost, {"x": (-1, 1), "y": (-1, 1)}, 25).best.value < 0.003


def test_gains_on_a_delayed_plant_are_found_and_the_advice_agrees():
    def squared_error(kp, kd):
        position, velocity, total, forces = 0.0, 0.0, 0.0, [0.0] * 6
        for _ in range(600):
            forces.append(kp * (1 - position) - kd * velocity)
            velocity += 0.005 * forces.pop(0)
            position += 0.005 * velocity
            total += 0.005 * (1 - position) ** 2
        return total

    optimizer = minimised(squared_error, {"kp": (1, 1000), "kd": (0.1, 100)}, 30)
    assert max(trial.value for trial in optimizer.trials) > 1e15
    assert optimizer.best.value <= optimizer.recommend().value < 0.0720  # the least is 0.0714


def test_a_smooth_function_keeps_its_values():
    values = screen(POINTS, BOWL)
    assert np.corrcoef(values, BOWL)[0, 1] > 0.98


def test_penalties_and_outliers_are_set_aside():
    is_spoiled = POINTS[:, 0] > 0.8
    is_spoiled[BOWL.argsort()[-3]] = True
    values = screen(POINTS, np.where(is_spoiled, -1e4 * (1 + POINTS[:, 1]), BOWL))
    assert np.array_equal(np.isnan(values), is_spoiled)


def test_a_heavy_tail_is_taken_by_its_logarithm():
    values = screen(POINTS, -np.exp(-30 * BOWL))
    kept = np.isfinite(values)
    assert kept.sum() > 25
    assert np.corrcoef(values[kept], BOWL[kept])[0, 1] > 0.99


def test_the_classifier_finds_an_edge_and_forgives_a_sporadic_failure():
    points = np.random.default_rng(0).random((60, 2))
    succeeded = points.sum(axis=1) < 1.2
    succeeded[sporadic := np.abs(points - 0.3).sum(axis=1).argmin()] = False
    queries = np.array([points[sporadic] + 0.05, [0.52, 0.52], [0.68, 0.68], [1, 1]])
    deviations = SuccessClassifier.fit(points, succeeded).z_score(queries)
    assert np.sign(deviations).tolist() == [1, 1, -1, -1]


@pytest.mark.parametrize("second_time", [2e31, None])
def test_a_point_that_once_went_wrong_is_not_recommended(second_time):
    optimizer = Optimizer({"x": (0, 1)}, minimise=True)
    for x in np.linspace(0, 1, 11):
        optimizer.tell({"x": x}, (x - 0.5) ** 2)
    optimizer.tell({"x": 0.5}, second_time)
    assert abs(optimizer.recommend().point["x"] - 0.5) == pytest.approx(0.1)


@given(st.lists(st.floats(), min_size=1, max_size=20))
def test_the_recommendation_is_among_the_best_measured(values):
    optimizer = Optimizer({"x": (0, 20)})
    for x, value in enumerate(values):
        optimizer.tell({"x": x}, value)
    finite = sorted(value for value in values if math.isfinite(value))
    recommended = optimizer.recommend()
    assert recommended.value >= finite[len(finite) * 3 // 4 - 1] if finite else recommended is None
