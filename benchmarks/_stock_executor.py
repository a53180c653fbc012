"""The peer of our loop: `container`, with timers and callbacks on rclpy's own executor."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from learning_control.nodes.runtime import channels, container, loop, topics
from learning_control.nodes.runtime.joint_values import JointValues


class CallbackInbox(topics.Inbox):
    def __init__(self, node: Any, message_type: type, topic: str, qos: Any, host: Any) -> None:
        self._queue: deque[Any] = deque(maxlen=qos.depth)
        subscription = node.create_subscription(
            message_type, topic, lambda message: self._queue.append((message, 0)), qos
        )
        self.node, self.depth, self.message_type = node, qos.depth, message_type
        self.topic, self.latest, self.channel = subscription.topic_name, None, channels.Channel()

    def take_with_receipt(self, until: float = 0.0, raw: bool = False) -> list[Any]:
        taken = list(self._queue)
        self._queue.clear()
        self.latest = taken[-1][0] if taken else self.latest
        return taken


class ReadyDecoder:
    """The executor has already made the message."""

    def __init__(self, message_type: type) -> None:
        self.decode = JointValues.of


class TimerLoop:
    def __init__(self, nodes: Sequence[Any], host: Any) -> None:
        self._executor = SingleThreadedExecutor()
        for node in nodes:
            node.create_timer(1 / node.rate, lambda n=node: n.step(time.time_ns() // 10**6 * 10**6))
            node.create_timer(1.0, lambda n=node: n.health.publish(time.time_ns(), n.status()))
            self._executor.add_node(node)

    def run(self, stopped: Callable[[], bool], duration: float) -> None:
        while not stopped():
            self._executor.spin_once(timeout_sec=0.1)

    def finish(self) -> None:
        pass


if __name__ == "__main__":
    topics.Inbox, channels.Decoder, loop.Loop = CallbackInbox, ReadyDecoder, TimerLoop
    container.main()
