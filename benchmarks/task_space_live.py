"""A pose primitive on the wall clock, through `demo hardware` with its default timeouts.

The [reference rig](guides/workcell.md#the-reference-rig)'s driver runs in a process of its own, and
the model is learned from 20 s of sines. The tool moves about 25 cm in 2 s and travels back, again
and again for 10 s, and gets a new goal each second. The figures are the controller's own, from
`/diagnostics`. A tick is late if it begins over 1 ms after its time.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped

from benchmarks._learned_arm import learn_model
from benchmarks._live import hardware_on_rig, live_graph
from benchmarks._measure import Row
from learning_control import Log
from learning_control.control.trajectory import minimum_jerk
from learning_control.plants import ROBOTS
from learning_control.primitives import teach
from support.playing import pose_message
from support.ros import wait_until

SECONDS = 10
PROGRAM = [sys.executable, "-m", "learning_control"]
MOVE = [0.5, 0.3, 0.0, 0.2, 0.1, 0.0, -0.3]  # rad
LAWS = {"Joint PD": {}, "Impedance": {"law": "impedance", "stiffness": "1500,60"}}


def run() -> Iterator[Row]:
    panda = ROBOTS["panda"]
    phase = np.linspace(0, 1, 101)
    joints = panda.home + np.outer(minimum_jerk(phase), MOVE)
    primitive = teach([Log(joints, time=2 * phase, names=panda.joints)], urdf=panda.urdf).primitive
    with TemporaryDirectory() as folder:
        primitive.save(file := Path(folder, "reach.npz"))
        model = learn_model("panda", Path(folder), seed=())
        for name, law in LAWS.items():
            yield from play(name, primitive.goal, {"model": model, "primitive": file, **law})


def play(name: str, goal: np.ndarray, arguments: dict[str, Any]) -> Iterator[Row]:
    arguments |= {"primitive_player.repeat": True, "primitive_player.approach_speed": 1.0}
    random, rates = np.random.default_rng(1), []
    with live_graph() as graph:
        demo, probe = hardware_on_rig(graph, PROGRAM, **arguments), graph.probe
        goals = probe.publisher(PoseStamped, "/pose_goal")
        wait_until(lambda: probe.set("/primitive_player", "playing", True).successful)
        probe.wait_for_status("/primitive_player", "play", key="stage")
        before = probe.status("/primitive_player")
        for _ in range(SECONDS):
            shift = np.append(random.uniform(-0.03, 0.03, 3), np.zeros(4))
            goals.publish(pose_message(goal + shift))
            time.sleep(1.0)
            rates.append(float(probe.status("/pd_feedback")["rate_hz"]))
        after = probe.status("/primitive_player")
        if probe.status("/pd_feedback")["enabled"] != "True":
            raise RuntimeError(f"the arm stopped: {demo.output}")

    ticks, late = (int(after[key]) - int(before[key]) for key in ("loop_ticks", "late_ticks"))
    rate = np.mean(rates)
    yield Row(f"{name}: commands a second", f"{rate:.0f}", "", "≥ 990", rate >= 990)
    yield Row(f"{name}: late ticks", f"{late / ticks:.2%}")
