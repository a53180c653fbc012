"""`learning-control rollout`: the motion of a movement primitive, as a trajectory file."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._lists import parse_numbers
from learning_control.cli._output import CsvOutputOption, JsonOption, OverwriteOption, results
from learning_control.terminal import printable


def command(
    primitive_file: Annotated[
        Path, typer.Argument(metavar="PRIMITIVE", help="A file that `teach` wrote.")
    ],
    output: CsvOutputOption,
    start: Annotated[
        Optional[str],
        typer.Option(metavar="Q,Q,...", help="A new start: a value in rad or m for each joint."),
    ] = None,
    goal: Annotated[
        Optional[str],
        typer.Option(metavar="Q,Q,...", help="A new goal: a value in rad or m for each joint."),
    ] = None,
    duration: Annotated[Optional[float], typer.Option(help="A new duration, in s.")] = None,
    dt: Annotated[Optional[float], typer.Option(help="The time from row to row, in s.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a primitive's motion as a CSV file.

    The start, the goal and the duration are those that were taught, unless you give new ones.

    Example: learning-control rollout reach.npz -o reach.csv --goal 0.3,1.2 --duration 2
    """
    from learning_control.logs import write_csv
    from learning_control.primitives import load_primitive
    from learning_control.storage import OutputGuard

    OutputGuard(overwrite, [primitive_file]).check(output)
    new_start = None if start is None else parse_numbers(start, "--start")
    new_goal = None if goal is None else parse_numbers(goal, "--goal")
    with results(as_json) as result:
        motion = load_primitive(primitive_file).rollout(new_start, new_goal, duration, dt=dt)
        write_csv(motion, output)
        print(printable(f"Wrote {output}: {len(motion)} rows of {', '.join(motion.names)}"))
        result.update(file=output, rows=len(motion), joints=motion.names, end=motion.position[-1])
