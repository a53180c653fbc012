"""The nodes of a running ROS graph, and the only way by which the page changes them."""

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
from learning_control.nodes.client.access import NodeState, full_name, why_read_only
from learning_control.nodes.client.parameter_client import ParameterClient
from learning_control.nodes.demos import NAMES, find_demo
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.middleware import joined_graph
from learning_control.nodes.runtime.topics import Input, Output

_EVENTS_TOPIC = "/parameter_events"
_EVENTS_DEPTH = 1000  # a demo that starts declares hundreds of parameters at once
_REPLY_SECONDS = 20.0  # in lockstep, a node answers only once a fit under way is done


@contextmanager
def client_node(name: str, namespace: str) -> Iterator[Node]:
    """An rclpy node that serves nothing, in a context of its own.

    Args:
        name: The start of its name. The id of the process is added, so that several can run.
        namespace: Its absolute namespace.
    """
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


class ServiceCall:
    """A call of a Trigger or SetParameters service that is under way.

    Args:
        node_name: That of the node which was called.
        future: The future of its response.
    """

    def __init__(self, node_name: str, future: Any) -> None:
        self._node_name = node_name
        self._future = future
        self._deadline = time.monotonic() + _REPLY_SECONDS

    @property
    def is_pending(self) -> bool:
        """Whether the response may still come."""
        return not self._future.done() and time.monotonic() < self._deadline

    def has_succeeded(self) -> bool:
        """True once the node has agreed, and False while the call is pending.

        Raises:
            InputError: The node has refused, with its reason, or it does not answer.
        """
        if self.is_pending:
            return False
        if not self._future.done():
            raise InputError(f"{self._node_name} does not answer")
        response = self._future.result()
        if isinstance(response, Trigger.Response):
            if not response.success:
                raise InputError(response.message)
        elif not response.results[0].successful:
            raise InputError(response.results[0].reason)
        return True


class GraphClient:
    """Watches the nodes of the graph, and changes those in the namespace of the rclpy `node`.

    No method waits: call `poll` in each frame, and `discover` a few times a second. Each change is
    checked against the rules of `access` at the moment at which it is sent.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._namespace = node.get_namespace()
        self._our_node_names = {name for demo in NAMES for name in find_demo(demo).nodes}
        events = Input(ParameterEvent, _EVENTS_TOPIC, "", depth=_EVENTS_DEPTH, reliable=True)
        self._events = events.open(node)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._parameter_clients: dict[bytes, ParameterClient] = {}
        self._point_publishers: dict[str, Any] = {}
        self._trigger_clients: dict[tuple[str, str], Any] = {}
        self._calls: list[ServiceCall] = []

    @property
    def nodes(self) -> dict[str, NodeState]:
        """Our nodes in this namespace that have answered, by name."""
        return {name: client.state for name, client in self._local_clients().items()}

    @property
    def is_settled(self) -> bool:
        """Whether all our nodes that were found in this namespace have answered."""
        return all(state.has_answered for state in self._states() if self._is_local(state))

    @property
    def read_only_reason(self) -> str:
        """Why nothing may be changed, or "" if changes are allowed."""
        return why_read_only(self._states(), self._namespace)

    def poll(self) -> None:
        """Take responses and parameter events."""
        # Each turn of the executor takes one response. It costs time, so it runs only for those.
        self._calls = [call for call in self._calls if call.is_pending]
        for _ in self._calls:
            self._executor.spin_once(timeout_sec=0.0)
        for client in self._parameter_clients.values():
            if client.is_awaiting_reply:
                self._executor.spin_once(timeout_sec=0.0)
            client.poll()
        for event in self._events.take():
            for client in self._parameter_clients.values():
                if client.state.full_name == event.node:
                    client.apply_event(event)

    def discover(self) -> None:
        """Find the nodes that have come and gone."""
        # A node is known by the id of its publisher of events. A restart changes that, unlike its
        # name. Until discovery has named an endpoint, its namespace is a placeholder.
        found = {
            bytes(endpoint.endpoint_gid): endpoint
            for endpoint in self._node.get_publishers_info_by_topic(_EVENTS_TOPIC)
            if endpoint.node_namespace.startswith("/")
        }
        for gid in self._parameter_clients.keys() - found.keys():
            self._parameter_clients.pop(gid).close()
        for gid in found.keys() - self._parameter_clients.keys():
            name = found[gid].node_name
            state = NodeState(found[gid].node_namespace, name, name in self._our_node_names)
            self._parameter_clients[gid] = ParameterClient(self._node, state)
        for state in self._states():
            if state.is_ours and state.has_answered and state.values.get("hardware"):
                self._find_drivers(state)

    def set_parameter(self, node_name: str, name: str, value: Any) -> ServiceCall:
        """Ask the node `node_name` to set its parameter `name` to `value`.

        Raises:
            InputError: The page is read-only, or may not send this value.
        """
        self._require_access()
        client = self._local_clients().get(node_name)
        if client is None or name not in client.state.live_parameters:
            raise InputError(f"{node_name} has no parameter {name} that can be changed")
        client.state.live_parameters[name].check(value)
        return self._track(node_name, client.set(name, value))

    def advertise_points(self, topic: str) -> None:
        """Open `topic` ahead of `publish_point`, since a new publisher loses its first messages."""
        if topic not in self._point_publishers:
            self._point_publishers[topic] = Output(PointStamped, topic, "").open(self._node)

    def publish_point(self, topic: str, position: tuple[float, ...]) -> None:
        """Publish `position` (x, y, z) in m on a `topic` that was advertised.

        Raises:
            InputError: The page is read-only.
        """
        self._require_access()
        message = PointStamped()
        message.header.frame_id = FRAME
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.point.x, message.point.y, message.point.z = position
        self._point_publishers[topic].publish(message)

    def connect_trigger(self, node_name: str, service: str) -> None:
        """Connect to the Trigger `service` of the node `node_name`, ahead of `call_trigger`."""
        if (node_name, service) not in self._trigger_clients:
            client = self._node.create_client(Trigger, f"{node_name}/{service}")
            self._trigger_clients[node_name, service] = client

    def call_trigger(self, node_name: str, service: str) -> ServiceCall:
        """Call a `service` of the node `node_name` to which it has connected.

        Raises:
            InputError: The page is read-only, or the service is not there.
        """
        self._require_access()
        client = self._trigger_clients[node_name, service]
        if not client.service_is_ready():
            raise InputError(
                f"{node_name} is not running, or has no {service} for this kind of arm"
            )
        return self._track(node_name, client.call_async(Trigger.Request()))

    def _track(self, node_name: str, future: Any) -> ServiceCall:
        call = ServiceCall(node_name, future)
        self._calls.append(call)
        return call

    def _find_drivers(self, state: NodeState) -> None:
        """Fill in who is at the far ends of a hardware node's topics."""
        state.state_sources, state_readers = self._nodes_on_topic(state, "state_topic")
        if "command_topic" not in state.values:
            return
        command_writers, drivers = self._nodes_on_topic(state, "command_topic")
        # If the node is not at the near ends, its topics are remapped and could lead anywhere.
        is_remapped = state.full_name not in state_readers or state.full_name not in command_writers
        state.drivers = [] if is_remapped else drivers

    def _nodes_on_topic(self, state: NodeState, parameter: str) -> tuple[list[str], list[str]]:
        """The publishers and the subscribers of the topic that a node's `parameter` names."""
        topic = expand_topic_name(state.values[parameter], state.name, state.namespace)
        publishers = self._node.get_publishers_info_by_topic(topic)
        subscribers = self._node.get_subscriptions_info_by_topic(topic)
        return _full_names(publishers), _full_names(subscribers)

    def _require_access(self) -> None:
        self.discover()
        if reason := self.read_only_reason:
            raise InputError(f"the page is read-only: {reason}")

    def _states(self) -> list[NodeState]:
        return [client.state for client in self._parameter_clients.values()]

    def _is_local(self, state: NodeState) -> bool:
        return state.is_ours and state.namespace == self._namespace

    def _local_clients(self) -> dict[str, ParameterClient]:
        return {
            client.state.name: client
            for client in self._parameter_clients.values()
            if self._is_local(client.state) and client.state.has_answered
        }


def _full_names(endpoints: list[Any]) -> list[str]:
    return [full_name(endpoint.node_namespace, endpoint.node_name) for endpoint in endpoints]
