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

    A *reader* is an inbox of joint values, which gets them in a queue and not as messages.

    Args:
        lockstep: Whether time waits for the nodes. DDS's times of receipt are then left out, since
            they are the wall clock's, which may be near enough to pass for ours.

    Attributes:
        outboxes: The publishers.
        inboxes: The subscriptions, readers among them.
        direct_queues: The readers' queues while all publishers are in this process, and otherwise
            empty. A publisher fills these itself.
    """

    def __init__(self, lockstep: bool = False) -> None:
        self._lockstep = lockstep
        self.outboxes: list[Any] = []
        self.inboxes: list[Any] = []
        self.direct_queues: list[deque[JointValues]] = []
        self._readers: dict[Any, deque[JointValues]] = {}
        self._deepest_inbox: Any = None  # the one reader that takes from DDS, for them all
        self._received_at = 0
        self._unwrapper: Unwrapper | None = None

    def add_reader(self, inbox: Any) -> deque[JointValues]:
        """Make `inbox` a reader, and return the queue that fills in its place."""
        self._readers[inbox] = deque(maxlen=inbox.depth)
        self._decoder = Decoder(inbox.message_type)
        self._readers_changed()
        return self._readers[inbox]

    def remove(self, node: Any) -> None:
        """Forget the ends that belong to `node`."""
        self.outboxes = [outbox for outbox in self.outboxes if outbox.node is not node]
        self.inboxes = [inbox for inbox in self.inboxes if inbox.node is not node]
        self._readers = {
            inbox: queue for inbox, queue in self._readers.items() if inbox.node is not node
        }
        self._readers_changed()

    def unwrap_angles(self) -> None:
        """From now on, count each joint's turns: once, so that all the readers agree on them."""
        self._unwrapper = self._unwrapper or Unwrapper()

    def deliver(self, values: JointValues, queues: Iterable[deque[JointValues]]) -> None:
        """Put `values` in these readers' `queues`."""
        if self._unwrapper and values.lengths and values.lengths[0] == len(values.names):
            table = self._unwrapper.unwrap(values.names, values.table)
            if table is not values.table:
                values = values._replace(table=table)
        for queue in queues:
            queue.append(values)

    def survey(self) -> None:
        """Find out whether anyone else publishes or subscribes, and choose the way to suit."""
        is_local = bool(self.inboxes) and self.inboxes[0].publisher_count() <= len(self.outboxes)
        for inbox in self.inboxes:
            inbox.is_local = is_local
            inbox.may_have_messages = True

        is_direct = is_local and bool(self.outboxes)
        if self._readers and is_direct and not self.direct_queues:
            self._take_from_dds()  # what was sent before the change
            self.direct_queues = list(self._readers.values())
        elif self.direct_queues and not is_direct:
            # Drop the copies that went to outside subscribers: the readers have had them.
            self._deepest_inbox.take_with_receipt(raw=True)
            self.direct_queues = []

        for outbox in self.outboxes:
            outbox.subscribers = outbox.get_subscription_count()
            outbox.outside_subscribers = outbox.subscribers - len(self.direct_queues)

    def receive(self, now: int, until: float = 0.0) -> None:
        """Fill the readers' queues from DDS.

        Args:
            now: The tick's time in ns. DDS is asked once in a tick, unless the reader is to wait.
            until: The time.monotonic() until which to wait if nothing is there; 0 is not at all.
        """
        if now != self._received_at or until:
            self._received_at = now
            self._take_from_dds(until)

    def _take_from_dds(self, until: float = 0.0) -> None:
        for serialised, receipt in self._deepest_inbox.take_with_receipt(until, raw=True):
            values = self._decoder.decode(serialised, 0 if self._lockstep else receipt)
            self.deliver(values, self._readers.values())

    def _readers_changed(self) -> None:
        self._deepest_inbox = max(self._readers, key=lambda inbox: inbox.depth, default=None)
        if self.direct_queues:
            self.direct_queues = list(self._readers.values())
