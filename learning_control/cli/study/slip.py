"""`learning-control study slip`."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results
from learning_control.errors import InputError


def command(
    runs: Annotated[
        Optional[list[Path]],
        typer.Argument(help="Files that `tune` wrote. Without any, the three shipped runs."),
    ] = None,
    out: OutOption = Path("out/slip"),
    evaluation: Annotated[
        Optional[int], typer.Option(help="The one to show, from 1, in place of the best.")
    ] = None,
    speed_change: Annotated[float, typer.Option(help="Disturb its start, in percent.")] = 0.0,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Then open each results view in a window.")
    ] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw saved searches: the results view, the animation, the phase plot and the limit cycles.

    Example: learning-control study slip slip_walk.json --out out/slip --interactive
    """
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.studies.report import Report
    from learning_control.studies.slip import shipped_runs, study_runs, title_of

    if not -90 <= speed_change <= 100:
        raise InputError(f"--speed-change must be from -90 to 100 percent, not {speed_change}")
    if interactive:
        from matplotlib import pyplot

        probe = pyplot.figure()
        has_windows = probe.canvas.required_interactive_framework  # closing takes its canvas
        pyplot.close(probe)
        if not has_windows:
            raise InputError(
                "--interactive needs a display, and Tk or Qt; without them, pick with "
                "--evaluation and --speed-change"
            )
    with results(as_json) as result:
        files = runs or shipped_runs()
        report = Report(out, title_of(files), OutputGuard(overwrite, runs or ()))
        views = study_runs(report, files, evaluation, speed_change)
        result |= report.write()
    if interactive:
        for view in views:
            view.open_window()
        pyplot.show()
