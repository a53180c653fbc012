"""Filling and reading standard messages. Times are whole nanoseconds."""

import re
from array import array
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from learning_control.arrays import Array
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.joint_values import JointValues, sound
from learning_control.nodes.runtime.topics import Outbox

# Topics for plots, which cannot keep up with more, carry one tick in each such period (50 Hz).
PLOT_PERIOD = SECOND // 50


def nanoseconds(stamp: Any) -> int:
    """A Time or Duration message as a number."""
    return int(stamp.sec * SECOND + stamp.nanosec)


def set_stamp(message: Any, now: int) -> None:
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = divmod(now, SECOND)


def doubles(values: Array) -> "array[float]":
    """A float64 vector in the one form that message fields take without a check of each item."""
    return array("d", values.tobytes())


def message_class(name: str) -> Any:
    """The class of a type such as "std_msgs/msg/Float64"."""
    module, _, kind = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), kind)


def read_field(message: Any, path: str) -> float:
    """The number at a `path` as rqt_plot writes it, such as "effort[0]" or "point/x"."""
    for part in re.findall(r"\w+", path):
        message = message[int(part)] if part.isdigit() else getattr(message, part)
    return float(message)


def vector(xyz: Any) -> Array:
    """A Point or a Vector3 as (3,)."""
    return np.array([xyz.x, xyz.y, xyz.z])


class Throttle:
    """Lets one tick through in each `period` ns. All throttles of a period pick the same tick."""

    def __init__(self, period: int) -> None:
        self._period, self._last = period, -1

    def is_due(self, now: int) -> bool:
        before, self._last = self._last, now // self._period
        return before != self._last


class JointWriter:
    """Publishes JointState, reusing one message. It costs next to nothing without a subscriber."""

    def __init__(self, outbox: Outbox, names: Sequence[str]) -> None:
        self._outbox, self._names, self._zeros = outbox, list(names), np.zeros(len(names))
        self._message = JointState(name=self._names)

    def publish(
        self,
        now: int,
        position: Array | None = None,
        velocity: Array | None = None,
        effort: Array | None = None,
    ) -> None:
        """Each field is float64 (joints,)."""
        outbox = self._outbox
        if outbox.channel.direct_queues:
            rows, lengths = [], []
            for row in position, velocity, effort:
                rows.append(self._zeros if row is None else row)
                lengths.append(0 if row is None else len(row))
            table = np.array(rows)
            outbox.hand_over(JointValues(now, self._names, table, tuple(lengths), sound(table)))
        if outbox.outside_subscribers > 0 or outbox.is_latched:
            message = self._message
            set_stamp(message, now)
            if position is not None:
                message.position = doubles(position)
            if velocity is not None:
                message.velocity = doubles(velocity)
            if effort is not None:
                message.effort = doubles(effort)
            outbox.send(message)


class ReferenceWriter:
    """Publishes a JointTrajectory of one point, stamped with the time at which it holds."""

    def __init__(self, outbox: Outbox, names: Sequence[str]) -> None:
        self._outbox, self._names, self._point = outbox, list(names), JointTrajectoryPoint()
        self._message = JointTrajectory(joint_names=self._names, points=[self._point])
        self._lengths = (len(names),) * 3

    def publish(self, now: int, state: Array) -> None:
        """`state` is (3, joints) of q, qd and qdd, and must not be changed afterwards."""
        outbox, point = self._outbox, self._point
        outbox.hand_over(JointValues(now, self._names, state, self._lengths, sound(state)))
        if outbox.outside_subscribers > 0:
            set_stamp(self._message, now)
            point.positions, point.velocities, point.accelerations = map(doubles, state)
            outbox.send(self._message)
