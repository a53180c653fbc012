"""The options that all `tune` commands have, and how they run and report a search."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Optional

import typer

from learning_control.cli._output import progress
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.tuning import Evaluation, Optimizer
    from learning_control.tuning.user_function import UserFunction

RangesOption = Annotated[
    Optional[list[str]],
    typer.Option(
        "--range",
        metavar="NAME=LOW:HIGH[:log|:int]",
        help="A range to search, or choices as NAME=A,B,C; repeatable.",
    ),
]
SafeStartOption = Annotated[
    Optional[list[str]],
    typer.Option(
        "--safe-start",
        metavar="NAME=VALUE",
        help="A value that keeps the constraint, one for each range. The search is then safe.",
    ),
]
SameFunctionOption = Annotated[
    bool,
    typer.Option("--same-function", help="Go on with a run although the code has been changed."),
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


def parse_ranges(texts: Optional[list[str]]) -> dict[str, Any]:
    """The bounds of an `Optimizer`."""
    ranges: dict[str, Any] = {}
    for name, limits in _assignments("--range", texts):
        options = [_typed(option) for option in limits.split(",")]
        is_two_numbers = len(options) == 2 and all(type(each) in (int, float) for each in options)
        try:
            if len(options) > 1 and not is_two_numbers:
                ranges[name] = options
            else:
                low, high, *marks = (part.strip() for part in limits.split(":"))
                ranges[name] = float(low), float(high), *marks
        except ValueError as error:
            raise InputError(
                f"cannot read --range {name}={limits}; write NAME=LOW:HIGH[:log|:int], "
                "or choices as NAME=A,B,C"
            ) from error
    return ranges


def parse_point(texts: Optional[list[str]], names: Iterable[str]) -> dict[str, Any] | None:
    """The point of --safe-start, which must give all of `names`; None if it was not given."""
    point = {name: _typed(value) for name, value in _assignments("--safe-start", texts)}
    if point and point.keys() != set(names):
        raise InputError(f"give --safe-start NAME=VALUE for each of: {', '.join(names)}")
    return point or None


def _assignments(option: str, texts: Optional[list[str]]) -> Iterator[tuple[str, str]]:
    names = set()
    for text in texts or []:
        name, _, value = (part.strip() for part in text.partition("="))
        if name in names:
            raise InputError(f"{option} {name} is given twice; keep one")
        names.add(name)
        yield name, value


def _typed(text: str) -> Any:
    """A number or a boolean if it reads as one, and otherwise the text."""
    word = text.strip()
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    for kind in (int, float):
        with suppress(ValueError):
            return kind(word)
    return word


def changed_ranges(defaults: Any, texts: Optional[list[str]]) -> dict[str, Any]:
    """`defaults` with those that the user gave in their place."""
    given = parse_ranges(texts)
    if unknown := given.keys() - defaults.keys():
        raise InputError(f"unknown --range {min(unknown)}; use one of: {', '.join(defaults)}")
    if choices := [name for name, limits in given.items() if isinstance(limits, list)]:
        raise InputError(f"{choices[0]} takes no choices; write --range {choices[0]}=LOW:HIGH")
    return {**defaults, **given}


def resume_with(optimizer: "Optimizer", function: "UserFunction", file: Path, same: bool) -> None:
    """Take up the run in `file` if it is this function's, or if the user says that it is."""
    fingerprint = function.fingerprint(file)
    optimizer.fingerprint = "" if same else fingerprint
    optimizer.resume(file)
    optimizer.fingerprint = fingerprint


def run_search(
    optimizer: "Optimizer", function: Callable[..., Any], file: Path, budget: Budget
) -> dict[str, Any]:
    """Search with an optimiser that saves to `file`; print the best point, return the figures."""
    from learning_control.tuning.search import search

    follow(optimizer, search(optimizer, function, *budget), file, budget.evaluations)
    return summarise(optimizer, file)


def follow(optimizer: "Optimizer", steps: Iterable["Evaluation"], file: Path, total: int) -> None:
    """Run a search by taking its `steps`, and show its progress."""
    resumed = len(optimizer.evaluations)
    if resumed:
        print(printable(f"{file} holds {resumed} evaluations already"))
    with progress("tune") as report:
        for count, _ in enumerate(steps, start=resumed + 1):
            best = optimizer.best
            report(f"best {best.value:.4g}" if best else "no value yet", count / total)


def summarise(optimizer: "Optimizer", file: Path) -> dict[str, Any]:
    """Print the best point, and return the figures."""
    from learning_control.tuning.space import as_text

    evaluations, best = optimizer.evaluations, optimizer.best
    errors = [evaluation.error for evaluation in evaluations if evaluation.error]
    breaches = sum(evaluation.broke_constraint for evaluation in evaluations)
    if best is None and breaches:
        raise InputError(f"{file}: no evaluation kept the constraint; go on with more of them")
    if best is None:
        raise InputError(
            f"{file}: every evaluation failed ({errors[0]}); mend that, then delete the file"
        )
    number = evaluations.index(best) + 1
    print(printable(f"Best: {best.value:.6g}, at evaluation {number} of {len(evaluations)}"))
    print_table(["Parameter", "Value"], [(name, as_text(x)) for name, x in best.point.items()])
    if errors:
        print(printable(f"{len(errors)} failed; the first with {errors[0]}"))
    if breaches:
        print(f"{breaches} broke the constraint")
    print(printable(f"Saved in {file}"))
    return {
        "best": best.point,
        "value": best.value,
        "evaluations": len(evaluations),
        "failed": len(errors),
        "broke_constraint": breaches,
        "file": file,
    }
