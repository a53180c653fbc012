from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results


@reads_logs
def command(
    out: OutOption,
    read: LogReader,
    data: Annotated[
        Optional[list[Path]],
        typer.Option(help="A demonstration of your own to blend; give it twice or more."),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Blend demonstrations, push the motion, and steer it round obstacles.

    Example: learning-control study primitives --out out/primitives
    """
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.studies.primitives import run

    with results(as_json) as result:
        result.update(run(out, read(data) if data else [], OutputGuard(overwrite, data or ())))
