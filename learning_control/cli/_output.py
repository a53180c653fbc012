"""What commands print and write with: the output options, --json, notes and progress."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from learning_control.terminal import printable

JsonOption = Annotated[
    bool,
    typer.Option("--json", help="Print the results as one JSON object, and all else on stderr."),
]
CsvOutputOption = Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")]
OutOption = Annotated[
    Path, typer.Option("--out", help="The folder for the figures and their page, index.html.")
]
OverwriteOption = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace a file that is in the way, unless it is an input."),
]

ProgressCallback = Callable[[str, float], None]
"""Takes the name of the present stage, and the fraction of the whole work that is done."""


@contextmanager
def results(as_json: bool) -> Iterator[dict[str, Any]]:
    """Collect a command's results for --json.

    Args:
        as_json: Whether --json was given. If so, all that the block prints goes to stderr, and
            stdout gets only the results, once the block has ended without an error.

    Yields:
        The dictionary for the command to fill. It may hold arrays and paths.
    """
    result: dict[str, Any] = {}
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield result
    if as_json:
        print(json.dumps(_json_value(result)))


def print_notes(notes: Iterable[str]) -> None:
    """Print each note on a line of its own, as a sentence."""
    for note in notes:
        print(printable(f"Note: {note}."))


@contextmanager
def progress(title: str) -> Iterator[ProgressCallback]:
    """Show progress on stderr: as a bar on a terminal, and elsewhere as a line for each stage.

    Args:
        title: What is being done. It stands before the name of each stage.

    Yields:
        The function to call whenever the work has advanced.
    """
    display = _progress_bar if sys.stderr.isatty() else _progress_lines
    with display(title) as report:
        yield report


@contextmanager
def _progress_bar(title: str) -> Iterator[ProgressCallback]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0)

        def report(stage: str, fraction: float) -> None:
            description = escape(printable(f"{title}: {stage}"))
            bar.update(task, description=description, completed=fraction)

        yield report


@contextmanager
def _progress_lines(title: str) -> Iterator[ProgressCallback]:
    printed: set[str] = set()

    def report(stage: str, fraction: float) -> None:
        if stage not in printed:
            printed.add(stage)
            print(printable(f"{title}: {stage}"), file=sys.stderr)

    yield report


def _json_value(value: Any) -> Any:
    """Turn arrays into lists and paths into text. NaN and infinity, which JSON lacks, are null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Path):
        return str(value)
    return value
