"""What `fit` and `evaluate` share: the tables of a model's scores, and of its verdict."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from learning_control.terminal import TextTable, print_table, printable

if TYPE_CHECKING:
    from learning_control.dynamics import Verdict

CheckOption = Annotated[
    bool, typer.Option(help="Refuse a log whose signs, units or joint order contradict physics.")
]

_HEADINGS = {
    "torque": "RMS torque, N m",
    "urdf_error": "URDF's error, N m",
    "error": "RMS error, N m",
    "std": "mean σ, N m",
}


def score_table(
    row_heading: str, named_scores: Sequence[tuple[str, Mapping[str, Any]]]
) -> TextTable:
    """Tabulate a model's scores.

    Args:
        row_heading: What a row stands for, such as "joint" or "log".
        named_scores: The name and the scores of each row. All have the same keys.
    """
    _, first_scores = named_scores[0]
    keys = [key for key in _HEADINGS if key in first_scores]
    header = [row_heading, *(_HEADINGS[key] for key in keys), "within ±2σ"]
    rows = []
    for name, scores in named_scores:
        torques = [f"{scores[key]:.3g}" for key in keys]
        rows.append([name, *torques, f"{scores['coverage']:.1%}"])
    return header, rows


def joint_score_table(scores: Mapping[str, Any]) -> TextTable:
    """Tabulate what `Scores.by_joint` returns: a row for each joint, and one for all of them."""
    return score_table("joint", [*scores["joints"].items(), ("all", scores)])


def verdict_table(verdict: "Verdict") -> TextTable:
    """Tabulate whether each joint's model can be trusted, and why not."""
    rows = []
    for joint, findings in verdict.findings.items():
        reasons = "; ".join(finding.reason for finding in findings)
        rows.append([joint, verdict.status(joint), reasons])
    return ["joint", "verdict", "" if verdict.trusted else "why"], rows


def print_verdict(verdict: "Verdict") -> None:
    """Print the verdict in a line, the table if a joint is not trusted, and what to do next."""
    print(f"\nVerdict: {verdict.summary}.")
    if not verdict.trusted:
        print_table(*verdict_table(verdict))
    for advice in verdict.advice:
        print(printable(f"Next: {advice}"))
