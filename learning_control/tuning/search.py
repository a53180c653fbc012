"""The loop of asking, evaluating and telling."""

from collections.abc import Iterator

from learning_control.errors import InputError
from learning_control.tuning.history import MAX_EVALUATIONS, Evaluation
from learning_control.tuning.optimizer import Optimizer
from learning_control.tuning.space import Point
from learning_control.tuning.workers import Objective, Workers

MAX_JOBS = 64


def search(
    optimizer: Optimizer,
    function: Objective,
    evaluations: int,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Iterator[Evaluation]:
    """Evaluate function(**point) until the run has `evaluations` in all; yield each new one.

    Batches of `jobs` points run side by side, on this machine or on a dask `scheduler`.
    """
    if not (1 <= evaluations <= MAX_EVALUATIONS and 1 <= jobs <= MAX_JOBS):
        raise InputError(f"ask for 1 to {MAX_EVALUATIONS} evaluations and 1 to {MAX_JOBS} jobs")
    with optimizer.reserved(), Workers(jobs, scheduler) as workers:
        while (missing := evaluations - len(optimizer.evaluations)) > 0:
            # The last batch is asked for whole too, so that a longer run repeats a shorter one.
            size = min(jobs, MAX_EVALUATIONS - len(optimizer.trials))
            batch = optimizer.pending or _new_batch(optimizer, size)
            for evaluation in workers.results(function, batch[:missing]):
                optimizer.tell(*evaluation)
                yield evaluation


def _new_batch(optimizer: Optimizer, size: int) -> list[Point]:
    """Nothing can be chosen beside a safe start until that has been measured."""
    if optimizer.safe_start is not None and not optimizer.evaluations:
        size = 1
    return [optimizer.ask() for _ in range(size)]
