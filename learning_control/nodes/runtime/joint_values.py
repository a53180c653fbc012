"""The numbers of a JointState or of a reference, as nodes pass them to each other."""

import struct
from typing import Any, NamedTuple

import numpy as np
from rclpy.serialization import deserialize_message

from learning_control.arrays import Array

_STAMP = struct.Struct("<4xiI")  # after the four bytes that name the encoding
ABSURD = 1e9  # no position, speed or torque is this large


class JointValues(NamedTuple):
    """A JointState, or a JointTrajectory of one point. Times are in ns.

    Attributes:
        table: (3, joints) of positions, velocities, and then efforts or accelerations. A row is
            zero unless the message had a value for each joint.
        lengths: How many values the message had for each row; None for a trajectory that has not
            exactly one point.
        is_sound: Whether all of the table is finite and not absurd.
        receipt: When DDS received it, or else 0.
    """

    stamp: int
    names: list[str]
    table: Array
    lengths: tuple[int, ...] | None
    is_sound: bool
    receipt: int = 0

    @classmethod
    def of(cls, message: Any, receipt: int = 0) -> "JointValues":
        stamp = message.header.stamp
        if not hasattr(message, "points"):
            names, rows = message.name, (message.position, message.velocity, message.effort)
        elif len(message.points) == 1:
            names, (point,) = message.joint_names, message.points
            rows = point.positions, point.velocities, point.accelerations
        else:
            return cls(0, [], np.zeros((3, 0)), None, False)
        lengths = tuple(map(len, rows))
        table = np.array([row if len(row) == len(names) else [0.0] * len(names) for row in rows])
        return cls(stamp.sec * 10**9 + stamp.nanosec, names, table, lengths, sound(table), receipt)


def sound(table: Array) -> bool:
    """Whether all of `table` is finite and not absurdly large."""
    flat = table.ravel()
    return bool(flat.dot(flat) < ABSURD**2)


class Decoder:
    """Makes JointValues from serialised messages of `message_type`.

    Building a Python message costs more than the rest of a tick's input. But a driver's JointState
    differs from its last only in the stamp and in the three arrays at its end. So once a message
    has shown where those lie, they are read straight from the bytes of each that matches it.
    """

    def __init__(self, message_type: type) -> None:
        self._type, self._size, self._same = message_type, 0, b""
        self._example: JointValues

    def decode(self, serialised: bytes, receipt: int) -> JointValues:
        if len(serialised) == self._size and self._fixed_bytes(serialised) == self._same:
            seconds, nanoseconds = _STAMP.unpack_from(serialised)
            names, lengths = self._example.names, self._example.lengths
            table = self._table(serialised)
            stamp = seconds * 10**9 + nanoseconds
            return JointValues(stamp, names, table, lengths, sound(table), receipt)
        self._example = values = JointValues.of(
            deserialize_message(serialised, self._type), receipt
        )
        # Each array follows its length, which padding makes as long as one value.
        self._row_bytes = 8 * (len(values.names) + 1)
        self._start = len(serialised) - 3 * self._row_bytes
        is_full = values.lengths == (len(values.names),) * 3 and self._start > _STAMP.size
        if is_full and np.array_equal(self._table(serialised), values.table):
            self._size, self._same = len(serialised), self._fixed_bytes(serialised)
        else:
            self._size = 0
        return values

    def _table(self, serialised: bytes) -> Array:
        return np.frombuffer(serialised, offset=self._start).reshape(3, -1)[:, 1:].copy()

    def _fixed_bytes(self, serialised: bytes) -> bytes:
        """The encoding, the frame, the names, and the lengths of the first two arrays."""
        second = self._start + self._row_bytes
        return (
            serialised[:2]
            + serialised[_STAMP.size : self._start + 8]
            + serialised[second : second + 4]
        )
