"""`learning-control evaluate`: a model's errors on logs that it was not fitted to."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

import typer

from learning_control.cli._log_options import LogReader, LogsArgument, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, print_notes, results
from learning_control.cli._scores import CheckOption, joint_score_table, print_verdict, score_table
from learning_control.terminal import print_table

if TYPE_CHECKING:
    from learning_control.dynamics import ModelEvaluation, TorqueComparison


@reads_logs
def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `fit` wrote.")],
    files: LogsArgument,
    reader: LogReader,
    out: Annotated[
        Optional[Path], typer.Option(help="Also write plots and their page to this folder.")
    ] = None,
    cutoff: Annotated[
        Optional[float],
        typer.Option(help="The smoothing filter's cutoff in Hz; by default the model's own."),
    ] = None,
    check: CheckOption = True,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score a model on other logs, and judge each joint.

    Example: learning-control evaluate arm.npz run3.csv --out report
    """
    from learning_control.dynamics import (
        InverseDynamics,
        evaluate,
        poorly_excited,
        verdict_of_evaluation,
    )

    with results(as_json) as result:
        model = InverseDynamics.load(model_file)
        evaluation = evaluate(model, reader.read(files), cutoff, check)
        verdict = verdict_of_evaluation(evaluation)
        notes = _notes(evaluation)
        scores = _scores(evaluation.whole, model.names)
        log_scores = [(log.source, _scores(log, model.names)) for log in evaluation.logs]
        result.update(
            scores,
            rows=len(evaluation.whole.time),
            logs=[{"source": source, **own_scores} for source, own_scores in log_scores],
            notes=notes,
            poorly_excited=poorly_excited(evaluation.whole.states, model.names),
            verdict=verdict.as_dict(),
        )

        tables = {"By joint:": joint_score_table(scores)}
        if len(log_scores) > 1:
            tables["By log:"] = score_table("log", log_scores)
        print_notes(notes)
        for table in tables.values():
            print_table(*table)
        if out is None:
            print("For plots, add --out FOLDER.")
        else:
            from learning_control.cli._model_page import write_model_page
            from learning_control.storage import OutputGuard
            from learning_control.studies import Report

            title = f"{model_file.name} on {', '.join(file.name for file in files)}"
            report = Report(out, title, OutputGuard(overwrite, [model_file, *files]))
            result.update(write_model_page(report, evaluation, verdict, tables, notes))
        print_verdict(verdict)


def _notes(evaluation: "ModelEvaluation") -> list[str]:
    """The evaluation's own notes, and one for each log that the verdict leaves out."""
    notes = list(evaluation.notes)
    if evaluation.whole.is_familiar:  # If all logs repeat the training log, the verdict says so.
        return notes
    for log in evaluation.logs:
        if log.is_familiar:
            notes.append(f"{log.source}: repeats the model's own log, so the verdict ignores it")
    return notes


def _scores(log: "TorqueComparison", joints: Sequence[str]) -> dict[str, Any]:
    """The model's scores on a log, with the RMS error of its URDF alone if it has one."""
    import numpy as np

    scores = log.scores.by_joint(joints)
    urdf_errors = log.described_error
    if urdf_errors is not None:
        scores["urdf_error"] = float(np.sqrt(np.mean(urdf_errors**2)))
        for joint, error in zip(joints, urdf_errors, strict=True):
            scores["joints"][joint]["urdf_error"] = float(error)
    return scores
