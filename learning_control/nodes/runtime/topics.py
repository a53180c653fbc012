"""Topics, each declared once as a class attribute of its node.

Subscriptions are polled by the loop, not served by the executor. Publishers are reliable and
streams are read best-effort, which matches every peer.
"""

import time
from dataclasses import KW_ONLY, dataclass
from typing import Any, overload

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from learning_control.errors import InputError
from learning_control.nodes.runtime import rclpy_internals
from learning_control.nodes.runtime.channels import Channel
from learning_control.nodes.runtime.declarations import Declaration
from learning_control.nodes.runtime.host import Host
from learning_control.nodes.runtime.joint_values import JointValues


def full_topic_name(node: Node, topic: str) -> str:
    """What `topic` is called in the graph, from the namespace and the remappings of `node`.

    Raises:
        InputError: If ROS does not take it as a name.
    """
    try:
        return str(node.resolve_topic_name(topic))
    except RuntimeError as error:
        raise InputError(
            f"{topic!r} is no topic name; use letters, digits and _, with single / between them"
        ) from error


class Polled(MutuallyExclusiveCallbackGroup):
    """The executor leaves the subscriptions of this group alone."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """A subscription whose messages wait until they are taken. `Input.open` makes one.

    Attributes:
        topic: Its full name.
        latest: The last message that was taken, or None.
        is_local: Whether, as last surveyed, no other process publishes on the topic.
        may_have_messages: False while it is local and nothing was published since the last take.
    """

    def __init__(
        self, node: Node, message_type: type, topic: str, qos: QoSProfile, host: Host | None
    ) -> None:
        self.node = node
        self.message_type = message_type
        self.depth = qos.depth
        self._qos = qos
        self._subscribe(topic)
        self._waiter = rclpy_internals.MessageWaiter(node)

        self.topic: str = self.subscription.topic_name
        self.latest: Any = None
        self.is_local = False
        self.may_have_messages = True
        self.channel = host.channels[self.topic] if host else Channel()
        self.channel.inboxes.append(self)

    def match_publishers(self) -> None:
        """Turn best-effort for a publisher that is, which a reliable subscription cannot hear."""
        if self._qos.reliability != ReliabilityPolicy.RELIABLE:
            return
        publishers = self.node.get_publishers_info_by_topic(self.topic)
        if any(one.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for one in publishers):
            self._qos.reliability = ReliabilityPolicy.BEST_EFFORT
            self.node.destroy_subscription(self.subscription)
            self._subscribe(self.topic)

    def take(self, until: float = 0.0) -> list[Any]:
        """The new messages, oldest first. With none, one is awaited `until` a time.monotonic()."""
        taken = self.take_with_receipt(until)
        return [message for message, _ in taken] if taken else taken

    def take_with_receipt(self, until: float = 0.0, raw: bool = False) -> list[tuple[Any, int]]:
        """The same, each with the time in ns at which DDS received it, or 0 if it does not say.

        With `raw`, the messages are left serialised.
        """
        if not self.may_have_messages:
            return []
        self.may_have_messages = not self.is_local
        taken = rclpy_internals.take_all(self._handle, self.message_type, raw)
        if taken:
            self.latest = taken[-1][0]
        elif until and not self.is_local and (remaining := until - time.monotonic()) > 0:
            self._waiter.wait(self._handle, remaining)
            return self.take_with_receipt(until, raw)
        return taken

    def take_last(self, count: int) -> list[Any]:
        """The newest `count` of the new messages. The others are dropped without being decoded."""
        taken = self.take_with_receipt(raw=True)[-count:]
        return [deserialize_message(raw, self.message_type) for raw, _ in taken]

    def newest(self) -> Any:
        """The last message that ever came, or None."""
        self.take_with_receipt()
        return self.latest

    def _subscribe(self, topic: str) -> None:
        self.subscription = self.node.create_subscription(
            self.message_type,
            topic,
            lambda message: None,
            self._qos,
            callback_group=Polled(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self._handle = self.subscription.handle
        self.publisher_count = self._handle.get_publisher_count


class Outbox:
    """A publisher. Readers of joint values in this process get its messages directly.

    `Output.open` makes one.

    Attributes:
        topic_name: Its full name.
        subscribers: How many there were when last surveyed.
        outside_subscribers: Those of them that can be reached only through DDS.
    """

    def __init__(
        self, node: Node, message_type: type, topic: str, qos: QoSProfile, host: Host | None
    ) -> None:
        callbacks = PublisherEventCallbacks(use_default_callbacks=False)
        self.node = node
        self.publisher = node.create_publisher(message_type, topic, qos, event_callbacks=callbacks)
        self.topic_name: str = self.publisher.topic_name
        self.get_subscription_count = self.publisher.handle.get_subscription_count
        self.channel = host.channels[self.topic_name] if host else Channel()
        self.channel.outboxes.append(self)
        # Until a loop has surveyed them, every message is sent.
        self.subscribers = 1
        self.outside_subscribers = 1
        self.is_latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL

    def publish(self, message: Any) -> None:
        """Send `message` to all subscribers, within this process and outside it."""
        if self.channel.direct_queues:
            self.hand_over(JointValues.of(message))
        self.send(message)

    def hand_over(self, values: JointValues) -> None:
        """Give `values` to the readers in this process that take them directly."""
        if queues := self.channel.direct_queues:
            self.channel.deliver(values, queues)

    def send(self, message: Any) -> None:
        """Publish through DDS alone."""
        self.publisher.publish(message)
        for inbox in self.channel.inboxes:
            inbox.may_have_messages = True


@dataclass(frozen=True)
class _Topic(Declaration):
    """What inputs and outputs have in common."""

    message_type: type
    topic: str
    description: str
    _: KW_ONLY
    depth: int = 10
    latched: bool = False

    def resolve(self, node: Node) -> str:
        """The topic's name, with the values of the `node`'s settings in place of their names."""
        topic = self.topic.format_map(vars(node))
        full_topic_name(node, topic)  # only to check it: rclpy applies the remappings itself
        return topic

    def qos(self, reliable: bool) -> QoSProfile:
        return QoSProfile(
            depth=1 if self.latched else self.depth,
            reliability=ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if self.latched else "VOLATILE"],
        )


@dataclass(frozen=True)
class Input(_Topic):
    """A subscription, as a class attribute of a node. On the node itself it reads as an `Inbox`.

    Args:
        message_type: The messages' class.
        topic: Its name. A setting's name in braces stands for that setting's value.
        description: One sentence, for the reference.
        depth: How many messages may wait.
        latched: Whether it gets the last message that was sent before it subscribed.
        reliable: Whether each message counts. A best-effort subscription drops what is sent before
            it has discovered the sender.
        on_demand: Whether it is left for the node to `open`.
    """

    _: KW_ONLY
    reliable: bool = False
    on_demand: bool = False

    @overload
    def __get__(self, holder: None, owner: type) -> "Input": ...

    @overload
    def __get__(self, holder: object, owner: type) -> Inbox: ...

    def __get__(self, holder: object, owner: type) -> Any:
        return self.read(holder)

    def open(self, node: Node, host: Host | None = None) -> Inbox:
        """Subscribe on `node`. With a `host`, its other nodes may hand messages over directly."""
        qos = self.qos(reliable=self.reliable or self.latched)
        return Inbox(node, self.message_type, self.resolve(node), qos, host)


@dataclass(frozen=True)
class Output(_Topic):
    """A publisher, as a class attribute of a node. On the node itself it reads as an `Outbox`.

    Args:
        message_type: The messages' class.
        topic: Its name. A setting's name in braces stands for that setting's value.
        description: One sentence, for the reference.
        depth: How many messages may wait to be sent.
        latched: Whether it keeps its last message for later subscribers.
        exclusive: Whether it opens only just before the first step, and only if nobody else
            publishes there.
    """

    _: KW_ONLY
    exclusive: bool = False

    @overload
    def __get__(self, holder: None, owner: type) -> "Output": ...

    @overload
    def __get__(self, holder: object, owner: type) -> Outbox: ...

    def __get__(self, holder: object, owner: type) -> Any:
        return self.read(holder)

    def open(self, node: Node, host: Host | None = None) -> Outbox:
        """Advertise on `node`. With a `host`, its other nodes may be handed messages directly."""
        return Outbox(node, self.message_type, self.resolve(node), self.qos(reliable=True), host)
