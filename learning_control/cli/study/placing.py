"""`learning-control study placing`: a coupling term that is learned from force."""

from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results
from learning_control.errors import InputError

# Two trials are the fewest that show learning, and a thousand is far past convergence.
_TRIALS_RANGE = (2, 1000)


def command(
    out: OutOption,
    height: Annotated[
        float, typer.Option(help="How much higher the table is than in the demonstration, in m.")
    ] = 0.05,
    stiffness: Annotated[float, typer.Option(help="The table's stiffness in N/m.")] = 2000.0,
    trials: Annotated[int, typer.Option(help="How many trials to learn from at that height.")] = 10,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn from force to set a glass down gently.

    The study then predicts the learned coupling term for tables of other heights.

    Example: learning-control study placing --out out/placing --stiffness 20000
    """
    from learning_control.plants.table import HEIGHTS, STIFFNESSES, Table
    from learning_control.storage import OutputGuard
    from learning_control.studies.placing import run

    _check_range("--height", height, HEIGHTS)
    _check_range("--stiffness", stiffness, STIFFNESSES)
    _check_range("--trials", trials, _TRIALS_RANGE)
    with results(as_json) as result:
        result.update(run(out, Table(height, stiffness), trials, OutputGuard(overwrite)))


def _check_range(option: str, value: float, limits: tuple[float, float]) -> None:
    low, high = limits
    if not low <= value <= high:
        raise InputError(f"{option} must be from {low:g} to {high:g}, not {value:g}")
