"""The UR10e is fitted with its URDF, beside release 0.1.1, FIGAROH and MuJoCo's `sysid`. Times are
CPU time, and errors are those of [real_arms](#real_arms). Our two releases each run in a process of
their own, from the raw log, and the better of two counts. A query gives all joints' torques and
variances; the batch is the whole test log.

The peers get the log as we smoothed it, and give no variance. FIGAROH makes its physically
consistent fit of inertias and friction to 2,000 rows. `sysid` fits log-Cholesky inertias, friction
and armature to the velocities of 30 rollouts of 0.25 s, in 10 iterations. Those settings are ours
and were not tuned, so its authors may do better.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import _figaroh, _mujoco_sysid
from benchmarks._measure import OUTSIDE_DATA, ROOT, Row
from benchmarks._release import RELEASE, unpack_commit
from learning_control import InverseDynamics
from learning_control.dynamics import Rows
from learning_control.logs import prepare
from learning_control.plants import UrdfRobot
from support.learning import rms
from support.real_arms import ur10e


def run() -> Iterator[Row]:
    task = ur10e(OUTSIDE_DATA)
    (log,), test = task.training, task.test
    states = np.array([test.position, test.velocity, test.acceleration])
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        release = unpack_commit(RELEASE, folder / "release")
        np.savez(folder / "log.npz", time=log.time, states=states, **log.quantities)
        ours, old = (_timed(code, folder / "log.npz", task.urdf) for code in (ROOT, release))

    model = InverseDynamics.fit(log, urdf=task.urdf)
    fit = f"{ours['fit']:.2f} s; {rms(model.predict_motion(test)[0] - test.effort):.2f} N m"
    released = f"0.1.1: {old['fit']:.2f} s; {rms(old['torque'] - test.effort):.2f} N m"
    yield Row("Fit; error", fit, released, "half the time", ours["fit"] <= old["fit"] / 2)
    robot, prepared = UrdfRobot(task.urdf), prepare(log)
    for name, peer in {
        "FIGAROH": partial(_figaroh.physical_fit, robot, Rows.of([prepared], 2000)),
        "`sysid`": partial(_mujoco_sysid.rollout_fit, robot, prepared.joined()),
    }.items():
        start = time.process_time()
        error = rms(peer(np.hstack(list(states))) - test.effort)
        yield Row("The same", "", f"{name}: {time.process_time() - start:.2f} s; {error:.2f} N m")
    for title, key, unit, scale in (
        ("One query", "query", "µs", 1e6),
        ("A batch", "batch", "ms", 1e3),
    ):
        shown = f"{scale * ours[key]:.0f} {unit}", f"0.1.1: {scale * old[key]:.0f} {unit}"
        yield Row(title, *shown, "no slower", ours[key] <= old[key])


def _timed(code: Path, log: Path, urdf: Path) -> Any:
    command = [sys.executable, ROOT / "benchmarks" / "_timed_fit.py", log, urdf]
    environment = {**os.environ, "PYTHONPATH": str(code), "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output(command, env=environment))
