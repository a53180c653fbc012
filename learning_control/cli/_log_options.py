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

from learning_control.storage.atomic import PathLike
from learning_control.terminal import printable

if TYPE_CHECKING:
    from learning_control.logs.log import Log

LOG_HELP = "Bags, tables, matrix files or datasets; or a file for each quantity."

_OPTIONS: dict[str, tuple[type, str, str]] = {
    "topic": (str, "NAME", "Topic of a bag or export, variable of a matrix file, or sheet."),
    "joints": (str, "A,B", "Joints to keep, in this order."),
    "names": (str, "A,B", "Names for the file's joints, in its order."),
    "layout": (str, "COLUMNS", "Columns from the left, as in time,position:6,skip:6,effort:6."),
    "columns": (str, "WHAT=NAME", "Columns by name, as in 'position=enc*,effort=load*,skip=temp'."),
    "episodes": (str, "N,FIRST:END", "Episodes to keep, by the file's own numbers."),
    "ignore": (str, "WHAT", "Leave out velocity or acceleration, so that it is derived."),
    "effort_scale": (str, "K,K", "N m per unit of effort (such as A): one, or one per joint."),
    "degrees": (bool, "", "Unit of angles, where the file names none."),
    "units": (str, "JOINT=UNIT", "Unit of some joints' positions, as in rail=mm."),
    "time_unit": (str, "UNIT", "s, ms, us or ns, where the file does not show it."),
    "rate": (float, "HZ", "Rows a second, in place of the file's time."),
    "rows": (str, "FIRST:END", "Rows to keep, counted from 0."),
    "seconds": (str, "FROM:TO", "Seconds to keep, counted from the first row."),
}


class LogReader:
    """Reads logs with the user's options, and prints what it read and what it decided."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.doubts: list[str] = []

    def __call__(self, paths: Sequence[Path]) -> list["Log"]:
        """A log for each episode of each run in these files."""
        return [log for episodes in self.by_file(paths) for log in episodes]

    def by_file(self, paths: Sequence[Path]) -> list[list["Log"]]:
        """The same, with the episodes of each run together."""
        from learning_control.logs.reading import read_logs
        from learning_control.logs.summary import file_of

        runs = groupby(read_logs(paths, **self.options), key=file_of)
        return [self._announced(list(episodes)) for _, episodes in runs]

    def one(self, path: PathLike) -> "Log":
        """One run as one log, with its episodes one after the other.

        It is announced on stderr, since a classic study's output begins with its classic lines.
        """
        from learning_control.logs.reading import read_log

        with redirect_stdout(sys.stderr):
            return self._announced([read_log(path, **self.options)])[0]

    def _announced(self, episodes: list["Log"]) -> list["Log"]:
        from learning_control.logs.summary import file_of, one_line

        print(printable(one_line(episodes)))
        for note in dict.fromkeys(note for log in episodes for note in log.notes):
            print(printable(f"  {note}"))
        doubtful = next((log for log in episodes if log.doubts), episodes[0])
        self.doubts += [f"{file_of(doubtful)}: {doubt}" for doubt in doubtful.doubts]
        return episodes


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, in place of its parameter `read`.

    @reads_logs
    def command(files: list[Path], read: LogReader, as_json: JsonOption = False) -> None:
        logs = read(files)
    """

    @functools.wraps(command)
    def with_reader(**arguments: Any) -> None:
        reader = LogReader({name: arguments.pop(name) for name in _OPTIONS})
        command(read=reader, **arguments)
        for doubt in reader.doubts:  # a command that cannot bear them has refused by now
            typer.echo(printable(f"warning: {doubt}"), err=True)

    own = [one for one in inspect.signature(command).parameters.values() if one.name != "read"]
    parameters = [*own, *map(_parameter, _OPTIONS)]
    with_reader.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_reader.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_reader


def _parameter(name: str) -> inspect.Parameter:
    kind, metavar, text = _OPTIONS[name]
    flag = "--degrees/--radians" if name == "degrees" else f"--{name.replace('_', '-')}"
    option = typer.Option(flag, metavar=metavar or None, help=text, show_default=False)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[Optional[kind], option],
    )
