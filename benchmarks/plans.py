"""Plans like MoveIt's are sent through `follow_joint_trajectory` to the hardware nodes in lockstep
with the [reference rig](guides/workcell.md#the-reference-rig), on a model learned from 30 s of wide
sines and with the workcell's guards. Each is the quickest straight move from the measured position
to a random one, with a point every 0.1 s, and reaches a speed limit. Its acceleration limits are
0.3 to 2 times a Panda's, and it needs at most 95% of each torque limit by the learned model.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks._measure import Row
from learning_control import InverseDynamics
from learning_control.arrays import Array
from learning_control.control.safety.guards import top_speed
from learning_control.plants.example_robots import ROBOTS
from learning_control.plants.urdf_model import UrdfModel
from support import rig
from support.actions import Client, message_of
from support.lockstep import Workcell
from support.plans import time_optimal

PLANS, SEED = 100, 2
PANDA = ROBOTS["panda"]
ACCELERATION = np.array([15, 7.5, 10, 12.5, 15, 20, 20])  # rad/s², as Franka states them


class Execution(NamedTuple):
    failure: str
    overtime: float  # s from the plan's end to the result
    speeds: Array  # (joints,): the highest that were measured
    torque_share: float  # that the plan needs of a limit


def run() -> Iterator[Row]:
    seeded = [f"mujoco_driver.seed={SEED}"]
    with TemporaryDirectory() as folder:
        file = Path(folder, "panda.npz")
        InverseDynamics.fit(rig.wide_sines(assignments=seeded), urdf=PANDA.urdf).save(file)
        with Workcell(seeded, robot="panda", model=file) as cell:
            runs = list(executions(cell, InverseDynamics.load(file), PLANS, SEED))
    succeeded = sum(not run.failure for run in runs)
    yield Row("Plans that succeed", f"{succeeded} of {PLANS}", "", "all", succeeded == PLANS)
    shares = [run.torque_share for run in runs]
    yield Row("Their share of a torque limit", f"{min(shares):.0%} to {max(shares):.0%}")
    overtimes = [run.overtime for run in runs]
    yield Row(
        "The result comes after the plan's end",
        f"{np.median(overtimes):.2f} s, at most {max(overtimes):.2f}",
        "",
        "MoveIt allows 0.5 s and more",
        max(overtimes) < 0.5,
    )
    limit = UrdfModel(PANDA.urdf, PANDA.joints).limits.velocity
    speeds, guard = np.max([run.speeds for run in runs], axis=0), np.array([*map(top_speed, limit)])
    yield Row("The highest measured speed, over its limit", f"{np.max(speeds / limit) - 1:.1%}")
    yield Row("Its margin to the speed guard", f"{np.min(guard - speeds):.2f} rad/s")


def executions(cell: Any, model: InverseDynamics, count: int, seed: int) -> Iterator[Execution]:
    arm, client = UrdfModel(PANDA.urdf, PANDA.joints), Client(cell)
    random = np.random.default_rng(seed)
    states, speeds = cell.nodes["pd_feedback"]._supervisor, []
    cell.each_tick.append(lambda: speeds.append(states.measured[1]))
    for _ in range(count):
        cell.enable(0.1)
        time, plan, share = _feasible_plan(arm, model, cell.arm.position, random)
        speeds.clear()
        began = cell.now
        _, code, reason = client.follow(message_of(arm.names, time, plan))
        overtime = (cell.now - began) / 1e9 - time[-1]
        yield Execution(reason if code else "", overtime, np.abs(speeds).max(axis=0), share)
        if code:
            cell.run(2.0)


def _feasible_plan(
    arm: UrdfModel, model: InverseDynamics, start: Array, random: np.random.Generator
) -> tuple[Array, Array, float]:
    lower, upper, speed, effort = arm.limits
    while True:
        end = np.clip(PANDA.home + random.uniform(-1.2, 1.2, len(start)), lower + 0.1, upper - 0.1)
        move = start, end, speed, ACCELERATION * random.uniform(0.3, 2.0)
        dense = time_optimal(*move, spacing=0.005)[1]
        share = float(np.max(np.abs(model.predict(*dense)[0]) / effort))
        if share <= 0.95 and np.max(np.abs(dense[1]) / speed) > 0.9999:
            return *time_optimal(*move), share
