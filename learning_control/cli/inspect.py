"""`learning-control inspect`: how a log is understood, column by column."""

from collections.abc import Mapping, Sequence
from typing import Any

from learning_control.cli._log_options import LogReader, LogsArgument, reads_logs
from learning_control.cli._output import JsonOption, results
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

_ASSUMED_UNITS = {
    "position": "rad or m",
    "velocity": "rad/s or m/s",
    "acceleration": "rad/s² or m/s²",
    "effort": "N m or N",
    "command": "rad or m",
}


@reads_logs
def command(files: LogsArgument, reader: LogReader, as_json: JsonOption = False) -> None:
    """Show how each column of a log is read, or why it is not.

    Example: learning-control inspect run.csv --columns 'effort=load*'
    """
    from learning_control.logs.reading import read_columns
    from learning_control.logs.summary import facts

    with results(as_json) as result:
        try:
            runs = reader.read_runs(files)
        except InputError:
            # Seeing the columns helps the user to write the option that the error asks for.
            _print_columns([column._asdict() for column in read_columns(files, **reader.options)])
            raise
        result["logs"] = []
        for run in runs:
            episodes = [facts(log) for log in run]
            result["logs"] += episodes
            first = episodes[0]  # All episodes of a run have the same columns.
            print()
            print(printable(f"{first['file']}: {first['format']}"))
            _print_columns(first["columns"])
            _print_episodes(episodes)


def _print_columns(columns: Sequence[Mapping[str, Any]]) -> None:
    rows = [
        [column["name"], column["quantity"] or "ignored", column["joint"], _remark(column)]
        for column in columns
    ]
    print_table(["Column", "Read as", "Joint", "Unit, or why not"], rows)


def _remark(column: Mapping[str, Any]) -> str:
    """Why the column is ignored, or else its unit."""
    if column["reason"]:
        return column["reason"]
    if column["unit"]:
        return column["unit"]
    if column["quantity"] in _ASSUMED_UNITS:
        return f"{_ASSUMED_UNITS[column['quantity']]}, assumed"
    return ""


def _print_episodes(episodes: Sequence[Mapping[str, Any]]) -> None:
    if len(episodes) == 1:
        print(printable(f"To mend: {_repairs_text(episodes[0]['repairs'])}"))
        return
    rows = []
    for episode in episodes:
        seconds = episode["seconds"] or 0  # None for a log without time
        repairs = _repairs_text(episode["repairs"])
        rows.append([episode["episode"], f"{episode['rows']:,}", f"{seconds:.4g}", repairs])
    print_table(["Episode", "Rows", "Seconds", "To mend"], rows)


def _repairs_text(repairs: Mapping[str, int] | str) -> str:
    """Describe the count of each repair, or pass on the reason why the log cannot be repaired."""
    from learning_control.logs import Repairs

    if isinstance(repairs, str):
        return repairs
    return str(Repairs(**repairs)) if repairs else "nothing"
