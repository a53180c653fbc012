from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results
from learning_control.errors import InputError


def command(
    out: OutOption,
    height: Annotated[float, typer.Option(help="Of the table above the shown one, in m.")] = 0.05,
    stiffness: Annotated[float, typer.Option(help="Of the table, in N/m.")] = 2000.0,
    trials: Annotated[int, typer.Option(help="At that height.")] = 10,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn from force to set a glass down gently, and predict the term for new heights.

    Example: learning-control study placing --out out/placing --stiffness 20000
    """
    from learning_control.plants.table import HEIGHTS, STIFFNESSES, Table
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.studies.placing import run

    for name, value, (low, high) in (
        ("height", height, HEIGHTS),
        ("stiffness", stiffness, STIFFNESSES),
        ("trials", trials, (2, 1000)),
    ):
        if not low <= value <= high:
            raise InputError(f"--{name} must be from {low:g} to {high:g}, not {value:g}")
    with results(as_json) as result:
        result.update(run(out, Table(height, stiffness), trials, OutputGuard(overwrite)))
