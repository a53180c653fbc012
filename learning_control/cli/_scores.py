"""How `fit` and `evaluate` check logs and print a model's scores."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

from learning_control.terminal import print_table, printable

CheckOption = Annotated[
    bool, typer.Option(help="Refuse a log whose signs, units or joint order contradict physics.")
]

_HEADER = ("joint", "RMS torque, N m", "RMS error, N m", "mean σ, N m", "within ±2σ")


def score_table(scores: Mapping[str, Any]) -> tuple[tuple[str, ...], list[list[str]]]:
    """The header and rows for what `Scores.by_joint` returns."""
    rows = [
        [name, *(f"{one[key]:.3g}" for key in ("torque", "error", "std")), f"{one['coverage']:.1%}"]
        for name, one in (*scores["joints"].items(), ("all", scores))
    ]
    return _HEADER, rows


def print_scores(scores: Mapping[str, Any]) -> None:
    print_table(*score_table(scores))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(f"Note: {note}."))


def print_excitation(reasons: Mapping[str, str]) -> None:
    for name, reason in reasons.items():
        print(printable(f"Too little excited: {name}; {reason}."))
