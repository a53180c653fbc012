from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.terminal import printable

Point = Annotated[
    Optional[str], typer.Option(metavar="A,B", help="A value for each joint, in rad or m.")
]


def command(
    primitive: Annotated[Path, typer.Argument(help="A file from `teach`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    start: Point = None,
    goal: Point = None,
    duration: Annotated[Optional[float], typer.Option(help="In s.")] = None,
    dt: Annotated[Optional[float], typer.Option(help="Seconds from row to row.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a primitive's motion as CSV, with a new start, goal or duration if given.

    Example: learning-control rollout reach.npz -o reach.csv --goal 0.3,1.2 --duration 2
    """
    from learning_control.logs.writing import write_csv
    from learning_control.primitives.teaching import load_primitive
    from learning_control.storage.overwriting import OutputGuard

    with results(as_json) as result:
        OutputGuard(overwrite, [primitive]).check(output)
        first, last = (None if text is None else text.split(",") for text in (start, goal))
        path = load_primitive(primitive).rollout(first, last, duration, dt=dt)
        write_csv(path, output)
        print(printable(f"Wrote {output}: {len(path)} rows of {', '.join(path.names)}"))
        result.update(file=output, rows=len(path), joints=path.names, end=path.position[-1])
