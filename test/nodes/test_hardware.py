"""The hardware launch against an outside driver that holds its last command."""

import signal
import sys
import time

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from learning_control import InverseDynamics
from learning_control.nodes.demos import find_demo
from learning_control.nodes.runtime.messages import SECOND, nanoseconds, set_stamp
from learning_control.plants.pendulum import Pendulum
from learning_control.studies.pendulum_data import training_log
from support import holding_arm
from support.ros import wait_until

pytestmark = pytest.mark.live

HARDWARE, PENDULUM = find_demo("hardware"), Pendulum()
WEIGHT = PENDULUM.torque(PENDULUM.home, np.zeros(2), np.zeros(2))[::-1]
ARGUMENTS = {
    "joints": "joint2,joint1",
    "command_topic": "arm/commands",
    "compensates_gravity": "false",
    "kp": "400",
    "kd": "[10, 40]",
    "torque_limit": "80",
    "torque_rate_limit": "5000",
    "velocity_limit": "3",
    "position_min": "-3",
    "position_max": "3",
    "error_limit": "0.3",
    "timeout": "0.3",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "pendulum.npz"
    InverseDynamics.fit(training_log(PENDULUM, noise=0.05)).save(path)
    return str(path)


def lines(**changes):
    """The controller's command line and the watchdog's."""
    return HARDWARE.command_lines(HARDWARE.assignments(ARGUMENTS | changes))[:2]


def enable(probe):
    wait_until(lambda: probe.call(Trigger, "/pd_feedback/enable").success, 60, "enabling")


def goal(position, seconds=0.3, names=("joint1", "joint2")):
    time_from_start = Duration(sec=int(seconds), nanosec=int(seconds % 1 * 1e9))
    point = JointTrajectoryPoint(positions=list(position), time_from_start=time_from_start)
    return JointTrajectory(joint_names=names, points=[point])


@pytest.mark.alone
def test_a_session(graph, model):
    probe = graph.probe
    commands = probe.watch(Float64MultiArray, "/arm/commands", reliable=True)
    states = probe.watch(JointState, "/joint_states")
    reference = probe.watch(JointTrajectory, "/reference")
    controller_line, watchdog_line = lines(model=model)
    controller, watchdog = graph.container(*controller_line), graph.container(*watchdog_line)
    wait_until(lambda: "no fresh state" in probe.call(Trigger, "/pd_feedback/enable").message, 60)
    graph.start(sys.executable, holding_arm.__file__)
    wait_until(lambda: len(reference) > 300 and states, 60)
    assert not commands

    enable(probe)
    assert wait_until(lambda: list(commands))[0].data == pytest.approx(WEIGHT, abs=0.5)

    goals = probe.publisher(JointTrajectory, "/joint_trajectory")
    for trajectory, words in (
        (goal([3.5, 2.0], 9), "keep it within"),
        (goal([2.0, 2.0]), "slow it"),
        (goal([2.0, 2.0], 0), "from the robot"),
        (goal([np.nan, 2.0]), "finite"),
        (goal([0.8, 2.0], names=("joint1", "wrist")), "exactly the joints"),
    ):
        goals.publish(trajectory)
        probe.wait_for_status("/trajectory_publisher", words)
    target = PENDULUM.home + np.array([0.08, -0.05])
    goals.publish(goal(target.tolist(), 0.8))
    wait_until(lambda: np.allclose(states[-1].position, target, atol=0.02), what="the goal")

    def stays_stopped(words):
        probe.wait_for_status("/pd_feedback", words)
        assert probe.set("/driver", "fault", "none").successful
        assert "enable" in probe.set("/trajectory_publisher", "shape", "excitation").reason
        assert probe.status("/pd_feedback")["enabled"] == "False"
        enable(probe)

    assert probe.call(Trigger, "/pd_feedback/stop").success
    stays_stopped("stopped: stop was called")
    for fault, words in (
        ("silent", "stopped: no fresh state"),
        ("nan", "stopped: /joint_states holds"),
        ("frozen", "stopped: /joint_states has stamps"),
    ):
        assert probe.set("/driver", "fault", fault).successful
        stays_stopped(words)

    frozen_at = len(commands) - 10
    controller.send(signal.SIGSTOP)
    probe.wait_for_status("/watchdog", "holding the arm")
    controller.send(signal.SIGCONT)
    stays_stopped("stopped: ")
    # Neither the watchdog's taking over nor its handing back is a jolt.
    steps = np.abs(np.diff([message.data for message in list(commands)[frozen_at:]], axis=0))
    assert steps.max() <= 2 * float(ARGUMENTS["torque_rate_limit"]) / 1000

    # Killed in motion, its last command would fling the arm if nobody replaced it.
    probe.wait_for_status("/watchdog", "False", key="engaged")
    goals.publish(goal((target + 0.25).tolist(), 0.8))
    wait_until(lambda: abs(states[-1].velocity[0]) > 0.5, what="motion")
    controller.send(signal.SIGKILL)
    probe.wait_for_status("/watchdog", "True", key="engaged")
    pose = np.array(states[-1].position)
    wait_until(lambda: np.abs([m.velocity for m in list(states)[-300:]]).max() < 0.1, what="rest")
    assert states[-1].position == pytest.approx(pose, abs=0.15)

    assert watchdog.stop() == 0
    time.sleep(0.1)
    sent = np.array([message.data for message in list(commands)])
    weight = PENDULUM.torque(pose, np.zeros(2), np.zeros(2))[::-1]
    assert sent[-1] == pytest.approx(weight, abs=6.0)
    assert np.all(np.abs(sent) <= 80)


@pytest.mark.alone
def test_gravity_is_not_applied_twice_and_foreign_states_latch(graph, model):
    probe = graph.probe
    graph.start(sys.executable, holding_arm.__file__, "--set=driver.compensates=true")
    arguments = {"command_type": "joint_state", "command_topic": "effort_command"}
    for line in lines(model=model, compensates_gravity="true", joints="joint1,joint2", **arguments):
        graph.container(*line)
    commands = probe.watch(JointState, "/effort_command")
    enable(probe)
    wait_until(lambda: len(commands) > 200)
    assert np.abs([message.effort for message in list(commands)]).max() < 0.01
    intruder = probe.publisher(JointState, "/joint_states")
    probe.wait_for_status("/pd_feedback", "stopped: a second publisher")
    probe.node.destroy_publisher(intruder)
    enable(probe)
    assert probe.set("/driver", "fault", "far").successful
    probe.wait_for_status("/pd_feedback", "stopped: position of joint2 jumped")


class Session:
    """The enabled controller on the driver, and what they say."""

    def __init__(self, graph, model):
        self.graph, self.probe = graph, graph.probe
        self.commands = self.probe.watch(Float64MultiArray, "/arm/commands", reliable=True)
        self.reference = self.probe.watch(JointTrajectory, "/reference")
        self.lines = lines(model=model, online="true")
        graph.start(sys.executable, holding_arm.__file__, "--set=driver.clock_ahead=0.3")
        self.controller, self.watchdog = (graph.container(*line) for line in self.lines)
        enable(self.probe)
        self.goals = self.probe.publisher(JointTrajectory, "/joint_trajectory")

    def positions(self):
        return np.array([message.points[0].positions for message in list(self.reference)])

    def next_commands(self, count=200):
        self.commands.clear()
        wait_until(lambda: len(self.commands) > count)
        return np.array([message.data for message in list(self.commands)])


@pytest.mark.alone
def test_nothing_moves_the_arm_unasked(graph, model):
    session, probe = Session(graph, model), graph.probe

    probe.wait_for_status("/feedforward", "zero effort: not learning")
    assert session.next_commands()[-1] == pytest.approx(WEIGHT, abs=0.5)

    actual = probe.watch(JointState, "/plot/actual")
    assert nanoseconds(wait_until(lambda: list(actual))[-1].header.stamp) < time.time_ns()

    assert graph.container(*session.lines[0]).wait() == 2
    assert probe.status("/trajectory_publisher")["moving"] == "True"

    trajectory = goal((PENDULUM.home + 0.05).tolist())
    set_stamp(trajectory, time.time_ns() + 60 * SECOND)
    session.goals.publish(trajectory)
    probe.wait_for_status("/trajectory_publisher", "ahead of this clock")
    set_stamp(trajectory, start := time.time_ns() + SECOND // 2)
    session.reference.clear()
    session.goals.publish(trajectory)
    wait_until(lambda: session.reference and np.ptp(session.positions()[:, 0]) > 0.049)
    early = [nanoseconds(message.header.stamp) < start for message in list(session.reference)]
    assert np.ptp(session.positions()[: sum(early)], axis=0) == pytest.approx(0)


@pytest.mark.alone
def test_the_safe_output_survives_glitches_gains_and_a_closed_terminal(graph, model):
    session, probe = Session(graph, model), graph.probe
    assert probe.set("/driver", "fault", "far").successful
    probe.wait_for_status("/pd_feedback", "jumped")
    assert probe.set("/driver", "fault", "none").successful
    assert probe.set("/pd_feedback", "kd", 1e4).successful
    assert np.abs(session.next_commands() - WEIGHT).max() < 1.0

    for process in (session.controller, session.watchdog):
        process.send(signal.SIGHUP)
    assert session.controller.wait() == session.watchdog.wait() == 0


def test_a_mistyped_command_topic_is_named(graph, model):
    graph.start(sys.executable, holding_arm.__file__)
    for line in lines(model=model, command_topic="arm/comands"):
        graph.container(*line)
    refusal = "nothing listens on /arm/comands"
    wait_until(lambda: refusal in graph.probe.call(Trigger, "/pd_feedback/enable").message, 60)


@pytest.mark.parametrize("missing", ["kp", "torque_limit", "error_limit", "compensates_gravity"])
def test_each_safety_setting_is_required(graph, missing):
    controller = graph.container(*lines(model="none", **{missing: ""})[0])
    assert controller.wait() == 2
    assert missing in controller.output
