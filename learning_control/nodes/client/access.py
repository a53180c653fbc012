"""What the page may change. Any site open in the browser can reach its server, so these rules are
applied to each request, whatever the widgets allow.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from learning_control.errors import InputError, choose
from learning_control.nodes.demos.workcell import DRIVER


@dataclass(frozen=True)
class Description:
    """A parameter that changes while its node runs. Without `choices`, it takes no text."""

    name: str
    text: str = ""
    limits: tuple[float, float] = (-math.inf, math.inf)
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> None:
        """Raise InputError for what could be read as a path. The node judges all else."""
        if self.choices:
            choose(value, self.choices, self.name)
        elif not all(
            isinstance(item, float | int) and abs(item) < 2**63
            for item in (value if isinstance(value, list) else [value])
        ):
            raise InputError(f"{self.name} must be a finite number, not {value!r}")


@dataclass
class NodeState:
    """What is known of one node. It is `ours` if a demo has a node of this name.

    Attributes:
        state_sources: For a node set up for hardware, the full names of all that publish on its
            state topic.
        drivers: Likewise, of all that subscribe to its command topic; None if it has none.
    """

    namespace: str
    name: str
    ours: bool
    answered: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    descriptions: dict[str, Description] = field(default_factory=dict)
    state_sources: list[str] = field(default_factory=list)
    drivers: list[str] | None = None

    @property
    def path(self) -> str:
        return f"{self.namespace.rstrip('/')}/{self.name}"


def why_read_only(nodes: Sequence[NodeState], namespace: str) -> str:
    """Why nothing in `namespace` may be changed, given all the graph's `nodes`; "" if it may."""
    paths = Counter(node.path for node in nodes)
    for node in nodes:
        # Either of these could hide a real arm.
        if node.ours and not node.answered:
            return f"{node.path} has not answered yet"
        if node.ours and paths[node.path] > 1:
            return f"two nodes are called {node.path}"
    for node in nodes:
        if node.values.get("hardware") and not _drives_only_mujoco(node, nodes):
            return f"{node.path} drives real hardware"
    if any(n.namespace == namespace and n.values.get("simulated") is True for n in nodes):
        return ""
    return "no plant here declares itself simulated"


def _drives_only_mujoco(node: NodeState, nodes: Sequence[NodeState]) -> bool:
    """Whether our own simulator is the sole source of its states and its sole driver."""
    simulators = [
        other.path
        for other in nodes
        if (other.namespace, other.name) == (node.namespace, DRIVER)
        and other.values.get("simulated")
    ]
    is_sole_source = node.ours and len(simulators) == 1 and node.state_sources == simulators
    return is_sole_source and node.drivers in (None, simulators)
