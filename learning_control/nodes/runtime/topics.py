"""Topics, each declared once as a class attribute of its node.

Subscriptions are polled by the loop, not served by the executor, whose Python costs too much
at 1 kHz. Publishers are reliable and streams are read best-effort, which matches every peer.
"""

import time
from dataclasses import KW_ONLY, dataclass
from typing import Any, overload

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from learning_control.errors import InputError


class _NeverExecuted(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """A subscription whose messages wait until they are taken."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile) -> None:
        self._node, self._type, self._qos = node, message_type, qos
        self._subscribe(topic)
        self.topic: str = self.subscription.topic_name
        self.latest: Any = None
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)

    def match_publishers(self) -> None:
        """Turn best-effort for a publisher that is, which a reliable subscription cannot hear."""
        if self._qos.reliability != ReliabilityPolicy.RELIABLE:
            return
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if any(one.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for one in publishers):
            self._qos.reliability = ReliabilityPolicy.BEST_EFFORT
            self._node.destroy_subscription(self.subscription)
            self._subscribe(self.topic)

    def take(self, until: float = 0.0) -> list[Any]:
        """The new messages, oldest first. With none, wait `until` a time of time.monotonic()."""
        messages = []
        while taken := self._handle.take_message(self._type, False):
            messages.append(taken[0])
        if messages:
            self.latest = messages[-1]
        elif until and (remaining := until - time.monotonic()) > 0:
            self._wait_set.clear_entities()
            self._wait_set.add_subscription(self._handle)
            self._wait_set.wait(round(remaining * 1e9))
            return self.take(until)
        return messages

    def take_with_receipt(self) -> list[tuple[Any, int]]:
        """The new messages, each with the time in ns at which DDS received it, or else now."""
        messages = []
        while taken := self._handle.take_message(self._type, False):
            messages.append((taken[0], taken[1]["received_timestamp"] or time.time_ns()))
        return messages

    def newest(self) -> Any:
        """The last message that ever came, or None."""
        self.take()
        return self.latest

    def _subscribe(self, topic: str) -> None:
        self.subscription = self._node.create_subscription(
            self._type,
            topic,
            lambda message: None,
            self._qos,
            callback_group=_NeverExecuted(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self._handle = self.subscription.handle


@dataclass(frozen=True)
class _Topic:
    """`topic` may name a setting in braces. A `latched` one keeps its last for latecomers."""

    message_type: type
    topic: str
    description: str
    _: KW_ONLY
    depth: int = 10
    latched: bool = False

    def resolve(self, node: Node) -> str:
        topic = self.topic.format_map(vars(node))
        if rclpy_implementation.rclpy_get_validation_error_for_topic_name(topic):
            raise InputError(f"{topic!r} is no topic name; use letters, digits, _ and /")
        return topic

    def qos(self, reliable: bool) -> QoSProfile:
        return QoSProfile(
            depth=1 if self.latched else self.depth,
            reliability=ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if self.latched else "VOLATILE"],
        )


@dataclass(frozen=True)
class Input(_Topic):
    """On the node itself, this reads as an Inbox. Use `reliable` where each message counts:
    a best-effort subscription drops what is sent before it has discovered the sender.
    """

    _: KW_ONLY
    reliable: bool = False

    @overload
    def __get__(self, node: None, owner: type) -> "Input": ...

    @overload
    def __get__(self, node: object, owner: type) -> Inbox: ...

    def __get__(self, node: object, owner: type) -> Any:
        return self

    def open(self, node: Node) -> Inbox:
        qos = self.qos(reliable=self.reliable or self.latched)
        return Inbox(node, self.message_type, self.resolve(node), qos)


@dataclass(frozen=True)
class Output(_Topic):
    """On the node itself, this reads as a publisher.

    An `exclusive` one opens just before the first step, and only if nobody else publishes there.
    """

    _: KW_ONLY
    exclusive: bool = False

    def __get__(self, node: object, owner: type) -> Any:
        return self

    def open(self, node: Node) -> Any:
        return node.create_publisher(
            self.message_type,
            self.resolve(node),
            self.qos(reliable=True),
            event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
        )
