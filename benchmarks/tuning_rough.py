"""This measures the median regret on costs with penalties, outliers, failures and mixed spaces
(`_rough_costs.py`).

Regret is the true cost of the point with the best measurement. All optimisers have their default
settings, and the same 10 seeds. A failed evaluation is a failed trial to Optuna. The benchmark
takes two minutes.
"""

import logging
import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks._measure import Row
from benchmarks._rough_costs import BOWL, SIX_COSTS, RoughCost, measured
from learning_control import Optimizer

SEEDS = range(800_000, 800_010)
BOWL_TARGET = 0.003


def ours(cost: RoughCost, seed: int) -> dict[str, Any] | None:
    """The best point that was found."""
    optimizer, random = Optimizer(cost.bounds, seed, minimise=True), np.random.default_rng(seed)
    for _ in range(cost.evaluations):
        point = optimizer.ask()
        optimizer.tell(point, measured(cost, point, random))
    return optimizer.best.point if optimizer.best else None


def with_optuna(sampler: str, cost: RoughCost, seed: int) -> dict[str, Any] | None:
    import optuna

    def objective(trial: Any) -> float:
        point = {name: _suggest(trial, name, limits) for name, limits in cost.bounds.items()}
        value = measured(cost, point, random)
        return math.nan if value is None else value

    optuna.logging.set_verbosity(logging.ERROR)
    random = np.random.default_rng(seed)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        study.optimize(objective, cost.evaluations)
    return dict(study.best_params)


PEERS = {
    "Optuna GP": partial(with_optuna, "GPSampler"),
    "Optuna TPE": partial(with_optuna, "TPESampler"),
}


def median_regret(searcher: Callable[..., Any], cost: RoughCost, seeds: range = SEEDS) -> float:
    points = (searcher(cost, seed) for seed in seeds)
    return float(np.median([cost.function(**point) if point else math.inf for point in points]))


def run() -> Iterator[Row]:
    halved = 0
    for label, cost in {"A bowl with a penalty": BOWL, **SIX_COSTS}.items():
        mine = median_regret(ours, cost)
        theirs = {name: median_regret(peer, cost) for name, peer in PEERS.items()}
        peers = "; ".join(f"{name} {regret:.2g}" for name, regret in theirs.items())
        row = Row(f"{label}, {cost.evaluations} evaluations", f"{mine:.2g}", peers)
        if cost is BOWL:
            yield row._replace(target=f"≤ {BOWL_TARGET}", met=mine <= BOWL_TARGET)
        else:
            halved += mine <= min(theirs.values()) / 2
            yield row
    yield Row("At most half of the better peer's", f"{halved} of 6", "", "≥ 5", halved >= 5)


def _suggest(trial: Any, name: str, limits: Any) -> Any:
    if isinstance(limits, list):
        return trial.suggest_categorical(name, limits)
    suggest = trial.suggest_int if "int" in limits else trial.suggest_float
    return suggest(name, *limits[:2], log="log" in limits)
