"""Filling and reading standard messages. Times are whole nanoseconds."""

import re
from array import array
from collections.abc import Sequence
from enum import IntEnum
from importlib import import_module
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from learning_control.arrays import Array
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.joint_values import JointValues, is_plausible
from learning_control.nodes.runtime.topics import Outbox

# Topics for plots, which cannot keep up with more, carry one tick in each such period (50 Hz).
PLOT_PERIOD = SECOND // 50


def nanoseconds(stamp: Any) -> int:
    """A Time or Duration message as a number of ns."""
    return int(stamp.sec * SECOND + stamp.nanosec)


def set_stamp(message: Any, now: int) -> None:
    """Set the stamp in the header of `message` to `now` in ns."""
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


class Phase(IntEnum):
    """How many ms into its period each costly job of a real arm's loop is due.

    Their periods are multiples of 10 ms, so in step they would all share one tick. That tick would
    outlast the next, which a real arm then goes without.
    """

    PLOTS = 0  # they go by the state's stamp, so they may come a tick or two later
    OBSERVATION = 4
    DRIVES = 6
    SUPPORT = 8
    HOLD_PLAN = 9
    GUIDING_CHECK = 11
    EFFORT_CHECK = 17


class Throttle:
    """Lets one tick through in each period. All of one period and phase pick the same tick.

    Args:
        period: In ns. For a topic that is plotted, it is `PLOT_PERIOD`.
        phase: Where in the period that tick lies.
    """

    def __init__(self, period: int, phase: Phase = Phase.PLOTS) -> None:
        self._period = period
        self._delay = phase * SECOND // 1000
        self._last = -1

    def is_due(self, now: int) -> bool:
        """Whether `now`, in ns, is the first time that it is asked of in its period."""
        before = self._last
        self._last = (now - self._delay) // self._period
        return before != self._last


class JointWriter:
    """Publishes JointState, reusing one message. It costs next to nothing without a subscriber.

    Args:
        outbox: An open `Output` of JointState.
        names: The joints.
    """

    def __init__(self, outbox: Outbox, names: Sequence[str]) -> None:
        self._outbox = outbox
        self._names = list(names)
        self._zeros = np.zeros(len(names))
        self._message = JointState(name=self._names)

    def publish(
        self,
        now: int,
        position: Array | None = None,
        velocity: Array | None = None,
        effort: Array | None = None,
    ) -> None:
        """Send one message. A writer should be given the same fields each time.

        Args:
            now: Its stamp in ns.
            position: Float64 (joints,) in rad.
            velocity: Likewise, in rad/s.
            effort: Likewise, in N m.
        """
        outbox = self._outbox
        if outbox.channel.direct_queues:
            rows, lengths = [], []
            for row in position, velocity, effort:
                rows.append(self._zeros if row is None else row)
                lengths.append(0 if row is None else len(row))
            table = np.array(rows)
            values = JointValues(now, self._names, table, tuple(lengths), is_plausible(table))
            outbox.hand_over(values)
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
    """Publishes a JointTrajectory of one point, stamped with the time at which it holds.

    Args:
        outbox: An open `Output` of JointTrajectory.
        names: The joints.
    """

    def __init__(self, outbox: Outbox, names: Sequence[str]) -> None:
        self._outbox = outbox
        self._names = list(names)
        self._lengths = (len(names),) * 3
        self._point = JointTrajectoryPoint()
        self._message = JointTrajectory(joint_names=self._names, points=[self._point])

    def publish(self, now: int, state: Array) -> None:
        """Send one point.

        Args:
            now: Its stamp in ns.
            state: (3, joints) of q, qd and qdd. It must not be changed afterwards.
        """
        outbox = self._outbox
        outbox.hand_over(JointValues(now, self._names, state, self._lengths, is_plausible(state)))
        if outbox.outside_subscribers > 0:
            set_stamp(self._message, now)
            point = self._point
            point.positions, point.velocities, point.accelerations = map(doubles, state)
            outbox.send(self._message)
