"""The options that say how to read a log, declared once for every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional, TypeAlias

import typer

from learning_control.terminal import printable

if TYPE_CHECKING:
    from learning_control.logs.log import Log

LogReader: TypeAlias = Callable[[Path], "Log"]

_OPTIONS: dict[str, tuple[type, str, str]] = {
    "topic": (str, "NAME", "Topic of a bag or export, or variable of a .mat or .npz file."),
    "joints": (str, "A,B", "Joints to keep, in this order."),
    "names": (str, "A,B", "Names for the file's joints, in its order."),
    "layout": (str, "COLUMNS", "Columns from the left, as in time,position:6,skip:6,effort:6."),
    "ignore": (str, "WHAT", "Leave out velocity or acceleration, so that it is derived."),
    "effort_scale": (str, "K,K", "N m per unit of effort (such as A): one, or one per joint."),
    "degrees": (bool, "", "Unit of angles, where the file names none."),
    "time_unit": (str, "UNIT", "s, ms, us or ns, where the file does not show it."),
    "rate": (float, "HZ", "Rows a second, in place of the file's time."),
    "rows": (str, "FIRST:END", "Rows to keep, counted from 0."),
    "seconds": (str, "FROM:TO", "Seconds to keep, counted from the first row."),
}


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, in place of its parameter `read`.

    @reads_logs
    def command(files: list[Path], read: LogReader, as_json: JsonOption = False) -> None:
        logs = [read(file) for file in files]
    """

    @functools.wraps(command)
    def with_reader(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _OPTIONS}
        doubts: list[str] = []
        command(read=functools.partial(_read, doubts=doubts, **options), **arguments)
        for doubt in doubts:  # a command that cannot bear them has refused by now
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


def _read(path: Path, doubts: list[str], **options: Any) -> "Log":
    from learning_control.logs.reading import read_log

    log = read_log(path, **options)
    for note in log.notes:
        typer.echo(printable(f"{path}: {note}"), err=True)
    doubts += [f"{path}: {doubt}" for doubt in log.doubts]
    return log
