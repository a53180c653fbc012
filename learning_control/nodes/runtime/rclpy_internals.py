"""Every use of rclpy's private interfaces, so that a new distribution is checked in one place.

rclpy's executor rebuilds its wait set in Python for each callback, which costs more than a whole
tick of our loop. So subscriptions are polled, and the executor runs only when it has work.
"""

from collections.abc import Sequence
from typing import Any

from rclpy.action import ActionServer
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


def take_all(handle: Any, message_type: type, raw: bool) -> list[tuple[Any, int]]:
    """The messages that wait in a subscription's `handle`, each with its time of receipt in ns.

    The time is 0 where the middleware does not give one.
    """
    messages = []
    while taken := handle.take_message(message_type, raw):
        messages.append((taken[0], taken[1]["received_timestamp"]))
    return messages


class MessageWaiter:
    """Waits for one subscription of `node` at a time."""

    def __init__(self, node: Node) -> None:
        self._wait_set = _wait_set(node.context, subscriptions=1)

    def wait(self, handle: Any, seconds: float) -> None:
        """Block until the subscription's `handle` has a message, or for `seconds`."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(handle)
        self._wait_set.wait(round(seconds * 1e9))


class ServiceWatcher:
    """Tells whether any service or action of `nodes` has a request, without taking it."""

    def __init__(self, nodes: Sequence[Node], context: Any) -> None:
        self._handles = [service.handle for node in nodes for service in node.services]
        waitables = [waitable for node in nodes for waitable in node.waitables]
        self._actions = [one for one in waitables if isinstance(one, ActionServer)]
        # An action is three services, and a timer for its results to expire.
        services = len(self._handles) + 3 * len(self._actions)
        self._wait_set = _wait_set(context, guards=1, timers=len(self._actions), services=services)
        self._guard = rclpy_implementation.GuardCondition(context.handle)

    def has_request(self) -> bool:
        """Whether one is waiting now."""
        wait_set = self._wait_set
        wait_set.clear_entities()
        # With nothing ready, Fast DDS gives up the core even for a timeout of zero.
        self._guard.trigger_guard_condition()
        wait_set.add_guard_condition(self._guard)
        for handle in self._handles:
            wait_set.add_service(handle)
        for action in self._actions:
            action.add_to_wait_set(wait_set)
        wait_set.wait(0)
        return bool(wait_set.get_ready_entities("service"))


def parameter_overrides(node: Node) -> dict[str, Any]:
    """The values that ROS arguments and parameter files give to `node`, by name."""
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def _wait_set(
    context: Any, subscriptions: int = 0, guards: int = 0, timers: int = 0, services: int = 0
) -> Any:
    """A wait set with room for so many of each, and for no clients or events."""
    clients = events = 0
    return rclpy_implementation.WaitSet(
        subscriptions, guards, timers, clients, services, events, context.handle
    )
