"""Measuring running nodes from outside, with the tests' probe."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.plants.robot_model import RobotModel, tip_distance
from support.playing import RIG_ARGUMENTS, RIG_DRIVER
from support.ros import Graph, wait_until

_TOPICS = {
    "/joint_states": JointState,
    "/reference": JointTrajectory,
    "/effort_command": JointState,
}


class Window(NamedTuple):
    """What a subscriber saw over some seconds, and what the nodes' processes used."""

    rate: float
    answered: float
    tip_errors: np.ndarray  # mm, for each tick
    cpu: float  # cores
    memory_growth: float  # MB

    @property
    def tip_rms(self) -> float:
        return rms(self.tip_errors)


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


@contextmanager
def live_graph(limit: float = 300) -> Iterator[Any]:
    with (
        TemporaryDirectory() as folder,
        redirect_stdout(StringIO()),
        Graph(Path(folder), limit) as graph,
    ):
        yield graph


def hardware_on_rig(graph: Any, program: list[str], **arguments: Any) -> Any:
    """`demo hardware` of `program`, enabled on the reference rig's driver, which runs apart."""
    driver = (f"--set=mujoco_driver.{name}={value}" for name, value in RIG_DRIVER.items())
    graph.container("mujoco_driver", *driver)
    settings = (f"--set={name}={value}" for name, value in (arguments | RIG_ARGUMENTS).items())
    demo = graph.start(*program, "demo", "hardware", "--headless", *settings)
    wait_until(lambda: graph.probe.call(Trigger, "/pd_feedback/enable").success, 90, "enabling")
    return demo


def enabled_hardware(graph: Any, program: list[str], **arguments: Any) -> Any:
    """`demo hardware` of `program`, following its excitation on the reference rig's driver."""
    demo = hardware_on_rig(graph, program, **arguments)
    wait_until(lambda: graph.probe.set("/trajectory_publisher", "shape", "excitation").successful)
    time.sleep(1.5)  # for the next status, which says whether the motion is still being designed
    wait_until(lambda: graph.probe.status("/trajectory_publisher").get("preparing") != "True", 60)
    return demo


def usage(process: Any) -> tuple[float, float]:
    """CPU seconds and resident MB of a process and its children."""
    parent = psutil.Process(process.child.pid)
    family = [parent, *parent.children(recursive=True)]
    return sum(sum(p.cpu_times()[:2]) for p in family), sum(
        p.memory_info().rss for p in family
    ) / 1e6


def observe(
    graph: Any, process: Any, plant: RobotModel, seconds: float, settle: float = 2.0
) -> Window:
    states, references, commands = (graph.probe.watch(k, topic) for topic, k in _TOPICS.items())
    wait_until(lambda: states and references and commands, 60, "the demo")
    time.sleep(settle)
    before, start = usage(process), time.time_ns()
    time.sleep(seconds)
    end, after = time.time_ns(), usage(process)
    time.sleep(0.1)

    def by_stamp(messages: Any) -> dict[int, Any]:
        stamped = ((nanoseconds(message.header.stamp), message) for message in list(messages))
        return {stamp: message for stamp, message in stamped if start <= stamp < end}

    states, references, commands = map(by_stamp, (states, references, commands))
    both = sorted(states.keys() & references.keys())
    actual = np.array([states[stamp].position for stamp in both])
    desired = np.array([references[stamp].points[0].positions for stamp in both])
    span = (end - start) / 1e9
    return Window(
        rate=len(commands) / span,
        answered=len(commands.keys() & states.keys())
        / len(range(-start % 10**6, end - start, 10**6)),
        tip_errors=1000 * tip_distance(plant, actual, desired),
        cpu=(after[0] - before[0]) / span,
        memory_growth=after[1] - before[1],
    )
