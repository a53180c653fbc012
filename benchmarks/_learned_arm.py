"""The model that the benchmarks of playing and placing run on."""

from pathlib import Path

from learning_control import InverseDynamics
from learning_control.plants.example_robots import ROBOTS
from support import rig

SEED = ("mujoco_driver.seed=1",)


def learn_model(robot: str, folder: Path, *assignments: str, seed: tuple[str, ...] = SEED) -> Path:
    """Fitted to 20 s of wide sines."""
    log = rig.wide_sines(20.0, [*seed, *assignments], robot=robot)
    InverseDynamics.fit(log, urdf=ROBOTS[robot].urdf).save(file := folder / f"{robot}.npz")
    return file
