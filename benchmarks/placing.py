"""The classic trial sets a glass down with 2 N, on a table 5 cm higher than the one that was shown.

The robot has 20 ms of lag, 4 ms of delay and 0.1 N of sensor noise, and is not told the stiffness;
forces are the true ones. For new heights it learns for 5 trials at each of 0, 2, 4, 6 and 8 cm, and
has one try at each of 40 heights between; only the GP is told the height. No peer offers this
method.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks._measure import Row
from learning_control.plants.table import Table
from learning_control.primitives import glass_learner, simulate
from learning_control.studies.placing import NEW_HEIGHTS, first_try, learn_heights

SEED = 10_000


def trials(table: Table) -> Iterator[Row]:
    learner, name = glass_learner(gentle=False), f"{table.stiffness / 1000:g} kN/m"
    forces = [simulate(learner, table, SEED + trial, dt=0.001).force for trial in range(100)]
    peaks, finals = np.array([(force.max(), force[-1]) for force in forces]).T
    yield Row(f"{name}: peak in trials 1 to 5", ", ".join(f"{p:.2f}" for p in peaks[:5]) + " N")
    worst, (least, most) = peaks[4:].max(), np.sort(finals[4:])[[0, -1]]
    yield Row(
        f"{name}: worst peak in trials 5 to 100", f"{worst:.2f} N", "", "≤ 2.5 N", worst <= 2.5
    )
    span = f"{least:.2f} to {most:.2f} N"
    yield Row(f"{name}: their final force", span, "", "2 ± 0.1 N", 1.9 <= least <= most <= 2.1)


def new_heights(stiffness: float, target: float) -> Iterator[Row]:
    learner, database = learn_heights(Table(stiffness=stiffness), SEED)
    name = f"{stiffness / 1000:g} kN/m: first try"

    def peak(height: float, seed: int) -> float:
        return first_try(
            learner, database.predict(height), Table(height, stiffness), 2 * SEED + seed
        )

    peaks = np.array([peak(height, seed) for seed, height in enumerate(NEW_HEIGHTS)])
    span = f"{peaks.min():.2f} to {peaks.max():.2f} N"
    yield Row(f"{name}, peak at 40 new heights", span, "", f"≤ {target:g} N", peaks.max() <= target)
    yield Row(f"{name}, peak at 12 cm, past those learned", f"{peak(0.12, 40):.2f} N")


def run() -> Iterator[Row]:
    for stiffness, target in ((2000.0, 2.5), (20_000.0, 6.0)):
        yield from trials(Table(stiffness=stiffness))
        yield from new_heights(stiffness, target)
