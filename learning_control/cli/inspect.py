"""learning-control inspect"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from learning_control.cli._log_options import LOG_HELP, LogReader, reads_logs
from learning_control.cli._output import JsonOption, results
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

_SI_UNITS = {
    "position": "rad or m",
    "velocity": "rad/s or m/s",
    "acceleration": "rad/s² or m/s²",
    "effort": "N m or N",
    "command": "rad or m",
}


@reads_logs
def command(
    files: Annotated[list[Path], typer.Argument(metavar="LOG...", help=LOG_HELP)],
    read: LogReader,
    as_json: JsonOption = False,
) -> None:
    """Show what each column of a log becomes, or why it is ignored.

    Example: learning-control inspect run.csv --columns 'effort=load*'
    """
    from learning_control.logs.reading import read_columns
    from learning_control.logs.summary import facts

    with results(as_json) as result:
        result["logs"] = []
        try:
            runs = read.by_file(files)
        except InputError:  # the columns help to choose the option that the message asks for
            _print_columns([one._asdict() for one in read_columns(files, **read.options)])
            raise
        for episodes in runs:
            found = [facts(log) for log in episodes]
            result["logs"] += found
            print()
            print(printable(f"{found[0]['file']}: {found[0]['format']}"))
            _print_columns(found[0]["columns"])
            _print_episodes(found)


def _print_columns(columns: Sequence[dict[str, Any]]) -> None:
    rows = []
    for column in columns:
        quantity = column["quantity"]
        assumed = f"{_SI_UNITS[quantity]}, assumed" if quantity in _SI_UNITS else ""
        remark = column["reason"] or column["unit"] or assumed
        rows.append([column["name"], quantity or "ignored", column["joint"], remark])
    print_table(["Column", "Read as", "Joint", "Unit, or why not"], rows)


def _print_episodes(episodes: Sequence[dict[str, Any]]) -> None:
    if len(episodes) == 1:
        print(printable(f"To mend: {_repairs(episodes[0])}"))
    else:
        rows = [
            (log["episode"], f"{log['rows']:,}", f"{log['seconds'] or 0:.4g}", _repairs(log))
            for log in episodes
        ]
        print_table(["Episode", "Rows", "Seconds", "To mend"], rows)


def _repairs(log: dict[str, Any]) -> str:
    if isinstance(log["repairs"], str):
        return log["repairs"]
    counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in log["repairs"].items()]
    return ", ".join(counts) or "nothing"
