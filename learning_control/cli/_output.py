"""What all commands print with: --json and progress."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from learning_control.terminal import printable

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object on stdout, and all else on stderr.")
]
OutOption = Annotated[Path, typer.Option("--out", help="Folder for the figures and index.html.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file of another kind, but never an input.")
]


@contextmanager
def results(as_json: bool) -> Iterator[dict[str, Any]]:
    """Yield a dict to fill. With --json it is all that reaches stdout."""
    result: dict[str, Any] = {}
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield result
    if as_json:
        print(json.dumps(_plain(result)))


@contextmanager
def progress(title: str) -> Iterator[Callable[[str, float], None]]:
    """Yield report(stage, fraction done): a bar on a terminal, a line for each stage elsewhere."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=1.0)
        stages: set[str] = set()

        def report(stage: str, fraction: float) -> None:
            text = printable(f"{title}: {stage}")
            bar.update(task, description=escape(text), completed=fraction)
            if not console.is_terminal and stage not in stages:
                stages.add(stage)
                print(text, file=sys.stderr)

        yield report


def _plain(value: Any) -> Any:
    """Arrays as lists, paths as text, and null for NaN and infinity, which JSON lacks."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value
