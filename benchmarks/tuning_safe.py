"""A safe search runs for 40 trials, from one safe point, in 2 to 6 dimensions.

Objective and constraint are drawn from Gaussian processes (squared exponential, variance 1, a
length scale of 0.3 to 0.6), and measured with noise of 0.01. The start keeps the constraint by 0.5
to 1.5. Regret is the best value of all the safe points, less the best that was safely tried; some
of those points cannot be reached. SafeOpt 0.16 is given the true kernel and noise, and works on a
grid in 2 and 3 dimensions and as a swarm above. Ours is given nothing. Both keep three deviations
from the limit. SafeOpt is slow, so it has the first 15 of the 100 runs. It needs NumPy 1, so run
this where `pip install safeopt==0.16 GPy==1.13.2 threadpoolctl` was done. It takes two minutes.
"""

import collections
import collections.abc
import logging
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks._measure import Row
from learning_control import Optimizer
from learning_control.arrays import Array

TRIALS, NOISE = 40, 0.01
SEEDS, PEER_RUNS = range(800_000, 800_100), 15
GRID_POINTS = {2: 100, 3: 35}  # along each axis
Searcher = Generator[Array, tuple[float, float], None]


class Problem:
    def __init__(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.seed, self.size, self.length_scale = seed, 2 + seed % 5, random.uniform(0.3, 0.6)
        self.objective, self.constraint = self._draw(random), self._draw(random)
        points = random.random((5000, self.size))
        constraints = self.constraint(points)
        constraints -= (offset := np.median(constraints))  # so that half of the cube is safe
        drawn = self.constraint
        self.constraint = lambda x: drawn(x) - offset
        self.start = points[np.abs(constraints + random.uniform(0.5, 1.5)).argmin()]
        self.best = self._best_safe_value(points, random)

    def _draw(self, random: np.random.Generator) -> Callable[[Array], Array]:
        """By 100 random Fourier features."""
        frequencies = random.normal(0, 1 / self.length_scale, (self.size, 100))
        phases, weights = random.uniform(0, 2 * np.pi, 100), random.normal(0, 0.02**0.5, 100)
        return lambda x: np.cos(x @ frequencies + phases) @ weights

    def _best_safe_value(self, points: Array, random: np.random.Generator) -> float:
        for radius in (0.1, 0.05, 0.02, 0.01, 0.003, 0.001):
            values = np.where(self.constraint(points) <= 0, self.objective(points), -np.inf)
            leaders = points[np.argsort(-values)[:20]]
            near = random.normal(leaders.repeat(50, axis=0), radius).clip(0, 1)
            points = np.vstack([leaders, near])
        return float(values.max())


class SafeRun(NamedTuple):
    regret: float
    unsafe: int
    seconds: float  # of the processor, for one suggestion


def ours(problem: Problem) -> Searcher:
    start = {f"x{index}": value for index, value in enumerate(problem.start)}
    optimizer = Optimizer(dict.fromkeys(start, (0, 1)), problem.seed, safe_start=start)
    while True:
        point = optimizer.ask()
        value, constraint = yield np.array(list(point.values()))
        optimizer.tell(point, value, constraint=constraint)


def with_safeopt(problem: Problem) -> Searcher:
    import GPy

    with patch.object(collections, "Sequence", collections.abc.Sequence, create=True):
        import safeopt

    def process(value: float) -> object:
        kernel = GPy.kern.RBF(problem.size, 1.0, problem.length_scale)
        first = problem.start[None], np.array([[value]])
        return GPy.models.GPRegression(*first, kernel, noise_var=NOISE**2)

    logging.disable(logging.WARNING)
    np.random.seed(problem.seed)  # noqa: NPY002  # the swarm draws from this
    value, constraint = yield problem.start
    processes, bounds = [process(value), process(-constraint)], [(0, 1)] * problem.size
    with patch.dict(vars(np), float=float, bool=bool):  # which NumPy 1.24 took away
        if problem.size in GRID_POINTS:
            grid = safeopt.linearly_spaced_combinations(bounds, GRID_POINTS[problem.size])
            peer = safeopt.SafeOpt(
                processes, np.vstack([grid, problem.start]), [-np.inf, 0], beta=3
            )
        else:
            peer = safeopt.SafeOptSwarm(processes, [-np.inf, 0], bounds, beta=3)
        while True:
            point = np.array(peer.optimize())
            value, constraint = yield point
            peer.add_new_data_point(point, np.array([[value, -constraint]]))


def attempt(method: Callable[[Problem], Searcher], problem: Problem) -> SafeRun:
    searcher, random = method(problem), np.random.default_rng([problem.seed, 1])
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        points = [next(searcher)]
        began = time.process_time()
        while len(points) < TRIALS:
            truth = problem.objective(points[-1]), problem.constraint(points[-1])
            points.append(searcher.send(tuple(random.normal(truth, NOISE))))
        seconds = (time.process_time() - began) / (TRIALS - 1)
    searcher.close()
    is_safe = problem.constraint(np.array(points)) <= 0
    regret = problem.best - problem.objective(np.array(points))[is_safe].max()
    return SafeRun(regret, int((~is_safe).sum()), seconds)


def run() -> Iterator[Row]:
    problems = [Problem(seed) for seed in SEEDS]
    mine = np.array([attempt(ours, problem) for problem in problems])
    theirs = np.array([attempt(with_safeopt, problem) for problem in problems[:PEER_RUNS]])
    unsafe, trials = int(mine[:, 1].sum()), TRIALS * len(mine)
    peer = f"SafeOpt {theirs[:, 1].sum():.0f} of {TRIALS * len(theirs)}"
    yield Row("Unsafe trials", f"{unsafe} of {trials}", peer, "≤ 0.5%", unsafe <= 0.005 * trials)
    yield Row(f"Median regret, {len(mine)} runs", f"{np.median(mine[:, 0]):.2g}")
    mine = mine[:PEER_RUNS]
    for name, statistic in (("Median", np.median), ("Mean", np.mean)):
        regret, rival = statistic(mine[:, 0]), statistic(theirs[:, 0])
        label = f"{name} regret, {PEER_RUNS} runs"
        yield Row(label, f"{regret:.2g}", f"SafeOpt {rival:.2g}", "≤ it", bool(regret <= rival))
    seconds, rival = mine[:, 2].mean(), theirs[:, 2].mean()
    peer = f"SafeOpt {1e3 * rival:.0f} ms ({rival / seconds:.0f}x)"
    yield Row("A suggestion", f"{1e3 * seconds:.1f} ms", peer, "≥ 10x", bool(rival >= 10 * seconds))
