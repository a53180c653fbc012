"""How the `tune` commands resume a run, show its progress and report its result."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from learning_control.cli._output import progress
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.tuning import Optimizer, SearchTrial, UserFunction


def resume_for_function(
    optimizer: "Optimizer", function: "UserFunction", file: Path, is_same_function: bool
) -> None:
    """Take up the run in `file` if it is this function's, or if the user says that it is."""
    fingerprint = function.fingerprint(file)
    optimizer.fingerprint = "" if is_same_function else fingerprint  # an empty one matches any
    optimizer.resume(file)
    optimizer.fingerprint = fingerprint


def run_with_progress(
    optimizer: "Optimizer", trials: Iterable["SearchTrial"], file: Path, total: int
) -> None:
    """Run a search by taking its `trials`, of which it is to have `total` with those in `file`."""
    resumed = len(optimizer.evaluations)
    if resumed:
        print(printable(f"{file} holds {resumed} evaluations already"))
    with progress("tune") as report:
        for count, _ in enumerate(trials, start=resumed + 1):
            best = optimizer.best
            report(f"best {best.value:.4g}" if best else "no value yet", count / total)


def summarise(optimizer: "Optimizer", file: Path) -> dict[str, Any]:
    """Print the best point of the run that is saved in `file`, and return what --json gives."""
    from learning_control.tuning.space import as_text

    evaluations, best = optimizer.evaluations, optimizer.best
    errors = [trial.error for trial in evaluations if trial.error]
    violations = sum(trial.broke_constraint for trial in evaluations)
    if best is None and violations:
        raise InputError(f"{file}: no evaluation kept the constraint; go on with more of them")
    if best is None:
        raise InputError(
            f"{file}: every evaluation failed ({errors[0]}); mend that, then delete the file"
        )
    number = evaluations.index(best) + 1
    print(printable(f"Best: {best.value:.6g}, at evaluation {number} of {len(evaluations)}"))
    rows = [(name, as_text(value)) for name, value in best.point.items()]
    print_table(["Parameter", "Value"], rows)
    if errors:
        print(printable(f"{len(errors)} failed; the first with {errors[0]}"))
    if violations:
        print(f"{violations} broke the constraint")
    print(printable(f"Saved in {file}"))
    return {
        "best": best.point,
        "value": best.value,
        "evaluations": len(evaluations),
        "failed": len(errors),
        "broke_constraint": violations,
        "file": file,
    }
