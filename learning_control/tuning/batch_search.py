"""The loop of asking, evaluating and telling: in this process, on local cores, or on a cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from typing import Any, TypeAlias

from learning_control.errors import InputError, require
from learning_control.tuning.history import MAX_EVALUATIONS, SearchTrial
from learning_control.tuning.optimizer import Optimizer
from learning_control.tuning.space import Point

# It takes a point's values by keyword, and returns a value or a tuple of a value and a constraint.
Objective: TypeAlias = Callable[..., Any]

MAX_JOBS = 64  # the points of a batch are chosen without each other's results
CONNECT_SECONDS = 10  # that a dask scheduler has to answer in


def search(
    optimizer: Optimizer,
    function: Objective,
    evaluations: int,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Iterator[SearchTrial]:
    """Evaluate `function(**point)` at the points that the `optimizer` chooses.

    Args:
        optimizer: It is told each result, and saves it if it has a file.
        function: Returns a value, or a tuple of a value and a constraint. An exception counts as a
            failure of that point.
        evaluations: How many the run is to have in all, with those that it has already.
        jobs: How many points are evaluated side by side.
        scheduler: The address of a dask scheduler to evaluate on, in place of this machine.

    Yields:
        Each new trial as it ends. The search only goes on while they are taken.

    Raises:
        InputError: If another search runs on the optimiser's file, or no scheduler answers.
    """
    if not (1 <= evaluations <= MAX_EVALUATIONS and 1 <= jobs <= MAX_JOBS):
        raise InputError(f"ask for 1 to {MAX_EVALUATIONS} evaluations and 1 to {MAX_JOBS} jobs")
    with optimizer.reserved(), WorkerPool(jobs, scheduler) as workers:
        while (missing := evaluations - len(optimizer.evaluations)) > 0:
            # The last batch is asked for whole too, so that a longer run repeats a shorter one.
            batch = optimizer.pending or _new_batch(optimizer, jobs)
            for trial in workers.evaluate(function, batch[:missing]):
                optimizer.tell(*trial)
                yield trial


def evaluate(function: Objective, point: Point) -> SearchTrial:
    """Call `function(**point)`. Whatever goes wrong is recorded as the trial's error."""
    try:
        result = function(**point)
        value, constraint = result if isinstance(result, tuple) else (result, None)
        return SearchTrial.from_result(point, value, constraint=constraint)
    except (Exception, SystemExit) as error:
        return SearchTrial.from_result(point, None, f"{type(error).__name__}: {error}")


def _new_batch(optimizer: Optimizer, jobs: int) -> list[Point]:
    if optimizer.safe_start is not None and not optimizer.evaluations:
        size = 1  # nothing can be chosen beside a safe start until that has been measured
    else:
        size = min(jobs, MAX_EVALUATIONS - len(optimizer.trials))
    return [optimizer.ask() for _ in range(size)]


class WorkerPool(ExitStack):
    """Processes that evaluate points through joblib, for the length of a `with` block.

    Args:
        jobs: The number of local processes. One job runs in this process.
        scheduler: The address of a dask scheduler, whose workers are used instead.
    """

    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        super().__init__()
        self._jobs = jobs
        self._cluster: Any = None
        self._worker_died: type[Exception] = BrokenExecutor
        if scheduler:
            self._connect(scheduler)

    def evaluate(self, function: Objective, points: list[Point]) -> Iterator[SearchTrial]:
        """Yield the trials as they end. A point that kills its worker is a failure."""
        if self._jobs == 1 and self._cluster is None:
            yield from (evaluate(function, point) for point in points)
            return
        remaining = list(points)
        try:
            for trial in self._evaluate_in_parallel(function, points):
                remaining.remove(trial.point)
                yield trial
        except self._worker_died:
            if len(points) == 1:
                yield SearchTrial.from_result(points[0], None, "its worker process died")
                return
            for point in remaining:  # one at a time, to learn which it was
                yield from self.evaluate(function, [point])

    def _evaluate_in_parallel(self, function: Objective, points: list[Point]) -> Any:
        import joblib

        # Before 1.4, joblib yields results only in order, and from dask only all at once.
        major, minor = joblib.__version__.split(".")[:2]
        if (int(major), int(minor)) >= (1, 4):
            return_as = "generator_unordered"
        else:
            return_as = "generator" if self._cluster is None else "list"
        parallel = joblib.Parallel(
            n_jobs=self._jobs if self._cluster is None else -1,
            backend=self._cluster or "loky",
            return_as=return_as,
            batch_size=1,
            pre_dispatch="all",
        )
        return parallel(joblib.delayed(evaluate)(function, point) for point in points)

    def _connect(self, scheduler: str) -> None:
        distributed = require("distributed", "a dask scheduler")
        from joblib._dask import DaskDistributedBackend

        class Cluster(DaskDistributedBackend):
            def effective_n_jobs(self, n_jobs: int) -> int:
                # joblib would take the work back from a cluster that is down to one thread.
                return max(2, super().effective_n_jobs(n_jobs))

        try:
            client = self.enter_context(distributed.Client(scheduler, timeout=CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{scheduler}: no dask scheduler answers there ({error}); give its tcp://HOST:PORT"
            ) from error
        self._cluster = Cluster(client=client)
        self._worker_died = distributed.KilledWorker
