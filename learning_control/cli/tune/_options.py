"""The options that the `tune` commands share, and how their texts are read."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Optional

import typer

from learning_control.errors import InputError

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


def parse_ranges(texts: Optional[list[str]]) -> dict[str, Any]:
    """The bounds of an `Optimizer`, from the texts of --range."""
    return {name: _parse_range(name, text) for name, text in _assignments("--range", texts)}


def override_ranges(defaults: Mapping[str, Any], texts: Optional[list[str]]) -> dict[str, Any]:
    """The bounds `defaults`, with those that --range gives in their place."""
    given = parse_ranges(texts)
    for name, limits in given.items():
        if name not in defaults:
            raise InputError(f"unknown --range {name}; use one of: {', '.join(defaults)}")
        if isinstance(limits, list):
            raise InputError(f"{name} takes no choices; write --range {name}=LOW:HIGH")
    return {**defaults, **given}


def parse_safe_start(texts: Optional[list[str]], names: Iterable[str]) -> dict[str, Any] | None:
    """The point of --safe-start, which must give all of `names`; None if it was not given."""
    point = {name: _parse_value(text) for name, text in _assignments("--safe-start", texts)}
    if point and point.keys() != set(names):
        raise InputError(f"give --safe-start NAME=VALUE for each of: {', '.join(names)}")
    return point or None


def _assignments(option: str, texts: Optional[list[str]]) -> Iterator[tuple[str, str]]:
    """The name and the value of each NAME=VALUE."""
    names = set()
    for text in texts or []:
        name, _, value = (part.strip() for part in text.partition("="))
        if name in names:
            raise InputError(f"{option} {name} is given twice; keep one")
        names.add(name)
        yield name, value


def _parse_range(name: str, text: str) -> list[Any] | tuple[Any, ...]:
    choices = [_parse_value(choice) for choice in text.split(",")]
    # These are more likely a range with the wrong separator than a choice of two.
    is_two_numbers = len(choices) == 2 and all(type(choice) in (int, float) for choice in choices)
    if len(choices) > 1 and not is_two_numbers:
        return choices
    try:
        low, high, *flags = (part.strip() for part in text.split(":"))
        return float(low), float(high), *flags
    except ValueError as error:
        raise InputError(
            f"cannot read --range {name}={text}; write NAME=LOW:HIGH[:log|:int], "
            "or choices as NAME=A,B,C"
        ) from error


def _parse_value(text: str) -> Any:
    """A number or a boolean if it reads as one, and otherwise the text."""
    word = text.strip()
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(word)
    return word
