"""`learning-control study pendulum-data`."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, OverwriteOption, results


def command(
    out: Annotated[Path, typer.Option(help="Folder for the two .mat files.")],
    seed: Annotated[int, typer.Option(min=0, help="Of the torque's noise.")] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate the pendulum's training data and write it, with the circle to track.

    Example: learning-control study pendulum-data --out data
    """
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.studies.pendulum_data import write_pendulum_data

    with results(as_json) as result:
        result["files"] = write_pendulum_data(out, seed, OutputGuard(overwrite))
        print(*result["files"], sep="\n")
