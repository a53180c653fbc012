"""`tune live` runs in lockstep with the [reference rig](guides/workcell.md#the-reference-rig) on
its learned model, from half of its Kp and Kd, with default settings. Each of the 30 trials is a
quarter of the way to the pick and back, in 1.2 s. Each of ten runs has its own seed for the search.
The tool's error is measured apart from the tuner and on another motion, the whole pick and place,
with the first gains and with the recommended ones. The benchmark takes about five minutes.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks._measure import Row
from learning_control import InverseDynamics
from learning_control.plants.example_robots import ROBOTS
from learning_control.tuning import TrackingCost
from support import rig
from support.live_tuning import connect, write_shape
from support.lockstep import Workcell

from learning_control.nodes.live_tuning import GainExperiment, Tuner  # isort: skip

NODE = "/workcell/pd_feedback"
SEEDS, TRIALS = range(101, 111), 30
REACH = rig.PICK_AND_PLACE[[0, 2]] / 4
HALF_GAINS = {"kp": "100,100,100,100,40,30,20", "kd": "10,10,8,8,3,2.5,2"}


class TunedArm(NamedTuple):
    error: float  # mm
    faults: int
    unsafe: int  # trials that broke the constraint or were cut short


def tune(model: Path, seed: int) -> TunedArm:
    with Workcell(model=model, **HALF_GAINS) as cell:
        cell.enable(0.5)
        shape = write_shape(cell, model.with_name("reach.csv"), REACH, seconds=0.6)
        home = cell.arm.position
        connection = connect(cell)
        experiment = GainExperiment(connection, NODE, TrackingCost(), shape)
        optimizer = experiment.optimizer(seed)
        trials = list(Tuner(connection, experiment, optimizer).search(TRIALS))
        faults = int(not cell.is_enabled)  # one before the last trial would have ended the search
        experiment.restore()
        connection.set(NODE, experiment.parameters(optimizer.recommend().point))
        cell.run(0.6)
        cell.send([home], [1.0], velocities=[0 * home])
        cell.run(1.2)
        unsafe = sum(bool(trial.error or trial.broke_constraint) for trial in trials)
        return TunedArm(rig.pick_and_place(cell), faults, unsafe)


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        model = Path(folder, "panda.npz")
        InverseDynamics.fit(rig.wide_sines(), urdf=ROBOTS["panda"].urdf).save(model)
        with Workcell(model=model, **HALF_GAINS) as cell:
            cell.enable(0.5)
            before = rig.pick_and_place(cell)
        after, faults, unsafe = np.transpose([tune(model, seed) for seed in SEEDS])
    trials, worst = TRIALS * len(SEEDS), (after / before).max()
    yield Row("Faults", f"{faults.sum():.0f} in {trials} trials", "", "0", not faults.any())
    yield Row("Trials that broke the constraint or were cut short", f"{unsafe.sum():.0f}")
    errors = f"{np.median(after):.2f} mm", f"before: {before:.2f} mm"
    yield Row("The tool's error, median", *errors)
    yield Row(
        "After over before, in the worst run", f"{worst:.2f}", "", "≤ 0.5", bool(worst <= 0.5)
    )
