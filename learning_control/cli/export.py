"""`learning-control export`: a fitted model in a format that other tools read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, OverwriteOption, print_notes, results
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.arrays import Array

# The heading of each model whose error an export may report, in the order of the columns.
_ERROR_HEADINGS = {
    "original": "the URDF as it was",
    "model": "the model",
    "without_residual": "without its residual",
    "file": "this file",
}


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `fit` wrote.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The file to write: NAME.urdf, NAME.xml for MJCF, or NAME.yaml."
        ),
    ],
    urdf: Annotated[
        Optional[Path],
        typer.Option(help="The URDF to put the fitted values in; by default the model's own."),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a model as a URDF, an MJCF or a YAML file.

    The YAML file lists each parameter with its standard deviation.

    Example: learning-control export arm.npz -o fitted.urdf
    """
    import numpy as np

    from learning_control.dynamics import InverseDynamics, export_model
    from learning_control.storage import OutputGuard

    OutputGuard(overwrite, [model_file, urdf]).check(output)
    with results(as_json) as result:
        model = InverseDynamics.load(model_file)
        export = export_model(model, output, urdf)
        joint_errors = {key: export.errors[key] for key in _ERROR_HEADINGS if key in export.errors}
        overall_errors = {
            key: float(np.sqrt(np.mean(errors**2))) for key, errors in joint_errors.items()
        }

        _print_undetermined(export.undetermined)
        if joint_errors:
            _print_errors(model.names, joint_errors, overall_errors)
        print_notes(export.notes)
        print(printable(f"Wrote {output} ({export.format})"))
        result.update(
            file=output,
            format=export.format,
            undetermined=export.undetermined,
            error=overall_errors,
            error_by_joint=joint_errors,
            joints=model.names,
            notes=export.notes,
        )


def _print_undetermined(parameters_by_joint: Mapping[str, Sequence[str]]) -> None:
    rows = [(joint, " ".join(names)) for joint, names in parameters_by_joint.items() if names]
    if rows:
        print("Not determined one by one. These rest on the prior, or act only in sums:")
        print_table(["joint", "parameters of the joint and its link"], rows)


def _print_errors(
    joints: Sequence[str], joint_errors: Mapping[str, "Array"], overall_errors: Mapping[str, float]
) -> None:
    """Print a column for each model, with a row for each joint and one for all of them."""
    rows = []
    for index, joint in enumerate(joints):
        rows.append([joint, *(f"{errors[index]:.3g}" for errors in joint_errors.values())])
    rows.append(["all", *(f"{error:.3g}" for error in overall_errors.values())])
    print("RMS error in N m, on the log that the model was fitted to:")
    print_table(["joint", *(_ERROR_HEADINGS[key] for key in joint_errors)], rows)
