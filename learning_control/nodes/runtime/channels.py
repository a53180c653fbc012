"""Messages between the nodes of one process, which skip DDS as rclcpp's do.

Each node still has its own publisher or subscription. Joint values are handed over directly, and
also go through DDS whenever anyone else subscribes. All go through DDS while anyone else publishes,
and are then taken once for all the nodes. Asking DDS who is there costs as much as a hand-over, so
the loop has that done between ticks.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any

from learning_control.control.safety.unwrapping import Unwrapper
from learning_control.nodes.runtime.joint_values import Decoder, JointValues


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
        self._received_at = 0
        self._unwrapper: Unwrapper | None = None

    def add_reader(self, inbox: Any) -> deque[JointValues]:
        """The queue of joint values that fills in place of `inbox`."""
        self._readers[inbox] = deque(maxlen=inbox.depth)
        self._decoder = Decoder(inbox.message_type)
        self._choose_taker()
        return self._readers[inbox]

    def unwrap_angles(self) -> None:
        """From now on, count each joint's turns: once, so that all the readers agree on them."""
        self._unwrapper = self._unwrapper or Unwrapper()

    def deliver(self, values: JointValues, queues: Iterable[deque[JointValues]]) -> None:
        """Put `values` in these readers' `queues`."""
        if self._unwrapper and values.lengths and values.lengths[0] == len(values.names):
            table = self._unwrapper.unwrap(values.names, values.table)
            values = values if table is values.table else values._replace(table=table)
        for queue in queues:
            queue.append(values)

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
                self.receive(now=-1)
            else:
                # Drop the copies that went to outside subscribers: the readers have had them.
                self._taker.take_with_receipt(raw=True)
            self.direct_queues = list(self._readers.values()) if is_direct else []
        for outbox in self.outboxes:
            outbox.subscribers = outbox.get_subscription_count()
            outbox.outside_subscribers = outbox.subscribers - len(self.direct_queues)

    def receive(self, now: int, until: float = 0.0) -> None:
        """Fill the readers' queues from DDS. With nothing there, wait `until` a steady time.

        DDS is asked once in the tick `now`, unless the reader is ready to wait.
        """
        if now == self._received_at and not until:
            return
        self._received_at = now
        for serialised, receipt in self._taker.take_with_receipt(until, raw=True):
            self.deliver(self._decoder.decode(serialised, receipt), self._readers.values())

    def _choose_taker(self) -> None:
        self._taker = max(self._readers, key=lambda inbox: inbox.depth, default=None)
        self.direct_queues = list(self._readers.values()) if self.direct_queues else []
