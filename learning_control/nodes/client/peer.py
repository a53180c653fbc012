"""Another node's parameters, asked for without ever waiting."""

import math
import time
from collections.abc import Generator
from typing import Any

from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python

from learning_control.nodes.client.access import Description, NodeState
from learning_control.nodes.runtime.settings import CHOICES_PREFIX, OR_FILE_SUFFIX

PATIENCE_SECONDS = 2.0
_FLAGS = ("hardware", "simulated")
_SERVICES = {
    "list": ListParameters,
    "get": GetParameters,
    "describe": DescribeParameters,
    "set": SetParameters,
}


class Peer:
    """Fills `state`. Of a node that is not ours, only the flags are read."""

    def __init__(self, node: Node, state: NodeState) -> None:
        self._node, self.state = node, state
        self._clients = {
            verb: node.create_client(_SERVICES[verb], f"{state.path}/{verb}_parameters")
            for verb in (_SERVICES if state.ours else ("list", "get"))
        }
        self._questions = self._interview()
        self._reply: Any = None
        self._asked = -math.inf

    @property
    def awaited(self) -> bool:
        """Whether a reply is likely to come soon."""
        return time.monotonic() < self._asked + PATIENCE_SECONDS and not self._reply.done()

    def poll(self) -> None:
        """Ask the next question. A node that starts up can miss one, so silence starts over."""
        if self.state.answered:
            return
        if self._reply and self._reply.done():
            next(self._questions, None)
        elif not self.awaited and all(c.service_is_ready() for c in self._clients.values()):
            self._questions = self._interview()
            next(self._questions)

    def set(self, name: str, value: Any) -> Any:
        """The future of a SetParameters response."""
        message = Parameter(name, value=value).to_parameter_msg()
        return self._clients["set"].call_async(SetParameters.Request(parameters=[message]))

    def note(self, event: Any) -> None:
        """Take the new values of a ParameterEvent."""
        for parameter in (*event.new_parameters, *event.changed_parameters):
            self.state.values[parameter.name] = parameter_value_to_python(parameter.value)

    def close(self) -> None:
        for client in self._clients.values():
            self._node.destroy_client(client)

    def _interview(self) -> Generator[None, None, None]:
        """Resume this each time that the last question has its reply."""
        state = self.state
        if self._reply:
            self._reply.cancel()
        reply = self._ask("list")
        yield
        names = [name for name in reply.result().result.names if state.ours or name in _FLAGS]
        if state.ours:
            reply = self._ask("describe", names=names)
            yield
            live = (found for found in reply.result().descriptors if not found.read_only)
            state.descriptions = {d.name: _describe(d) for d in live if d.name != "use_sim_time"}
        if names:
            reply = self._ask("get", names=names)
            yield
            values = map(parameter_value_to_python, reply.result().values)
            state.values.update(zip(names, values, strict=False))
        state.answered = True

    def _ask(self, verb: str, **fields: Any) -> Any:
        self._reply = self._clients[verb].call_async(_SERVICES[verb].Request(**fields))
        self._asked = time.monotonic()
        return self._reply


def _describe(descriptor: Any) -> Description:
    limits = -math.inf, math.inf
    for span in (*descriptor.floating_point_range, *descriptor.integer_range):
        limits = span.from_value, span.to_value
    listed = descriptor.additional_constraints.partition(CHOICES_PREFIX)[2]
    choices = tuple(listed.removesuffix(OR_FILE_SUFFIX).split(", ")) if listed else ()
    return Description(descriptor.name, descriptor.description, limits, choices)
