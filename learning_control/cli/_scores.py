"""How `fit` and `evaluate` check logs, and show a model's scores and their verdict."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.dynamics.verdict import Verdict

CheckOption = Annotated[
    bool, typer.Option(help="Refuse a log whose signs, units or joint order contradict physics.")
]
Table = tuple[Sequence[str], list[list[str]]]

_COLUMNS = {
    "torque": "RMS torque, N m",
    "urdf_error": "URDF's error, N m",
    "error": "RMS error, N m",
    "std": "mean σ, N m",
}


def score_table(scores: Mapping[str, Any]) -> Table:
    """For what `Scores.by_joint` returns."""
    return table_of_scores("joint", [*scores["joints"].items(), ("all", scores)])


def table_of_scores(heading: str, scores: Sequence[tuple[str, Mapping[str, Any]]]) -> Table:
    """A row for each name and its scores."""
    keys = [key for key in _COLUMNS if key in scores[0][1]]
    rows = [
        [name, *(f"{one[key]:.3g}" for key in keys), f"{one['coverage']:.1%}"]
        for name, one in scores
    ]
    return (heading, *(_COLUMNS[key] for key in keys), "within ±2σ"), rows


def verdict_table(verdict: "Verdict") -> Table:
    rows = [
        [joint, verdict.status(joint), "; ".join(finding.reason for finding in findings)]
        for joint, findings in verdict.findings.items()
    ]
    return ("joint", "verdict", "" if verdict.trusted else "why"), rows


def print_scores(scores: Mapping[str, Any]) -> None:
    print_table(*score_table(scores))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(f"Note: {note}."))


def print_verdict(verdict: "Verdict") -> None:
    print(f"\nVerdict: {verdict.summary}.")
    if not verdict.trusted:
        print_table(*verdict_table(verdict))
    for advice in verdict.advice:
        print(printable(f"Next: {advice}"))
