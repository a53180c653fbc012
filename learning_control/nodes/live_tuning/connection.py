"""The tuner's connection to the graph: waiting, and other nodes' parameters."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python

from learning_control.errors import InputError

Result = TypeVar("Result")

TIMEOUT_SECONDS = 10.0  # for discovery and for a service, on a loaded machine too
_DISCOVERY_SECONDS = 3.5  # Fast DDS repeats a missed announcement after 3 s
_POLL_SECONDS = 0.01  # which bounds how late a violated constraint is noticed
_REPEAT_SECONDS = 2.0  # a server that has not yet discovered us loses its first reply


class Connection:
    """Waits for the graph, and gets and sets the parameters of its nodes.

    Args:
        node: The tuner's own.
        clock: Gives the time in s.
        sleep: Lets that many seconds pass. With these two, a test can run in lockstep.

    Attributes:
        while_waiting: Each of these is called about a hundred times a second during any wait.
    """

    def __init__(
        self,
        node: Node,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.node = node
        self.clock = clock
        self._sleep = sleep
        self.while_waiting: list[Callable[[], None]] = []
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._clients: dict[str, Any] = {}

    def wait_for(self, condition: Callable[[], Result], seconds: float = TIMEOUT_SECONDS) -> Result:
        """The first true result of `condition()`, or the false one after `seconds`."""
        end = self.clock() + seconds
        while not (result := condition()) and self.clock() < end:
            for action in self.while_waiting:
                action()
            self._sleep(_POLL_SECONDS)
        return result

    def pause(self, seconds: float) -> None:
        """Let `seconds` pass, while the actions of `while_waiting` go on."""
        self.wait_for(lambda: False, seconds)

    def get(self, node: str, names: Iterable[str]) -> dict[str, Any]:
        """The parameters of the `node` with this full name; None for each that it lacks."""
        values = {}
        for name in names:  # one at a time: if any is unknown, a node answers with none
            found = self._call(node, "get_parameters", GetParameters, names=[name]).values
            values[name] = parameter_value_to_python(found[0]) if found else None
        return values

    def set(self, node: str, values: Mapping[str, Any]) -> None:
        """Set all of these parameters of the `node`, or none and raise InputError."""
        parameters = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        service = "set_parameters_atomically"
        result = self._call(node, service, SetParametersAtomically, parameters=parameters).result
        if not result.successful:
            raise InputError(f"{node} refused {dict(values)}: {result.reason or 'no reason given'}")

    def has_node(self, node: str) -> bool:
        """Whether a node of this full name has been discovered."""
        return node in self._node_names()

    def find_node(self, name: str) -> str:
        """The full name of the node with this full `name`, or with this bare one in any namespace.

        Raises:
            InputError: If there is no such node, or more than one.
        """

        if "/" in name:
            name = f"/{name.lstrip('/')}"

        def matches() -> list[str]:
            return [node for node in self._node_names() if name in (node, node.rpartition("/")[2])]

        if not self.wait_for(matches):
            raise InputError(f"no node is called {name}; check --node, --network and ROS_DOMAIN_ID")
        if not name.startswith("/"):  # a simulator may be discovered before a real arm
            self.wait_for(lambda: len(matches()) > 1, _DISCOVERY_SECONDS)
        found = matches()
        if len(found) != 1:
            raise InputError(f"{name} may be any of {', '.join(found)}; give one as --node")
        return found[0]

    def _node_names(self) -> list[str]:
        found = self.node.get_node_names_and_namespaces()
        return sorted(f"{namespace.rstrip('/')}/{name}" for name, namespace in found)

    def _call(self, node: str, service: str, service_type: Any, **fields: Any) -> Any:
        """Both services give the same result if asked twice, so a lost request is repeated."""
        path = f"{node}/{service}"
        if path not in self._clients:
            self._clients[path] = self.node.create_client(service_type, path)
        client = self._clients[path]
        replies: list[Any] = []

        def is_answered() -> bool:
            self._executor.spin_once(timeout_sec=0.0)
            return any(reply.done() for reply in replies)

        end = self.clock() + TIMEOUT_SECONDS
        while self.clock() < end and self.wait_for(client.service_is_ready):
            replies.append(client.call_async(service_type.Request(**fields)))
            if self.wait_for(is_answered, _REPEAT_SECONDS):
                return next(reply.result() for reply in replies if reply.done())
        raise InputError(f"{node} does not answer on {path}; check that it still runs")
