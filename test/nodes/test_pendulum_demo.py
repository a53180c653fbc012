import os
import signal
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from learning_control.plants.pendulum import TORQUE_LIMIT
from support import pendulum_checks as checks
from support.ros import wait_until

pytestmark = pytest.mark.live


def children_of(process):
    pid = process.child.pid
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


@pytest.mark.parametrize("processes", [1, 4])
@pytest.mark.alone
def test_the_demo(graph, processes):
    demo = graph.demo("pendulum", "--processes", processes)
    run = checks.capture(graph.probe, 2000)
    checks.check_rate(run)
    checks.check_tracking(run)
    checks.check_variance(run)
    checks.check_swap(graph.probe)
    children = children_of(demo)
    assert len(children) == processes
    os.killpg(demo.child.pid, signal.SIGINT)
    checks.check_exit_codes([demo.wait()])
    assert not any(Path(f"/proc/{pid}").exists() for pid in children)
    assert "Traceback" not in demo.output
    assert all(word in demo.output for word in ("Hz", "tip error", "model gpr"))


@pytest.mark.alone
def test_parameters_online_learning_and_saving(graph, tmp_path):
    probe, saved = graph.probe, tmp_path / "saved.npz"
    graph.demo("pendulum", "--set", "online=true", "--set", f"feedforward.save_path={saved}")
    assert probe.set("/pd_feedback", "kp", 100).successful
    assert repr(probe.get("/pd_feedback", "kp")) == "100.0"
    for bad in (-1.0, float("nan"), "stiff", [1.0, 2.0, 3.0]):
        assert not probe.set("/pd_feedback", "kp", bad).successful
    assert "figure_eight" in probe.set("/trajectory_publisher", "shape", "square").reason

    assert probe.set("/pendulum_simulator", "payload", 1).successful
    checks.capture(probe, 3000)
    assert checks.rms(checks.tip_errors_mm(checks.capture(probe, 1000))) < 10

    assert probe.call(Trigger, "/feedforward/save").success
    assert probe.set("/feedforward", "model", str(saved)).successful
    probe.wait_for_status("/feedforward", "saved.npz", key="model")

    assert probe.set("/trajectory_publisher", "shape", "figure_eight").successful
    assert probe.set("/pd_feedback", "kd", [9000.0, 9000.0]).successful
    assert abs(checks.efforts(checks.capture(probe, 300), "effort_command")).max() == TORQUE_LIMIT


@pytest.mark.alone
def test_a_pendulum_that_has_spun_does_not_unwind(graph):
    probe = graph.probe
    graph.demo("pendulum", "--set=model=exact", "--set=pd_feedback.enabled=false")
    states = probe.watch(JointState, "/joint_states")
    assert probe.set("/pendulum_simulator", "noise", 10).successful
    wait_until(lambda: states and max(map(abs, states[-1].position)) > 12, 60, "two turns")
    assert probe.set("/pd_feedback", "enabled", True).successful
    probe.wait_for_status("/pendulum_simulator", "braking")
    assert max(map(abs, states[-1].position)) < 6


@pytest.mark.alone
def test_two_demos_side_by_side_and_no_second_in_one_namespace(graph):
    for namespace, model in (("left", "exact"), ("right", "none")):
        graph.demo("pendulum", "--namespace", namespace, "--set", f"model={model}")
    checks.check_tracking(checks.capture(graph.probe, 1000, "/left"))
    rivals = [
        graph.container(node, "--ros-args", "-r", "__ns:=/left")
        for node in ("pendulum_simulator", "pd_feedback")
    ]
    assert checks.rms(checks.tip_errors_mm(checks.capture(graph.probe, 1000, "/right"))) > 30
    for rival in rivals:
        assert rival.wait() == 2
        assert "is already published by" in rival.output


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("feedforward.data=absent.mat", "absent.mat: no such file"),
        ("feedforward.modle=gpr", "use one of: "),
        ("pd_feedback.state_topic=joint states", "is no topic name"),
        ("controller.kp=1", "pd_feedback"),
    ],
)
def test_bad_input_stops_the_demo_with_one_line(graph, assignment, message):
    demo = graph.demo("pendulum", "--set", assignment)
    assert demo.wait() == 2
    (line,) = demo.output.splitlines()
    assert message in line


def test_the_robot_demo_learns_its_payload(graph):
    graph.demo("robot", "--set", "feedforward.collect=5")

    def error():
        return float(graph.probe.status("/monitor").get("tip_error_mm", "nan"))

    graph.probe.wait_for_status("/feedforward", "True", key="loading", seconds=60)
    before = error()
    wait_until(lambda: error() < before / 10, 60, "a tenth of the error")
