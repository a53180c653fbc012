"""Each command is timed from start to exit, with its imports, and the better of two runs counts.
The logs are CSV files of the simulated pendulum at 1 kHz, with positions and noisy torques only.
The peer of `fit` is what a user would write: pandas, and one scikit-learn GP for each joint on
1,000 of the rows.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks._measure import Row, seconds
from learning_control import Log
from learning_control.control.closed_loop import desired_states
from learning_control.control.tasks import excitation
from learning_control.logs.writing import write_csv
from learning_control.plants.pendulum import Pendulum

SIZES = (10, 100)  # seconds of log
PEER_FIT = """
import numpy as np, pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor as GP
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
table = pd.read_csv("10.csv").to_numpy()
velocity = np.gradient(table[:, 1:3], 0.001, axis=0)
states = np.hstack([table[:, 1:3], velocity, np.gradient(velocity, 0.001, axis=0)])[::10]
for torque in table[::10, 3:].T:
    GP(1.0 * RBF(np.ones(6)) + WhiteKernel(), normalize_y=True).fit(states, torque)
"""
SIZED = (
    "fit {n}.csv -o model.npz",
    "fit {n}.csv -o lwr.npz --method lwr",
    "evaluate model.npz {n}.csv",
    "teach {n}.csv -o motion.npz",
    "rollout motion.npz -o motion.csv --duration {n} --overwrite",
    "tune slip --gait run --evaluations {n} -o run.json",
    "tune gains --evaluations {n} -o run.json",
)
STUDIES = ("lwr", "gpr", "arm", "bo1d", "slip", "primitives", "placing")


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def timed(*arguments: str, repeat: int = 2) -> float:
            def call() -> None:
                (folder / "run.json").unlink(missing_ok=True)  # or the search would resume
                subprocess.run(
                    [sys.executable, *arguments], cwd=name, check=True, capture_output=True
                )

            return seconds(call, repeat=repeat)

        def command(line: str, repeat: int = 2) -> float:
            return timed("-m", "learning_control", *line.split(), repeat=repeat)

        for size in SIZES:
            write_csv(_log(size), folder / f"{size}.csv")
        start = command("--help", repeat=10)
        yield Row("`--help`", f"{start:.2f} s", "", "≤ 0.3 s", start <= 0.3)
        for line in SIZED:
            times = "; ".join(f"{command(line.format(n=size)):.2f} s" for size in SIZES)
            peer = f"{timed('-c', PEER_FIT, repeat=1):.1f} s" if line == SIZED[0] else ""
            yield Row(f"`{line.format(n='N')}`, N = 10; 100", times, peer)
        for study in STUDIES:
            yield Row(
                f"`study {study}`, one run", f"{command(f'study {study} --out out', 1):.1f} s"
            )


def _log(duration: float) -> Log:
    pendulum = Pendulum()
    motion = excitation(pendulum.home, pendulum.limits, duration).sample()
    torque = pendulum.torque(*desired_states(motion))
    noise = np.random.default_rng(0).normal(0, 0.3, torque.shape)
    return Log(motion.position, effort=torque + noise, time=motion.time)
