"""`learning-control correct`: the commands that make a servo-driven arm follow a trajectory."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import CsvOutputOption, JsonOption, OverwriteOption, results
from learning_control.errors import InputError
from learning_control.terminal import printable


@reads_logs
def command(
    model_file: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A file that `fit --servo` wrote.")
    ],
    trajectory_file: Annotated[
        Path,
        typer.Argument(metavar="TRAJECTORY", help="Times and positions, in any format of log."),
    ],
    output: CsvOutputOption,
    reader: LogReader,
    limit: Annotated[
        Optional[float],
        typer.Option(
            help="The largest correction, in the trajectory's unit; by default twice the largest "
            "error in the log that the model was fitted to."
        ),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Correct a trajectory for an arm that takes positions.

    Such an arm lags and sags behind its commands. Given the corrected trajectory, it follows the
    original one.

    Example: learning-control correct servo.npz weld.csv -o weld_corrected.csv
    """
    from learning_control.logs import write_csv
    from learning_control.servo import ServoModel, corrected_trajectory
    from learning_control.storage import OutputGuard

    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the corrected trajectory is a table; end its name with .csv")
    OutputGuard(overwrite, [model_file, trajectory_file]).check(output)

    with results(as_json) as result:
        model = ServoModel.load(model_file)
        episodes = reader.read([trajectory_file])
        if len(episodes) > 1:
            raise InputError(f"{trajectory_file}: holds several episodes; pick one with --episodes")
        trajectory = episodes[0]
        corrected = corrected_trajectory(model, trajectory, limit)
        reader.doubts.clear()  # The trajectory is in the model's unit, whichever that is.
        write_csv(corrected, output)

        uncorrected = []
        if trajectory.is_named:
            uncorrected = [name for name in trajectory.names if name not in model.names]
        if uncorrected:
            print(printable(f"Not in the model, and so not corrected: {', '.join(uncorrected)}"))
        print(printable(f"Wrote {output}: {len(corrected):,} points"))
        result.update(file=output, points=len(corrected), uncorrected=uncorrected)
