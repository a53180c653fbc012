"""What was read from a file, in figures and in one line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.cleaning import clean, usual_step
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

_JOINTS_SHOWN = 12


def file_of(log: Log) -> str:
    """The log's source without its episode."""
    return log.source.removesuffix(f", episode {log.episode}")


def rate_of(log: Log) -> float | None:
    """Rows a second at the usual step; None without a time that advances."""
    if log.time is None or not np.diff(log.time[:100_000]).any():
        return None
    return 1 / usual_step(log.time[:100_000])


def span_of(log: Log) -> float | None:
    """Seconds from the earliest row to the latest."""
    return None if log.time is None else float(np.ptp(log.time))


def one_line(episodes: Sequence[Log]) -> str:
    """As in "run.csv: 1,500 rows at 100 Hz, 15 s; position, effort of 2 joints: hip, knee"."""
    first, rows = episodes[0], sum(map(len, episodes))
    size = f"{rows:,} rows" if len(episodes) == 1 else f"{len(episodes)} episodes, {rows:,} rows"
    rate, span = rate_of(first), sum(span_of(log) or 0 for log in episodes)
    timing = "without time" if rate is None else f"at {rate:.4g} Hz, {span:.4g} s"
    joints = "1 joint" if len(first.names) == 1 else f"{len(first.names)} joints"
    source = first.source if len(episodes) == 1 else file_of(first)
    return (
        f"{source}: {size} {timing}; {', '.join(first.signals)} of {joints}: "
        f"{listing(first.names, _JOINTS_SHOWN)}"
    )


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
