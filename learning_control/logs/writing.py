"""Our own CSV: the header `time,position:elbow,...`, then one row for each sample, in SI units.

Version 1 is a plain table that any program opens. A later version must begin with the line
`# learning_control log version N`, by which this one refuses it.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

import numpy as np

from learning_control.logs.log import Log
from learning_control.storage.atomic import PathLike, replacing
from learning_control.storage.formats import FileFormat

LOG_FORMAT = FileFormat("log", 1)
_ROWS_AT_ONCE = 10_000  # so that a long log is never in memory as text


def write_csv(log: Log, path: PathLike) -> None:
    """Write a log as a CSV table, all or nothing, so that `read_log` gives it back exactly.

    Args:
        log: Its time and all of its signals are written.
        path: A file that is there already is replaced.

    Raises:
        InputError: The file cannot be written.
    """
    header = [column_name(quantity, name) for quantity in log.signals for name in log.names]
    blocks = list(log.signals.values())
    if log.time is not None:
        header.insert(0, "time")
        blocks.insert(0, log.time[:, None])
    with replacing(path) as file:
        file.write(",".join(header).encode() + b"\n")
        for first in range(0, len(log), _ROWS_AT_ONCE):
            rows = np.hstack([block[first : first + _ROWS_AT_ONCE] for block in blocks])
            file.write("".join(map(row_line, rows.tolist())).encode())


def column_name(quantity: str, joint: str) -> str:
    """A header's cell, such as "position:elbow".

    It is text to every spreadsheet, since it starts with a word and its signs are percent-encoded.
    """
    escaped = re.sub(r"[^\w./-]", lambda sign: quote(sign[0], safe=""), joint)
    return f"{quantity}:{escaped}"


def row_line(values: Iterable[float]) -> str:
    """One line of the table, with all the digits that give each number back."""
    return ",".join(map(repr, values)) + "\n"
