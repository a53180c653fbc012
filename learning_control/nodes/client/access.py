"""What the page may change.

Any program on this machine can reach the page's server. So these rules are applied to each request,
whatever the widgets allow.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from learning_control.errors import InputError, choose
from learning_control.nodes.demos.workcell import DRIVER

_INTEGER_LIMIT = 2**63  # a parameter's integer has 64 bits; NaN and infinity fail this test too


@dataclass(frozen=True)
class LiveParameter:
    """A parameter that can be changed while its node runs, as the node describes it.

    Attributes:
        name: The parameter's.
        description: The node's sentence about it.
        limits: The least and the most that the node allows of a number.
        choices: The only texts that the page may send.
    """

    name: str
    description: str = ""
    limits: tuple[float, float] = (-math.inf, math.inf)
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> None:
        """Refuse a `value` that could be read as a path. The node judges all else.

        Raises:
            InputError: It is neither one of the choices nor made of finite numbers.
        """
        if self.choices:
            choose(value, self.choices, self.name)
            return
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, float | int) and abs(item) < _INTEGER_LIMIT for item in items):
            raise InputError(f"{self.name} must be a finite number, not {value!r}")


@dataclass
class NodeState:
    """What is known of one running node.

    Attributes:
        namespace, name: The node's.
        is_ours: Whether a demo has a node of this name.
        has_answered: Whether it has told its parameters.
        values: Those parameters, by name. Of a node that is not ours, only `hardware` and
            `simulated` are read.
        live_parameters: The descriptions of those that can be changed, by name.
        state_sources: For a node that is set up for hardware, the full names of all that publish
            on its state topic.
        drivers: Likewise, of all that subscribe to its command topic; None if it has none.
    """

    namespace: str
    name: str
    is_ours: bool
    has_answered: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    live_parameters: dict[str, LiveParameter] = field(default_factory=dict)
    state_sources: list[str] = field(default_factory=list)
    drivers: list[str] | None = None

    @property
    def full_name(self) -> str:
        """The fully qualified name, such as "/lab/monitor"."""
        return full_name(self.namespace, self.name)

    @property
    def live_values(self) -> dict[str, Any]:
        """The values of the live parameters, by name."""
        return {name: self.values[name] for name in self.live_parameters if name in self.values}


def full_name(namespace: str, name: str) -> str:
    """The fully qualified name of the node `name` in an absolute `namespace`."""
    return f"{namespace.rstrip('/')}/{name}"


def why_read_only(nodes: Sequence[NodeState], namespace: str) -> str:
    """Why the page may change nothing.

    Args:
        nodes: All those of the ROS graph, in any namespace.
        namespace: That of the page's demo.

    Returns:
        The reason, or "" if the page may act.
    """
    count_by_name = Counter(node.full_name for node in nodes)
    for node in nodes:
        # Either of these could hide a real arm.
        if node.is_ours and not node.has_answered:
            return f"{node.full_name} has not answered yet"
        if node.is_ours and count_by_name[node.full_name] > 1:
            return f"two nodes are called {node.full_name}"
    for node in nodes:
        if node.values.get("hardware") and not _drives_only_mujoco(node, nodes):
            return f"{node.full_name} drives real hardware"
    for node in nodes:
        if node.namespace == namespace and node.values.get("simulated") is True:
            return ""
    return "no plant here declares itself simulated"


def _drives_only_mujoco(node: NodeState, nodes: Sequence[NodeState]) -> bool:
    """Whether our own simulator is the sole source of the node's states, and its sole driver."""
    simulators = [
        other.full_name
        for other in nodes
        if other.full_name == full_name(node.namespace, DRIVER) and other.values.get("simulated")
    ]
    if not node.is_ours or len(simulators) != 1:
        return False
    return node.state_sources == simulators and node.drivers in (None, simulators)
