"""Tables in which each row names its joints.

Such are those of `rostopic echo -p` and `ros2 topic echo --csv`, those with a list in each cell,
and long tables with a row for each joint.
"""

import csv
import re
from array import array
from collections.abc import Sequence
from typing import TextIO

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.log import QUANTITIES
from learning_control.logs.readers.cells import plain_number
from learning_control.logs.readers.clocks import best_clock, clock_columns
from learning_control.logs.readers.dialect import Dialect, is_number, is_text
from learning_control.logs.readers.messages import MESSAGE_FIELDS, Batch, from_batches
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.spellings import spelling

_NAME = re.compile(r"(field\.)?(joint|(joint[_ ]?)?names?)[._\[]?(\d*)\]?", re.IGNORECASE)
_LIST_ITEM = re.compile(r"[^\s,;\[\]()'\"]+")
_ECHO_HEADER = ["stamp.sec", "stamp.nanosec", "frame_id", "name0"]


def names_its_joints(dialect: Dialect) -> bool:
    row = dialect.first_row
    if not dialect.header:  # ros2 topic echo --csv
        return len(row) > 4 and row[0].isdecimal() and row[1].isdecimal() and is_text(row[3])
    cells = zip(dialect.header, row, strict=False)
    positions = [name for name in dialect.header if spelling(name).quantity == "position"]
    named = [cell for name, cell in cells if _NAME.fullmatch(name)]
    if len(named) == len(positions) == 1:
        return bool(named[0])
    return bool(named) and all(map(is_text, named)) and (len(named) > 1 or named[0][0] in "[(")


def read_message_table(file: TextIO, dialect: Dialect) -> Raw:
    header = dialect.header or _ECHO_HEADER
    layout = _Layout(header)
    clocks = clock_columns(header)
    kept: dict[tuple[tuple[str, ...], tuple[int, ...]], tuple[array[float], array[int]]] = {}
    times = array("d")
    rows = skipped = 0
    for row in filter(any, csv.reader(file, delimiter=dialect.separator, skipinitialspace=True)):
        try:
            names, fields = layout.cells(row)
            numbers = _floats([cell for field in fields for cell in field], dialect.decimal)
            times.extend(_floats([row[index] for index in clocks], dialect.decimal))
        except (ValueError, IndexError):
            skipped += 1
            continue
        shape = (tuple(names), tuple(map(len, fields)))
        values, places = kept.get(shape) or kept.setdefault(shape, (array("d"), array("q")))
        values.extend(numbers)
        places.append(rows)
        rows += 1
    if skipped > max(3, 0.05 * rows) or not rows:
        raise InputError(f"{skipped:,} of its rows are no joint states; export the topic again")
    batches = []
    for (joints, counts), (values, places) in kept.items():
        parts = np.split(np.reshape(values, (len(places), -1)), np.cumsum(counts)[:-1], axis=1)
        named = dict(zip(QUANTITIES, parts, strict=True))
        batches.append(Batch([name.strip() for name in joints], np.asarray(places), named))
    raw = Raw(from_batches(batches, rows), is_si=len(layout.names) > 1)
    layout.enter_units(raw)
    if skipped:
        raw.notes.append(f"{skipped} rows that are no joint states were left out")
    if clocks:
        readings = np.reshape(times, (rows, -1)).T
        named = {header[index]: one for index, one in zip(clocks, readings, strict=True)}
        raw.log.time, raw.time_unit = best_clock(named, raw.notes)
        if "field.header.stamp" in header and np.median(np.diff(raw.log.time)) > 1e3:
            raw.time_unit = "ns"
    return raw


class _Layout:
    """Where a row has its names and its numbers."""

    def __init__(self, header: Sequence[str]) -> None:
        self._spellings = [spelling(name) for name in header]
        self.names = self._by_number([i for i, name in enumerate(header) if _NAME.fullmatch(name)])
        measured = {i: one for i, one in enumerate(self._spellings) if one.role == "measured"}
        self._fields = [
            self._by_number([index for index, one in measured.items() if one.quantity == quantity])
            for quantity in QUANTITIES
        ]
        self._width = len(header)

    def cells(self, row: list[str]) -> tuple[list[str], list[list[str]]]:
        """(names, the cells of each quantity)."""
        if row[self.names[0]].startswith(("[", "(")):
            listed = (" ".join(row[index] for index in one) for one in (self.names, *self._fields))
            names, *fields = map(_LIST_ITEM.findall, listed)
            return names, fields
        while len(row) > self._width and not row[-1]:
            row.pop()
        if len(row) == self._width and self._fields[0]:
            return [row[i] for i in self.names], [[row[i] for i in one] for one in self._fields]
        return self._flowing(row[self.names[0] :])

    def enter_units(self, raw: Raw) -> None:
        for quantity, columns in zip(QUANTITIES, self._fields, strict=True):
            for one in (self._spellings[index] for index in columns[:1]):
                raw.scales[quantity] = [one.scale] * len(raw.log.names)
                if one.foreign_unit:
                    raw.foreign_units[quantity] = one.foreign_unit

    def _flowing(self, cells: list[str]) -> tuple[list[str], list[list[str]]]:
        """A message unlike the header: its names, then as many numbers for each filled field."""
        joints = next((index for index, cell in enumerate(cells) if is_number(cell)), 0)
        if not joints or len(cells) % joints or len(cells) > 4 * joints:
            raise ValueError("not a joint state")
        blocks = [cells[first : first + joints] for first in range(joints, len(cells), joints)]
        filled = [name for name, one in zip(QUANTITIES, self._fields, strict=True) if one]
        fields = dict(
            zip(filled if len(filled) == len(blocks) else MESSAGE_FIELDS, blocks, strict=False)
        )
        return cells[:joints], [fields.get(quantity, []) for quantity in QUANTITIES]

    def _by_number(self, columns: list[int]) -> list[int]:
        keys = {index: self._spellings[index].key for index in columns}
        return sorted(columns, key=lambda index: [word.zfill(9) for word in keys[index][-1:]])


def _floats(cells: list[str], decimal: str) -> list[float]:
    if decimal == ".":
        try:
            return list(map(float, cells))
        except ValueError:
            pass
    return [float(plain_number(cell, decimal) or "nan") for cell in cells]
