"""What a demo is made of."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from learning_control.errors import InputError

Values = dict[str, dict[str, str]]
"""Parameters as text, by node and by name."""


@dataclass(frozen=True)
class Argument:
    """A launch argument. If given, it sets each "node.parameter" of `targets`."""

    name: str
    description: str
    targets: tuple[str, ...] = ()

    @classmethod
    def for_all(cls, name: str, description: str, nodes: Iterable[str]) -> "Argument":
        """One that sets the parameter of its own name on each of `nodes`."""
        return cls(name, description, tuple(f"{node}.{name}" for node in nodes))


@dataclass(frozen=True)
class Demo:
    """Nodes that run together, with the parameters of config/NAME.yaml.

    Attributes:
        name: That of its launch file too.
        summary: One sentence, for `demo --help` and the reference.
        executables: In the order in which they step when they share one process.
        apart: How they are grouped when run in several processes.
        always_apart: Whether that is the only way.
        node_names: Of those executables whose node has another name.
        arguments: Its own launch arguments.
        namespace: Takes the place of the root namespace.
        isolated: Whether it must never reach another host or follow another clock.
        complete: Given the launch arguments, it fills in and corrects the parameters.
        with_player: What runs in its place if the launch argument `primitive` is given.
    """

    name: str
    summary: str
    executables: tuple[str, ...]
    apart: tuple[tuple[str, ...], ...] = ()
    always_apart: bool = False
    node_names: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[Argument, ...] = ()
    namespace: str = "/"
    isolated: bool = False
    complete: Callable[[Mapping[str, str], Values], None] | None = None
    with_player: "Demo | None" = None

    @property
    def nodes(self) -> tuple[str, ...]:
        """The names of its nodes."""
        return tuple(map(self.node_name, self.executables))

    @property
    def layouts(self) -> dict[str, tuple[tuple[str, ...], ...]]:
        """The ways to group the executables, by number of processes; the default comes first."""
        groupings: list[tuple[tuple[str, ...], ...]] = (
            [] if self.always_apart else [(self.executables,)]
        )
        if self.apart:
            groupings.append(self.apart)
        return {str(len(groups)): groups for groups in groupings}

    def running_as(self, nodes: Collection[str]) -> "Demo":
        """This demo, or its form with the player if that is the only source among the `nodes`."""
        is_only_source = "primitive_player" in nodes and "trajectory_publisher" not in nodes
        return self.with_player if self.with_player and is_only_source else self

    def node_name(self, executable: str) -> str:
        """The name of the node that `executable` runs."""
        return self.node_names.get(executable, executable)

    def resolve_namespace(self, given: str) -> str:
        """The absolute namespace that it runs in, if the user has `given` this one or none."""
        namespace = absolute_namespace(given)
        return self.namespace if namespace == "/" else namespace


def absolute_namespace(namespace: str) -> str:
    """A namespace as a user types it, in the form "/a/b"."""
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", namespace, re.ASCII):
        raise InputError(f"namespace {namespace!r} is not valid; use letters, digits and _")
    return f"/{namespace.strip('/')}"


def parse_assignments(assignments: Iterable[str]) -> Values:
    """From texts of the form NODE.PARAM=VALUE. The last one for a parameter wins."""
    values: Values = {}
    for assignment in assignments:
        match = re.fullmatch(r"/?(\w+)\.(\w+):?=(.*)", assignment, re.DOTALL)
        if not match:
            raise InputError(f"cannot read {assignment!r}; write NODE.PARAM=VALUE")
        node, name, value = match.groups()
        values.setdefault(node, {})[name] = value
    return values
