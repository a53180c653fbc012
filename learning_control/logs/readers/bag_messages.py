"""The joints' values in the serialised messages of one topic.

rosbags decodes a message, and its arrays are views of the message's bytes. All but those arrays
and the stamp is the same in message after message. So the next is decoded only if the rest differs,
which is three times as fast as decoding each.
"""

from array import array
from collections.abc import Callable, Iterable
from contextlib import suppress
from operator import itemgetter
from struct import error as struct_error
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.readers.messages import JOINT_STATE_FIELDS, Block

_JOINT_STATE = "sensor_msgs/msg/JointState"
_DYNAMIC_STATE = "control_msgs/msg/DynamicJointState"
_CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
MESSAGE_TYPES = (_JOINT_STATE, _DYNAMIC_STATE, _CONTROLLER_STATE)

# Bags before Iron hold no definitions, so here are the fields with which each version begins.
_START = "std_msgs/Header header\nstring[] joint_names\n"
_POINTS = (
    "reference feedback error output desired actual",  # Humble's, whose `state` fills the last two
    "reference feedback error output",
    "reference feedback error",  # before that, under the names desired and actual
)
_VERSIONS = {
    _JOINT_STATE: [_START + "".join(f"float64[] {name}\n" for name in JOINT_STATE_FIELDS)],
    _DYNAMIC_STATE: [_START + "bag/Interfaces[] interface_values"],
    _CONTROLLER_STATE: [
        _START + "".join(f"trajectory_msgs/JointTrajectoryPoint {name}\n" for name in names.split())
        for names in _POINTS
    ],
}
_INTERFACES = "string[] names\nfloat64[] values"
_CDR_HEADER_BYTES = 4  # the second of which is 1 in a little-endian message
_STAMP = slice(4, 12)  # two integers, after that header or after ROS 1's sequence number


class _Field(NamedTuple):
    """One array of a message, with a value for each of `joints`."""

    name: str
    joints: tuple[str, ...]
    values: Array


class _Group:
    """The numbers of all messages that have the same fields for the same joints."""

    def __init__(self) -> None:
        self.content = bytearray()  # for each message, its stamp and then its fields
        self.rows = array("q")  # where each comes in the log


def decode(
    messages: Iterable[tuple[int, bytes]], message_type: str, is_ros1: bool
) -> tuple[list[Block], Array, Array]:
    """Take the numbers out of serialised messages.

    Args:
        messages: Each one's time of receipt in ns, and its bytes.
        message_type: One of `MESSAGE_TYPES`.
        is_ros1: Whether they are serialised as in ROS 1, or else in CDR.

    Returns:
        The blocks of values, the headers' stamps in s, and the times of receipt in s.
    """
    deserialiser = _Deserialiser(message_type, is_ros1)
    groups: dict[tuple[Any, ...], _Group] = {}
    received = array("q")
    # Of the last message that was decoded: its size, and all its bytes but the numbers.
    size = -1
    frame = None
    frame_of: Callable[[bytes], object] = len
    for row, (receipt, data) in enumerate(messages):
        if len(data) != size or frame_of(data) != frame:
            data, fields = deserialiser.fields(data)
            spans = [_STAMP, *(_span(field.values, data) for field in fields)]
            numbers_of = itemgetter(*spans, slice(0))  # the empty slice makes it return a tuple
            frame_of = itemgetter(*_between(spans))
            size = len(data)
            frame = frame_of(data)
            shape = tuple((field.name, field.joints, len(field.values)) for field in fields)
            group = groups.setdefault(shape, _Group())
        group.content += b"".join(numbers_of(data))
        group.rows.append(row)
        received.append(receipt)

    stamps = np.empty(len(received))
    blocks = []
    for shape, group in groups.items():
        rows = np.asarray(group.rows)
        table = np.frombuffer(group.content, "<f8").reshape(len(rows), -1)
        stamps[rows] = table[:, :1].view("<u4") @ [1.0, 1e-9]  # seconds and nanoseconds
        start = 1
        for name, joints, width in shape:
            blocks.append(Block(name, joints, rows, table[:, start : start + width]))
            start += width
    return blocks, stamps, np.asarray(received) / 1e9


class _Deserialiser:
    """Decodes the first fields of messages of one type, in any of its versions."""

    def __init__(self, message_type: str, is_ros1: bool) -> None:
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        self._type = message_type
        self._is_ros1 = is_ros1
        self._store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
        versions = {f"bag/msg/Version{i}": text for i, text in enumerate(_VERSIONS[message_type])}
        for name, text in {"bag/msg/Interfaces": _INTERFACES, **versions}.items():
            self._store.register(get_types_from_msg(text, name))
        self._versions = [self._store.get_msgdef(name) for name in versions]

    def fields(self, data: bytes) -> tuple[bytes, list[_Field]]:
        """The message's bytes in little-endian order, and its filled fields as views of them."""
        message = self._message(data)
        if not self._is_ros1 and not _is_little_endian(data):
            swapped = self._store.serialize_cdr(message, message.__msgtype__, little_endian=True)
            return self.fields(bytes(swapped))
        joints = tuple(message.joint_names)
        if self._type == _JOINT_STATE:
            fields = [_Field(name, joints, getattr(message, name)) for name in JOINT_STATE_FIELDS]
        elif self._type == _DYNAMIC_STATE:
            fields = [
                _Field(name, (joint,), interfaces.values[index : index + 1])
                for joint, interfaces in zip(joints, message.interface_values, strict=False)
                for index, name in enumerate(interfaces.names)
            ]
        else:
            fields = [_Field(name, joints, values) for name, values in _controller_fields(message)]
        return data, [field for field in fields if len(field.values)]

    def _message(self, data: bytes) -> Any:
        """The message in the first version that fits.

        The store's own `deserialize_cdr` would refuse the fields that follow ours.
        """
        body = memoryview(data) if self._is_ros1 else memoryview(data)[_CDR_HEADER_BYTES:]
        for version in self._versions:
            if self._is_ros1:
                read = version.deserialize_ros1
            elif _is_little_endian(data):
                read = version.deserialize_cdr_le
            else:
                read = version.deserialize_cdr_be
            with suppress(ValueError, struct_error):
                return read(body, 0, version.cls, self._store)[0]
        raise ValueError("a message is not whole")


def _is_little_endian(cdr: bytes) -> bool:
    return cdr[1] != 0


def _controller_fields(message: Any) -> list[tuple[str, Array]]:
    """The arrays of a controller's state, under the names that they have since Iron."""
    points = {name: getattr(message, name, None) for name in _POINTS[1].split()}
    if hasattr(message, "actual") and not len(message.feedback.positions):
        points |= {"reference": message.desired, "feedback": message.actual}
    return [
        (f"{name}.{field}", getattr(point, field))
        for name, point in points.items()
        for field in ("positions", "velocities", "accelerations", "effort")
        if point is not None
    ]


def _span(values: Array, data: bytes) -> slice:
    """Where `values` lies in `data`."""
    start = values.ctypes.data - np.frombuffer(data, np.uint8).ctypes.data
    if not 0 <= start < len(data):
        raise ValueError("this version of rosbags copies a message's arrays")
    return slice(start, start + values.nbytes)


def _between(spans: list[slice]) -> list[slice]:
    """The bytes that follow each span, up to the next."""
    ordered = sorted(spans, key=lambda span: span.start)
    ends = [*(span.start for span in ordered[1:]), None]
    return [slice(span.stop, end) for span, end in zip(ordered, ends, strict=True)]
