import json
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from support.lockstep import Bench, Workcell, rclpy  # isort: skip

from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Float64MultiArray

from learning_control import InputError, Optimizer
from learning_control.control.laws import PD, Gains
from learning_control.nodes import live_tuning as live
from learning_control.nodes.parts.feedback.gain_trials import TrialRequest
from learning_control.tuning import TrackingCost
from support import thermostat
from support.live_tuning import connect, write_shape
from support.ros import wait_until

NODE = "/workcell/pd_feedback"
NOD = np.array([[0.06] * 7, [0.0] * 7])
KP, KD = np.array([200.0, 200, 200, 200, 80, 60, 40]), np.array([20.0, 20, 16, 16, 6, 5, 4])


@pytest.fixture
def cell():
    pytest.importorskip("mujoco")
    with Workcell(error_limit=0.3) as running:
        yield running


def law(cell):
    return cell.nodes["pd_feedback"]._link.torques.control_law


def search(connection, experiment, trials, file=None):
    optimizer = experiment.optimizer(0)
    try:
        tuner = live.Tuner(connection, experiment, optimizer.resume(file) if file else optimizer)
        list(tuner.search(trials))
    finally:
        experiment.restore()
    return optimizer


def test_our_controller_is_tuned_and_left_as_it_was(cell, tmp_path):
    connection, file = connect(cell), tmp_path / "run.json"
    shape = write_shape(cell, tmp_path / "nod.csv", NOD, seconds=0.3)

    def experiment(shape=shape):
        return live.GainExperiment(connection, NODE, TrackingCost(), shape)

    with pytest.raises(InputError, match="repeats no motion; give --shape"):
        experiment(None)
    with pytest.raises(InputError, match="is not tracking; enable it"):
        search(connection, first := experiment(), 7, file)
    cell.enable(0.2)
    run = search(connection, first, 7, file)
    assert list(run.bounds) == ["stiffness", "damping", "balance"]
    assert (run.trials[0].point, run.trials[0].value) == (first.space.start, 1)
    assert run.best.value < 0.9
    assert max(trial.constraint for trial in run.trials) <= 0
    assert {"tuning_trial", "tuning_best"} <= {
        pair.key for report in cell._reports for status in report.status for pair in status.values
    }
    cell.run(0.5)
    assert cell.is_enabled
    assert np.array_equal(law(cell).kp, KP)
    assert cell.nodes["trajectory_publisher"].shape == "hold"

    assert search(connection, experiment(), 7, file).trials == run.trials
    assert cell.nodes["trajectory_publisher"].status()["period"] == 0  # it never moved again
    tuned = first.parameters(run.recommend().point)
    live.write_parameter_file(tmp_path / "gains.yaml", NODE, tuned)
    cell.close()
    with Workcell(params_file=tmp_path / "gains.yaml") as restarted:
        assert law(restarted).kp.tolist() == tuned["kp"]


def test_only_an_untouched_result_for_the_same_node_may_be_replaced(tmp_path):
    file = tmp_path / "gains.yaml"
    live.write_parameter_file(file, NODE, {"kp": [1.0], "kd": [2.0]})
    written = file.read_text()
    assert live.is_tuned_parameter_file(file, NODE, ["kp", "kd"])
    assert not live.is_tuned_parameter_file(file, "/left/pd_feedback", ["kp", "kd"])
    for addition in ("    error_limit: 0.1\n", "/**: {ros__parameters: {urdf: a.urdf}}\n", "]"):
        file.write_text(written + addition)
        assert not live.is_tuned_parameter_file(file, NODE, ["kp", "kd"])
    file.write_text(written.partition("\n")[2])  # as a user would write it
    assert not live.is_tuned_parameter_file(file, NODE, ["kp", "kd"])


def keep_asking(cell, number, kp, kd):
    requests = cell.publisher(Float64MultiArray, "tuning/trial")
    message = TrialRequest(number, 60.0, Gains(kp, kd)).to_message()
    cell.each_tick[:] = [lambda: cell.now % 50_000_000 or requests.publish(message)]


def test_the_controller_guards_itself_against_a_tuner(cell):
    cell.enable(0.2)
    for number, (kp, kd) in enumerate([(KP, 40 * KD), (200 * KP, KD)], start=1):
        keep_asking(cell, number, kp, kd)
        cell.run(0.8)
        assert cell.is_enabled, cell.problems()
        assert np.array_equal(law(cell).kd, KD)

    keep_asking(cell, 3, 2 * KP, KD)
    cell.run(0.3)
    assert not isinstance(law(cell), PD)
    cell.stop(0.05)
    assert np.array_equal(cell.nodes["pd_feedback"]._link.torques.hold_plan()[1:], [KP, KD])
    cell.enable(0.2)
    assert isinstance(law(cell), PD)  # though the request still comes

    keep_asking(cell, 4, 2 * KP, KD)
    cell.run(0.1)
    cell.each_tick.clear()
    assert not isinstance(law(cell), PD)
    cell.run(1.3)
    assert isinstance(law(cell), PD)
    assert cell.is_enabled


def test_the_simulated_pendulum_is_tuned_too():
    with Bench("pendulum", assignments=["feedforward.model=none"]) as bench:
        connection = connect(bench)
        experiment = live.GainExperiment(
            connection, "/pd_feedback", TrackingCost(), seconds=0.3, shape="circle"
        )
        run = search(connection, experiment, 2)
    # A whole round, on gains that are a few percent off. Parts of it would differ far more.
    assert 0 < abs(run.trials[1].value - 1) < 0.08


class Plant:
    """The thermostat in lockstep, with a connection to it."""

    def __init__(self, graph):
        context = rclpy.Context()
        rclpy.init(context=context, args=[], domain_id=graph.probe.node.context.get_domain_id())
        self.node, self.gains, self._time = thermostat.Thermostat(context=context), [], 0.0
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        tuner = rclpy.create_node("tuner", context=context)
        self.connection = live.Connection(tuner, lambda: self._time, self._step)
        self.close = context.try_shutdown

    def _step(self, seconds):
        self._time += seconds
        self._executor.spin_once(timeout_sec=0.0)
        self.node.publish()
        self.gains.append(self.node.gain)

    def experiment(self, bounds=None, function=None, **changes):
        bounds = bounds or {"pid.gain": (1, 10)}
        how = {"cost": "/plant/cost", "constraint": "/plant/state.effort[1]", "limit": 60.0}
        measurement = live.Measurement(**how | {"settle": 0.03, "seconds": 0.05} | changes)
        start = dict.fromkeys(bounds, 2)
        return live.ParameterExperiment(
            self.connection, "/plant/thermostat", bounds, start, measurement, function
        )


@pytest.fixture
def plant(graph):
    running = Plant(graph)
    yield running
    running.close()


def test_another_node_is_tuned_up_to_its_constraint_and_restored(plant):
    run = search(plant.connection, plant.experiment(), 16)
    assert 5.5 < run.recommend().point["pid.gain"] <= max(plant.gains) <= 6
    assert plant.node.gain == 1.5


def test_a_breach_brings_the_safe_start_back_at_once(plant):
    experiment = plant.experiment(seconds=10.0)
    experiment.prepare()
    evaluation = experiment.run({"pid.gain": 9.0})
    assert (evaluation.value, evaluation.constraint, plant.node.gain) == (None, 30, 2)
    assert plant.gains.count(9.0) < 10
    plant.node.extra_heat = 100.0
    with pytest.raises(InputError, match="stays above 60 on the safe start"):
        search(plant.connection, experiment, 3)
    assert plant.node.gain == 1.5


def test_a_users_function_gives_the_cost_and_the_constraint(plant):
    def trial(**point):
        assert plant.node.gain == point["pid.gain"]
        return -plant.node.gain, plant.node.gain - 4

    experiment = plant.experiment(function=trial, cost="", constraint="")
    assert 3 < search(plant.connection, experiment, 10).best.point["pid.gain"] <= 4
    experiment = plant.experiment(function=lambda **_: 1.0, cost="", constraint="")
    with pytest.raises(InputError, match="there is no constraint"):
        search(plant.connection, experiment, 2)
    assert plant.node.gain == 1.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": {"gain": (1, 10)}}, "gain is no parameter"),
        ({"bounds": {"taps": (1, 10)}}, "add :int"),
        ({"cost": "/plant/costs"}, "nothing publishes on /plant/costs"),
        ({"constraint": "/plant/state.effort[5]"}, "has no number effort"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(plant, arguments, message):
    with pytest.raises(InputError, match=message):
        search(plant.connection, plant.experiment(**arguments), 2)
    assert plant.node.gain == 1.5


@pytest.mark.live
def test_the_command_restores_on_ctrl_c_resumes_and_writes_a_params_file(graph, tmp_path):
    graph.start(sys.executable, Path(thermostat.__file__))
    run, params = tmp_path / "run.json", tmp_path / "tuned.yaml"
    options = "--node /plant/thermostat --range pid.gain=1:10 --safe-start pid.gain=2 --limit 60"
    options += " --cost /plant/cost --constraint /plant/state.effort[1] --settle 0.1 --seconds 0.3"
    command = ["tune", "live", *options.split(), "-o", run, "--params-file", params]
    tuner = graph.command(*command)
    wait_until(run.exists, 60, "the first trial")
    tuner.send(signal.SIGINT)
    assert tuner.wait() == 130
    assert (graph.probe.get("/plant/thermostat", "pid.gain"), params.exists()) == (1.5, False)

    trials = len(Optimizer.load(run).evaluations) + 2
    tuner = graph.command(*command, "--trials", trials, "--apply", "--json")
    assert tuner.wait(60) == 0
    result = json.loads(tuner.output.splitlines()[-1])
    assert result["evaluations"] == trials
    written = yaml.safe_load(params.read_text())["/plant/thermostat"]["ros__parameters"]
    assert written == result["parameters"]
    assert graph.probe.get("/plant/thermostat", "pid.gain") == written["pid.gain"]
