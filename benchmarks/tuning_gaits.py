"""A search finds a gait if it reaches a mean of 90 m over five starts, within 60 evaluations.

Each optimiser has its default settings and sees only the ranges and the distances. In brackets is
the median number of evaluations over all seeds, failures included. Ours has 100 seeds, and the peer
40. The slow walk's target is the peer's share. The benchmark takes about two minutes.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks._measure import Row
from benchmarks._optimisers import EVALUATIONS, maximise
from learning_control.tuning import GaitTask, Space
from learning_control.tuning.gait_task import BOUNDS, STARTS

ENOUGH = 90.0
FIRST_SEED = 800_000
PEER_SEEDS = {
    "Optuna TPE": 40,
}
AS_PEER = -1.0  # stands for the peer's share
# The start (height, speed), the least share of successes, and the largest median.
CASES = {
    "Walk": (STARTS["walk"], 0.9, 25),
    "Run": (STARTS["run"], 0.95, 16),
    "Skip": (STARTS["skip"], 0.5, np.inf),
    "Slow walk": ((0.98, 1.05), AS_PEER, np.inf),
    "Classic walk": ((0.98, 1.3), None, np.inf),
    "Classic run": ((0.95, 5.0), None, np.inf),
}


def evaluations_needed(name: str, task: GaitTask, seeds: range) -> np.ndarray:
    """For each seed; infinite where the search failed."""
    space = Space(BOUNDS)
    outcomes = (
        maximise(name, lambda unit: task(**space.from_unit(unit)), len(BOUNDS), seed, ENOUGH)
        for seed in seeds
    )
    return np.array([len(values) if values[-1] >= ENOUGH else np.inf for values, _ in outcomes])


def summary(needed: np.ndarray) -> str:
    median = np.median(needed)
    shown = f"{median:g}" if median <= EVALUATIONS else f"over {EVALUATIONS}"
    return f"{np.isfinite(needed).sum()}/{len(needed)} ({shown})"


def run() -> Iterator[Row]:
    for label, (start, share, median) in CASES.items():
        needed = {
            name: evaluations_needed(name, GaitTask(*start), range(FIRST_SEED, FIRST_SEED + count))
            for name, count in {"ours": 100, **PEER_SEEDS}.items()
        }
        ours = needed.pop("ours")
        peers = "; ".join(f"{name} {summary(counts)}" for name, counts in needed.items())
        row = Row(f"{label}, from {start[0]} m and {start[1]} m/s", summary(ours), peers)
        if share == AS_PEER:
            share = np.isfinite(needed["Optuna TPE"]).mean()
        if share:
            target = f"≥ {share:.0%}" + (f", median ≤ {median}" if median < np.inf else "")
            met = np.isfinite(ours).mean() >= share and np.median(ours) <= median
            row = row._replace(target=target, met=bool(met))
        yield row
