"""learning-control correct"""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.errors import InputError
from learning_control.terminal import printable


@reads_logs
def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `fit --servo`.")],
    file: Annotated[
        Path, typer.Argument(metavar="TRAJECTORY", help="Times and positions, in any log's format.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    read: LogReader,
    limit: Annotated[
        Optional[float],
        typer.Option(help="The largest correction; by default twice the log's largest error."),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Rewrite a trajectory so that an arm that takes positions follows the original.

    Example: learning-control correct servo.npz weld.csv -o weld_corrected.csv
    """
    from learning_control.logs import write_csv
    from learning_control.servo import ServoModel, corrected_trajectory
    from learning_control.storage.overwriting import OutputGuard

    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the corrected trajectory is a table; end its name with .csv")
    OutputGuard(overwrite, [model, file]).check(output)
    with results(as_json) as result:
        servo = ServoModel.load(model)
        plan, *others = read([file])
        if others:
            raise InputError(f"{file}: holds several episodes; pick one with --episodes")
        corrected = corrected_trajectory(servo, plan, limit)
        read.doubts.clear()  # its unit is the model's
        write_csv(corrected, output)
        untouched = [name for name in plan.names if plan.is_named and name not in servo.names]
        result.update(file=output, points=len(corrected), uncorrected=untouched)
        if untouched:
            print(printable(f"Not in the model, and so not corrected: {', '.join(untouched)}"))
        print(printable(f"Wrote {output}: {len(corrected):,} points"))
