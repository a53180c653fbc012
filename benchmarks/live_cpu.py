"""CPU of the running nodes beside release 0.1.1, which is taken from this repository's history. The
two take turns, three times for 5 s each, and the median is shown in percent of one core, over all
of a demo's processes. The hardware launch is enabled and follows its excitation with a learned
model of the reference rig, whose MuJoCo driver runs beside it and is not counted. "Watched" is
one turn in which another process subscribes to the references, the feedforward, its variance and
the commands. Beside each figure is the rate of the commands: where a slow machine keeps the
release under 1 kHz, its figure is less than what it would need.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from benchmarks._live import enabled_hardware, live_graph, usage
from benchmarks._measure import ROOT, Row
from benchmarks._release import RELEASE, unpack_commit
from learning_control.logs.writing import write_csv
from learning_control.plants.example_robots import ROBOTS
from support import rig
from support.ros import wait_until

SECONDS, TURNS = 5, 3
WATCHED = {
    "/reference": JointTrajectory,
    "/feedforward/torque": JointState,
    "/feedforward/variance": JointState,
    "/effort_command": JointState,
    "/arm/commands": Float64MultiArray,
}


class Load(NamedTuple):
    cpu: float  # cores
    rate: float  # commands a second

    def __str__(self) -> str:
        return f"{self.cpu:.1%} at {self.rate:,.0f} Hz"


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        release = unpack_commit(RELEASE, Path(scratch, "release"))
        model = Path(scratch, "rig.npz")
        # Fitted by the release, so that both can read it.
        write_csv(rig.wide_sines(seconds=15), log := Path(scratch, "rig.csv"))
        fit = ["fit", log, "--urdf", ROBOTS["panda"].urdf, "-o", model]
        subprocess.run([*_program(release), *fit], check=True, capture_output=True)
        cases = {"`demo pendulum`": _pendulum, "Hardware, 7 joints": partial(_hardware, model)}
        for name, start in cases.items():
            for watched in (False, True):
                turns = [
                    [_cpu(start, source, watched) for source in (ROOT, release)]
                    for _ in range(1 if watched else TURNS)
                ]
                ours, theirs = map(median_low, zip(*turns, strict=True))
                if watched:
                    yield Row(f"{name}, watched", str(ours), str(theirs))
                else:
                    yield Row(name, str(ours), str(theirs), "≤ half", ours.cpu <= theirs.cpu / 2)


def _program(source: Path) -> list[str]:
    return [
        "env",
        "-C",
        str(source),
        f"PYTHONPATH={source}",
        sys.executable,
        "-m",
        "learning_control",
    ]


def _pendulum(graph: Any, source: Path) -> Any:
    demo = graph.start(*_program(source), "demo", "pendulum", "--headless")
    wait_until(lambda: "tip error" in demo.output, 60, "the monitor's line")
    return demo


def _hardware(model: Path, graph: Any, source: Path) -> Any:
    # A generous timeout, since a stall would stop the arm and spoil the comparison.
    return enabled_hardware(graph, _program(source), model=model, timeout=0.5)


def _cpu(start: Callable[[Any, Path], Any], source: Path, watched: bool) -> Load:
    with live_graph() as graph:
        demo = start(graph, source)
        for topic, kind in WATCHED.items() if watched else ():
            graph.probe.watch(kind, topic, keep=1)
        time.sleep(2)
        before, began = usage(demo)[0], time.monotonic()
        time.sleep(SECONDS)
        used = (usage(demo)[0] - before) / (time.monotonic() - began)
        # On a slow machine the release cannot keep up and stops, which only lowers its figure.
        status = graph.probe.status("/pd_feedback")
        if source == ROOT and status.get("enabled") == "False":
            raise RuntimeError(f"the arm stopped: {demo.output}")
        return Load(used, float(status["rate_hz"]))
