"""This measures the regret after 60 evaluations on two standard functions, and the time for a
suggestion. Regret is the distance of the best value found from the optimum.

Every optimiser has its default settings and runs on one thread. A cell is the median over the
seeds, whose number is in brackets: the slow peers have few. Time is the mean processor time to tell
and ask, from the 11th evaluation on, over the same runs. The benchmark takes about four minutes.
"""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks._measure import Row, seconds
from benchmarks._optimisers import maximise
from learning_control import Optimizer
from learning_control.arrays import Array

FIRST_SEED = 800_000
SEEDS = {
    "ours": 100,
    "Optuna GP": 40,
    "Optuna TPE": 20,
    "bayesian-optimization": 3,
    "scikit-optimize": 3,
}
SPEED_TARGETS = {"Optuna GP": 5, "scikit-optimize": 40}
_WIDTHS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def branin(unit: Array) -> float:
    """Negated and shifted, so that its maximum is 0."""
    x, y = 15 * unit[0] - 5, 15 * unit[1]
    valley = y - 5.1 * (x / (2 * math.pi)) ** 2 + 5 * x / math.pi - 6
    return float(-(valley**2) - (10 - 1.25 / math.pi) * (math.cos(x) + 1))


def hartmann(unit: Array) -> float:
    """Negated and shifted, so that its maximum is 0."""
    bumps = np.exp(-np.sum(_WIDTHS * (unit - _CENTRES) ** 2, axis=1))
    return float(bumps @ (1, 1.2, 3, 3.2)) - 3.32236801141551


def run() -> Iterator[Row]:
    times: dict[str, list[float]] = {name: [] for name in SEEDS}
    for label, function, size in (("Branin", branin, 2), ("Hartmann-6", hartmann, 6)):
        regret = {}
        for name, count in SEEDS.items():
            outcomes = [maximise(name, function, size, FIRST_SEED + n) for n in range(count)]
            regret[name] = np.median([-outcome.values.max() for outcome in outcomes])
            times[name].append(np.median([outcome.seconds[10:].mean() for outcome in outcomes]))
        ours, *peers = (f"{name} {value:.2g} ({SEEDS[name]})" for name, value in regret.items())
        met = bool(regret["ours"] == min(regret.values()))
        yield Row(f"Regret, {label}", ours.removeprefix("ours "), "; ".join(peers), "≤ each", met)
    mine = float(np.mean(times["ours"]))
    for name, factor in SPEED_TARGETS.items():
        theirs = float(np.mean(times[name]))
        peer = f"{name} {1e3 * theirs:.0f} ms ({theirs / mine:.0f}x)"
        yield Row(
            "A suggestion", f"{1e3 * mine:.1f} ms", peer, f"≥ {factor}x", theirs >= factor * mine
        )
    yield Row("A suggestion after 600 evaluations", f"{1e3 * _late_suggestion(600):.0f} ms")


def _late_suggestion(evaluations: int) -> float:
    optimizer = Optimizer(dict.fromkeys("abcdef", (0, 1)))
    for unit in np.random.default_rng(0).random((evaluations, 6)):
        optimizer.tell(dict(zip("abcdef", unit, strict=True)), hartmann(unit))
    return seconds(lambda: optimizer.tell(optimizer.ask(), 0.0))
