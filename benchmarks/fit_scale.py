"""`learning-control fit` is timed from its start to the written model, on a noisy seven-joint log
at 1 kHz with position, velocity and effort. The arm has a rigid body's torques with friction and a
ripple. Memory is the process's peak resident size.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks._measure import Row
from learning_control import Log
from learning_control.logs import write_csv
from learning_control.plants import UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, waves

ROWS = 600_000
_MAIN = """
import atexit, pathlib
from learning_control.cli import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1]))
main()
"""


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "arm.urdf").write_text(arm_urdf("zyzyzyz"))
        log = _log(UrdfRobot(folder / "arm.urdf"))
        write_csv(log, folder / "log.csv")
        for name, options in (("no URDF", []), ("with URDF", ["--urdf", "arm.urdf"])):
            cost = _fit(folder, "log.csv", *options)
            met = cost[0] <= 60 and cost[1] <= 2.0
            yield Row(f"600,000 rows of CSV, {name}", _shown(cost), "", "≤ 60 s, ≤ 2 GB", met)

        costs = []
        for laps in (1, 10):
            fields = {name: np.tile(values, (laps, 1)) for name, values in log.quantities.items()}
            np.savez(folder / "log.npz", time=np.arange(laps * ROWS) / 1e3, **fields)
            costs.append(_fit(folder, "log.npz"))
        yield Row("600,000 rows of .npz, no URDF", _shown(costs[0]))
        met = bool(np.less_equal(costs[1], np.multiply(10, costs[0])).all())
        yield Row("The same ten times over", _shown(costs[1]), "", "≤ 10 times the cost", met)


def _log(robot: UrdfRobot) -> Log:
    q, qd, qdd = waves(7, seed=100, rows=ROWS, seconds=ROWS / 1e3)
    torque = arm_torque(robot, (q, qd, qdd)) + 0.2 * np.sin(3 * q)
    noise = np.random.default_rng(0).standard_normal((2, *q.shape))
    return Log(q, qd + 0.005 * noise[0], None, torque + 0.3 * noise[1], np.arange(ROWS) / 1e3)


def _fit(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds and GB."""
    command = [sys.executable, "-c", _MAIN, "fit", *arguments, "-o", "model.npz", "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stdout.splitlines()[1].split()[0]) * 1024 / 1e9


def _shown(cost: tuple[float, float]) -> str:
    return f"{cost[0]:.1f} s, {cost[1]:.2f} GB"
