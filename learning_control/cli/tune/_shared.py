"""The options that all `tune` commands have, and how they run and report a search."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Optional

import typer

from learning_control.cli._output import progress
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.tuning.optimizer import Optimizer

RangesOption = Annotated[
    Optional[list[str]],
    typer.Option("--range", metavar="NAME=LOW:HIGH[:log]", help="A range to search; repeatable."),
]
RunFileOption = Annotated[
    Optional[Path],
    typer.Option("--output", "-o", help="The run's JSON file. If it exists, the run goes on."),
]
EvaluationsOption = Annotated[int, typer.Option(help="How many in all, with those in the file.")]
SeedOption = Annotated[int, typer.Option(help="The same seed gives the same search.")]
AcquisitionOption = Annotated[
    str, typer.Option(help="ei (expected improvement) or pi (probability of improvement).")
]
JobsOption = Annotated[int, typer.Option(help="How many points to evaluate at once.")]
SchedulerOption = Annotated[
    Optional[str], typer.Option(help="tcp://HOST:PORT of a dask scheduler to evaluate on.")
]


class Budget(NamedTuple):
    evaluations: int
    jobs: int
    scheduler: Optional[str]


def parse_ranges(texts: Optional[list[str]]) -> dict[str, tuple[Any, ...]]:
    ranges: dict[str, tuple[Any, ...]] = {}
    for text in texts or []:
        name, _, limits = (part.strip() for part in text.partition("="))
        try:
            low, high, *scale = limits.split(":")
            bounds = float(low), float(high), *scale
        except ValueError as error:
            raise InputError(f"cannot read --range {text}; write NAME=LOW:HIGH[:log]") from error
        if ranges.setdefault(name, bounds) is not bounds:
            raise InputError(f"--range {name} is given twice; keep one")
    return ranges


def changed_ranges(defaults: Any, texts: Optional[list[str]]) -> dict[str, tuple[Any, ...]]:
    """`defaults` with those that the user gave in their place."""
    given = parse_ranges(texts)
    if unknown := given.keys() - defaults.keys():
        raise InputError(f"unknown --range {min(unknown)}; use one of: {', '.join(defaults)}")
    return {**defaults, **given}


def run_search(
    optimizer: "Optimizer", function: Callable[..., Any], file: Path, budget: Budget
) -> dict[str, Any]:
    """Search, saving to `file` all along; print the best point and return the figures."""
    from learning_control.tuning.search import search

    resumed = len(optimizer.resume(file).evaluations)
    if resumed:
        print(printable(f"{file} holds {resumed} evaluations already"))
    with progress("tune") as report:
        for count, _ in enumerate(search(optimizer, function, *budget), start=resumed + 1):
            best = optimizer.best
            report(f"best {best.value:.4g}" if best else "no value yet", count / budget.evaluations)
    evaluations, best = optimizer.evaluations, optimizer.best
    errors = [evaluation.error for evaluation in evaluations if evaluation.error]
    if best is None:
        raise InputError(
            f"{file}: every evaluation failed ({errors[0]}); mend that, then delete the file"
        )
    number = evaluations.index(best) + 1
    print(printable(f"Best: {best.value:.6g}, at evaluation {number} of {len(evaluations)}"))
    print_table(["Parameter", "Value"], [(name, f"{x:.8g}") for name, x in best.point.items()])
    if errors:
        print(printable(f"{len(errors)} failed; the first with {errors[0]}"))
    print(printable(f"Saved in {file}"))
    return {
        "best": best.point,
        "value": best.value,
        "evaluations": len(evaluations),
        "failed": len(errors),
        "file": file,
    }
