"""`learning-control study primitives`: blending, disturbing and steering primitives."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results


@reads_logs
def command(
    out: OutOption,
    reader: LogReader,
    data: Annotated[
        Optional[list[Path]],
        typer.Option(help="A log of a demonstration of your own to blend. Give two or more."),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show what movement primitives can do.

    The study blends demonstrations, pushes the motion, and steers it round obstacles.

    Example: learning-control study primitives --out out/primitives
    """
    from learning_control.storage import OutputGuard
    from learning_control.studies.primitives import run

    with results(as_json) as result:
        demonstrations = reader.read(data) if data else []
        result.update(run(out, demonstrations, OutputGuard(overwrite, data or ())))
