"""Evaluating a batch of points through joblib: here, on local cores, or on a dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from typing import Any, TypeAlias

from learning_control.errors import InputError, require
from learning_control.tuning.history import Evaluation, outcome
from learning_control.tuning.space import Point

Objective: TypeAlias = Callable[..., Any]

CONNECT_SECONDS = 10


def evaluate(function: Objective, point: Point) -> Evaluation:
    """Call `function` with the point as keyword arguments. Whatever goes wrong is recorded.

    It returns a value, or a tuple of a value and a constraint.
    """
    try:
        result = function(**point)
        value, constraint = result if isinstance(result, tuple) else (result, None)
        return outcome(point, value, constraint=constraint)
    except (Exception, SystemExit) as error:
        return outcome(point, None, f"{type(error).__name__}: {error}")


class Workers(ExitStack):
    """`jobs` local processes, or those of the dask `scheduler`. One job runs in this process."""

    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        super().__init__()
        self._jobs = jobs
        self._backend: Any = "loky" if jobs > 1 else None
        self._deaths: tuple[type[Exception], ...] = (BrokenExecutor,)
        if scheduler:
            self._connect(scheduler)

    def results(self, function: Objective, points: list[Point]) -> Iterator[Evaluation]:
        """Evaluations as they end. A point that kills its worker is a failure of that point."""
        if self._backend is None:
            yield from (evaluate(function, point) for point in points)
            return
        left = list(points)
        try:
            for evaluation in self._in_parallel(function, points):
                left.remove(evaluation.point)
                yield evaluation
        except self._deaths:
            if len(points) == 1:
                yield outcome(points[0], None, "its worker process died")
                return
            for point in left:  # one at a time, to learn which it was
                yield from self.results(function, [point])

    def _in_parallel(self, function: Objective, points: list[Point]) -> Any:
        import joblib

        # Before 1.4, joblib yields results only in order, and from dask only all at once.
        streams = tuple(map(int, joblib.__version__.split(".")[:2])) >= (1, 4)
        fallback = "generator" if self._backend == "loky" else "list"
        return joblib.Parallel(
            self._jobs if self._backend == "loky" else -1,
            self._backend,
            return_as="generator_unordered" if streams else fallback,
            batch_size=1,
            pre_dispatch="all",
        )(joblib.delayed(evaluate)(function, point) for point in points)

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
        self._backend, self._deaths = Cluster(client=client), (distributed.KilledWorker,)
