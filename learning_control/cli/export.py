"""learning-control export"""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.cli._scores import print_notes
from learning_control.terminal import print_table, printable

_COLUMNS = {
    "original": "the URDF as it was",
    "model": "the model",
    "without_residual": "without its residual",
    "file": "this file",
}


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit wrote.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="ROBOT.urdf, ROBOT.xml for MJCF, or NAME.yaml.")
    ],
    urdf: Annotated[
        Optional[Path], typer.Option(help="The URDF to start from; by default the model's own.")
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a model as a URDF, an MJCF, or a YAML of its parameters with their deviations.

    Example: learning-control export arm.npz -o fitted.urdf
    """
    import numpy as np

    from learning_control.dynamics import InverseDynamics, export_model
    from learning_control.storage.overwriting import OutputGuard

    OutputGuard(overwrite, [model_file, urdf]).check(output)
    with results(as_json) as result:
        model = InverseDynamics.load(model_file)
        export = export_model(model, output, urdf)

        if undetermined := [(j, " ".join(own)) for j, own in export.undetermined.items() if own]:
            print("Not determined one by one. These rest on the prior, or act only in sums:")
            print_table(("joint", "parameters of the joint and its link"), undetermined)
        errors = {name: export.errors[name] for name in _COLUMNS if name in export.errors}
        overall = {name: float(np.sqrt(np.mean(each**2))) for name, each in errors.items()}
        if errors:
            print("RMS error in N m, on the log that the model was fitted to:")
            table = np.column_stack([[*errors[name], overall[name]] for name in errors])
            rows = zip((*model.names, "all"), table, strict=True)
            header = ("joint", *(_COLUMNS[name] for name in errors))
            print_table(header, [(name, *(f"{x:.3g}" for x in row)) for name, row in rows])
        print_notes(export.notes)
        print(printable(f"Wrote {output} ({export.format})"))
        result.update(file=output, format=export.format, undetermined=export.undetermined)
        result.update(error=overall, error_by_joint=errors, joints=model.names, notes=export.notes)
