"""`learning-control study bo1d`."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results


def command(
    out: OutOption = Path("out/bo1d"),
    steps: Annotated[int, typer.Option(help="How many, after the first evaluations.")] = 10,
    margin: Annotated[
        float, typer.Option(help="The threshold is best + margin exp(-n/50); more explores more.")
    ] = 10.0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw Bayesian optimisation of x sin x + 10 sin 2x, step by step.

    Example: learning-control study bo1d --out out/bo1d --margin 1
    """
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.studies.bo1d import study_bo1d
    from learning_control.studies.report import Report

    with results(as_json) as result:
        report = Report(out, "Bayesian optimisation in one dimension", OutputGuard(overwrite))
        study_bo1d(report, steps, margin)
        result |= report.write()
