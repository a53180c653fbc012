import numpy as np
import pytest

from learning_control import InputError, Optimizer
from learning_control.control.gain_trial import TrialResult
from learning_control.control.laws import Gains
from learning_control.storage.resources import data_file
from learning_control.tuning import GainSpace, GaitTask, PendulumTask, TrackingCost
from learning_control.tuning.gait_task import BOUNDS, STARTS, walker

WALK = {"stiffness": 13500, "walk_angle_deg": 67, "run_angle_deg": 60}
STUMBLE = WALK | {"walk_angle_deg": 60}


@pytest.mark.parametrize("gait", STARTS)
def test_each_shipped_run_ends_in_its_gait(gait):
    shipped = Optimizer.load(data_file(f"slip_{gait}.json"))
    task, best = GaitTask.of(shipped.objective), shipped.best
    assert task == GaitTask(*STARTS[gait])
    assert task(**best.point) == pytest.approx(best.value) == 100
    assert task.run(best.point).gait == gait
    cycle = walker(**best.point).limit_cycle(task.start())
    assert (cycle.gait, cycle.stable) == (gait, True)


def test_fitness_is_the_mean_over_five_starts():
    starts = [(1, 1), (1.005, 1.01), (1.005, 0.99), (0.995, 1.01), (0.995, 0.99)]
    runs = [walker(**STUMBLE).simulate((0, 0.97 * y, 1.2 * vx, 0)) for y, vx in starts]
    for fitness, name in (("distance", "distance"), ("steps", "steps"), ("time", "duration")):
        expected = np.mean([getattr(run, name) for run in runs])
        assert GaitTask(0.97, 1.2, fitness=fitness)(**STUMBLE) == pytest.approx(expected)


def test_random_starts_are_the_same_for_every_evaluation():
    values = [GaitTask(0.97, 1.2, random_starts=count)(**STUMBLE) for count in (8, 8, 0)]
    assert values[0] == values[1] != values[2]


def test_ranges_with_impossible_walkers_are_refused():
    with pytest.raises(InputError, match="90 degrees"):
        GaitTask(0.97, 1.2).optimizer(bounds={**BOUNDS, "run_angle_deg": (45, 120)})


def test_higher_gains_trade_effort_for_error():
    soft, stiff = PendulumTask().measure(100, 20), PendulumTask().measure(1000, 150)
    assert stiff[0] < soft[0] / 2
    assert stiff[1] > 2 * soft[1]
    assert PendulumTask(payload=0, noise=0)(100, 20) < 1e-6


def test_an_arms_gains_follow_from_three_parameters():
    present = Gains(np.array([200.0, 100.0, 40.0]), np.array([20.0, 12.0, 4.0]))
    inertia = np.array([3.0, 1.0, 0.2])
    space = GainSpace(present, inertia)
    assert np.array_equal(space.gains(space.start), present)
    kp, kd = space.gains(space.start | {"stiffness": 4.0})
    assert kd / np.sqrt(kp) == pytest.approx(present.kd / np.sqrt(present.kp))
    for gains in space.gains(space.start | {"balance": 1.0}):
        assert gains / inertia == pytest.approx(np.mean(gains / inertia), rel=0.01)
    assert list(GainSpace(present, None).bounds) == ["stiffness", "damping"]


def test_an_arms_cost_and_constraint_are_relative_to_its_present_gains():
    present = TrialResult(error=0.01, effort=2.0, roughness=50.0, usage=0.3)
    assert TrackingCost()(present, present, 1.0) == pytest.approx((1, -0.5))
    rough = present._replace(error=0.005, roughness=300.0)
    assert TrackingCost(0, 1, 0)(rough, present, 1.0) == pytest.approx((3.25, 0.2))


def test_far_softer_gains_are_not_worth_a_small_gain_on_the_tuned_motion():
    """These figures are of a Panda, whose error on a longer motion such gains doubled."""
    space = GainSpace(Gains(np.array([100.0, 40.0]), np.array([10.0, 3.0])), np.array([2.0, 0.2]))
    compliance = space.compliance({"stiffness": 0.5, "damping": 1.9, "balance": -1.0})
    assert compliance == pytest.approx(np.sqrt((4**2 + 1**2) / 2), rel=0.01)
    present = TrialResult(error=0.648, effort=0.1, roughness=70.0)
    soft = TrialResult(error=0.515, effort=0.09, roughness=81.0)
    assert TrackingCost()(soft, present, compliance)[0] > 1
