"""The files on which the section `commands` times each feature, in a small and a large size."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks._measure import ROOT
from learning_control import Log
from learning_control.logs import write_csv
from learning_control.plants import ROBOTS, Pendulum, UrdfModel
from support.learning import waves

UR5 = ROBOTS["ur5"]
UR5_RATE = 500  # Hz, as its driver has
PENDULUM_RATE = 1000
SERVO_RATE = 100
SERVO_LAG = 0.05  # s
ENCODER_NOISE = 1e-5  # rad
TORQUE_NOISE = 0.3  # N m

# In s. A usual log lasts 30 s, and a usual demonstration 5 s.
LOG_SECONDS = {"small": 5, "large": 300}
DEMONSTRATION_SECONDS = {"small": 1, "large": 50}


def write_inputs(folder: Path) -> None:
    """Write NAME_SIZE.csv for the arm, the pendulum, the servos and three demonstrations."""
    random = np.random.default_rng(19)
    shutil.copy(ROOT / "examples" / "plugins.py", folder)
    (folder / "trial.py").write_text(
        "from math import sin\n\n\n"
        "def score(x, y, z):\n    return sin(3 * x) * sin(2 * y) - (x - z) ** 2\n"
    )
    for size, seconds in LOG_SECONDS.items():
        write_csv(_arm_log(seconds, random), folder / f"arm_{size}.csv")
        write_csv(_pendulum_log(seconds, random), folder / f"pendulum_{size}.csv")
        write_csv(_servo_log(seconds, random), folder / f"servo_{size}.csv")
    for size, seconds in DEMONSTRATION_SECONDS.items():
        for number in range(3):
            write_csv(_demonstration(seconds, random), folder / f"reach{number}_{size}.csv")


def _waves(home: tuple[float, ...], seconds: float, rate: int) -> tuple[np.ndarray, ...]:
    """The times, positions, velocities and accelerations of sines about `home`."""
    rows = round(seconds * rate) + 1
    offset, velocity, acceleration = waves(len(home), 19, rows, seconds)
    scale = 0.5  # keeps within the UR5's limits
    time = np.linspace(0, seconds, rows)
    return time, home + scale * offset, scale * velocity, scale * acceleration


def _arm_log(seconds: float, random: np.random.Generator) -> Log:
    time, position, velocity, acceleration = _waves(UR5.home, seconds, UR5_RATE)
    torque = UrdfModel(UR5.urdf, UR5.joints).torque(position, velocity, acceleration)
    torque += 2 * velocity + 3 * np.tanh(velocity / 0.02)  # viscous and Coulomb friction
    effort = random.normal(torque, TORQUE_NOISE)
    position = random.normal(position, ENCODER_NOISE)
    return Log(position, velocity, effort=effort, time=time, names=UR5.joints)


def _pendulum_log(seconds: float, random: np.random.Generator) -> Log:
    pendulum = Pendulum()
    time, position, velocity, acceleration = _waves(tuple(pendulum.home), seconds, PENDULUM_RATE)
    effort = random.normal(pendulum.torque(position, velocity, acceleration), TORQUE_NOISE)
    return Log(position, effort=effort, time=time)


def _servo_log(seconds: float, random: np.random.Generator) -> Log:
    time, position, velocity, _ = _waves(UR5.home, seconds, SERVO_RATE)
    command = position + SERVO_LAG * velocity + 0.01 * np.sin(position)  # lag and sag
    position = random.normal(position, ENCODER_NOISE)
    return Log(position, time=time, names=UR5.joints, command=command)


def _demonstration(seconds: float, random: np.random.Generator) -> Log:
    """A reach from rest to rest, with a bulge and a duration of its own."""
    time = np.arange(0, seconds * random.uniform(0.9, 1.1), 1 / UR5_RATE)
    progress = (1 - np.cos(np.pi * time / time[-1])) / 2
    bulge = np.outer(np.sin(np.pi * progress), random.uniform(0.1, 0.2, len(UR5.home)))
    position = UR5.home + 0.5 * progress[:, None] + bulge
    return Log(random.normal(position, ENCODER_NOISE), time=time, names=UR5.joints)
