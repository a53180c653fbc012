"""The numbers of a JointState or of a reference, as nodes pass them to each other."""

import struct
from typing import Any, NamedTuple

import numpy as np
from rclpy.serialization import deserialize_message

from learning_control.arrays import Array

_STAMP = struct.Struct("<4xiI")  # after the four bytes that name the encoding
_VALUE_BYTES = 8  # of a float64; with its padding, the length before an array takes as many
_LENGTH_BYTES = 4
MAX_VALUE = 1e9  # no position, speed or torque is this large


class JointValues(NamedTuple):
    """A JointState, or a JointTrajectory of one point. Times are in ns.

    Attributes:
        stamp: That of the message's header.
        names: The joints, in the message's order.
        table: (3, joints) of positions, velocities, and then efforts or accelerations. A row is
            zero unless the message had a value for each joint.
        lengths: How many values the message had for each row; None for a trajectory that has not
            exactly one point.
        is_valid: Whether all of the table is finite and below `MAX_VALUE`.
        receipt: When DDS received it, or else 0.
    """

    stamp: int
    names: list[str]
    table: Array
    lengths: tuple[int, ...] | None
    is_valid: bool
    receipt: int = 0

    @classmethod
    def of(cls, message: Any, receipt: int = 0) -> "JointValues":
        """The values of a JointState or JointTrajectory `message`."""
        if not hasattr(message, "points"):
            names = message.name
            rows = message.position, message.velocity, message.effort
        elif len(message.points) == 1:
            names = message.joint_names
            point = message.points[0]
            rows = point.positions, point.velocities, point.accelerations
        else:
            return cls(0, [], np.zeros((3, 0)), None, False)
        lengths = tuple(map(len, rows))
        table = np.array([row if len(row) == len(names) else [0.0] * len(names) for row in rows])
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        return cls(stamp, names, table, lengths, is_plausible(table), receipt)


def is_plausible(table: Array) -> bool:
    """Whether all of `table` is finite and below `MAX_VALUE`. One product tests both."""
    flat = table.ravel()
    return bool(flat.dot(flat) < MAX_VALUE**2)


class Decoder:
    """Makes JointValues from serialised messages of `message_type`.

    Building a Python message costs more than the rest of a tick's input. But a driver's JointState
    differs from its last only in the stamp and in the three arrays at its end. So once a message
    has shown where those lie, they are read straight from the bytes of each that matches it.
    """

    def __init__(self, message_type: type) -> None:
        self._type = message_type
        self._example: JointValues  # the last message that rclpy deserialised
        self._example_size = 0  # in bytes; 0 if its values cannot be read straight from them
        self._example_bytes = b""  # those that the next message must share with it
        self._table_start = 0
        self._row_bytes = 0

    def decode(self, serialised: bytes, receipt: int) -> JointValues:
        """The values in a `serialised` message, which DDS received at `receipt` in ns."""
        if (
            len(serialised) != self._example_size
            or self._fixed_bytes(serialised) != self._example_bytes
        ):
            return self._decode_new_layout(serialised, receipt)
        seconds, nanoseconds = _STAMP.unpack_from(serialised)
        stamp = seconds * 10**9 + nanoseconds
        table = self._table(serialised)
        example = self._example
        return JointValues(
            stamp, example.names, table, example.lengths, is_plausible(table), receipt
        )

    def _decode_new_layout(self, serialised: bytes, receipt: int) -> JointValues:
        values = JointValues.of(deserialize_message(serialised, self._type), receipt)
        joints = len(values.names)
        self._example = values
        self._example_size = 0
        self._row_bytes = _VALUE_BYTES * (joints + 1)  # an array, and its length before it
        self._table_start = len(serialised) - 3 * self._row_bytes
        has_all_rows = values.lengths == (joints,) * 3 and self._table_start > _STAMP.size
        if has_all_rows and np.array_equal(self._table(serialised), values.table):
            self._example_size = len(serialised)
            self._example_bytes = self._fixed_bytes(serialised)
        return values

    def _table(self, serialised: bytes) -> Array:
        rows_with_lengths = np.frombuffer(serialised, offset=self._table_start).reshape(3, -1)
        return rows_with_lengths[:, 1:].copy()

    def _fixed_bytes(self, serialised: bytes) -> bytes:
        """The encoding, the frame, the names, and the lengths of the first two arrays."""
        second_row = self._table_start + self._row_bytes
        encoding = serialised[:2]
        up_to_first_value = serialised[_STAMP.size : self._table_start + _VALUE_BYTES]
        second_length = serialised[second_row : second_row + _LENGTH_BYTES]
        return encoding + up_to_first_value + second_length
