import itertools
import os
import signal
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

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
    # A writer that opens another program's shared memory can block, so there must be none.
    assert not any("/dev/shm/fast" in Path(f"/proc/{pid}/maps").read_text() for pid in children)
    os.killpg(demo.child.pid, signal.SIGINT)
    checks.check_exit_codes([demo.wait()])
    assert not any(Path(f"/proc/{pid}").exists() for pid in children)
    assert "Traceback" not in demo.output
    assert all(word in demo.output for word in ("Hz", "tip error", "model gpr"))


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


def test_a_clock_that_pauses(graph):
    graph.demo("pendulum", "--set=model=exact", "--set=use_sim_time=true")
    probe, message = graph.probe, Clock()
    clock, commands = probe.publisher(Clock, "/clock"), probe.watch(JointState, "/effort_command")
    ticks = itertools.count(10**11, 10**7)

    def has_advanced():
        message.clock.sec, message.clock.nanosec = divmod(next(ticks), 10**9)
        clock.publish(message)
        return len(commands) > 200

    wait_until(has_advanced, 60, "commands on the simulated clock")
    assert 100 <= commands[-1].header.stamp.sec <= message.clock.sec
    probe.wait_for_status("/pd_feedback", "clock is paused")
    commands.clear()
    wait_until(has_advanced, what="commands after the pause")
