"""Settings and topics are class attributes, of a node or of a part that several nodes own."""

from typing import Any, TypeVar

Kind = TypeVar("Kind")


class Part:
    """A share of a node's work, with the settings and topics that it needs.

    The node lists the part's class in `PARTS`, which declares them, and builds it in `setup`.
    From then on the part's hooks are called just before the node's own of the same name.

    Attributes:
        discovery_seconds: How long DDS gets to find other publishers before `claim_outputs`.
    """

    discovery_seconds = 0.0

    def __init__(self, node: Any) -> None:
        self.node = node
        node.parts.append(self)

    def claim_outputs(self) -> None:
        """Open, with the node's `claim`, a topic that only the part's settings can name."""

    def check(self, name: str, value: Any) -> None:
        """Raise InputError to refuse a new value of a live setting."""

    def changed(self, name: str) -> None:
        """A live setting has taken a new value."""


class Declaration:
    """On a node, the value or the open topic hides this. On a part, it reads as the node's."""

    attribute: str

    def __set_name__(self, owner: type, name: str) -> None:
        object.__setattr__(self, "attribute", name)  # subclasses are frozen

    def read(self, holder: object) -> Any:
        return getattr(holder.node, self.attribute) if isinstance(holder, Part) else self


def declared(node_class: type, kind: type[Kind]) -> dict[str, Kind]:
    """A node's settings, inputs or outputs by name. Its own override those of its parts."""
    members: dict[str, Any] = {}
    for base in reversed(node_class.__mro__):
        for holder in (*vars(base).get("PARTS", ()), base):
            members.update(vars(holder))
    return {name: member for name, member in members.items() if isinstance(member, kind)}
