"""Our own CSV: a line with the format's version, a header, then one row for each sample."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np

from learning_control.logs.log import Log
from learning_control.storage.atomic import PathLike, replacing

_ROWS_AT_ONCE = 10_000


def write_csv(log: Log, path: PathLike) -> None:
    """Write `log`, all or nothing, so that `read_log` gives it back."""
    blocks = list(log.quantities.values())
    if log.time is not None:
        blocks.insert(0, log.time[:, None])
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(header_lines(log.names, log.quantities, timed=log.time is not None))
        for first in range(0, len(log), _ROWS_AT_ONCE):
            rows = np.hstack([block[first : first + _ROWS_AT_ONCE] for block in blocks])
            file.writelines(map(row_line, rows.tolist()))


def header_lines(names: Sequence[str], quantities: Iterable[str], timed: bool = True) -> str:
    """Each cell starts with its quantity, so no joint's name can start a spreadsheet formula."""
    cells = [f"{quantity}:{name}" for quantity in quantities for name in names]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(["time"] * timed + cells)
    return text.getvalue()


def row_line(values: Iterable[float]) -> str:
    return ",".join(map(repr, values)) + "\n"
