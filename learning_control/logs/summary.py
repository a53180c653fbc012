"""What was read from a file, in figures and in one line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.cleaning import clean, usual_step
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

_JOINTS_SHOWN = 12  # two arms, and still one line
_TIMED_ROWS = 100_000  # of a long log, which are enough to show its rate


def file_of(log: Log) -> str:
    """The log's source without its episode."""
    return log.source.removesuffix(f", episode {log.episode}")


def rate_of(log: Log) -> float | None:
    """Rows a second at the usual step; None without a time that advances."""
    if log.time is None or not np.diff(log.time[:_TIMED_ROWS]).any():
        return None
    return 1 / usual_step(log.time[:_TIMED_ROWS])


def span_of(log: Log) -> float | None:
    """Seconds from the earliest row to the latest."""
    return None if log.time is None else float(np.ptp(log.time))


def one_line(episodes: Sequence[Log]) -> str:
    """Describe the logs of one file in a line.

    For example: "run.csv: 1,500 rows at 100 Hz, 15 s; position, effort of 2 joints: hip, knee".
    """
    first = episodes[0]
    rows = sum(map(len, episodes))
    if len(episodes) == 1:
        size = f"{first.source}: {rows:,} rows"
    else:
        size = f"{file_of(first)}: {len(episodes)} episodes, {rows:,} rows"
    rate = rate_of(first)
    seconds = sum(span_of(log) or 0 for log in episodes)
    timing = "without time" if rate is None else f"at {rate:.4g} Hz, {seconds:.4g} s"
    joints = "1 joint" if len(first.names) == 1 else f"{len(first.names)} joints"
    names = listing(first.names, _JOINTS_SHOWN)
    return f"{size} {timing}; {', '.join(first.signals)} of {joints}: {names}"


def facts(log: Log) -> dict[str, Any]:
    """All that `inspect` shows. `repairs` counts what would be mended, or says why not."""
    repairs: dict[str, int] | str
    try:
        repairs = {} if log.time is None else clean(log)[1].counts()
    except InputError as error:
        repairs = str(error).removeprefix(f"{log.source}: ")
    return {
        "file": file_of(log),
        "format": log.format,
        "episode": log.episode,
        "rows": len(log),
        "rate": rate_of(log),
        "seconds": span_of(log),
        "joints": log.names,
        "quantities": list(log.signals),
        "columns": [column._asdict() for column in log.columns],
        "repairs": repairs,
        "notes": log.notes,
        "doubts": log.doubts,
    }
