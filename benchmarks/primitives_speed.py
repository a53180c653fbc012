"""Primitives are timed beside movement_primitives with its compiled integrator.

The demonstration is a simulated grasp, with 30 bases. The usual size is 24 joints and 1,001 rows,
and both libraries step and roll out at 1 ms. Blended steps follow a push, so that each solves for
the weights. Constrained steps last 10 ms, one plan each, with limits that bind and a moving
obstacle. Node rows count the references that a `primitive_player` process publishes in 5 s, while
this process tells it that the robot follows; it plans at 100 Hz, and only the lower speed limit
binds. The command row includes Python's start.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from movement_primitives.dmp import DMP as PeerDMP

from benchmarks._measure import Row, seconds
from learning_control import DMP, MultiDMP
from learning_control.arrays import Array
from learning_control.logs.writing import write_csv
from learning_control.primitives import Limits, Obstacle, PrimitiveMotion
from learning_control.primitives.examples import grasps


def blend_of(joints: int) -> MultiDMP:
    return MultiDMP.fit([(log.time, log.position) for log in grasps(7, joints)], bases=30)


def beside_peer(joints: int, duration: float, targets: tuple[int, ...] = ()) -> Iterator[Row]:
    shown = blend_of(joints).rollout(duration=duration, dt=0.001)
    times, path = np.asarray(shown.time), shown.position
    dmp, peer = DMP.fit(times, path, 30), PeerDMP(joints, duration, 0.001, 30)
    peer.imitate(times, path)
    motion, rest = dmp.begin(duration=100.0), np.zeros(joints)  # steps past the end cost less
    calls = {
        "fit": (lambda: DMP.fit(times, path, 30), lambda: peer.imitate(times, path), 1),
        "step": (lambda: motion.step(0.001), lambda: peer.step(path[0], rest), 100),
        "rollout": (dmp.rollout, peer.open_loop, 1),
    }
    for index, (name, (ours, theirs, number)) in enumerate(calls.items()):
        mine, other = seconds(ours, number, 9), seconds(theirs, number, 9)
        figure = f"{mine * 1e6:,.1f} µs ({other / mine:.0f}x faster)"
        target = (f"≥ {targets[index]}x", other / mine >= targets[index]) if targets else ("", None)
        yield Row(
            f"{joints} joints, {len(path):,} rows: {name}",
            figure,
            f"{other * 1e6:,.0f} µs",
            *target,
        )


def timed_steps(motion: PrimitiveMotion, dt: float, count: int) -> tuple[Array, Array]:
    """Seconds of each step, and the states (3, count, joints)."""
    spent, states = [], []
    for _ in range(count):
        begun = time.perf_counter()
        states.append(motion.step(dt))
        spent.append(time.perf_counter() - begun)
    return np.array(spent), np.stack(states, axis=1)


def latency(measure: str, spent: Array, budget: float | None) -> Row:
    median, slow = np.percentile(spent, [50, 99]) * 1e3
    figure = f"{median:.3f} ms, 99% within {slow:.3f}"
    return Row(measure, figure, "absent", *((f"< {budget:g} ms", slow < budget) if budget else ()))


def constrained(joints: int, budget: float | None) -> Iterator[Row]:
    blend = blend_of(joints)
    free = blend.rollout()
    limits = Limits(upper=blend.goal - 0.1, speed=0.6 * np.abs(np.asarray(free.velocity)).max())
    ball = Obstacle(free.position[len(free) // 2, :3] - 0.1, 0.15, velocity=0.1)
    motion = blend.begin(constraints=[limits, ball])
    spent, (position, velocity, _) = timed_steps(motion, 0.01, 250)
    yield latency(f"Constrained, {joints} joints, 7 demonstrations: a plan", spent, budget)
    centres = ball.centre + 0.1 * 0.01 * np.arange(1, 251)[:, None]
    inside = ball.radius - np.linalg.norm(position[:, :3] - centres, axis=1)
    worst = max(
        inside.max(), (position - limits.upper).max(), np.abs(velocity).max() - limits.speed, 0
    )
    met = bool(
        worst <= 1e-6 and not motion.problem and np.abs(position[-1] - limits.upper).max() < 0.05
    )
    yield Row(f"Constrained, {joints} joints: violation", f"{worst:.1e}", "absent", "≤ 1e-6", met)


def command(folder: Path) -> Row:
    files = [folder / f"grasp{index}.csv" for index in range(7)]
    for log, file in zip(grasps(), files, strict=True):
        write_csv(log, file)
    line = [sys.executable, "-m", "learning_control", "teach", *files, "-o", folder / "grasp.npz"]
    spent = seconds(lambda: subprocess.run(line, check=True, capture_output=True), repeat=3)
    return Row("`teach`, 7 logs of 24 joints", f"{spent:.2f} s")


def node(folder: Path, joints: int, speed_limit: float) -> Row:
    from benchmarks._primitive_node import references_followed
    from support.ros import Graph

    settings = {"velocity_limit": speed_limit, "tolerance": 1.0}
    with Graph(folder) as graph:
        stamps, _ = references_followed(graph, blend_of(joints), 5.0, settings)
    rate = len(stamps) / 5.0
    measure = f"Node, {joints} joints, 7 demonstrations, within {speed_limit:g} rad/s"
    return Row(measure, f"{rate:.0f} Hz", "absent", "≥ 990 Hz", rate >= 990)


def run() -> Iterator[Row]:
    yield from beside_peer(24, 1.0, targets=(10, 3, 40))
    yield from beside_peer(2, 0.1)
    yield from beside_peer(24, 10.0)
    for joints, budget in ((24, 1.0), (240, None)):
        motion = blend_of(joints).begin()
        motion.push(0.2)
        spent, _ = timed_steps(motion, 0.001, 1500)
        yield latency(f"{joints} joints, 7 demonstrations: a blended step", spent, budget)
    yield from constrained(7, budget=10.0)
    yield from constrained(24, budget=10.0)
    with tempfile.TemporaryDirectory() as folder:
        yield command(Path(folder))
        yield node(Path(folder), 24, speed_limit=6.0)
        yield node(Path(folder), 7, speed_limit=1.0)
