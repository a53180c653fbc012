"""Reading and setting another node's parameters, without ever waiting for it."""

import math
import time
from collections.abc import Iterator
from typing import Any

from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python

from learning_control.nodes.client.access import LiveParameter, NodeState
from learning_control.nodes.runtime.settings import CHOICES_PREFIX, OR_FILE_SUFFIX

_RETRY_SECONDS = 2.0  # a node that is starting up can miss a request, which is then sent again
_SAFETY_FLAGS = ("hardware", "simulated")  # all that is read of a node that is not ours
_SERVICE_TYPES = {
    "list": ListParameters,
    "get": GetParameters,
    "describe": DescribeParameters,
    "set": SetParameters,
}


class ParameterClient:
    """The clients of one node's parameter services.

    Args:
        node: Our own rclpy node, which the caller spins while `is_awaiting_reply`.
        state: That of the other node. `poll` and `apply_event` fill it in.
    """

    def __init__(self, node: Node, state: NodeState) -> None:
        self.state = state
        self._node = node
        verbs = _SERVICE_TYPES if state.is_ours else ("list", "get")
        self._clients = {
            verb: node.create_client(_SERVICE_TYPES[verb], f"{state.full_name}/{verb}_parameters")
            for verb in verbs
        }
        self._requests: Iterator[None] = iter(())
        self._reply: Any = None
        self._asked_at = -math.inf

    @property
    def is_awaiting_reply(self) -> bool:
        """Whether a reply is likely to come soon."""
        return time.monotonic() < self._asked_at + _RETRY_SECONDS and not self._reply.done()

    def poll(self) -> None:
        """Send the next request once the last has its reply, or start over if that never came."""
        if self.state.has_answered or self.is_awaiting_reply:
            return
        if self._reply is not None and self._reply.done():
            next(self._requests, None)
        elif all(client.service_is_ready() for client in self._clients.values()):
            if self._reply is not None:
                self._reply.cancel()
            self._requests = self._read_parameters()
            next(self._requests)

    def set(self, name: str, value: Any) -> Any:
        """Ask to set the parameter `name` to `value`, and return the future of the response."""
        message = Parameter(name, value=value).to_parameter_msg()
        return self._clients["set"].call_async(SetParameters.Request(parameters=[message]))

    def apply_event(self, event: Any) -> None:
        """Take the new values from one of the node's ParameterEvent messages."""
        for parameter in (*event.new_parameters, *event.changed_parameters):
            self.state.values[parameter.name] = parameter_value_to_python(parameter.value)

    def close(self) -> None:
        """Destroy the service clients."""
        for client in self._clients.values():
            self._node.destroy_client(client)

    def _read_parameters(self) -> Iterator[None]:
        """List, describe and get them. It yields after each request, until that has its reply."""
        state = self.state
        self._request("list")
        yield
        names = list(self._reply.result().result.names)
        if state.is_ours:
            self._request("describe", names=names)
            yield
            state.live_parameters = {
                descriptor.name: _live_parameter(descriptor)
                for descriptor in self._reply.result().descriptors
                if not descriptor.read_only and descriptor.name != "use_sim_time"
            }
        else:
            names = [name for name in names if name in _SAFETY_FLAGS]
        if names:
            self._request("get", names=names)
            yield
            values = map(parameter_value_to_python, self._reply.result().values)
            state.values.update(zip(names, values, strict=False))
        state.has_answered = True

    def _request(self, verb: str, **fields: Any) -> None:
        self._reply = self._clients[verb].call_async(_SERVICE_TYPES[verb].Request(**fields))
        self._asked_at = time.monotonic()


def _live_parameter(descriptor: Any) -> LiveParameter:
    """From a ParameterDescriptor, in whose `additional_constraints` our nodes list the choices."""
    limits = (-math.inf, math.inf)
    for allowed in (*descriptor.floating_point_range, *descriptor.integer_range):
        limits = (allowed.from_value, allowed.to_value)
    listed = descriptor.additional_constraints.partition(CHOICES_PREFIX)[2]
    choices = tuple(listed.removesuffix(OR_FILE_SUFFIX).split(", ")) if listed else ()
    return LiveParameter(descriptor.name, descriptor.description, limits, choices)
