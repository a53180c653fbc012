"""learning-control evaluate"""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LOG_HELP, LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.cli._scores import (
    CheckOption,
    print_excitation,
    print_notes,
    print_scores,
    score_table,
)


@reads_logs
def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit wrote.")],
    files: Annotated[list[Path], typer.Argument(metavar="LOG...", help=LOG_HELP)],
    read: LogReader,
    out: Annotated[
        Optional[Path], typer.Option(help="Folder for the plots and index.html.")
    ] = None,
    cutoff: Annotated[
        Optional[float], typer.Option(help="Smoothing in Hz; by default the model's own.")
    ] = None,
    check: CheckOption = True,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score a model on other logs: error and coverage for each joint, and plots.

    Example: learning-control evaluate arm.npz run3.csv --out report
    """
    from learning_control.dynamics.evaluation import evaluate
    from learning_control.dynamics.inverse_dynamics import InverseDynamics

    with results(as_json) as result:
        model = InverseDynamics.load(model_file)
        evaluation = evaluate(model, read(files), cutoff, check)
        print_notes(evaluation.notes)
        scores = evaluation.scores.by_joint(model.names)
        result.update(scores, rows=len(evaluation.measured), poorly_excited=evaluation.unexcited)
        result.update(notes=evaluation.notes)
        if out is None:
            print_scores(scores)
            print("For plots, add --out FOLDER.")
        else:
            from learning_control.plots import evaluation as plots
            from learning_control.storage.overwriting import OutputGuard
            from learning_control.studies.report import Report

            title = f"{model_file.name} on {', '.join(file.name for file in files)}"
            report = Report(out, title, OutputGuard(overwrite, [model_file, *files]))
            report.table(*score_table(scores))
            report.figure("torques", plots.torques(evaluation), "Torque over time, with ±2σ.")
            report.figure("errors", plots.errors(evaluation), "Error against each joint's speed.")
            result.update(report.write())
        print_excitation(evaluation.unexcited)
