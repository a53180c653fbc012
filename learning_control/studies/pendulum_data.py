"""The pendulum's training data and task, from our simulator, in the classic files' layout."""

from pathlib import Path

import numpy as np
from scipy.io import savemat

from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states, track
from learning_control.control.tasks import circle
from learning_control.logs.log import Log
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import skeletons
from learning_control.storage.atomic import replacing
from learning_control.storage.overwriting import OutputGuard

TRAINING_FILE = "pendulum_training.mat"
CIRCLE_FILE = "pendulum_circle.mat"

_FEEDFORWARD_SHARE = 0.9  # of the exact torque, so that the pendulum strays as a real one would
_LOGGED_TICKS = slice(0, 2001, 4)  # 2 s at 250 Hz, which gives the classic 501 rows


def training_log(pendulum: Pendulum, noise: float = 1.0, seed: int = 0) -> Log:
    """501 rows, without time, of a smaller and slower circle than the task's.

    Args:
        pendulum: Tracks that circle under PD.
        noise: The standard deviation in N m of the logged torque.
        seed: For that noise.
    """
    reference = circle(pendulum, radius=0.2, turn=1.0).sample()
    feedforward = _FEEDFORWARD_SHARE * pendulum.torque(*desired_states(reference))
    run = track(pendulum, reference, feedforward)
    q, qd, qdd = (values[_LOGGED_TICKS] for values in desired_states(run))
    torque = pendulum.torque(q, qd, qdd)
    return Log(q, qd, qdd, torque + np.random.default_rng(seed).normal(0, noise, torque.shape))


def write_pendulum_data(
    folder: Path, seed: int = 0, guard: OutputGuard | None = None
) -> list[Path]:
    """Write the training data and the circle as MATLAB files, and return their two paths.

    Args:
        folder: Where they go.
        seed: For the noise.
        guard: Decides whether files of those names may be written over.
    """
    for name in (TRAINING_FILE, CIRCLE_FILE):
        (guard or OutputGuard()).check(folder / name)
    pendulum = Pendulum()
    log = training_log(pendulum, seed=seed)
    task = circle(pendulum).sample()
    training = {
        "q": log.position,
        "qDot": log.velocity,
        "qDDot": log.acceleration,
        "tau": log.effort,
    }
    tips = skeletons(pendulum, task.position)[:, -1]
    desired: dict[str, Array | None] = {"time": task.time, "xDes": tips[:, :1], "yDes": tips[:, 2:]}
    for suffix, values in zip(("Des", "DotDes", "DDotDes"), desired_states(task), strict=True):
        desired[f"q1{suffix}"] = values[:, [0]]
        desired[f"q2{suffix}"] = values[:, [1]]
    files = {folder / TRAINING_FILE: training, folder / CIRCLE_FILE: desired}
    for path, variables in files.items():
        with replacing(path) as file:
            savemat(file, variables, do_compression=True)
    return list(files)
