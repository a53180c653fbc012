"""What the page may change. Any site open in the browser can reach its server, so these rules are
applied to each request, whatever the widgets allow.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from learning_control.errors import InputError, choose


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
    """What is known of one node. It is `ours` if a demo has a node of this name."""

    namespace: str
    name: str
    ours: bool
    answered: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    descriptions: dict[str, Description] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"{self.namespace.rstrip('/')}/{self.name}"


def why_read_only(nodes: Sequence[NodeState], namespace: str) -> str:
    """Why nothing in `namespace` may be changed, given all the graph's `nodes`; "" if it may."""
    for node in nodes:
        if node.values.get("hardware"):
            return f"{node.path} drives real hardware"
    paths = Counter(node.path for node in nodes)
    for node in nodes:
        # Either of these could hide a real arm.
        if node.ours and not node.answered:
            return f"{node.path} has not answered yet"
        if node.ours and paths[node.path] > 1:
            return f"two nodes are called {node.path}"
    if any(n.namespace == namespace and n.values.get("simulated") is True for n in nodes):
        return ""
    return "no plant here declares itself simulated"
