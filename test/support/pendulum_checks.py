"""The pendulum's integration checks, for any graph that runs it: processes, or the launch file.

They count in the messages' own stamps, but four processes at 1 kHz still need two free cores.
"""

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import tip_distance
from support.ros import wait_until

TOPICS = {
    "joint_states": JointState,
    "reference": JointTrajectory,
    "feedforward/torque": JointState,
    "feedforward/variance": JointState,
    "effort_command": JointState,
}


def capture(probe, ticks, namespace=""):
    """{topic: {stamp: message}} from now until `ticks` commands have come."""
    queues = {topic: probe.watch(kind, f"{namespace}/{topic}") for topic, kind in TOPICS.items()}
    wait_until(lambda: all(queues.values()), 60, "a message on each topic")
    wait_until(lambda: any(queues["reference"][-1].points[0].velocities), 60, "motion")
    for queue in queues.values():
        queue.clear()
    wait_until(lambda: len(queues["effort_command"]) >= ticks, 60, f"{ticks} commands")
    run = {
        topic: {nanoseconds(message.header.stamp): message for message in list(queue)}
        for topic, queue in queues.items()
    }
    # The probe drains one topic after another, so after a pause their ends lie far apart.
    first, last = max(map(min, run.values())), min(map(max, run.values()))
    return {
        topic: {stamp: message for stamp, message in messages.items() if first <= stamp <= last}
        for topic, messages in run.items()
    }


def common_stamps(run):
    return sorted(set.intersection(*map(set, run.values())))


def tip_errors_mm(run):
    stamps = common_stamps(run)
    actual = np.array([run["joint_states"][stamp].position for stamp in stamps])
    desired = np.array([run["reference"][stamp].points[0].positions for stamp in stamps])
    assert np.ptp(desired, axis=0).max() > 0.1, "the reference did not move"
    return 1000 * tip_distance(Pendulum(), actual, desired)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def efforts(run, topic):
    return np.array([run[topic][stamp].effort for stamp in common_stamps(run)])


def check_rate(run):
    """A tick each millisecond, and each with its own reference, feedforward and command."""
    assert np.median(np.diff(sorted(run["joint_states"]))) == 1_000_000
    assert len(common_stamps(run)) > 0.9 * len(run["effort_command"])


def check_tracking(run):
    assert np.median(tip_errors_mm(run)) < 2.0


def check_variance(run):
    points = [run["reference"][stamp].points[0] for stamp in common_stamps(run)]
    states = np.array([(p.positions, p.velocities, p.accelerations) for p in points])
    error = efforts(run, "feedforward/torque") - Pendulum().torque(*states.transpose(1, 0, 2))
    sigma = np.sqrt(efforts(run, "feedforward/variance"))
    assert np.mean(np.abs(error) <= 2 * sigma) > 0.8
    assert 0 < sigma.mean() < 1.0


def check_swap(probe):
    """A bad model is refused, and a good one is blended in while the pendulum moves."""
    refusal = probe.set("/feedforward", "model", "magic")
    assert not refusal.successful
    assert all(name in refusal.reason for name in ("gpr", "lwr", "exact", "none"))
    torques = probe.watch(JointState, "/feedforward/torque")
    assert probe.set("/feedforward", "model", "none").successful
    torques.clear()
    wait_until(lambda: torques and not any(torques[-1].effort), what="zero feedforward")
    assert sum(any(message.effort) for message in list(torques)) > 200, "it was not blended"
    assert rms(tip_errors_mm(capture(probe, 1000))) > 30


def check_exit_codes(codes):
    assert codes
    assert all(code == 0 for code in codes), codes
