"""`learning-control study bo1d`: Bayesian optimisation in one dimension."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results


def command(
    out: OutOption = Path("out/bo1d"),
    steps: Annotated[
        int, typer.Option(help="How many points to choose after the initial ones.")
    ] = 10,
    margin: Annotated[
        float,
        typer.Option(
            help="A larger margin explores more. After n evaluations, the value to improve on is "
            "the best one plus margin * exp(-n/50)."
        ),
    ] = 10.0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw Bayesian optimisation, step by step.

    The function to maximise is x sin x + 10 sin 2x.

    Example: learning-control study bo1d --out out/bo1d --margin 1
    """
    from learning_control.storage import OutputGuard
    from learning_control.studies import Report
    from learning_control.studies.bo1d import study_bo1d

    with results(as_json) as result:
        report = Report(out, "Bayesian optimisation in one dimension", OutputGuard(overwrite))
        study_bo1d(report, steps, margin)
        result.update(report.write())
