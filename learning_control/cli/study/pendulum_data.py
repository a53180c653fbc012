"""`learning-control study pendulum-data`: the files that the pendulum's studies learn from."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.terminal import printable


def command(
    out: Annotated[Path, typer.Option(help="The folder for the two .mat files.")],
    seed: Annotated[int, typer.Option(min=0, help="The seed of the noise on the torque.")] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate the pendulum's training data.

    One file holds that data, and the other the circle to track.

    Example: learning-control study pendulum-data --out data
    """
    from learning_control.storage import OutputGuard
    from learning_control.studies.pendulum_data import write_pendulum_data

    with results(as_json) as result:
        files = write_pendulum_data(out, seed, OutputGuard(overwrite))
        for file in files:
            print(printable(str(file)))
        result.update(files=files)
