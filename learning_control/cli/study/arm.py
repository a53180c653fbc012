"""`learning-control study arm`: the learned inverse kinematics of a planar arm."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, progress, results
from learning_control.errors import InputError


def command(
    out: OutOption,
    data: Annotated[
        Optional[Path],
        typer.Option(help="A .mat or .npz file of tip positions and their joint angles."),
    ] = None,
    links: Annotated[
        str,
        typer.Option(help="The links' lengths in m, as in 0.4,0.3,0.2; by default three of 1/3."),
    ] = "",
    seed: Annotated[
        int, typer.Option(min=0, help="The seed of the samples and of the initial weights.")
    ] = 0,
    save: Annotated[
        Optional[Path], typer.Option(help="Also write the default model here, for `demo arm`.")
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare a direct inverse with a distal teacher.

    Both learn the inverse kinematics of a planar arm.

    --data holds train_x (rows, 2) in m and train_q (rows, joints) in rad. It may add train_qnet,
    and a forward model in fwd_Weight1 (hidden, joints + 1) and fwd_Weight2 (2, hidden + 1).

    Example: learning-control study arm --out out/arm
    """
    from learning_control.kinematics.inverse_kinematics import FORMAT
    from learning_control.storage import OutputGuard
    from learning_control.studies import Report
    from learning_control.studies.arm import ArmStudy

    guard = OutputGuard(overwrite, [data], "the data")
    with results(as_json) as result:
        report = Report(out, "A direct inverse against a distal teacher", guard)
        if save:
            guard.check(save, FORMAT.describes)
        study = ArmStudy(data, _parse_lengths(links), seed)
        with progress("Training") as on_progress:
            trainings = study.train(on_progress)
        if save:
            trainings["default"].model.save(save)
        study.describe(trainings, report)
        result.update(report.write(), model=save)


def _parse_lengths(text: str) -> list[float]:
    """Read --links, which may hold fractions such as the classic arm's 1/3."""
    from fractions import Fraction

    items = text.strip("[]").replace(",", " ").split()
    try:
        return [float(Fraction(item)) for item in items]
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"cannot read --links {text!r}; write it as 0.4,0.3,0.2") from error
