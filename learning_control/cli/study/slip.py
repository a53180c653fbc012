"""`learning-control study slip`: the figures of saved searches for gaits."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, results
from learning_control.errors import InputError

# In percent. At -100 the walker would stand still, and doubling its speed upsets any gait.
_LOWEST_SPEED_CHANGE = -90
_HIGHEST_SPEED_CHANGE = 100


def command(
    runs: Annotated[
        Optional[list[Path]],
        typer.Argument(help="Files that `tune` wrote; by default the three shipped runs."),
    ] = None,
    out: OutOption = Path("out/slip"),
    evaluation: Annotated[
        Optional[int],
        typer.Option(help="The evaluation to show, counted from 1; by default the best."),
    ] = None,
    speed_change: Annotated[
        float, typer.Option(help="Change its initial speed by this many percent.")
    ] = 0.0,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Also open each run's results in a window.")
    ] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw saved searches for a walker's gait.

    Each gets a view of its results, an animation, a phase plot and its limit cycles. A run of
    another `tune` command gets a page on its search.

    Example: learning-control study slip slip_walk.json --out out/slip --interactive
    """
    from learning_control.storage import OutputGuard
    from learning_control.studies import Report
    from learning_control.studies.slip import shipped_runs, study_runs, title_of

    if not _LOWEST_SPEED_CHANGE <= speed_change <= _HIGHEST_SPEED_CHANGE:
        raise InputError(
            f"--speed-change must be from {_LOWEST_SPEED_CHANGE} to {_HIGHEST_SPEED_CHANGE} "
            f"percent, not {speed_change}"
        )
    if interactive and not _can_open_windows():
        raise InputError(
            "--interactive needs a display, and Tk or Qt; without them, pick with "
            "--evaluation and --speed-change"
        )

    with results(as_json) as result:
        files = runs or shipped_runs()
        report = Report(out, title_of(files), OutputGuard(overwrite, runs or ()))
        views = study_runs(report, files, evaluation, speed_change)
        result.update(report.write())
    if interactive:
        from matplotlib import pyplot

        for view in views:
            view.open_window()
        pyplot.show()


def _can_open_windows() -> bool:
    """Whether Matplotlib finds a backend with windows, which it looks for at the first figure."""
    from matplotlib import pyplot

    figure = pyplot.figure()
    is_interactive = figure.canvas.required_interactive_framework is not None
    pyplot.close(figure)
    return is_interactive
