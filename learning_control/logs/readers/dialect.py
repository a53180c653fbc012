"""How a text table is written, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import median_low
from typing import TypeVar

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import names_a_position
from learning_control.logs.columns.unit_names import is_unit

_Item = TypeVar("_Item")
BLANKS = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf", "+inf"}
_SEPARATORS = (";", "\t", ",", "|", " ")  # in a tie, the earlier one
_NUMBER = re.compile(r"[-+−]?(\d[\d.,']*\d|\d[.,]?|[.,]\d+)([eE][-+−]?\d+)?")
_LIST = re.compile(
    r"(array\(('\w', )?|tensor\()?[\[(]+\s*(np\.\w+\()?([-+]?\.?\d[\d.e+-]*|nan)\)?[\s,;].*[\])]",
    re.DOTALL,
)
_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)\d+([eE].*)?$|^\D?0,")
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}$)\d+([eE].*)?$|^\D?0\.")


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of white space."""
    decimal: str
    header: list[str]
    """Empty if there is none."""
    first_line: int
    """Of the numbers, counted from 0 among the lines that `sniff` was given."""
    lines_above: int
    """The same in the file, where a quoted cell may run over several."""
    first_row: list[str]
    width: int
    is_padded: bool
    """Whether spaces follow the separators."""


def sniff(lines: Sequence[str]) -> Dialect:
    """The separator is the one that gives the most numbers; the header is the text above them."""
    sample = [*_sample(lines), lines[-1]]
    present = [one for one in _SEPARATORS if any(one in line for line in sample)] or _SEPARATORS
    separator = max(present, key=lambda s: sum(_items(cells_of(line, s)) for line in sample))
    rows = [cells_of(line, separator) for line in lines]
    numeric = [r for r in rows if any(map(_is_numeric, r)) and not r[0].startswith(("#", "%"))]
    if not numeric:
        raise InputError("has no rows of numbers; give a log, such as a bag or a CSV table")
    width = Counter(map(len, numeric)).most_common(1)[0][0]
    usual_texts = median_low(map(_texts, _sample(numeric)))
    usual_numbers = median_low(map(_numbers, _sample(numeric)))
    first = next(
        index
        for index, row in enumerate(rows)
        if _numbers(row)
        and _texts(row) <= usual_texts
        and (2 * _numbers(row) >= usual_numbers or (not _texts(row) and len(row) >= width))
    )
    header, last = _header(lines[:first], separator, len(_trimmed(rows[first])))
    first = next(
        i for i in range(last + 1, first + 1) if i == first or (header and _numbers(rows[i]))
    )
    cells = [cell for row in rows[first:] for cell in row]
    width = max(len(header), *(len(_trimmed(row)) for row in numeric if len(row) == width))
    is_padded = any(" " in line for line in lines[first:])
    above = sum(line.count("\n") for line in lines[:first])
    decimal = _decimal_mark(cells)
    return Dialect(separator, decimal, header, first, above, rows[first], width, is_padded)


def cells_of(line: str, separator: str) -> list[str]:
    """Without quotes or surrounding space."""
    line = " ".join(line.split()) if separator == " " else line.replace("\n", " ")
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in BLANKS and not is_list(cell)


def is_list(cell: str) -> bool:
    """Whether it holds several numbers in brackets, as Python and NumPy print them."""
    return _LIST.fullmatch(cell) is not None


def _sample(items: Sequence[_Item]) -> Sequence[_Item]:
    return items[:: len(items) // 20 + 1]


def _is_numeric(cell: str) -> bool:
    return is_number(cell) or is_list(cell)


def _numbers(row: Sequence[str]) -> int:
    return sum(map(_is_numeric, row))


def _items(row: Sequence[str]) -> int:
    """The numbers in a row, with those inside its lists."""
    return sum(
        len(re.split(r"[\s,;]+", cell)) if is_list(cell) else is_number(cell) for cell in row
    )


def _texts(row: Sequence[str]) -> int:
    return sum(map(is_text, row))


def _trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row = row[:-1]
    return row


def _decimal_mark(cells: Sequence[str]) -> str:
    """A mark before exactly three digits may group thousands, so other cells are asked first."""
    if not any("," in cell for cell in cells):
        return "."
    cells = list(filter(is_number, cells))
    commas = sum(bool(_DECIMAL_COMMA.search(cell)) for cell in cells)
    points = sum(bool(_DECIMAL_POINT.search(cell)) for cell in cells)
    if commas == points:
        commas, points = (sum(mark in cell for cell in cells) for mark in ",.")
    return "," if commas > points else "."


def _header(lines: Sequence[str], separator: str, width: int) -> tuple[list[str], int]:
    """The names, joined with a row of units below or of groups above, and their last line."""
    rows = {index: _names(line, separator) for index, line in enumerate(lines)}
    rows = {i: row for i, row in rows.items() if _texts(row) and _texts(row) >= _numbers(row)}
    # Units come below names. Without that, joints called a, m and n would pass for them.
    top = min((i for i, row in rows.items() if 2 * sum(map(bool, row)) >= width), default=0)
    unit_rows = {i: row for i, row in rows.items() if i > top and _is_row_of_units(row)}
    named = [
        i for i, row in rows.items() if i not in unit_rows and 2 * sum(map(bool, row)) >= width
    ]
    if not named:
        return [], len(lines) - 1
    at = max(named, key=lambda index: (*_fitness(rows[index], width), index))
    if at + 1 in named and _repeats(rows[at + 1]) and (_repeats(rows[at]) or not all(rows[at])):
        at += 1  # what looked best is a row of groups above the names
    names = rows[at]
    groups = rows.get(at - 1, [])
    if _repeats(names) and len(groups) == len(names):
        filled: Iterable[str] = accumulate(groups, lambda left, group: group or left)
        names = [f"{group} {name}".strip() for group, name in zip(filled, names, strict=True)]
    if below := [index for index in unit_rows if index > at]:
        at = below[0]
        units = [unit.strip("[]()").removeprefix("-") for unit in unit_rows[at]] + [""] * len(names)
        names = [f"{n} [{unit}]" if unit else n for n, unit in zip(names, units, strict=False)]
    return _trimmed(names), at


def _names(line: str, separator: str) -> list[str]:
    """A header may be written as a comment, or as #time#THJ1#THJ2."""
    line = re.sub(r"^\s*(#|%|//)+ *", "", line)
    if separator != " ":
        return cells_of(line, separator)
    line = re.sub(r"\s+(?=[\[(])", "", line)  # q1 [deg]
    return cells_of(re.sub("[#,;]", " ", line), separator)


def _fitness(row: list[str], width: int) -> tuple[bool, bool]:
    """Whether a line has a cell for each column, and whether it names positions."""
    has_positions = any(map(names_a_position, row))
    return abs(len(_trimmed(row)) - width) <= has_positions, has_positions


def _repeats(row: list[str]) -> bool:
    return len(set(filter(None, row))) < sum(map(bool, row))


def _is_row_of_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell not in ("", "-")]
    units = sum(is_unit(cell.strip("[]()")) for cell in cells)
    return 2 * units > len(cells)
