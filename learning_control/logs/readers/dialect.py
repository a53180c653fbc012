"""How a text table is written, judged from its first lines."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import median_low, mode
from typing import TextIO, TypeVar

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import names_a_position
from learning_control.logs.columns.unit_names import is_unit

_Item = TypeVar("_Item")
BLANKS = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf", "+inf"}
_SEPARATORS = (";", "\t", ",", "|", " ")  # in a tie, the earlier one
_NUMBER = re.compile(r"[-+−]?(\d[\d.,']*\d|\d[.,]?|[.,]\d+)([eE][-+−]?\d+)?")
# Numbers in brackets, perhaps within array(...), tensor(...) or np.float64(...).
_LIST = re.compile(
    r"(array\(('\w', )?|tensor\()?[\[(]+\s*(np\.\w+\()?([-+]?\.?\d[\d.e+-]*|nan)\)?[\s,;].*[\])]",
    re.DOTALL,
)
# A mark that cannot group thousands: not three digits follow it, or a lone 0 comes before it.
_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)\d+([eE].*)?$|^\D?0,")
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}$)\d+([eE].*)?$|^\D?0\.")
_SAMPLED_LINES = 20  # enough for a majority, and quick to split with every separator


@dataclass(frozen=True)
class Dialect:
    """The layout of a text table.

    Attributes:
        separator: Between cells. A space stands for any run of white space.
        decimal: A point or a comma.
        header: The columns' names; empty if there are none.
        first_line: That of the numbers, counted from 0 among the lines that `sniff` was given.
        lines_above: The same in the file, where a quoted cell may run over several.
        first_row: The cells of that line.
        width: The number of columns.
        is_padded: Whether spaces follow the separators.
    """

    separator: str
    decimal: str
    header: list[str]
    first_line: int
    lines_above: int
    first_row: list[str]
    width: int
    is_padded: bool


def open_text(path: Path) -> TextIO:
    """Open a table as UTF-8. A stray byte in a title or a unit then spoils only that character."""
    return path.open(encoding="utf-8-sig", errors="replace")


def sniff(lines: Sequence[str]) -> Dialect:
    """Find the layout of a table from its first `lines`.

    `csv.Sniffer` cannot do this: it knows no titles, rows of units or decimal commas.

    Raises:
        InputError: No line holds numbers.
    """
    separator = _separator(lines)
    rows = [cells_of(line, separator) for line in lines]
    numeric = [row for row in rows if _numbers(row) and not row[0].startswith(("#", "%"))]
    if not numeric:
        raise InputError("has no rows of numbers; give a log, such as a bag or a CSV table")
    usual_width = mode(map(len, numeric))
    typical = _first_typical_row(rows, numeric, usual_width)
    header, header_end = _header(lines[:typical], separator, len(_trimmed(rows[typical])))
    # Rows between the header and that one are data too, though they lack most of their cells.
    between = range(header_end + 1, typical) if header else ()
    first = next((index for index in between if _numbers(rows[index])), typical)
    widest = max(len(_trimmed(row)) for row in numeric if len(row) == usual_width)
    return Dialect(
        separator=separator,
        decimal=_decimal_mark([cell for row in rows[first:] for cell in row]),
        header=header,
        first_line=first,
        lines_above=sum(line.count("\n") for line in lines[:first]),
        first_row=rows[first],
        width=max(len(header), widest),
        is_padded=any(" " in line for line in lines[first:]),
    )


def cells_of(line: str, separator: str) -> list[str]:
    """The cells of a line, without quotes or surrounding space."""
    line = " ".join(line.split()) if separator == " " else line.replace("\n", " ")
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def is_number(cell: str) -> bool:
    """Whether a cell looks like one number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    """Whether a cell is no number, no list and no sign of a missing value."""
    return not is_number(cell) and cell.lower() not in BLANKS and not is_list(cell)


def is_list(cell: str) -> bool:
    """Whether it holds several numbers in brackets, as Python and NumPy print them."""
    return _LIST.fullmatch(cell) is not None


def _separator(lines: Sequence[str]) -> str:
    """The separator that gives the most numbers."""
    sample = [*_sample(lines), lines[-1]]
    present = [one for one in _SEPARATORS if any(one in line for line in sample)]

    def numbers_with(separator: str) -> int:
        return sum(_items(cells_of(line, separator)) for line in sample)

    return max(present or _SEPARATORS, key=numbers_with)


def _first_typical_row(rows: list[list[str]], numeric: list[list[str]], width: int) -> int:
    """The index of the first row that is like most of the `numeric` ones, and so is no title."""
    usual_texts = median_low(map(_texts, _sample(numeric)))
    usual_numbers = median_low(map(_numbers, _sample(numeric)))

    def is_typical(row: list[str]) -> bool:
        if not _numbers(row) or _texts(row) > usual_texts:
            return False
        return _numbers(row) >= usual_numbers / 2 or (not _texts(row) and len(row) >= width)

    return next(index for index, row in enumerate(rows) if is_typical(row))


def _sample(items: Sequence[_Item]) -> Sequence[_Item]:
    return items[:: len(items) // _SAMPLED_LINES + 1]


def _numbers(row: Sequence[str]) -> int:
    """How many cells hold a number or a list."""
    return len([cell for cell in row if is_number(cell) or is_list(cell)])


def _items(row: Sequence[str]) -> int:
    """How many numbers a row has, with those inside its lists."""
    in_lists = sum(len(re.split(r"[\s,;]+", cell)) for cell in row if is_list(cell))
    return in_lists + len([cell for cell in row if is_number(cell)])


def _texts(row: Sequence[str]) -> int:
    return len([cell for cell in row if is_text(cell)])


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell]


def _trimmed(row: list[str]) -> list[str]:
    """`row` without the empty cells at its end."""
    while row and not row[-1]:
        row = row[:-1]
    return row


def _decimal_mark(cells: Sequence[str]) -> str:
    """A mark before exactly three digits may group thousands, so other cells are asked first."""
    if not any("," in cell for cell in cells):
        return "."
    numbers = list(filter(is_number, cells))
    commas = [cell for cell in numbers if _DECIMAL_COMMA.search(cell)]
    points = [cell for cell in numbers if _DECIMAL_POINT.search(cell)]
    if len(commas) == len(points):
        commas = [cell for cell in numbers if "," in cell]
        points = [cell for cell in numbers if "." in cell]
    return "," if len(commas) > len(points) else "."


def _header(lines: Sequence[str], separator: str, width: int) -> tuple[list[str], int]:
    """Find the header among the `lines` above the numbers, whose rows have `width` cells.

    Returns:
        The names, joined with a row of groups above or of units below, and their last line.
    """
    rows = {}
    for index, line in enumerate(lines):
        row = _names(line, separator)
        if _texts(row) and _texts(row) >= _numbers(row):
            rows[index] = row
    wide = [index for index, row in rows.items() if len(_filled(row)) >= width / 2]
    # Units come below names. Without that rule, joints called a, m and n would pass for them.
    top = min(wide, default=0)
    of_units = [index for index, row in rows.items() if index > top and _is_row_of_units(row)]
    of_names = [index for index in wide if index not in of_units]
    if not of_names:
        return [], len(lines) - 1

    at = max(of_names, key=lambda index: (*_fitness(rows[index], width), index))
    may_be_groups = _repeats(rows[at]) or not all(rows[at])
    if may_be_groups and at + 1 in of_names and _repeats(rows[at + 1]):
        at += 1
    names = _with_groups(rows[at], rows.get(at - 1, []))
    if below := [index for index in of_units if index > at]:
        at = below[0]
        names = _with_units(names, rows[at])
    return _trimmed(names), at


def _with_groups(names: list[str], groups: list[str]) -> list[str]:
    """Names that repeat, each behind its group. A merged cell names only a group's first column."""
    if not _repeats(names) or len(groups) != len(names):
        return names
    filled: Iterable[str] = accumulate(groups, lambda left, group: group or left)
    return [f"{group} {name}".strip() for group, name in zip(filled, names, strict=True)]


def _with_units(names: list[str], cells: list[str]) -> list[str]:
    """Each name with the unit below it, as in "q1 [deg]". A dash stands for none."""
    units = [cell.strip("[]()").removeprefix("-") for cell in cells] + [""] * len(names)
    return [f"{name} [{unit}]" if unit else name for name, unit in zip(names, units, strict=False)]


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
    tolerance = 1 if has_positions else 0  # a header may leave out the name of an index
    return abs(len(_trimmed(row)) - width) <= tolerance, has_positions


def _repeats(row: list[str]) -> bool:
    return len(set(_filled(row))) < len(_filled(row))


def _is_row_of_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell not in ("", "-")]
    units = [cell for cell in cells if is_unit(cell.strip("[]()"))]
    return len(units) > len(cells) / 2
