"""The parameters that `setup` writes are tried on the hardware nodes in lockstep with arms in
MuJoCo. Each arm follows 10 s of `excitation` on its URDF alone, with the gains for an assumed delay
of 10 ms. A model is fitted to that, and gains are derived again from the model and the measured
delay. The task is three moves of 1.6 s to random poses within 0.5 rad of home, on that model, with
each set of gains.

The random arms have two to seven joints, the [workcell's
flaws](guides/workcell.md#the-reference-rig), and rotors of 0.3 to 3 times the workcell's inertia.
Their delays run evenly from 0 to 10 ms. The measured delay includes about 1 ms for which a command
is held. The reference rig learns for 30 s, and does its pick and place; the peer there is its own
fixed gains, with the same model.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks._measure import Row
from learning_control import InverseDynamics
from learning_control.commissioning import command_delay
from learning_control.plants.example_robots import ROBOTS
from learning_control.plants.mujoco_arm import MujocoArm, typical_flaws
from learning_control.plants.mujoco_scene import Scene
from support import rig
from support.first_day import recorded, suggested
from support.lockstep import Workcell
from support.mujoco_arms import random_urdf

ARMS, FIRST_SEED = 20, 200


class Day(NamedTuple):
    """The launch arguments before and after learning. `fault` is that of the excitation."""

    first: dict[str, Any]
    second: dict[str, Any]
    delay: float = np.nan
    fault: str = ""


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        delays = np.linspace(0, 10, ARMS).round() / 1000
        trials = [trial(Path(folder), FIRST_SEED + i, delay) for i, delay in enumerate(delays)]
        passed = sum(not fault for fault, _ in trials)
        yield Row("Random arms without a fault", f"{passed} of {ARMS}", "", "all", passed == ARMS)
        errors = 1000 * (np.array([measured for _, measured in trials]) - delays)
        errors = errors[np.isfinite(errors)]
        yield Row("Measured minus true delay", f"{errors.min():+.1f} to {errors.max():+.1f} ms")
        for delay in (0.002, 0.01):
            yield from _reference_rig(Path(folder), delay)


def trial(folder: Path, seed: int, delay: float) -> tuple[str, float]:
    """The first fault of a random arm's day, or ""; and its measured delay in s."""
    random, urdf = np.random.default_rng(seed), folder / "arm.urdf"
    urdf.write_text(random_urdf(random))
    bare = MujocoArm(Scene(urdf))
    rotors = typical_flaws(bare).rotor_inertia * 10 ** random.uniform(-0.5, 0.5)
    driver = {"seed": seed, "delay": delay, "rotor_inertia": ",".join(map(str, rotors))}
    flaws = [f"mujoco_driver.{name}={value}" for name, value in driver.items()]
    day = learn(flaws, {"urdf": urdf, "floor": -10}, urdf, folder, 10.0)
    if day.fault:
        return f"excitation: {day.fault}", day.delay
    room = np.minimum(0.5, 0.6 * bare.limits.upper)
    poses = random.uniform(-room, room, (3, len(room)))
    for name, arguments in (("first", day.first), ("second", day.second)):
        with Workcell(flaws, **arguments) as cell:
            cell.enable(0.5)
            cell.send(poses, rig.MOVE_SECONDS * np.arange(1, 4), velocities=0 * poses)
            cell.run(3 * rig.MOVE_SECONDS + 0.2)
            if not cell.is_enabled or np.abs(cell.arm.position - poses[-1]).max() > 0.1:
                return f"task with the {name} gains: {cell.problems()}", day.delay
    return "", day.delay


def learn(
    flaws: Sequence[str], arm: dict[str, Any], urdf: Path, folder: Path, seconds: float
) -> Day:
    first = arm | suggested(flaws, arm)
    with Workcell(flaws, **first) as cell:
        cell.enable(1.0)
        cell.set("trajectory_publisher", "shape", "excitation")
        log = recorded(cell, seconds)
        if not cell.is_enabled or cell.nodes["trajectory_publisher"].shape != "excitation":
            return Day(first, {}, fault=str(cell.problems()))
    learned = {"model": str(folder / "arm.npz")}
    InverseDynamics.fit(log, urdf=urdf).save(learned["model"])
    second = arm | suggested(flaws, arm, log, **learned)
    return Day(first | learned, second | learned, command_delay(log))


def _reference_rig(folder: Path, delay: float) -> Iterator[Row]:
    flaws = ["mujoco_driver.seed=1", f"mujoco_driver.delay={delay}"]
    day = learn(flaws, {"robot": "panda"}, ROBOTS["panda"].urdf, folder, 30.0)
    errors = []
    for arguments in (day.first, day.second, {"model": day.second["model"]}):
        with Workcell(flaws, **arguments) as cell:
            cell.enable(0.5)
            errors.append(rig.pick_and_place(cell))
    first, second, by_hand = errors
    name = f"The rig, {1000 * delay:.0f} ms late"
    yield Row(f"{name}: the first gains", f"{first:.2f} mm")
    yield Row(f"{name}: the second", f"{second:.2f} mm", f"{by_hand:.2f} mm", "≤ 2 mm", second <= 2)
