"""Messages between the nodes of one process, which skip DDS as rclcpp's do.

Each node still has its own publisher or subscription. Joint values are handed over directly, and
also go through DDS whenever anyone else subscribes. All go through DDS while anyone else publishes,
and are then taken once for all the nodes. Asking DDS who is there costs as much as a hand-over, so
the loop has that done between ticks.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array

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
    flat = table.ravel()
    return bool(flat.dot(flat) < ABSURD**2)


class Channel:
    """The ends of one topic that are in this process.

    Attributes:
        direct_queues: Those of the readers of joint values, while publishers may fill them.
    """

    def __init__(self) -> None:
        self.outboxes: list[Any] = []
        self.inboxes: list[Any] = []
        self.direct_queues: list[deque[JointValues]] = []
        self._readers: dict[Any, deque[JointValues]] = {}
        self._taker: Any = None

    def add_reader(self, inbox: Any) -> deque[JointValues]:
        """The queue of joint values that fills in place of `inbox`."""
        self._readers[inbox] = deque(maxlen=inbox.depth)
        self._choose_taker()
        return self._readers[inbox]

    def remove(self, node: Any) -> None:
        self.outboxes = [outbox for outbox in self.outboxes if outbox.node is not node]
        self.inboxes = [inbox for inbox in self.inboxes if inbox.node is not node]
        self._readers = {i: queue for i, queue in self._readers.items() if i.node is not node}
        self._choose_taker()

    def survey(self) -> None:
        """Find out whether anyone else publishes or subscribes."""
        is_local = bool(self.inboxes) and self.inboxes[0].publisher_count() <= len(self.outboxes)
        for inbox in self.inboxes:
            inbox.is_local, inbox.may_have_messages = is_local, True
        is_direct = is_local and bool(self.outboxes)
        if self._readers and is_direct != bool(self.direct_queues):
            if is_direct:
                self.receive()
            else:
                self._taker.take_with_receipt()  # the copies that went to outside subscribers
            self.direct_queues = list(self._readers.values()) if is_direct else []
        for outbox in self.outboxes:
            outbox.subscribers = outbox.get_subscription_count()
            outbox.outside_subscribers = outbox.subscribers - len(self.direct_queues)

    def receive(self, until: float = 0.0) -> None:
        """Fill the readers' queues from DDS. With nothing there, wait `until` a steady time."""
        for message, receipt in self._taker.take_with_receipt(until):
            values = JointValues.of(message, receipt)
            for queue in self._readers.values():
                queue.append(values)

    def _choose_taker(self) -> None:
        self._taker = max(self._readers, key=lambda inbox: inbox.depth, default=None)
        self.direct_queues = list(self._readers.values()) if self.direct_queues else []
