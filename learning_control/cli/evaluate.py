"""learning-control evaluate"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

import typer

from learning_control.cli._log_options import LOG_HELP, LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.cli._scores import (
    CheckOption,
    print_notes,
    print_verdict,
    score_table,
    table_of_scores,
)
from learning_control.terminal import print_table

if TYPE_CHECKING:
    from learning_control.dynamics.evaluation import Comparison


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
    """Score a model on other logs: whether each joint can be trusted, and plots.

    Example: learning-control evaluate arm.npz run3.csv --out report
    """
    from learning_control.dynamics import InverseDynamics, evaluate, verdict_of_evaluation
    from learning_control.dynamics.excitation import poorly_excited

    with results(as_json) as result:
        model = InverseDynamics.load(model_file)
        evaluation = evaluate(model, read(files), cutoff, check)
        whole, verdict = evaluation.whole, verdict_of_evaluation(evaluation)
        notes = list(evaluation.notes)
        if not whole.is_familiar:
            familiar = (log.source for log in evaluation.logs if log.is_familiar)
            notes += [
                f"{one}: repeats the model's own log, so the verdict ignores it" for one in familiar
            ]
        scores = _scores(whole, model.names)
        by_log = [{"source": log.source, **_scores(log, model.names)} for log in evaluation.logs]
        result.update(scores, rows=len(whole.time), logs=by_log, notes=notes)
        result.update(poorly_excited=poorly_excited(whole.states, model.names))
        result.update(verdict=verdict.as_dict())

        tables = [("By joint:", score_table(scores))]
        if len(by_log) > 1:
            tables.append(("By log:", table_of_scores("log", [(s["source"], s) for s in by_log])))
        print_notes(notes)
        for _, table in tables:
            print_table(*table)
        if out is None:
            print("For plots, add --out FOLDER.")
        else:
            from learning_control.cli._model_page import write_page
            from learning_control.storage.overwriting import OutputGuard
            from learning_control.studies.report import Report

            title = f"{model_file.name} on {', '.join(file.name for file in files)}"
            report = Report(out, title, OutputGuard(overwrite, [model_file, *files]))
            result.update(write_page(report, verdict, tables, evaluation, notes))
        print_verdict(verdict)


def _scores(log: "Comparison", names: Sequence[str]) -> dict[str, Any]:
    """The model's scores, with the error of its URDF alone if it has one."""
    scores = log.scores.by_joint(names)
    if (errors := log.described_error) is not None:
        scores["urdf_error"] = float((errors**2).mean() ** 0.5)
        for own, error in zip(scores["joints"].values(), errors.tolist(), strict=True):
            own["urdf_error"] = error
    return scores
