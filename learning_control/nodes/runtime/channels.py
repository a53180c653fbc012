"""Joint values between the nodes of one process, handed over without DDS as rclcpp does.

Each node still has its own publisher or subscription. A message also goes through DDS whenever
anyone else subscribes, and all go through DDS while anyone else publishes. What does come through
DDS is taken once for all the nodes.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple


class JointValues(NamedTuple):
    """A JointState, or a JointTrajectory of one point. Times are in ns.

    Attributes:
        columns: Positions, velocities, and then efforts or accelerations; None for a trajectory
            that has not exactly one point.
        receipt: When DDS received it, or else 0.
    """

    stamp: int
    names: list[str]
    columns: Sequence[Sequence[float]] | None
    receipt: int = 0

    @classmethod
    def of(cls, message: Any, receipt: int = 0) -> "JointValues":
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        if not hasattr(message, "points"):
            columns = message.position, message.velocity, message.effort
            return cls(stamp, message.name, columns, receipt)
        if len(message.points) != 1:
            return cls(stamp, message.joint_names, None, receipt)
        (point,) = message.points
        columns = point.positions, point.velocities, point.accelerations
        return cls(stamp, message.joint_names, columns, receipt)


class Channel:
    """One topic's publishers in this process, and its readers of joint values.

    Attributes:
        direct_queues: Those of the readers, while publishers may fill them; otherwise empty.
    """

    def __init__(self) -> None:
        self.outboxes: list[Any] = []
        self.direct_queues: list[deque[JointValues]] = []
        self._readers: dict[Any, deque[JointValues]] = {}
        self._inbox: Any = None

    def add_reader(self, inbox: Any) -> deque[JointValues]:
        """The queue that fills in place of `inbox`."""
        self._readers[inbox] = deque(maxlen=inbox.depth)
        self._choose_inbox()
        return self._readers[inbox]

    def remove(self, node: Any) -> None:
        self.outboxes = [outbox for outbox in self.outboxes if outbox.node is not node]
        self._readers = {i: queue for i, queue in self._readers.items() if i.node is not node}
        self._choose_inbox()

    def receive(self, until: float = 0.0) -> None:
        """Fill the queues from DDS if need be. With nothing there, wait `until` a steady time."""
        inbox, was_direct = self._inbox, bool(self.direct_queues)
        is_direct = bool(self.outboxes) and inbox.publisher_count() <= len(self.outboxes)
        if is_direct and was_direct:
            return
        taken = inbox.take_with_receipt(0.0 if is_direct else until)
        if not was_direct:  # or they are the copies that were sent to outside subscribers
            for message, receipt in taken:
                values = JointValues.of(message, receipt)
                for queue in self._readers.values():
                    queue.append(values)
        if is_direct != was_direct:
            self.direct_queues = list(self._readers.values()) if is_direct else []

    def _choose_inbox(self) -> None:
        self._inbox = max(self._readers, key=lambda inbox: inbox.depth, default=None)
        self.direct_queues = list(self._readers.values()) if self.direct_queues else []
