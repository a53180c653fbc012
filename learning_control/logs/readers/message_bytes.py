"""Decoding many serialised joint messages at once.

All but the stamp and the numbers is the same in message after message. So a message is parsed
only when that differs from the last, and NumPy reads the numbers of all alike in one go.

Only the fields at the start of each type are read. They have never changed, so a bag need not hold
the type's definition.
"""

import struct
from array import array
from collections.abc import Callable, Iterable
from contextlib import suppress
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.readers.messages import JOINT_STATE_FIELDS, Block

_STAMP = slice(4, 12)  # after CDR's encapsulation, or after ROS 1's sequence number
_POINT_FIELDS = ("positions", "velocities", "accelerations", "effort")


class _Numbers(NamedTuple):
    """Where a message has the float64 values of one field."""

    field: str
    joints: tuple[str, ...]
    offset: int
    length: int


class _Cursor:
    """Steps through one message. CDR aligns each number to its size, from byte 4; ROS 1 packs."""

    def __init__(self, data: bytes, cdr: bool) -> None:
        self.byte_order = ">" if cdr and not data[1] & 1 else "<"
        self.structure: list[slice] = []
        """The counts and the texts that were read."""
        self._data, self._cdr, self._at = data, cdr, _STAMP.stop
        self.text()  # frame_id

    def count(self) -> int:
        self._align(4)
        (count,) = struct.unpack_from(f"{self.byte_order}I", self._data, self._take(4, True))
        if count > len(self._data):
            raise ValueError("a message is not whole")
        return int(count)

    def text(self) -> str:
        start = self._take(self.count(), True)
        return self._data[start : self._at].rstrip(b"\0").decode(errors="replace")

    def texts(self) -> tuple[str, ...]:
        return tuple(self.text() for _ in range(self.count()))

    def numbers(self, field: str, joints: tuple[str, ...]) -> _Numbers:
        if length := self.count():
            self._align(8)
        return _Numbers(field, joints, self._take(8 * length, False), length)

    def point(self, name: str, joints: tuple[str, ...]) -> list[_Numbers]:
        """A trajectory_msgs/JointTrajectoryPoint."""
        fields = [self.numbers(f"{name}.{field}", joints) for field in _POINT_FIELDS]
        self._take(8, False)  # time_from_start
        return fields

    def _align(self, size: int) -> None:
        if self._cdr:
            self._at += (4 - self._at) % size

    def _take(self, size: int, is_structure: bool) -> int:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise ValueError("a message is not whole")
        if is_structure:
            follows = self.structure and start - self.structure[-1].stop < 4  # but for padding
            self.structure.append(slice(self.structure.pop().start if follows else start, self._at))
        return start


def _joint_state(cursor: _Cursor) -> list[_Numbers]:
    joints = cursor.texts()
    return [cursor.numbers(field, joints) for field in JOINT_STATE_FIELDS]


def _dynamic_joint_state(cursor: _Cursor) -> list[_Numbers]:
    """Each joint lists its own state interfaces."""
    joints, found = cursor.texts(), []
    for joint in joints[: cursor.count()]:
        interfaces, values = cursor.texts(), cursor.numbers("", (joint,))
        found += [
            _Numbers(interface, (joint,), values.offset + 8 * index, 1)
            for index, interface in enumerate(interfaces[: values.length])
        ]
    return found


def _controller_state(cursor: _Cursor) -> list[_Numbers]:
    """ROS 1 and early ROS 2 call the first two points desired and actual, and have no output."""
    joints = cursor.texts()
    reference, feedback, error = (
        cursor.point(n, joints) for n in ("reference", "feedback", "error")
    )
    output = []
    with suppress(ValueError):
        output = cursor.point("output", joints)
        if not feedback[0].length:  # Humble's type has both pairs, and its `state` fills the later
            reference, feedback = (cursor.point(n, joints) for n in ("reference", "feedback"))
    return [*feedback, *reference, *error, *output]


PARSERS: dict[str, Callable[[_Cursor], list[_Numbers]]] = {
    "sensor_msgs/msg/JointState": _joint_state,
    "control_msgs/msg/DynamicJointState": _dynamic_joint_state,
    "control_msgs/msg/JointTrajectoryControllerState": _controller_state,
}


class _Shape(NamedTuple):
    """What messages must share to be read together."""

    fields: tuple[_Numbers, ...]
    byte_order: str
    first_number: int
    size: int


def decode(
    messages: Iterable[tuple[int, bytes]], message_type: str, cdr: bool
) -> tuple[list[Block], Array, Array]:
    """(blocks, header stamps in s, times of receipt in s) of messages as (receipt in ns, bytes)."""
    kept: dict[_Shape, tuple[bytearray, array[int]]] = {}
    received = array("q")
    structure_of: Callable[[bytes], object] = len
    size, structure = -1, None
    for row, (receipt, data) in enumerate(messages):
        if len(data) != size or structure_of(data) != structure:
            cursor = _Cursor(data, cdr)
            fields = tuple(one for one in PARSERS[message_type](cursor) if one.length)
            size, first = len(data), min((one.offset for one in fields), default=len(data))
            structure_of = itemgetter(*cursor.structure)
            structure = structure_of(data)
            shape = _Shape(fields, cursor.byte_order, first, size)
            content, rows = kept.setdefault(shape, (bytearray(), array("q")))
        content += data[_STAMP]
        content += data[first:]
        rows.append(row)
        received.append(receipt)
    stamps = np.empty(len(received))
    blocks = [block for shape in kept for block in _blocks(shape, *kept[shape], stamps)]
    return blocks, stamps, np.asarray(received) / 1e9


def _blocks(shape: _Shape, content: bytearray, rows: "array[int]", stamps: Array) -> list[Block]:
    """Read the numbers of these messages, and enter their stamps in `stamps`."""
    table, places = np.frombuffer(content, np.uint8).reshape(len(rows), -1), np.asarray(rows)
    seconds, nanoseconds = table[:, :8].view(f"{shape.byte_order}u4").T
    stamps[places] = seconds + nanoseconds / 1e9
    blocks = []
    for field, joints, offset, length in shape.fields:
        start = offset - shape.first_number + 8
        values = table[:, start : start + 8 * length].view(f"{shape.byte_order}f8")
        blocks.append(Block(field, joints, places, values))
    return blocks
