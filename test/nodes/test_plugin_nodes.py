"""A user's learners and laws in the running nodes, in lockstep."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control import InputError
from learning_control.nodes.runtime import (
    Input,
    JointStream,
    JointWriter,
    LoopNode,
    Output,
    reference_stream,
)
from learning_control.plants.pendulum import Pendulum
from support.lockstep import Bench, Workcell
from support.plugins import EXAMPLES, TROUBLE

NODES = ("pendulum_simulator", "trajectory_publisher", "feedforward", "pd_feedback")
HALF_RATE = [f"{node}.rate=500" for node in NODES]  # which halves the cost of a test


def tip_error(bench, seconds=2.2):
    bench.run(seconds)
    return bench.nodes["monitor"].status()["tip_error_mm"]


def test_our_gp_scores_the_same_as_a_plugin_and_runs_in_the_loop():
    with Bench("pendulum", {"plugins": TROUBLE, "model": "OurGaussianProcess"}, HALF_RATE) as bench:
        variances = bench.watch(JointState, "feedforward/variance")
        wrapped = tip_error(bench, 4.2)
        assert min(variances[-1].effort) > 0
        assert bench.nodes["feedforward"].status()["model_rate_hz"] == 500
        assert not bench.set("feedforward", "model", "gpr")
        assert tip_error(bench, 4.0) == pytest.approx(wrapped, rel=0.05)

        assert "read-only" in bench.set("feedforward", "plugins", str(EXAMPLES))
        assert "OurGaussianProcess" in bench.set("feedforward", "model", str(EXAMPLES))
        assert not bench.set("feedforward", "model", "FadingLearner")
        bench.await_problem("feedforward", "dropped: FadingLearner gave NaN")
        bench.run(2.0)
        assert bench.nodes["feedforward"].model == "gpr"
        assert "dropped" in bench.problems()["feedforward"]


def test_laws_are_swapped_while_the_pendulum_moves():
    with Bench("pendulum", {"plugins": EXAMPLES, "model": "none"}, HALF_RATE) as bench:
        assert tip_error(bench) > 100
        assert not bench.set("pd_feedback", "law", "AdaptiveScale")
        assert tip_error(bench, 3.0) < 5
        assert "ComputedTorque" in bench.set("pd_feedback", "law", "os.system")
    with pytest.raises(InputError, match="unknown law 'Mine'"):
        Bench("pendulum", {"law": "Mine", "model": "none"})


def test_a_file_runs_once_in_a_process_and_its_law_is_built_once(tmp_path, capsys):
    (file := tmp_path / "counted.py").write_text(
        "print('the file runs')\n"
        "class Mine:\n"
        "    def __init__(self):\n"
        "        print('the law is built')\n"
        "    def command(self, *arguments):\n"
        "        return [0.0, 0.0]\n"
    )
    with Bench("pendulum", {"plugins": file, "law": "Mine", "model": "none"}) as bench:
        assert not bench.nodes["feedforward"].status()["loading"]
    printed = capsys.readouterr().out
    assert (printed.count("the file runs"), printed.count("the law is built")) == (1, 1)


def test_on_an_arm_a_failing_plugin_is_dropped_and_a_hanging_one_is_a_fault():
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    with Workcell(plugins=TROUBLE, payload=0, law="RaisingLaw") as cell:
        commands = cell.watch(JointState, "heartbeat")
        cell.enable()
        cell.await_problem("pd_feedback", "dropped: RaisingLaw raised KeyError")
        assert cell.is_enabled and cell.nodes["pd_feedback"].law == "pd"
        for law, cause in (("SleepingLaw", "SleepingLaw hung"), ("WildLaw", "stopped: ")):
            cell.enable(0.1)
            assert not cell.set("pd_feedback", "law", law)
            cell.await_problem("pd_feedback", cause)
            cell.run(1.2)
            assert not cell.is_enabled and np.abs(cell.arm.velocity).max() < 0.05
        torques = np.array([message.effort for message in commands])
        assert (np.abs(torques) <= cell.arm.limits.effort).all()
        assert np.abs(np.diff(torques, axis=0)).max() <= 1.001


def test_a_law_is_not_given_gravity_twice_where_the_drives_carry_the_arm():
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    arguments = {"plugins": EXAMPLES, "law": "AdaptiveScale", "compensates_gravity": True}
    with Workcell(["mujoco_driver.mass_error=0"], payload=0, **arguments) as cell:
        start = cell.arm.tool
        cell.enable(0.5)
        assert cell.is_enabled and np.linalg.norm(cell.arm.tool - start) < 0.002


class StudentsController(LoopNode):
    NAME = "student"
    states = Input(JointState, "joint_states", "")
    references = Input(JointTrajectory, "reference", "")
    commands = Output(JointState, "effort_command", "")

    def setup(self):
        self._states = JointStream(
            self.states, Pendulum.names, ["position", "velocity"], self.health
        )
        self._references = reference_stream(self.references, Pendulum.names, self.health)
        self._writer = JointWriter(self.commands, Pendulum.names)

    def step(self, now):
        state, wanted = self._states.read_newest(now), self._references.read_newest(now)
        if state and wanted:
            error = wanted.values[:2] - state.values
            torque = 0.9 * Pendulum().torque(*wanted.values) + np.dot([400, 40], error)
            self._writer.publish(state.time, effort=torque)


def test_a_separate_node_is_scored(capsys):
    settings = ["trajectory_publisher.wait_for_controller=false"]
    with Bench("pendulum", {"model": "none"}, settings, classes={"pd_feedback": None}) as bench:
        bench.add("student", (StudentsController, {}))
        assert 3 < tip_error(bench, 3.5) < 30
    assert "1000 Hz | tip error" in capsys.readouterr().out
