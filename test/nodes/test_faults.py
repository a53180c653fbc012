"""Under each fault, commands stay finite and bounded, a node says so, and tracking comes back."""

import os
import re
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from learning_control import InverseDynamics, Log
from learning_control.nodes.demos import find_demo
from learning_control.plants.pendulum import TORQUE_LIMIT, Pendulum
from learning_control.studies.pendulum_data import training_log
from support import holding_arm
from support.ros import wait_until

pytestmark = pytest.mark.live

LINES = {
    line[0]: line for line in find_demo("pendulum").command_lines(["feedforward.model=exact"], "4")
}
# Who notices that a node is gone, and in what words.
WITNESSES = {
    "pendulum_simulator": ("/pd_feedback", "no usable state"),
    "trajectory_publisher": ("/pd_feedback", "no reference"),
    "feedforward": ("/pd_feedback", "PD alone"),
    "pd_feedback": ("/pendulum_simulator", "braking"),
}


@pytest.fixture
def probe(graph):
    """The probe. Afterwards, every command of the test is checked."""
    commands = graph.probe.watch(JointState, "/effort_command")
    yield graph.probe
    efforts = np.array([message.effort for message in list(commands)])
    assert len(efforts)
    assert np.all(np.abs(efforts) <= TORQUE_LIMIT)


def wait_for_tracking(probe, within=0.005):
    """Until the pendulum follows a moving reference closely."""
    actual, desired = (probe.watch(JointState, f"/plot/{name}") for name in ("actual", "desired"))
    actual.clear()

    def tracking():
        wanted = {str(m.header.stamp): m for m in list(desired)[-30:]}
        pairs = [(m, wanted.get(str(m.header.stamp))) for m in list(actual)[-10:]]
        errors = [abs(np.subtract(a.position, d.position)).max() for a, d in pairs if d]
        moving = any(d and abs(np.array(d.velocity)).max() > 0.3 for _, d in pairs)
        return len(errors) >= 8 and moving and max(errors) < within

    wait_until(tracking, 30, "tracking")


@pytest.mark.alone
def test_each_node_started_late_frozen_killed_and_restarted(graph, probe):
    running = {name: graph.container(*line) for name, line in LINES.items() if "sim" not in name}
    probe.wait_for_status(*WITNESSES["pendulum_simulator"], seconds=60)
    running["pendulum_simulator"] = graph.container(*LINES["pendulum_simulator"])
    for name, witness in WITNESSES.items():
        wait_for_tracking(probe, within=0.05)
        running[name].send(signal.SIGSTOP)
        time.sleep(1.0)
        probe.wait_for_status(*witness)
        running[name].send(signal.SIGCONT)
        wait_for_tracking(probe, within=0.05)
        running[name].send(signal.SIGKILL)
        running[name] = graph.container(*LINES[name])
        time.sleep(0.3)
    wait_for_tracking(probe)
    # A freeze spoils a shared memory port only now and then, so check that there is none.
    for process in running.values():
        assert not re.search(
            r"/dev/shm/\w+_port", Path(f"/proc/{process.child.pid}/maps").read_text()
        )


def test_bad_joint_states(graph, probe):
    graph.start(sys.executable, holding_arm.__file__)
    graph.container(
        "trajectory_publisher", "feedforward", "pd_feedback", "--set=feedforward.model=exact"
    )
    commands = probe.watch(JointState, "/effort_command")
    wait_until(lambda: commands, 60, "a command")
    for fault, words in {
        "frozen": "do not advance",
        "partial": "lacks joint2",
        "empty": "lacks joint1",
        "nan": "not finite",
        "backward": "go backward",
    }.items():
        assert probe.set("/driver", "fault", fault).successful
        probe.wait_for_status("/pd_feedback", words)
    assert probe.set("/driver", "fault", "shuffled").successful
    states, actual = (probe.watch(JointState, t) for t in ("/joint_states", "/plot/actual"))
    wait_until(lambda: states and len(states[-1].name) == 3)
    actual.clear()
    used = wait_until(lambda: list(actual)[2:])[0]
    (sent,) = wait_until(lambda: [m for m in list(states) if m.header.stamp == used.header.stamp])
    assert list(used.position) == [sent.position[2], sent.position[0]]

    probe.publisher(JointState, "/joint_states")
    probe.wait_for_status("/pd_feedback", "second publisher")


def test_a_clock_that_pauses_and_jumps(graph, probe):
    nodes = find_demo("pendulum").nodes
    graph.demo("pendulum", "--set=model=exact", *(f"--set={n}.use_sim_time=true" for n in nodes))
    publisher, clock = probe.publisher(Clock, "/clock"), {"now": 10**11, "step": 4 * 10**6}
    finished = threading.Event()

    def tick():
        while not finished.wait(0.004):
            clock["now"] += clock["step"] + clock.pop("jump", 0)
            message = Clock()
            message.clock.sec, message.clock.nanosec = divmod(clock["now"], 10**9)
            publisher.publish(message)

    thread = threading.Thread(target=tick)
    thread.start()
    try:
        wait_for_tracking(probe)
        clock["step"] = 0
        probe.wait_for_status("/pd_feedback", "clock is paused")
        clock["step"] = 4 * 10**6
        for seconds in (50, -100):
            clock["jump"] = seconds * 10**9
            probe.wait_for_status("/pd_feedback", "time jumped by " + "-" * (seconds < 0))
            wait_for_tracking(probe, within=0.05)
    finally:
        finished.set()
        thread.join()


@pytest.mark.alone
def test_a_thousand_swaps_some_on_a_saturated_cpu(graph, probe, tmp_path):
    good, cut, other = (tmp_path / f"{name}.npz" for name in ("good", "cut", "other"))
    log = training_log(Pendulum())
    InverseDynamics.fit(log).save(good)
    cut.write_bytes(good.read_bytes()[:-200])
    renamed = Log(log.position, log.velocity, log.acceleration, log.effort, names=("hip", "knee"))
    InverseDynamics.fit(renamed, classic=30).save(other)
    accepted = {"exact": True, "none": True, good: True, cut: False, other: False, "absent": False}
    graph.demo("pendulum", "--set", "model=exact")
    wait_for_tracking(probe)
    names, random = list(accepted), np.random.default_rng(0)

    def swap(times):
        for index in random.integers(len(names), size=times):
            result = probe.set("/feedforward", "model", str(names[index]))
            assert result.successful == accepted[names[index]], result.reason

    swap(850)
    hogs = [graph.start(sys.executable, "-c", "while True: pass") for _ in range(os.cpu_count())]
    swap(150)
    for hog in hogs:
        hog.send(signal.SIGKILL)
    assert "hip, knee" in probe.set("/feedforward", "model", str(other)).reason
    assert probe.set("/feedforward", "model", "exact").successful
    wait_for_tracking(probe)
