"""The options that say how to read a log, declared once for every command that reads one."""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

import typer

from learning_control.terminal import printable

if TYPE_CHECKING:
    from learning_control.logs import Log
    from learning_control.storage.atomic import PathLike

LogsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="LOG...",
        help="ROS bags, tables, matrix files or datasets. A run may have a file for each quantity.",
    ),
]


def _option(kind: type, flag: str, metavar: str | None, help_text: str) -> Any:
    """The annotation that declares an option to Typer. Its value is None unless it is given."""
    declaration = typer.Option(flag, metavar=metavar, help=help_text, show_default=False)
    return Annotated[Optional[kind], declaration]


# The keys are the keywords of `read_log`.
_READING_OPTIONS = {
    "topic": _option(
        str, "--topic", "NAME", "A bag's topic, a matrix file's variable or struct, or the sheet."
    ),
    "joints": _option(str, "--joints", "A,B", "The joints to keep, in this order."),
    "names": _option(str, "--names", "A,B", "New names for the file's joints, in its order."),
    "layout": _option(
        str,
        "--layout",
        "COLUMNS",
        "What the columns hold, from the left, as in time,position:6,skip:6,effort:6.",
    ),
    "columns": _option(
        str,
        "--columns",
        "WHAT=NAME",
        "What the columns hold, by name, as in 'position=enc*,effort=load*,skip=temp'.",
    ),
    "episodes": _option(
        str, "--episodes", "N,FIRST:END", "The episodes to keep, by the file's own numbers."
    ),
    "ignore": _option(
        str, "--ignore", "WHAT", "Derive the velocity or acceleration instead of reading it."
    ),
    "effort_scale": _option(
        str,
        "--effort-scale",
        "K,K",
        "N m for each unit of effort, such as an ampere: one factor, or one for each joint.",
    ),
    "degrees": _option(
        bool, "--degrees/--radians", None, "The unit of angles, if the file names none."
    ),
    "units": _option(
        str, "--units", "JOINT=UNIT", "The unit of some joints' positions, as in rail=mm."
    ),
    "time_unit": _option(
        str, "--time-unit", "UNIT", "s, ms, us or ns, if the file does not show which."
    ),
    "rate": _option(float, "--rate", "HZ", "Rows per second, to use instead of the file's time."),
    "rows": _option(str, "--rows", "FIRST:END", "The rows to keep, counted from 0."),
    "seconds": _option(
        str, "--seconds", "FROM:TO", "The seconds to keep, counted from the first row."
    ),
}
_READING_HELP = "The options from --topic on say how to read a log. Most files need none of them."


class LogReader:
    """Reads logs with the user's options, and prints what it read and what it decided.

    Attributes:
        options: The keywords for `read_log`, with None for each option that was not given.
        doubts: What may be wrong with the units of the logs read so far. These are printed as
            warnings when the command ends, so a command to which units do not matter clears them.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.doubts: list[str] = []

    def read(self, paths: Sequence[Path]) -> list["Log"]:
        """Return a log for each episode of each run in these files."""
        return [episode for run in self.read_runs(paths) for episode in run]

    def read_runs(self, paths: Sequence[Path]) -> list[list["Log"]]:
        """Return the runs in these files, each as the list of its episodes."""
        from learning_control.logs import read_logs
        from learning_control.logs.summary import file_of

        logs = read_logs(paths, **self.options)
        runs = [list(episodes) for _, episodes in groupby(logs, key=file_of)]
        for run in runs:
            self._describe(run)
        return runs

    def read_joined(self, path: "PathLike") -> "Log":
        """Return one run as one log, with its episodes one after the other.

        It is described on stderr, since the classic studies that use this print fixed lines first.
        """
        from learning_control.logs import read_log

        log = read_log(path, **self.options)
        with redirect_stdout(sys.stderr):
            self._describe([log])
        return log

    def _describe(self, episodes: Sequence["Log"]) -> None:
        """Print a run's summary and its distinct notes, and keep its doubts for later."""
        from learning_control.logs.summary import file_of, one_line

        print(printable(one_line(episodes)))
        for note in dict.fromkeys(note for log in episodes for note in log.notes):
            print(printable(f"  {note}"))
        for log in episodes:
            if log.doubts:
                self.doubts += [f"{file_of(log)}: {doubt}" for doubt in log.doubts]
                break  # The other episodes of the file would repeat them.


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, in place of its parameter `reader`.

    Typer has no groups of options. It finds a command's options in its signature, so this
    decorator adds them there, and hands their values to the command as one `LogReader`:

        @reads_logs
        def command(files: LogsArgument, reader: LogReader) -> None:
            logs = reader.read(files)
    """

    @functools.wraps(command)
    def with_reader(**arguments: Any) -> None:
        reader = LogReader({name: arguments.pop(name) for name in _READING_OPTIONS})
        command(reader=reader, **arguments)
        # A command whose result depends on the units has refused a doubtful log by now.
        for doubt in reader.doubts:
            print(printable(f"warning: {doubt}"), file=sys.stderr)

    parameters = dict(inspect.signature(command).parameters)
    del parameters["reader"]
    for name, annotation in _READING_OPTIONS.items():
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )
    signature = inspect.Signature(list(parameters.values()))
    with_reader.__signature__ = signature  # type: ignore[attr-defined]
    with_reader.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    with_reader.__doc__ = f"{inspect.getdoc(command)}\n\n{_READING_HELP}"
    return with_reader
