"""Messages, in which joints come in any order, as a signal for each field of each joint.

Bags hold them, and so do tables in which each row names its joints: those of `rostopic echo -p`
and `ros2 topic echo --csv`, those with a list of names in each cell, and those with a row for each
joint.
"""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.aliases import is_nameless, names_a_position, readings
from learning_control.logs.columns.clocks import clock_spelling
from learning_control.logs.columns.signals import (
    Signal,
    Source,
)
from learning_control.logs.limits import check_size
from learning_control.logs.log import joint_names
from learning_control.logs.readers.cells import LIST_ITEM, LIST_WRAPPING, plain_number
from learning_control.logs.readers.dialect import Dialect, is_number, is_text
from learning_control.logs.wording import number_order

JOINT_STATE_FIELDS = ("position", "velocity", "effort")
_NAME = re.compile(r"(field\.)?(joint|(joint[_ ]?)?names?)[._\[]?(\d*)\]?", re.IGNORECASE)
_ECHO_HEADER = ["stamp.sec", "stamp.nanosec", "frame_id", "name0"]

_Message = tuple[list[str], dict[str, list[str]]]  # the names, and the cells of each field
_Shape = tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...]]  # names, fields, their lengths


class Block(NamedTuple):
    """One field of the messages that list the same joints in the same order."""

    field: str
    joints: Sequence[str]
    """Empty if the messages name none."""
    rows: Array
    """Where each message comes in the log."""
    values: Array
    """(messages, joints); of no width where the field is empty."""


def from_blocks(blocks: Sequence[Block], rows: int) -> list[Signal]:
    """Joints in the order in which they first appear, with NaN where a message lacks one."""
    signals: dict[tuple[str, str], Signal] = {}
    for block in blocks:
        joints = block.joints or joint_names(block.values.shape[1])
        if len(set(joints)) < len(joints):
            raise InputError("a message names one joint twice; mend the node that publishes it")
        if block.values.shape[1] != len(joints):
            continue  # nothing says which joints these few values are of
        for joint, values in zip(joints, block.values.T, strict=True):
            if len(block.rows) == rows:
                signals[joint, block.field] = _signal(joint, block.field, values)
                continue
            if (joint, block.field) not in signals:
                check_size(rows, len(signals) + 1)
                signals[joint, block.field] = _signal(joint, block.field, np.full(rows, np.nan))
            signals[joint, block.field].values[block.rows] = values
    return list(signals.values())


def _signal(joint: str, field: str, values: Array) -> Signal:
    """A field is read if it is named by aliases alone, as `effort` or `feedback.positions` is."""
    signal = Signal(f"{joint}/{field}", values, is_exact=True)
    found = readings(field.replace("output.effort", "commanded effort"))
    if found and is_nameless(found[0].joint):
        signal.mean(found[0].quantity, joint, found[0].unit, found[0].role, found[0].rank)
    else:
        signal.ignore("it is no field of a joint's measured motion")
    return signal


def names_its_joints(dialect: Dialect) -> bool:
    row = dialect.first_row
    if not dialect.header:  # ros2 topic echo --csv
        return len(row) > 4 and row[0].isdecimal() and row[1].isdecimal() and is_text(row[3])
    cells = zip(dialect.header, row, strict=False)
    named = [cell for name, cell in cells if _NAME.fullmatch(name)]
    if len(named) == sum(map(names_a_position, dialect.header)) == 1:
        return is_text(named[0]) or named[0].isdecimal()
    if not named or not all(map(is_text, named)):
        return False
    is_rostopic = "field.header.stamp" in dialect.header
    is_long = dialect.header.count("joint") + dialect.header.count("joint_name") == 1
    has_numbers = any(re.search(r"\d", name) for name in dialect.header)
    return len(named) > 1 or named[0][0] in "[(" or is_rostopic or (is_long and not has_numbers)


def read_message_table(path: Path, dialect: Dialect, is_torn: bool) -> Source:
    """With `is_torn`, the last row is left out."""
    header = dialect.header or _ECHO_HEADER
    layout = _Layout(header)
    kept: dict[_Shape, tuple[array[float], array[int]]] = {}
    times = array("d")
    rows = skipped = 0
    for row in _rows(path, dialect, is_torn):
        try:
            names, fields = layout.message(row)
            numbers = _floats(
                [cell for cells in fields.values() for cell in cells], dialect.decimal
            )
            times.extend(_floats([row[index] for index in layout.clocks], dialect.decimal))
        except (ValueError, IndexError):
            skipped += 1
            continue
        shape = (tuple(names), tuple(fields), tuple(map(len, fields.values())))
        values, places = kept.get(shape) or kept.setdefault(shape, (array("d"), array("q")))
        values.extend(numbers)
        places.append(rows)
        rows += 1
    if skipped > max(3, 0.05 * rows) or not rows:
        raise InputError(f"{skipped:,} of its rows are no joint states; export the topic again")
    blocks = []
    for (joints, filled, counts), (values, places) in kept.items():
        parts = np.split(np.reshape(values, (len(places), -1)), np.cumsum(counts)[:-1], axis=1)
        named = [name.strip() for name in joints]
        blocks += [
            Block(field, named, np.asarray(places), part)
            for field, part in zip(filled, parts, strict=True)
        ]
    readings_by_clock = np.reshape(times, (rows, -1)).T
    clocks = [Signal(header[i], t) for i, t in zip(layout.clocks, readings_by_clock, strict=True)]
    source = Source(
        layout.format,
        [*clocks, *from_blocks(blocks, rows), *layout.ignored],
        is_si=len(layout.names) > 1 or not dialect.header,
    )
    if skipped:
        source.notes.append(f"{skipped} rows that are no joint states were left out")
    for clock in clocks:
        # rostopic counts nanoseconds, but a spreadsheet's user may have converted them.
        if clock.name == "field.header.stamp" and np.median(np.diff(clock.values)) > 1e3:
            clock.mean("time", unit="ns")
    return source


def _rows(path: Path, dialect: Dialect, is_torn: bool) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = islice(file, dialect.lines_above, None)
        rows = filter(any, csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True))
        yield from (row for row, _ in pairwise(rows)) if is_torn else rows


class _Layout:
    """Where a row has its names, its numbers and its times."""

    def __init__(self, header: Sequence[str]) -> None:
        self.format = "table that names the joints in each row"
        if header is _ECHO_HEADER:
            self.format = "ros2 topic echo --csv"
        elif "field.header.stamp" in header:
            self.format = "rostopic echo -p"
        columns = sorted(range(len(header)), key=lambda index: number_order(header[index]))
        self.names = [index for index in columns if _NAME.fullmatch(header[index])]
        spellings = {index: clock_spelling(name) for index, name in enumerate(header)}
        self.clocks = [index for index, found in spellings.items() if found and not found[2]]
        self._width = len(header)
        self._fields: dict[str, list[int]] = {}
        for index in columns:
            if index not in self.clocks and readings(header[index]):
                field = re.sub(r"^field\.|[._\[]?\d+\]?$", "", header[index])  # field.position0
                self._fields.setdefault(field, []).append(index)
        self._fields = dict(sorted(self._fields.items(), key=lambda item: item[1]))
        used = {*self.names, *self.clocks, *(i for one in self._fields.values() for i in one)}
        self.ignored = [
            Signal(name, np.empty(0), reason="it is no field of a joint's measured motion")
            for index, name in enumerate(header)
            if index not in used and not name.endswith(("frame_id", "header.seq"))
        ]

    def message(self, row: list[str]) -> _Message:
        """Raises ValueError or IndexError for a row that is none."""
        if row[self.names[0]].startswith(("[", "(")):
            fields = {field: _items(row, columns) for field, columns in self._fields.items()}
            return _items(row, self.names), fields
        while len(row) > self._width and not row[-1]:
            row.pop()
        if len(row) == self._width and self._fields:
            fields = {field: [row[i] for i in columns] for field, columns in self._fields.items()}
            return [row[index] for index in self.names], fields
        return self._flowing(row[self.names[0] :])

    def _flowing(self, cells: list[str]) -> _Message:
        """A message unlike the header: its names, then as many numbers for each filled field.

        For an empty field, ROS 2 writes one empty cell and ROS 1 writes none.
        """
        joints = next((index for index, cell in enumerate(cells) if is_number(cell)), 0)
        blocks, at = [], joints
        while joints and at < len(cells):
            blocks.append(cells[at : at + joints] if cells[at].strip() else [])
            at += len(blocks[-1]) or 1
        if not joints or len(blocks) > 3 or any(0 < len(block) < joints for block in blocks):
            raise ValueError("not a joint state")
        fields = self._fields if len(self._fields) == len(blocks) else JOINT_STATE_FIELDS
        return cells[:joints], dict(zip(fields, blocks, strict=False))


def _items(row: list[str], columns: list[int]) -> list[str]:
    return LIST_ITEM.findall(LIST_WRAPPING.sub("", " ".join(row[index] for index in columns)))


def _floats(cells: list[str], decimal: str) -> list[float]:
    if decimal == ".":
        try:
            return list(map(float, cells))
        except ValueError:
            pass
    return [float(plain_number(cell, decimal) or "nan") for cell in cells]
