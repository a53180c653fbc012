"""The numbers of a text table, read by pandas."""

import re
import unicodedata
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.clocks import is_episode
from learning_control.logs.columns.signals import Signal
from learning_control.logs.readers.dialect import BLANKS, Dialect, is_list, open_text

LIST_ITEM = re.compile(r"[^\s,;\[\]()'\"]+")
# Python prints these around the numbers of a list: array('d', [0.1]), [np.float64(0.1)]
LIST_WRAPPING = re.compile(r"array\('\w'|(np\.\w+|array|tensor)\(|dtype=[\w.]+")
_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")


def read_cells(path: Path, dialect: Dialect) -> list[Signal]:
    """An undecided signal for each column. A cell that is no number is NaN.

    A column with a list in each cell gives values of the shape (rows, items).
    """
    frame = _frame(path, dialect)
    names = [*dialect.header, *[""] * dialect.width]
    signals = []
    for index in range(dialect.width):
        name = names[index] if dialect.header else f"column {index + 1}"
        first_cell = dialect.first_row[index] if index < len(dialect.first_row) else ""
        signal = Signal(name, np.empty(0))
        cells = frame[index]
        if cells.dtype.kind in "fiu":
            signal.values = np.asarray(cells, dtype=float)
        elif is_episode(name):
            signal.values = cells.factorize()[0].astype(float)
        elif is_list(first_cell):
            signal.values = _lists(cells, name)
        else:
            signal.values = _mixed(cells, dialect.decimal, signal.unread)
            if _TIME_OF_DAY.search(first_cell):
                signal.unit = "s"
        signals.append(signal)
    return signals


def plain_number(cell: str, decimal: str) -> str:
    """`cell` as Python reads it: with a point, ASCII's minus, and no marks between thousands."""
    group = "[.' ]" if decimal == "," else "[,' ]"
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d*)?", cell):
        cell = re.sub(group, "", cell)
    return cell.replace(decimal, ".")


def _frame(path: Path, dialect: Dialect) -> Any:
    """The rows below the header as a DataFrame, whose columns are numbered."""
    import pandas as pd

    with warnings.catch_warnings(), open_text(path) as file:
        warnings.simplefilter("ignore", pd.errors.ParserWarning)
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        above = "".join(file.readline() for _ in range(dialect.lines_above))
        # pandas is faster on a path than on an open file, but skips only a plain header rightly.
        by_path = dialect.lines_above <= 1 and above.count('"') % 2 == 0 and file.newlines != "\r"
        skipped = dialect.lines_above if by_path else 0
        try:
            frame = pd.read_csv(
                path if by_path else file,
                skiprows=skipped,
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                decimal=dialect.decimal,
                names=range(dialect.width + 1),  # one more, to see a row that is too long
                index_col=False,
                skipinitialspace=dialect.is_padded,
                compression=None,
                encoding_errors="replace",
            )
        except pd.errors.ParserError as error:
            line = re.search(r"line (\d+)", str(error))
            if line is None:
                raise InputError("has a quotation mark that is never closed; remove it") from error
            raise _too_wide(int(line[1]) - skipped, dialect) from error
    spare = frame[dialect.width].dropna()
    if len(spare) and not np.isnan(_mixed(spare, dialect.decimal, [])).all():
        raise _too_wide(spare.index[0] + 1, dialect)  # so the row's cells are shifted
    return frame


def _too_wide(row: int, dialect: Dialect) -> InputError:
    return InputError(
        f"line {row + dialect.lines_above} has more cells than the table's {dialect.width} "
        "columns; mend or delete it"
    )


def _mixed(cells: Any, decimal: str, unread: list[str]) -> Array:
    """The numbers in a column that pandas took for text. Cells that are text go to `unread`."""
    codes, distinct = cells.factorize()  # each distinct cell is parsed once
    # pandas infers types block by block, so some cells may be numbers already.
    texts = [
        cell if isinstance(cell, str) else str(cell).replace(".", decimal) for cell in distinct
    ]
    texts.append("")  # for the code -1 of an empty cell
    numbers = np.array([_number(text, decimal) for text in texts])
    is_text = np.isnan(numbers) & [text.strip().lower() not in BLANKS for text in texts]
    unread += [texts[code] for code in codes[is_text[codes]]]
    return np.asarray(numbers[codes])


def _number(cell: str, decimal: str) -> float:
    """The number in a cell, or NaN. A time such as 2024-05-01 12:30:59 gives its day's seconds."""
    try:
        return float(cell if decimal == "." else plain_number(cell, decimal))
    except ValueError:
        pass
    if clock := _TIME_OF_DAY.search(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    try:
        return float(plain_number(cell, decimal))
    except ValueError:
        return np.nan


def _lists(cells: Any, name: str) -> Array:
    """(rows, items) from cells such as "[0.1, 0.2]". An empty list gives NaN."""
    rows = [LIST_ITEM.findall(LIST_WRAPPING.sub("", cell)) for cell in cells.fillna("").astype(str)]
    width = max(map(len, rows))
    values = np.full((len(rows), width), np.nan)
    for number, items in enumerate(rows):
        if len(items) == width:
            values[number] = [_number(item, ".") for item in items]
        elif len(items) > 1 and number < len(rows) - 1:
            raise InputError(
                f"{name} has lists of {len(items)} and of {width} items, and nothing says which "
                "joints they are of; export it with the joints' names"
            )
    return values
