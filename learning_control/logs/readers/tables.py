"""Text tables: CSV and its kin, with or without a header. pandas reads the numbers."""

import csv
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import names_a_position
from learning_control.logs.columns.signals import Signal, Source
from learning_control.logs.limits import MAX_ROWS, MAX_VALUES, check_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.cells import plain_number, read_cells
from learning_control.logs.readers.dialect import (
    Dialect,
    cells_of,
    is_number,
    is_text,
    open_text,
    sniff,
)
from learning_control.logs.readers.known_headers import read_known_header
from learning_control.logs.readers.matrices import from_variables
from learning_control.logs.readers.messages import names_its_joints, read_message_table
from learning_control.logs.writing import LOG_FORMAT

# The layout is judged from the start of a file, which must reach past any title.
_HEAD_LINES = 300
_HEAD_CHARACTERS = 2**22
# Whether its last line is cut off is judged from the lines above that.
_TAIL_BYTES = 2**17
_TAIL_LINES = 20
_DIFFERENT_VALUES = 8  # so many with the same number of decimals show a fixed format
_LEAP = 3  # times the largest step above it, for a last number that has lost its end

_BLOCK_BYTES = 2**22  # read at a time, to count lines
_MOST_NAMELESS_COLUMNS = 100  # a table with more, and fewer lines, has a signal in each line
_LATER_VERSION = re.compile(r"# (?P<format>learning_control \w+) version (?P<version>\d+)")
# A quoted cell that goes on in the next line.
_OPEN_CELL = re.compile(r'(^|[,;\t|])"[^"]*\Z|"(array\()?[\[(][^"]*\Z')


def read_table(path: Path, options: ReadOptions) -> list[Source]:
    """Read a text table, which has a sample in each row or else a signal in each."""
    with open_text(path) as file:
        lines = _head(file)
        is_whole = not file.read(1)
    if marked := _LATER_VERSION.match(lines[0]):
        LOG_FORMAT.check({"format": marked["format"], "version": int(marked["version"])})
    try:
        dialect = sniff(lines)
        if is_whole and _lies_on_its_side(lines, dialect):
            return _read_transposed(lines, dialect, options)
        _check_length(path, lines, dialect.width)
        return _read(path, dialect, options)
    except csv.Error as error:
        raise InputError(f"is not a table ({error}); give a log") from error


def from_columns(
    kind: str, signals: list[Signal], options: ReadOptions, is_nameless: bool = False
) -> list[Source]:
    """The sources in a table of this `kind`. A column with a list in each cell is a matrix."""
    if any(signal.values.ndim == 2 for signal in signals):
        variables = {signal.name: signal.values for signal in signals}
        return from_variables(f"{kind} with lists", variables, options, len(signals[0].values))
    source = Source(kind, signals, is_nameless=is_nameless)
    if not options.layout:
        read_known_header(source, options.topic)
    return [source]


def _read_transposed(lines: list[str], dialect: Dialect, options: ReadOptions) -> list[Source]:
    """Read a table with a signal in each of its `lines`, through a transposed copy."""
    rows = [cells_of(line, dialect.separator) for line in lines[dialect.first_line :]]
    columns = zip_longest(*filter(any, rows), fillvalue="")
    with TemporaryDirectory() as folder:
        path = Path(folder, "transposed.csv")
        with path.open("w+", encoding="utf-8") as file:
            csv.writer(file, delimiter=";", lineterminator="\n").writerows(columns)
            file.seek(0)
            dialect = sniff(_head(file))
        return _read(path, dialect, options)


def _read(path: Path, dialect: Dialect, options: ReadOptions) -> list[Source]:
    check_size(1, dialect.width)
    is_torn = _ends_within_a_row(path, dialect)
    notes = ["its last line is cut off and was left out"] if is_torn else []
    if not options.layout and names_its_joints(dialect):
        source = read_message_table(path, dialect, is_torn)
        source.notes += notes
        return [source]
    if not options.layout and 0 < len(dialect.header) < dialect.width:
        raise InputError(
            f"its header has {len(dialect.header)} names but its rows have {dialect.width} cells; "
            "name each column, put semicolons between numbers with decimal commas, or give --layout"
        )
    if not options.layout and dialect.separator == " " and len(dialect.first_row) < dialect.width:
        raise InputError(
            f"its header has {dialect.width} words but its rows have {len(dialect.first_row)} "
            "cells; write the names without spaces, or give --layout"
        )
    signals = read_cells(path, dialect)
    if is_torn:
        for signal in signals:
            signal.values = signal.values[:-1]
    sources = from_columns("table", signals, options, is_nameless=not dialect.header)
    sources[0].notes += notes
    return sources


def _head(file: TextIO) -> list[str]:
    """The first rows of a file, each as text. A file that is plainly no table is refused."""
    lines: list[str] = []
    left = _HEAD_CHARACTERS
    while len(lines) < _HEAD_LINES and (line := file.readline(left)):
        left -= len(line)
        lines.append(line)
    if "".join(lines).lstrip().startswith(("<", "{")):
        raise InputError("is XML or JSON, not a log; give a bag, a matrix file or a table")
    if not "".join(lines).strip():
        raise InputError("is empty; record or export the log again")
    if "\0" in lines[0]:
        raise InputError(
            "is not a bag, a matrix file or UTF-8 text; unpack it if it is an archive, "
            "or save it as CSV UTF-8"
        )
    if not left and len(lines) < 3:
        raise InputError("has lines of megabytes; save it with one sample in each row")
    return list(_whole_rows(lines, is_all=bool(left) and len(lines) < _HEAD_LINES))


def _whole_rows(lines: list[str], is_all: bool) -> Iterator[str]:
    """The lines, but joined where a quoted cell runs over several, as NumPy's long lists do."""
    # `is_all` says that the file has no more lines. An odd count of quotes leaves a cell open.
    is_inside = np.cumsum([line.count('"') for line in lines]) % 2
    start = 0
    while start < len(lines):
        end = start + 1
        if lines[start].count('"') % 2 and _OPEN_CELL.search(lines[start]):
            closing = np.flatnonzero(is_inside[start:] != is_inside[start])
            if len(closing):
                end += closing[0]
            elif start > _HEAD_LINES / 2 and not is_all:
                return  # the rest of this row is not among the lines
        yield "".join(lines[start:end])
        start = end


def _check_length(path: Path, lines: list[str], width: int) -> None:
    """Count the lines, without parsing them, where the file's size says that they may be many."""
    estimate = path.stat().st_size / np.median([len(line) for line in lines])
    if estimate > min(MAX_ROWS, MAX_VALUES / width) / 2:
        count = -_HEAD_LINES  # which may all be a title
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                count += block.count(b"\n")
                check_size(count, width)


def _ends_within_a_row(path: Path, dialect: Dialect) -> bool:
    """True where a writer was killed: the last line has no end, and lacks cells or digits."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        *earlier, last = re.split("\r\n?|\n", file.read().decode(errors="replace"))
    if not last.strip() or last.endswith('"'):
        return False
    cells = cells_of(last, dialect.separator)
    rows = [cells_of(line, dialect.separator) for line in earlier[-_TAIL_LINES:]]
    above = [row[-1] for row in rows if len(row) == len(cells) and is_number(row[-1])]
    if len(cells) < dialect.width and (dialect.header or len(above) < 2):
        return True
    return len(above) > 2 and _is_cut_short(cells[-1], above, dialect.decimal)


def _is_cut_short(cell: str, above: list[str], decimal: str) -> bool:
    """Whether `cell` is the start of a number like those above it, as 1 is of 12.5.

    A whole last line may lack its end too, so a short number alone is no evidence.
    """
    if not is_number(cell):
        return re.fullmatch(r"[-+]?[\d.,]*([eE][-+]?)?", cell) is not None
    fractions = {len(text.partition(decimal)[2]) for text in above}
    has_fixed_digits = len(fractions) == 1 and len(set(above)) >= _DIFFERENT_VALUES
    if has_fixed_digits and len(cell.partition(decimal)[2]) < min(fractions):
        return True
    *values, last = (float(plain_number(text, decimal)) for text in (*above, cell))
    leaps = abs(last - values[-1]) > _LEAP * np.abs(np.diff(values)).max()
    begins_alike = any(text.startswith(cell) and text != cell for text in above)
    lost_its_point = decimal not in cell and all(decimal in text for text in above)
    lost_its_exponent = "e" not in cell.lower() and all("e" in text.lower() for text in above[-3:])
    return leaps and (begins_alike or lost_its_point or (lost_its_exponent and last != 0))


def _lies_on_its_side(lines: list[str], dialect: Dialect) -> bool:
    """Whether each line is a signal rather than a sample."""
    if dialect.header:
        return False
    if is_text(dialect.first_row[0]):
        labels = (cell for line in lines for cell in cells_of(line, dialect.separator)[:1])
        return any(map(names_a_position, labels))
    return dialect.width > max(_MOST_NAMELESS_COLUMNS, len(lines))
