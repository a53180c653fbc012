"""Messages, in which joints come in any order, as a signal for each field of each joint.

Bags hold them, and so do tables in which each row names its joints: those of `rostopic echo -p`
and `ros2 topic echo --csv`, those with a list of names in each cell, and those with a row for each
joint.
"""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.aliases import is_nameless, names_a_position, readings
from learning_control.logs.columns.clocks import parse_clock_name
from learning_control.logs.columns.selection import FEW_BAD_ROWS, FEW_BAD_ROWS_SHARE
from learning_control.logs.columns.signals import Signal, Source
from learning_control.logs.limits import check_size
from learning_control.logs.log import joint_names
from learning_control.logs.readers.cells import LIST_ITEM, LIST_WRAPPING, plain_number
from learning_control.logs.readers.dialect import Dialect, is_number, is_text, open_text
from learning_control.logs.wording import number_order

JOINT_STATE_FIELDS = ("position", "velocity", "effort")
# A column of joints' names, such as joint, joint_names or field.name0.
_NAME = re.compile(r"(field\.)?(joint|(joint[_ ]?)?names?)[._\[]?(\d*)\]?", re.IGNORECASE)
_ECHO_HEADER = ["stamp.sec", "stamp.nanosec", "frame_id", "name0"]  # which ros2 topic echo omits
_LEAST_NANOSECONDS = 1e3  # between messages; a smaller step is in another unit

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
        signal.assign(found[0].quantity, joint, found[0].unit, found[0].role, found[0].rank)
    else:
        signal.ignore("it is no field of a joint's measured motion")
    return signal


def names_its_joints(dialect: Dialect) -> bool:
    """Whether each row of a table says which joints its numbers are of."""
    header, row = dialect.header, dialect.first_row
    if not header:  # ros2 topic echo --csv: seconds, nanoseconds, a frame, and then names
        return len(row) > 4 and row[0].isdecimal() and row[1].isdecimal() and is_text(row[3])
    names = [cell for title, cell in zip(header, row, strict=False) if _NAME.fullmatch(title)]
    position_columns = list(filter(names_a_position, header))
    if len(names) == len(position_columns) == 1:  # a row for each joint, which may be numbered
        return is_text(names[0]) or names[0].isdecimal()
    if not names or not all(map(is_text, names)):
        return False
    is_list_of_names = len(names) > 1 or names[0].startswith(("[", "("))
    is_rostopic = "field.header.stamp" in header
    has_joint_column = header.count("joint") + header.count("joint_name") == 1
    has_numbered_columns = any(re.search(r"\d", title) for title in header)
    return is_list_of_names or is_rostopic or (has_joint_column and not has_numbered_columns)


def read_message_table(path: Path, dialect: Dialect, is_torn: bool) -> Source:
    """Read a table for which `names_its_joints` holds. If `is_torn`, its last row is left out."""
    header = dialect.header or _ECHO_HEADER
    layout = _Layout(header)
    groups: dict[_Shape, tuple[array[float], array[int]]] = {}  # the values, and their rows
    times = array("d")
    rows = skipped = 0
    for row in _rows(path, dialect, is_torn):
        try:
            names, fields = layout.message(row)
            cells = [cell for field in fields.values() for cell in field]
            numbers = _floats(cells, dialect.decimal)
            times.extend(_floats([row[index] for index in layout.clocks], dialect.decimal))
        except (ValueError, IndexError):
            skipped += 1
            continue
        shape = (tuple(names), tuple(fields), tuple(map(len, fields.values())))
        if shape not in groups:
            groups[shape] = array("d"), array("q")
        values, places = groups[shape]
        values.extend(numbers)
        places.append(rows)
        rows += 1
    if skipped > max(FEW_BAD_ROWS, FEW_BAD_ROWS_SHARE * rows) or not rows:
        raise InputError(f"{skipped:,} of its rows are no joint states; export the topic again")

    blocks = []
    for shape, (values, places) in groups.items():
        blocks += _blocks(shape, np.reshape(values, (len(places), -1)), np.asarray(places))
    clocks = _clocks([header[index] for index in layout.clocks], np.reshape(times, (rows, -1)))
    source = Source(
        layout.format,
        [*clocks, *from_blocks(blocks, rows), *layout.ignored],
        is_si=len(layout.names) > 1 or not dialect.header,  # then it is a dump of ROS messages
    )
    if skipped:
        source.notes.append(f"{skipped} rows that are no joint states were left out")
    return source


def _blocks(shape: _Shape, values: Array, rows: Array) -> list[Block]:
    """A block for each field of the messages of one `shape`, whose `values` are side by side."""
    names, fields, lengths = shape
    joints = [name.strip() for name in names]
    parts = np.split(values, np.cumsum(lengths)[:-1], axis=1)
    return [Block(field, joints, rows, part) for field, part in zip(fields, parts, strict=True)]


def _clocks(names: list[str], times: Array) -> list[Signal]:
    """A signal for each column of `times` (rows, clocks)."""
    clocks = [Signal(name, column) for name, column in zip(names, times.T, strict=True)]
    for clock in clocks:
        # rostopic counts nanoseconds, but a spreadsheet's user may have converted them.
        is_rostopic = clock.name == "field.header.stamp"
        if is_rostopic and np.median(np.diff(clock.values)) > _LEAST_NANOSECONDS:
            clock.assign("time", unit="ns")
    return clocks


def _rows(path: Path, dialect: Dialect, is_torn: bool) -> Iterator[list[str]]:
    """The cells of each row that is not empty."""
    with open_text(path) as file:
        lines = islice(file, dialect.lines_above, None)
        rows = filter(any, csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True))
        if is_torn:
            yield from (row for row, _next_row in pairwise(rows))
        else:
            yield from rows


class _Layout:
    """Where a row has its names, its numbers and its times.

    Attributes:
        format: The name of the table's format.
        names: The columns of the joints' names.
        clocks: The columns of times.
        ignored: A signal for each column that is not read.
    """

    def __init__(self, header: Sequence[str]) -> None:
        self.format = "table that names the joints in each row"
        if header is _ECHO_HEADER:
            self.format = "ros2 topic echo --csv"
        elif "field.header.stamp" in header:
            self.format = "rostopic echo -p"
        columns = sorted(range(len(header)), key=lambda index: number_order(header[index]))
        self.names = [index for index in columns if _NAME.fullmatch(header[index])]
        as_clocks = enumerate(map(parse_clock_name, header))
        self.clocks = [index for index, clock in as_clocks if clock and not clock.label]
        self._width = len(header)
        self._fields: dict[str, list[int]] = {}
        for index in columns:
            if index not in self.clocks and readings(header[index]):
                field = re.sub(r"^field\.|[._\[]?\d+\]?$", "", header[index])  # field.position0
                self._fields.setdefault(field, []).append(index)
        self._fields = dict(sorted(self._fields.items(), key=lambda item: item[1]))  # left to right
        used = {*self.names, *self.clocks, *(i for one in self._fields.values() for i in one)}
        self.ignored = [
            Signal(name, np.empty(0), reason="it is no field of a joint's measured motion")
            for index, name in enumerate(header)
            if index not in used and not name.endswith(("frame_id", "header.seq"))
        ]

    def message(self, row: list[str]) -> _Message:
        """The names and fields in a row. One that is no message raises ValueError or IndexError."""
        if row[self.names[0]].startswith(("[", "(")):
            fields = {field: _items(row, columns) for field, columns in self._fields.items()}
            return _items(row, self.names), fields
        while len(row) > self._width and not row[-1]:
            row.pop()
        if len(row) == self._width and self._fields:
            fields = {field: [row[i] for i in columns] for field, columns in self._fields.items()}
            return [row[index] for index in self.names], fields
        return self._of_another_width(row[self.names[0] :])

    def _of_another_width(self, cells: list[str]) -> _Message:
        """A message unlike the header: its names, then as many numbers for each filled field.

        For an empty field, ROS 2 writes one empty cell and ROS 1 writes none.
        """
        joints = next((index for index, cell in enumerate(cells) if is_number(cell)), 0)
        blocks = []
        at = joints
        while joints and at < len(cells):
            block = cells[at : at + joints] if cells[at].strip() else []
            blocks.append(block)
            at += max(len(block), 1)
        is_cut_short = any(0 < len(block) < joints for block in blocks)
        if not joints or len(blocks) > len(JOINT_STATE_FIELDS) or is_cut_short:
            raise ValueError("not a joint state")
        fields = self._fields if len(self._fields) == len(blocks) else JOINT_STATE_FIELDS
        return cells[:joints], dict(zip(fields, blocks, strict=False))


def _items(row: list[str], columns: list[int]) -> list[str]:
    """The items of the lists in these `columns` of a row."""
    return LIST_ITEM.findall(LIST_WRAPPING.sub("", " ".join(row[index] for index in columns)))


def _floats(cells: list[str], decimal: str) -> list[float]:
    if decimal == ".":
        with suppress(ValueError):  # most rows need nothing more, and this is far quicker
            return list(map(float, cells))
    return [float(plain_number(cell, decimal) or "nan") for cell in cells]
