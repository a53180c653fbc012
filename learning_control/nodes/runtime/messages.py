"""Filling and reading standard messages. Times are whole nanoseconds."""

from array import array
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from learning_control.arrays import Array

SECOND = 1_000_000_000


def nanoseconds(stamp: Any) -> int:
    """A Time or Duration message as a number."""
    return int(stamp.sec * SECOND + stamp.nanosec)


def set_stamp(message: Any, now: int) -> None:
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = divmod(now, SECOND)


def doubles(values: Array) -> "array[float]":
    """A float64 vector in the one form that message fields take without a check of each item."""
    return array("d", values.tobytes())


class JointWriter:
    """Publishes JointState, reusing one message."""

    def __init__(self, publisher: Any, names: Sequence[str]) -> None:
        self._publisher, self._message = publisher, JointState(name=list(names))

    def publish(self, now: int, **fields: Array) -> None:
        """`fields` are any of position, velocity and effort, each float64 (joints,)."""
        set_stamp(self._message, now)
        for field, values in fields.items():
            setattr(self._message, field, doubles(values))
        self._publisher.publish(self._message)


class ReferenceWriter:
    """Publishes a JointTrajectory of one point, stamped with the time at which it holds."""

    def __init__(self, publisher: Any, names: Sequence[str]) -> None:
        self._publisher, self._point = publisher, JointTrajectoryPoint()
        self._message = JointTrajectory(joint_names=list(names), points=[self._point])

    def publish(self, now: int, q: Array, qd: Array, qdd: Array) -> None:
        set_stamp(self._message, now)
        self._point.positions, self._point.velocities = doubles(q), doubles(qd)
        self._point.accelerations = doubles(qdd)
        self._publisher.publish(self._message)
