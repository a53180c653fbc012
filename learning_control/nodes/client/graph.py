"""The nodes of a running graph, and the only way by which the page changes them."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from geometry_msgs.msg import PointStamped
from rcl_interfaces.msg import ParameterEvent
from rclpy.executors import SingleThreadedExecutor
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from std_srvs.srv import Trigger

from learning_control.errors import InputError
from learning_control.nodes.client.access import NodeState, why_read_only
from learning_control.nodes.client.peer import Peer
from learning_control.nodes.demos import NAMES, find_demo
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.middleware import joined_graph
from learning_control.nodes.runtime.topics import Input, Output

_EVENTS = "/parameter_events"
_REPLY_SECONDS = 5.0


@contextmanager
def client_node(name: str, namespace: str) -> Iterator[Node]:
    """A node that serves nothing, in a context of its own."""
    context = rclpy.Context()
    with joined_graph(context, args=[]):
        node = Node(
            f"{name}_{os.getpid()}",
            context=context,
            namespace=namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        try:
            yield node
        finally:
            node.destroy_node()


class Request:
    """A call of one of `node`'s services that is under way."""

    def __init__(self, node: str, future: Any) -> None:
        self._node, self._future = node, future
        self._deadline = time.monotonic() + _REPLY_SECONDS

    @property
    def is_awaited(self) -> bool:
        return not self._future.done() and time.monotonic() < self._deadline

    def is_done(self) -> bool:
        """Raises InputError with the node's reason if it has refused, or does not answer."""
        if self.is_awaited:
            return False
        if not self._future.done():
            raise InputError(f"{self._node} does not answer")
        reply = self._future.result()
        if isinstance(reply, Trigger.Response):
            if not reply.success:
                raise InputError(reply.message)
        elif not reply.results[0].successful:
            raise InputError(reply.results[0].reason)
        return True


class Graph:
    """Call `poll` often. Nothing here waits."""

    def __init__(self, node: Node) -> None:
        self._node, self._namespace = node, node.get_namespace()
        self._ours = {name for demo in NAMES for name in find_demo(demo).nodes}
        self._events = Input(ParameterEvent, _EVENTS, "", depth=1000, reliable=True).open(node)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._peers: dict[bytes, Peer] = {}
        self._publishers: dict[str, Any] = {}
        self._triggers: dict[tuple[str, str], Any] = {}
        self._requests: list[Request] = []

    @property
    def nodes(self) -> dict[str, NodeState]:
        """Our nodes in this namespace that have answered, by name."""
        return {name: peer.state for name, peer in self._local().items()}

    @property
    def is_settled(self) -> bool:
        """Whether all our nodes that were found in this namespace have answered."""
        states = (peer.state for peer in self._peers.values())
        return all(s.answered for s in states if s.ours and s.namespace == self._namespace)

    @property
    def read_only(self) -> str:
        """The reason, or "" if changes are allowed."""
        return why_read_only([peer.state for peer in self._peers.values()], self._namespace)

    def poll(self) -> None:
        """Take replies and parameter events."""
        self._requests = [request for request in self._requests if request.is_awaited]
        for _ in self._requests:
            self._executor.spin_once(timeout_sec=0.0)
        for peer in self._peers.values():
            if peer.awaited:
                self._executor.spin_once(timeout_sec=0.0)
            peer.poll()
        for event in self._events.take():
            for peer in self._peers.values():
                if peer.state.path == event.node:
                    peer.note(event)

    def discover(self) -> None:
        """Know each node by its publisher of events: unlike its name, a restart changes that."""
        found = {
            bytes(end.endpoint_gid): end
            for end in self._node.get_publishers_info_by_topic(_EVENTS)
            if end.node_namespace.startswith("/")  # else discovery has not yet named it
        }
        for gone in self._peers.keys() - found.keys():
            self._peers.pop(gone).close()
        for new in found.keys() - self._peers.keys():
            namespace, name = found[new].node_namespace, found[new].node_name
            self._peers[new] = Peer(self._node, NodeState(namespace, name, name in self._ours))
        for peer in self._peers.values():
            if peer.state.ours and peer.state.values.get("hardware"):
                self._trace(peer.state)

    def set(self, node: str, name: str, value: Any) -> Request:
        """Set a parameter. Raises InputError for what the page may not do."""
        self._require_access()
        peer = self._local().get(node)
        if peer is None or name not in peer.state.descriptions:
            raise InputError(f"{node} has no parameter {name} that can be changed")
        peer.state.descriptions[name].check(value)
        return self._awaited(node, peer.set(name, value))

    def offer_points(self, topic: str) -> None:
        """Open `topic` ahead of `send_point`, since a new publisher loses its first messages."""
        if topic not in self._publishers:
            self._publishers[topic] = Output(PointStamped, topic, "").open(self._node)

    def send_point(self, topic: str, place: tuple[float, ...]) -> None:
        """Publish `place` (x, y, z) in m. Raises InputError as `set` does."""
        self._require_access()
        message = PointStamped()
        message.header.frame_id = FRAME
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.point.x, message.point.y, message.point.z = place
        self._publishers[topic].publish(message)

    def offer_trigger(self, node: str, service: str) -> None:
        """Connect to a Trigger `service` of `node` ahead of `trigger`."""
        if (node, service) not in self._triggers:
            self._triggers[node, service] = self._node.create_client(Trigger, f"{node}/{service}")

    def trigger(self, node: str, service: str) -> Request:
        """Call a service that was offered. Raises InputError as `set` does."""
        self._require_access()
        client = self._triggers[node, service]
        if not client.service_is_ready():
            raise InputError(f"{node} is not running, or has no {service} for this kind of arm")
        return self._awaited(node, client.call_async(Trigger.Request()))

    def _awaited(self, node: str, future: Any) -> Request:
        self._requests.append(Request(node, future))
        return self._requests[-1]

    def _trace(self, state: NodeState) -> None:
        """Find who is at the far ends of a hardware node's topics."""

        def ends(setting: str) -> tuple[list[str], list[str]]:
            topic = expand_topic_name(state.values[setting], state.name, state.namespace)
            publishers = self._node.get_publishers_info_by_topic(topic)
            return _paths(publishers), _paths(self._node.get_subscriptions_info_by_topic(topic))

        state.state_sources, readers = ends("state_topic") if state.answered else ([], [])
        if state.answered and "command_topic" in state.values:
            writers, drivers = ends("command_topic")
            # If it is not at the near ends, its topics are remapped and could lead anywhere.
            state.drivers = drivers if state.path in readers and state.path in writers else []

    def _require_access(self) -> None:
        self.discover()
        if reason := self.read_only:
            raise InputError(f"the page is read-only: {reason}")

    def _local(self) -> dict[str, Peer]:
        return {
            peer.state.name: peer
            for peer in self._peers.values()
            if peer.state.ours and peer.state.answered and peer.state.namespace == self._namespace
        }


def _paths(endpoints: list[Any]) -> list[str]:
    return [f"{end.node_namespace.rstrip('/')}/{end.node_name}" for end in endpoints]
