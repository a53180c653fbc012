"""Text tables: CSV and its kin, with or without a header."""

import csv
import io
import re
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.limits import MAX_ROWS, check_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.cells import read_columns
from learning_control.logs.readers.columns import NamedColumns
from learning_control.logs.readers.dialect import Dialect, cells_of, is_text, sniff
from learning_control.logs.readers.layout import LaidOutColumns
from learning_control.logs.readers.message_tables import names_its_joints, read_message_table
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.spellings import spelling
from learning_control.logs.readers.topics import within_topic
from learning_control.logs.writing import LOG_FORMAT

_HEAD_LINES = 300
_HEAD_CHARACTERS = 2**22
_LATER_VERSION = re.compile(r"# (?P<format>learning_control \w+) version (?P<version>\d+)")


def read_table(path: Path, options: ReadOptions) -> Raw:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = _head(file)
        if marked := _LATER_VERSION.match(lines[0]):
            LOG_FORMAT.check({"format": marked["format"], "version": int(marked["version"])})
        _check_length(path, lines)
        dialect = sniff(lines)
        is_whole = not file.read(1)
        if is_whole and _lies_on_its_side(lines, dialect):
            turned = _turned(lines[dialect.first_line :], dialect.separator)
            return _read(turned, sniff(_head(turned)), options, torn=False)
        return _read(file, dialect, options, torn=_ends_within_a_row(path, dialect))


def _read(file: TextIO, dialect: Dialect, options: ReadOptions, torn: bool) -> Raw:
    check_size(1, dialect.width)
    file.seek(0)
    for _ in range(dialect.first_line):
        file.readline()
    if not options.layout and names_its_joints(dialect):
        return read_message_table(file, dialect)
    notes: list[str] = []
    plan = _plan(dialect, options, notes)
    columns = read_columns(file, dialect, plan.used, notes)
    if torn:
        notes.append("its last line is cut off and was left out")
        columns = {index: column[:-1] for index, column in columns.items()}
    raw = plan.read(columns)
    if raw.is_si and any(name.startswith("position:") for name in dialect.header):
        raw.time_unit = raw.time_unit or "s"  # our own
    raw.notes += notes
    return raw


def _plan(
    dialect: Dialect, options: ReadOptions, notes: list[str]
) -> NamedColumns | LaidOutColumns:
    header = dialect.header
    if options.layout or not header:
        return LaidOutColumns(options.layout, dialect.width)
    if len(header) < dialect.width:
        raise InputError(
            f"its header has {len(header)} names but its rows have {dialect.width} cells; name "
            "each column, put semicolons between numbers with decimal commas, or give --layout"
        )
    if "__time" in header or any(name.startswith("/") for name in header):
        header = within_topic(header, options.topic, notes)
    return NamedColumns(header)


def _head(file: TextIO) -> list[str]:
    lines: list[str] = []
    left = _HEAD_CHARACTERS
    while len(lines) < _HEAD_LINES and (line := file.readline(left)):
        lines.append(line)
        left -= len(line)
    if "".join(lines).lstrip().startswith(("<", "{")):
        raise InputError("is XML or JSON, not a log; give a bag, a .mat or .npz file, or a table")
    if not "".join(lines).strip():
        raise InputError("is empty; record or export the log again")
    if "\0" in lines[0]:
        raise InputError(
            "is not a bag, .mat, .npz or UTF-8 text; unpack it if it is compressed, "
            "or save it as CSV UTF-8"
        )
    if not left and len(lines) < 3:
        raise InputError("has lines of megabytes; save it with one sample in each row")
    return lines


def _check_length(path: Path, lines: list[str]) -> None:
    """Count the lines, without parsing them, where the file's size says that they may be many."""
    if path.stat().st_size / np.median([len(line) for line in lines]) > MAX_ROWS / 2:
        count = -_HEAD_LINES
        with path.open("rb") as file:
            while block := file.read(2**22):
                count += block.count(b"\n")
                check_size(count)


def _ends_within_a_row(path: Path, dialect: Dialect) -> bool:
    """True where a writer was killed: the last line has no end, and too few cells."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**17))
        last = re.split("[\r\n]", file.read().decode(errors="replace"))[-1]
    cells = cells_of(last, dialect.separator)
    return bool(last.strip()) and len(cells) < dialect.width


def _lies_on_its_side(lines: list[str], dialect: Dialect) -> bool:
    """Whether each line is a signal rather than a sample."""
    if dialect.header:
        return False
    if is_text(dialect.first_row[0]):
        labels = (cell for line in lines for cell in cells_of(line, dialect.separator)[:1])
        return any(spelling(label).quantity == "position" for label in labels)
    return dialect.width > max(100, len(lines))


def _turned(lines: list[str], separator: str) -> TextIO:
    text = io.StringIO()
    rows = (cells_of(line, separator) for line in lines)
    columns = zip_longest(*filter(any, rows), fillvalue="")
    csv.writer(text, delimiter=";", lineterminator="\n").writerows(columns)
    text.seek(0)
    return text
