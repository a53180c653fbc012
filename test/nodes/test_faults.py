"""Under each fault, a simulated pendulum's commands stay bounded, a node says so, and tracking
comes back. Each node has a loop of its own, and all run in lockstep.
"""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control import InverseDynamics, Log
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.plants.pendulum import TORQUE_LIMIT, Pendulum
from learning_control.studies.pendulum_data import training_log
from support import pendulum_checks as checks
from support.lockstep import Bench
from support.spoiled_states import SpoilingPendulum

# Who notices that a process is gone, and in what words.
WITNESSES = {
    "pendulum_simulator": ("pd_feedback", "no usable state"),
    "monitor": ("pd_feedback", "no reference"),  # it shares a process with the reference
    "feedforward": ("pd_feedback", "PD alone"),
    "pd_feedback": ("pendulum_simulator", "braking"),
}


@pytest.fixture
def pendulum():
    """Starts the demo. Afterwards, every command of the test is checked."""
    started = []

    def start(processes="", assignments=(), classes=None, **arguments):
        bench = Bench("pendulum", {"model": "exact"} | arguments, assignments, processes, classes)
        started.append((bench, bench.watch(JointState, "effort_command")))
        return bench

    yield start
    for bench, commands in started:
        bench.close()
        assert len(commands)
        assert np.abs([message.effort for message in commands]).max() <= TORQUE_LIMIT


def await_tracking(bench, within=0.005):
    """Until the pendulum follows a moving reference closely."""
    actual, desired = (bench.watch(JointState, f"plot/{name}") for name in ("actual", "desired"))
    actual.clear()
    desired.clear()

    def is_tracking():
        pairs = list(zip(actual[-10:], desired[-10:], strict=True))
        errors = [np.abs(np.subtract(a.position, d.position)).max() for a, d in pairs]
        is_moving = any(np.abs(d.velocity).max() > 0.3 for _, d in pairs)
        return len(errors) == 10 and is_moving and max(errors) < within

    bench.run_until(is_tracking, 10)


def tip_error(bench, seconds=1.0):
    """RMS in mm, as an outside subscriber sees it."""
    queues = {topic: bench.watch(kind, topic) for topic, kind in checks.TOPICS.items()}
    for queue in queues.values():
        queue.clear()
    bench.run(seconds)
    run = {t: {nanoseconds(m.header.stamp): m for m in queue} for t, queue in queues.items()}
    return checks.rms(checks.tip_errors_mm(run))


@pytest.mark.parametrize("process", WITNESSES)
def test_a_node_that_is_frozen_and_then_killed_and_restarted(pendulum, process):
    bench = pendulum("4")
    await_tracking(bench)
    bench.frozen.add(process)
    bench.await_problem(*WITNESSES[process])
    bench.run(0.3)
    bench.frozen.clear()
    await_tracking(bench, within=0.05)
    bench.kill(process)
    bench.await_problem(*WITNESSES[process])
    bench.start(process)
    await_tracking(bench, within=0.05)


def test_an_outside_subscriber_gets_every_message_and_an_outside_node_can_take_a_place(pendulum):
    bench = pendulum()
    await_tracking(bench)
    queues = [bench.watch(kind, topic) for topic, kind in checks.TOPICS.items()]
    bench.run(0.03)
    for queue in queues:
        queue.clear()
    bench.run(0.2)
    ticks = list(range(bench.now - 199 * 10**6, bench.now + 1, 10**6))
    assert all([nanoseconds(m.header.stamp) for m in queue] == ticks for queue in queues)

    bench = pendulum(classes={"feedforward": None}, assignments=["trajectory_publisher.shape=hold"])
    outside = bench.publisher(JointState, "feedforward/torque")
    weight = Pendulum().gravity(Pendulum().home).tolist()
    message = JointState(name=list(Pendulum.names), effort=weight)
    bench.each_tick.append(lambda: outside.publish(message))
    bench.run(0.3)
    assert bench.watch(JointState, "effort_command")[-1].effort == pytest.approx(weight)


def test_bad_joint_states(pendulum):
    bench = pendulum("4", classes={"pendulum_simulator": SpoilingPendulum})
    spoiler = bench.nodes["pendulum_simulator"].spoiler
    await_tracking(bench)
    for spoiler.fault, words in (
        ("frozen", "do not advance"),
        ("partial", "lacks joint2"),
        ("empty", "lacks joint1"),
        ("nan", "not finite"),
        ("backward", "go backward"),
    ):
        bench.await_problem("pd_feedback", words)
    spoiler.fault = "shuffled"
    await_tracking(bench, within=0.05)
    bench.run(2.0)  # until then, the simulator would give way to a rival
    bench.publisher(JointState, "joint_states")
    bench.await_problem("pd_feedback", "second publisher")


@pytest.mark.parametrize("seconds", [50, -100])
def test_a_clock_that_jumps(pendulum, seconds):
    bench = pendulum()
    await_tracking(bench)
    bench.now += seconds * SECOND
    bench.await_problem("pd_feedback", f"time jumped by {seconds}")
    await_tracking(bench, within=0.05)


def test_a_thousand_swaps(pendulum, tmp_path):
    good, cut, other = (tmp_path / f"{name}.npz" for name in ("good", "cut", "other"))
    log = training_log(Pendulum())
    InverseDynamics.fit(log).save(good)
    cut.write_bytes(good.read_bytes()[:-200])
    renamed = Log(log.position, log.velocity, log.acceleration, log.effort, names=("hip", "knee"))
    InverseDynamics.fit(renamed, classic=30).save(other)
    accepted = {"exact": True, "none": True, good: True, cut: False, other: False, "absent": False}
    bench, names = pendulum(), list(accepted)
    for index in np.random.default_rng(0).integers(len(names), size=1000):
        reason = bench.set("feedforward", "model", str(names[index]))
        assert (not reason) == accepted[names[index]], reason
        bench.run(0.002)
    assert "hip, knee" in bench.set("feedforward", "model", str(other))
    assert not bench.set("feedforward", "model", "exact")
    await_tracking(bench)


def test_parameters_online_learning_and_saving(pendulum, tmp_path):
    saved = tmp_path / "saved.npz"
    bench = pendulum(assignments=[f"feedforward.save_path={saved}"], model="gpr", online=True)
    assert not bench.set("pd_feedback", "kp", 100)
    assert repr(bench.nodes["pd_feedback"].get_parameter("kp").value) == "100.0"
    for bad in (-1.0, float("nan"), "stiff", [1.0, 2.0, 3.0]):
        assert bench.set("pd_feedback", "kp", bad)
    assert "figure_eight" in bench.set("trajectory_publisher", "shape", "square")
    assert "N m, over its limit of 300" in bench.set("trajectory_publisher", "speed", 2.0)

    assert not bench.set("pendulum_simulator", "payload", 1)
    bench.run(4.0)
    assert tip_error(bench) < 10

    assert bench.call("feedforward/save").success
    assert not bench.set("feedforward", "model", str(saved))
    bench.run_until(lambda: bench.nodes["feedforward"].status()["model"] == str(saved))

    assert not bench.set("trajectory_publisher", "shape", "figure_eight")
    assert not bench.set("pd_feedback", "kd", [9000.0, 9000.0])
    bench.run(0.3)
    commands = bench.watch(JointState, "effort_command")
    assert np.abs([message.effort for message in commands[-100:]]).max() == TORQUE_LIMIT


def test_a_pendulum_that_has_spun_does_not_unwind(pendulum):
    bench = pendulum(assignments=["pd_feedback.enabled=false"], model="none")
    states, simulator = bench.watch(JointState, "joint_states"), bench.nodes["pendulum_simulator"]
    bench.run(0.2)
    simulator._qd = np.array([0.0, 30.0])
    bench.run_until(lambda: max(map(abs, states[-1].position)) > 12)
    assert not bench.set("pd_feedback", "enabled", True)
    bench.await_problem("pendulum_simulator", "braking")
    assert max(map(abs, states[-1].position)) < 6


def test_the_robot_demo_learns_its_payload():
    pytest.importorskip("pinocchio")
    with Bench("robot", assignments=["feedforward.collect=5"]) as bench:
        references = bench.watch(JointTrajectory, "reference")
        bench.run(4.9)
        before = bench.nodes["monitor"].status()["tip_error_mm"]
        bench.run(3.5)
        assert np.abs(references[-1].points[0].velocities).max() > 0.1
        assert bench.nodes["monitor"].status()["tip_error_mm"] < before / 10
