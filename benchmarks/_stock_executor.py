"""The peer of our loop: `container`, with timers and callbacks on rclpy's own executor."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from learning_control.nodes.runtime import container, loop, topics


class CallbackInbox(topics.Inbox):
    def __init__(self, node: Any, message_type: type, topic: str, qos: Any) -> None:
        self._queue: deque[Any] = deque(maxlen=qos.depth)
        subscription = node.create_subscription(
            message_type, topic, lambda message: self._queue.append(message), qos
        )
        self.topic, self.latest = subscription.topic_name, None

    def take(self, until: float = 0.0) -> list[Any]:
        messages = list(self._queue)
        self._queue.clear()
        self.latest = messages[-1] if messages else self.latest
        return messages


class TimerLoop:
    def __init__(self, nodes: Sequence[Any]) -> None:
        self._executor = SingleThreadedExecutor()
        for node in nodes:
            node.create_timer(1 / node.rate, lambda n=node: n.step(time.time_ns() // 10**6 * 10**6))
            node.create_timer(1.0, lambda n=node: n.health.publish(time.time_ns(), n.status()))
            self._executor.add_node(node)

    def run(self, stopped: Callable[[], bool], duration: float) -> None:
        while not stopped():
            self._executor.spin_once(timeout_sec=0.1)


if __name__ == "__main__":
    topics.Inbox, loop.Loop = CallbackInbox, TimerLoop
    container.main()
