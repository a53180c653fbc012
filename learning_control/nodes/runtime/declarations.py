"""Settings and topics are class attributes, of a node or of a part that several nodes own."""

from typing import Any, TypeVar

Kind = TypeVar("Kind")


class Part:
    """A share of a node's work, with the settings and topics that it needs.

    The node lists the part's class in `PARTS`, which declares them, and builds it in `setup`.
    From then on the part's hooks are called just before the node's own of the same name.

    Args:
        node: Its owner.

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
    """The base of `Setting`, `Input` and `Output`, which are descriptors.

    A node stores the setting's value, or the open topic, under the same name, and that hides the
    declaration. A part stores nothing, so there the declaration fetches it from the part's node.
    """

    attribute: str

    def __set_name__(self, owner: type, name: str) -> None:
        object.__setattr__(self, "attribute", name)  # subclasses are frozen

    def read(self, holder: object) -> Any:
        """What `__get__` gives: on a part the node's attribute, and elsewhere this declaration."""
        return getattr(holder.node, self.attribute) if isinstance(holder, Part) else self


def declared(node_class: type, kind: type[Kind]) -> dict[str, Kind]:
    """A node's declarations of one kind, by name. Its own override those of its parts.

    Args:
        node_class: The node's class.
        kind: `Setting`, `Input` or `Output`.
    """
    members: dict[str, Any] = {}
    for base in reversed(node_class.__mro__):
        for holder in (*vars(base).get("PARTS", ()), base):
            members.update(vars(holder))
    return {name: member for name, member in members.items() if isinstance(member, kind)}
