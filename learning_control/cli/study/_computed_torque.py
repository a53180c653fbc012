"""The command behind `study lwr` and `study gpr`, which differ only in their method."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results
from learning_control.errors import choose


def make_command(method: str, full_name: str) -> Callable[..., None]:
    """Make the study's command for one method.

    Args:
        method: "lwr" or "gpr", which is also the command's name.
        full_name: What the help calls the method.
    """

    def command(
        out: OutOption,
        reader: LogReader,
        data: Annotated[
            Optional[Path], typer.Option(help="The log to learn from; by default the shipped one.")
        ] = None,
        trajectory: Annotated[
            Optional[Path], typer.Option(help="The motion to track; by default a circle.")
        ] = None,
        options_for: Annotated[
            str,
            typer.Option(help="Which file the reading options are for: data, trajectory or both."),
        ] = "both",
        overwrite: OverwriteOption = False,
        as_json: JsonOption = False,
    ) -> None:
        from learning_control.logs import read_log
        from learning_control.storage import OutputGuard
        from learning_control.studies.computed_torque import study

        choose(options_for, ["data", "trajectory", "both"], "--options-for")
        # The reading options never apply to the shipped files.
        read_data: Callable = read_log
        if data and options_for in ("data", "both"):
            read_data = reader.read_joined
        read_trajectory: Callable = read_log
        if trajectory and options_for in ("trajectory", "both"):
            read_trajectory = reader.read_joined

        guard = OutputGuard(overwrite, [data, trajectory])
        with results(as_json) as result:
            result.update(study(method, out, data, trajectory, guard, read_data, read_trajectory))

    command.__doc__ = (
        f"Learn the pendulum's torques by {method.upper()}.\n\n"
        f"{full_name} gives the feedforward with which the pendulum then tracks a motion.\n\n"
        f"Example: learning-control study {method} --out out/{method}"
    )
    return reads_logs(command)
