"""Decoding many serialised sensor_msgs/JointState at once.

All but the stamp and the numbers is the same in message after message. So a message is parsed
only when it differs from the last, and NumPy reads the numbers of all alike in one go.
"""

import struct
from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.readers.messages import MESSAGE_FIELDS, Batch

_STAMP = slice(4, 12)  # after CDR's encapsulation, or after ROS 1's sequence number


class _Shape(NamedTuple):
    names: tuple[bytes, ...]
    byte_order: str
    fields: tuple[tuple[int, int], ...]  # (offset, count) of position, velocity and effort
    size: int


def decode(
    messages: Iterable[tuple[Any, int, bytes]], cdr: bool
) -> tuple[list[Batch], Array, Array]:
    """(batches, header stamps in s, times of receipt in s) of (connection, receipt, bytes)."""
    kept: dict[_Shape, tuple[bytearray, array[int]]] = {}
    received = array("q")
    size, head, between = -1, b"", b""
    numbers_at = between_at = 0
    for row, (_, receipt, data) in enumerate(messages):
        data = bytes(data)
        if not (
            len(data) == size
            and data.startswith(head, _STAMP.stop)
            and data.startswith(between, between_at)
        ):
            shape = _parse(data, cdr)
            (numbers_at, joints), (velocity_at, _), _ = shape.fields
            size, between_at = shape.size, numbers_at + 8 * joints
            head, between = data[_STAMP.stop : numbers_at], data[between_at:velocity_at]
            content, rows = kept.setdefault(shape, (bytearray(), array("q")))
        content += data[_STAMP]
        content += data[numbers_at:]
        rows.append(row)
        received.append(receipt)
    stamps = np.empty(len(received))
    batches = [_batch(shape, *kept[shape], stamps) for shape in kept]
    return batches, stamps, np.asarray(received) / 1e9


def _parse(data: bytes, cdr: bool) -> _Shape:
    """CDR aligns each number to its size, counted from byte 4. ROS 1 packs them."""
    byte_order = ">" if cdr and not data[1] & 1 else "<"
    read_count = struct.Struct(f"{byte_order}I").unpack_from
    at = _STAMP.stop

    def sequence(item_size: int) -> tuple[int, int]:
        nonlocal at
        at += -at % 4 * cdr
        (count,) = read_count(data, at)
        at += 4
        if cdr and count and item_size == 8:
            at += (4 - at) % 8
        start, at = at, at + count * item_size
        if max(at, count) > len(data):
            raise ValueError("a message is not a whole JointState")
        return start, count

    sequence(1)  # frame_id
    texts = [sequence(1) for _ in range(sequence(0)[1])]
    names = tuple(data[start : start + length].rstrip(b"\0") for start, length in texts)
    return _Shape(names, byte_order, tuple(sequence(8) for _ in MESSAGE_FIELDS), len(data))


def _batch(shape: _Shape, content: bytearray, rows: "array[int]", stamps: Array) -> Batch:
    """Read the numbers of these messages, and enter their stamps in `stamps`."""
    table = np.frombuffer(content, np.uint8).reshape(len(rows), -1)
    seconds, nanoseconds = table[:, :8].view(f"{shape.byte_order}u4").T
    stamps[np.asarray(rows)] = seconds + nanoseconds / 1e9
    fields = {}
    for quantity, (offset, count) in zip(MESSAGE_FIELDS, shape.fields, strict=True):
        start = offset - shape.fields[0][0] + 8
        fields[quantity] = table[:, start : start + 8 * count].view(f"{shape.byte_order}f8")
    return Batch([name.decode(errors="replace") for name in shape.names], np.asarray(rows), fields)
