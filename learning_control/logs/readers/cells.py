"""The numbers of a text table, read by pandas a block of rows at a time."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_size
from learning_control.logs.readers.dialect import BLANKS, Dialect

_CELLS_AT_ONCE = 200_000  # so that a block stays in the cache
_LEAST_ROWS_AT_ONCE = 1000


def read_columns(
    file: TextIO, dialect: Dialect, used: Sequence[int], notes: list[str]
) -> dict[int, Array]:
    """These columns of the lines that are left in `file`. A cell that is no number is NaN."""
    import pandas as pd

    blocks: dict[int, list[Array]] = {index: [] for index in used}
    unread: dict[int, list[str]] = {index: [] for index in used}
    rows = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.ParserWarning)
        try:
            for frame in pd.read_csv(
                file,
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                decimal=dialect.decimal,
                names=range(dialect.width + 1),  # one more, to see a row that is too long
                index_col=False,
                skipinitialspace=True,
                chunksize=max(_CELLS_AT_ONCE // dialect.width, _LEAST_ROWS_AT_ONCE),
                low_memory=False,
            ):
                rows += len(frame)
                check_size(rows, len(used))
                _check_width(frame, dialect)
                for index in used:
                    blocks[index].append(_floats(frame[index], dialect.decimal, unread[index]))
        except pd.errors.ParserError as error:
            raise InputError(_ragged(str(error), dialect)) from error
    _report(unread, rows, dialect, notes)
    return {index: np.concatenate(blocks.pop(index)) for index in used}


def plain_number(cell: str, decimal: str) -> str:
    """As Python reads it: no marks between thousands, a point, and ASCII's minus."""
    group = "[.' \xa0\u202f]" if decimal == "," else "[,' \xa0\u202f]"
    cell = cell.strip().replace("−", "-")
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d*)?", cell):
        cell = re.sub(group, "", cell)
    return cell.replace(decimal, ".")


def _floats(column: Any, decimal: str, unread: list[str]) -> Array:
    if column.dtype.kind in "fiu":
        return np.array(column, dtype=float)
    values = np.full(len(column), np.nan)
    for row, cell in enumerate(map(str, column)):
        try:
            values[row] = float(cell if decimal == "." else plain_number(cell, decimal))
        except ValueError:
            values[row] = _unusual_number(cell, decimal)
            if np.isnan(values[row]) and cell.strip().lower() not in BLANKS:
                unread.append(cell[:40])
    return values


def _unusual_number(cell: str, decimal: str) -> float:
    """1,234.5, or a time such as 2024-05-01 12:30:59.25, as seconds of its day."""
    if clock := re.search(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)", cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    try:
        return float(plain_number(cell, decimal))
    except ValueError:
        return np.nan


def _check_width(frame: Any, dialect: Dialect) -> None:
    """A number past the last column means that the row's cells are shifted."""
    spare = frame[dialect.width].dropna()
    if len(spare) and not np.isnan(_floats(spare, dialect.decimal, [])).all():
        raise InputError(_ragged(f"line {spare.index[0] + 1}", dialect))


def _ragged(cause: str, dialect: Dialect) -> str:
    line = re.search(r"line (\d+)", cause)
    if line is None:
        return "has a quotation mark that is never closed; remove it"
    return (
        f"line {int(line[1]) + dialect.first_line} has more cells than the table's "
        f"{dialect.width} columns; mend or delete it"
    )


def _report(unread: dict[int, list[str]], rows: int, dialect: Dialect, notes: list[str]) -> None:
    index = max(unread, key=lambda index: len(unread[index]))
    if cells := unread[index]:
        name = dialect.header[index] if index < len(dialect.header) else index + 1
        found = f"column {name} has text such as {cells[0]!r} in {len(cells):,} of {rows:,} rows"
        if len(cells) > max(3, 0.05 * rows) or len(cells) == rows:
            raise InputError(f"{found}; write plain numbers, or skip it with --layout")
        notes.append(f"{found}, which is left out")
