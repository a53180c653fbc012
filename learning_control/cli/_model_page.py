"""The HTML page about a model that `fit --out` and `evaluate --out` write.

This module imports Matplotlib, so the commands import it only when they are asked for the page.
"""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from learning_control.cli._scores import verdict_table
from learning_control.dynamics import Estimate, ModelEvaluation, ModelParameters, Verdict
from learning_control.plots import evaluation as plots
from learning_control.studies import Report
from learning_control.terminal import TextTable

_MOST_DRAWN_LOGS = 6  # A dataset may have hundreds of episodes, and each figure is large.


def write_model_page(
    report: Report,
    evaluation: ModelEvaluation,
    verdict: Verdict,
    tables: Mapping[str, TextTable],
    notes: Sequence[str],
) -> dict[str, Any]:
    """Fill a report with the verdict, the scores and the figures, and write it.

    Args:
        report: An empty report, which knows its folder.
        evaluation: The model, and its predictions on the logs to draw.
        verdict: Whether each joint's model can be trusted.
        tables: The tables of scores, by their captions.
        notes: What the reader should know about the logs or the figures.

    Returns:
        The entries for --json, which name the files that were written.
    """
    # A report echoes its lines and tables, but the command prints a shorter account of its own.
    with redirect_stdout(io.StringIO()):
        _add_verdict(report, verdict, notes)
        for caption, table in tables.items():
            report.line(caption)
            report.table(*table)
        _add_torques(report, evaluation)
        if evaluation.model.summary["structure"] != "classic":  # which has no physical parameters
            _add_parameters(report, evaluation)
    return report.write()


def _add_verdict(report: Report, verdict: Verdict, notes: Sequence[str]) -> None:
    report.line(f"Verdict: {verdict.summary}.")
    report.table(*verdict_table(verdict))
    for advice in verdict.advice:
        report.line(f"Next: {advice}")
    for note in notes:
        report.line(f"Note: {note}.")


def _add_torques(report: Report, evaluation: ModelEvaluation) -> None:
    joints = evaluation.model.names
    report.figure(
        "feedforwards",
        plots.feedforwards(evaluation.whole, joints),
        "What each feedforward leaves to the feedback.",
    )
    for number, log in enumerate(evaluation.logs[:_MOST_DRAWN_LOGS], start=1):
        name = "torques" if number == 1 else f"torques_{number}"
        report.figure(name, plots.torques(log, joints), f"{log.source}, with ±2σ.")
    if len(evaluation.logs) > _MOST_DRAWN_LOGS:
        report.line(f"Only the first {_MOST_DRAWN_LOGS} logs are drawn over time.")
    report.figure(
        "errors", plots.errors(evaluation.whole, joints), "Error against each joint's speed."
    )


def _add_parameters(report: Report, evaluation: ModelEvaluation) -> None:
    parameters = evaluation.model.parameters()
    report.figure(
        "friction",
        plots.friction(evaluation.whole, evaluation.model, parameters),
        "The model's friction in steady motion, and the log's torque less all else.",
    )
    report.figure(
        "parameters",
        plots.before_and_after(parameters),
        "A link is all that its joint moves. A log fixes many values only in sums.",
    )
    report.line("Before → after ± σ, in SI units. A question mark means not determined.")
    report.table(*_parameter_table(parameters))


def _parameter_table(parameters: ModelParameters) -> TextTable:
    """A row for each joint. Only a model with a URDF has links, and so a column of masses."""
    header = ["joint", "Coulomb friction", "viscous friction", "armature"]
    if parameters.links:
        header.insert(1, "its link's mass")
    rows = []
    for name, joint in parameters.joints.items():
        estimates = [joint.coulomb, joint.viscous, joint.armature]
        if parameters.links:
            estimates.insert(0, parameters.links[name].mass)
        rows.append([name, *map(_estimate_text, estimates)])
    return header, rows


def _estimate_text(estimate: Estimate) -> str:
    text = f"{estimate.prior:.3g} → {estimate.value:.3g} ± {estimate.deviation:.2g}"
    return text if estimate.determined else f"{text} ?"
