"""The page that `fit` and `evaluate` write about a model."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from learning_control.cli._scores import Table, score_table, verdict_table
from learning_control.dynamics.evaluation import Evaluation, evaluate
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.dynamics.parameters import Estimate, Parameters
from learning_control.dynamics.verdict import Verdict
from learning_control.logs.log import Log
from learning_control.plots import evaluation as plots
from learning_control.storage.overwriting import OutputGuard
from learning_control.studies.report import Report

_MOST_DRAWN_LOGS = 6


def write_page(
    report: Report,
    verdict: Verdict,
    tables: Sequence[tuple[str, Table]],
    evaluation: Evaluation,
    notes: Sequence[str],
) -> dict[str, Any]:
    """The verdict, the `tables` under their captions, and the figures. Returns the files' names."""
    model, whole = evaluation.model, evaluation.whole
    with redirect_stdout(io.StringIO()):  # the terminal gets less, and the verdict last
        report.line(f"Verdict: {verdict.summary}.")
        report.table(*verdict_table(verdict))
        for advice in verdict.advice:
            report.line(f"Next: {advice}")
        for note in notes:
            report.line(f"Note: {note}.")
        for caption, table in tables:
            report.line(caption)
            report.table(*table)

        caption = "What each feedforward leaves to the feedback."
        report.figure("feedforwards", plots.feedforwards(whole, model.names), caption)
        for number, log in enumerate(evaluation.logs[:_MOST_DRAWN_LOGS], start=1):
            name = "torques" if number == 1 else f"torques_{number}"
            report.figure(name, plots.torques(log, model.names), f"{log.source}, with ±2σ.")
        if len(evaluation.logs) > _MOST_DRAWN_LOGS:
            report.line(f"Only the first {_MOST_DRAWN_LOGS} logs are drawn over time.")
        report.figure(
            "errors", plots.errors(whole, model.names), "Error against each joint's speed."
        )

        if model.summary["structure"] != "classic":
            parameters = model.parameters()
            caption = "The model's friction in steady motion, and the log's torque less all else."
            report.figure("friction", plots.friction(whole, model, parameters), caption)
            caption = "A link is all that its joint moves. A log fixes many values only in sums."
            report.figure("parameters", plots.before_and_after(parameters), caption)
            report.line("Before → after ± σ, in SI units. A question mark means not determined.")
            report.table(*_parameter_table(parameters))
    return report.write()


def write_fit_page(
    folder: Path,
    title: str,
    guard: OutputGuard,
    model: InverseDynamics,
    logs: Sequence[Log],
    verdict: Verdict,
) -> dict[str, Any]:
    """The same page for a model and the `logs` that it was just fitted to."""
    tables = [("On held-out motion:", score_table(model.summary["held_out"]))]
    notes = [*model.summary["notes"], "the figures show the model's own log, which flatters it"]
    evaluation = evaluate(model, logs, check=False)
    return write_page(Report(folder, title, guard), verdict, tables, evaluation, notes)


def _parameter_table(parameters: Parameters) -> Table:
    def cell(one: Estimate) -> str:
        mark = "" if one.determined else " ?"
        return f"{one.prior:.3g} → {one.value:.3g} ± {one.deviation:.2g}{mark}"

    rows = []
    for name, joint in parameters.joints.items():
        mass = [parameters.links[name].mass] if parameters.links else []
        rows.append([name, *map(cell, (*mass, joint.coulomb, joint.viscous, joint.armature))])
    link = ["its link's mass"] if parameters.links else []
    return ("joint", *link, "Coulomb friction", "viscous friction", "armature"), rows
