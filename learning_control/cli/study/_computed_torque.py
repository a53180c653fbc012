"""The command that `study lwr` and `study gpr` both are."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results
from learning_control.errors import choose


def command_for(method: str, name: str) -> Callable[..., None]:
    def command(
        out: OutOption,
        read: LogReader,
        data: Annotated[Optional[Path], typer.Option(help="Training log; by default ours.")] = None,
        trajectory: Annotated[
            Optional[Path], typer.Option(help="Motion to track; by default the circle.")
        ] = None,
        options_for: Annotated[
            str, typer.Option(help="The reading options are for: data, trajectory or both.")
        ] = "both",
        overwrite: OverwriteOption = False,
        as_json: JsonOption = False,
    ) -> None:
        from learning_control.logs.reading import read_log
        from learning_control.storage.overwriting import OutputGuard
        from learning_control.studies.computed_torque import study

        files = {"data": data, "trajectory": trajectory}
        choose(options_for, [*files, "both"], "--options-for")
        readers = [
            read.one if path and options_for in (name, "both") else read_log
            for name, path in files.items()
        ]
        with results(as_json) as result:
            guard = OutputGuard(overwrite, [data, trajectory])
            result.update(study(method, out, data, trajectory, guard, *readers))

    command.__doc__ = (
        f"Learn the pendulum's torques by {name}.\n\n"
        f"Example: learning-control study {method} --out out/{method}"
    )
    return reads_logs(command)
