import itertools
import os
import signal
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from learning_control.nodes.runtime.topics import Input
from support import pendulum_checks as checks
from support.ros import wait_until

pytestmark = pytest.mark.live


def children_of(process):
    pid = process.child.pid
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


@pytest.mark.alone
def test_the_demo_keeps_its_rate_by_the_wall_clock(graph):
    demo = graph.demo("pendulum")
    commands = Input(JointState, "/effort_command", "", depth=5000).open(graph.probe.node)
    run = checks.capture(graph.probe, 3000)
    # DDS notes the wall time of each arrival, however late this test gets round to reading it.
    arrivals = [receipt / 1e9 for _, receipt in commands.take_with_receipt(raw=True)]
    assert len(arrivals) / (arrivals[-1] - arrivals[0]) == pytest.approx(1000, rel=0.1)
    checks.check_rate(run)
    checks.check_tracking(run)
    checks.check_variance(run)
    checks.check_swap(graph.probe)
    assert all(word in demo.output for word in ("Hz", "tip error", "model gpr"))


def test_four_processes_answer_each_other_and_end_together(graph):
    demo = graph.demo("pendulum", "--processes=4", "--set=model=exact")
    assert checks.common_stamps(checks.capture(graph.probe, 300))
    children = children_of(demo)
    assert len(children) == 4
    # A writer that opens another program's shared memory can block, so there must be none.
    assert not any("/dev/shm/fast" in Path(f"/proc/{pid}/maps").read_text() for pid in children)
    os.killpg(demo.child.pid, signal.SIGINT)
    checks.check_exit_codes([demo.wait()])
    assert not any(Path(f"/proc/{pid}").exists() for pid in children)
    assert "Traceback" not in demo.output


def test_two_demos_side_by_side_and_no_second_in_one_namespace(graph):
    for namespace in ("left", "right"):
        graph.demo("pendulum", "--namespace", namespace, "--set", "model=none")
    for namespace in ("left", "right"):
        commands = graph.probe.watch(JointState, f"/{namespace}/effort_command", keep=1)
        wait_until(commands.__len__, 60, f"a command in {namespace}")
    rivals = [
        graph.container(node, "--ros-args", "-r", "__ns:=/left")
        for node in ("pendulum_simulator", "pd_feedback")
    ]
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
