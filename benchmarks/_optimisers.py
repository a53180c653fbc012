"""Optimisers behind one interface: each yields points in the unit cube and is sent values."""

import logging
import time
import warnings
from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from learning_control import Optimizer
from learning_control.arrays import Array

EVALUATIONS = 60
Searcher = Generator[list[float], float, None]


class SearchRecord(NamedTuple):
    """`values` in order, and the processor `seconds` that each point took to tell and ask."""

    values: Array
    seconds: Array


def ours(names: list[str], seed: int) -> Searcher:
    optimizer = Optimizer(dict.fromkeys(names, (0, 1)), seed=seed)
    while True:
        point = optimizer.ask()
        optimizer.tell(point, (yield list(point.values())))


def with_optuna(sampler: str, names: list[str], seed: int) -> Searcher:
    import optuna

    optuna.logging.set_verbosity(logging.ERROR)
    chosen = getattr(optuna.samplers, sampler)(seed=seed)
    study = optuna.create_study(direction="maximize", sampler=chosen)
    while True:
        trial = study.ask()
        study.tell(trial, (yield [trial.suggest_float(name, 0, 1) for name in names]))


def with_skopt(names: list[str], seed: int) -> Searcher:
    import skopt

    optimizer = skopt.Optimizer([(0.0, 1.0)] * len(names), random_state=seed)
    while True:
        point = optimizer.ask()
        optimizer.tell(point, -(yield point))


def with_bayes_opt(names: list[str], seed: int) -> Searcher:
    from bayes_opt import BayesianOptimization

    optimizer = BayesianOptimization(
        None,
        dict.fromkeys(names, (0, 1)),
        random_state=seed,
        verbose=0,
        allow_duplicate_points=True,
    )
    first = optimizer.random_sample(5)  # as its own `maximize` does
    while True:
        point = first.pop() if first else optimizer.suggest()
        optimizer.register(point, (yield [point[name] for name in names]))


OPTIMISERS = {
    "ours": ours,
    "Optuna GP": partial(with_optuna, "GPSampler"),
    "Optuna TPE": partial(with_optuna, "TPESampler"),
    "bayesian-optimization": with_bayes_opt,
    "scikit-optimize": with_skopt,
}


def maximise(
    name: str, function: Callable[[Array], float], size: int, seed: int, enough: float = np.inf
) -> SearchRecord:
    """Up to 60 evaluations with default settings, ending early at a value that is `enough`."""
    searcher = OPTIMISERS[name]([f"x{index}" for index in range(size)], seed)
    with warnings.catch_warnings(), threadpool_limits(None if name == "ours" else 1):
        warnings.simplefilter("ignore")
        values, seconds = [function(np.array(next(searcher)))], []
        while len(values) < EVALUATIONS and values[-1] < enough:
            start = time.process_time()
            point = searcher.send(values[-1])
            seconds.append(time.process_time() - start)
            values.append(function(np.array(point)))
    return SearchRecord(np.array(values), np.array(seconds))
