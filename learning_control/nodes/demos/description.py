"""What a demo is made of, and the command lines that run it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from learning_control.errors import InputError, choose
from learning_control.storage.resources import config_file


@dataclass(frozen=True)
class Argument:
    """A launch argument. If given, it sets each "node.parameter" of `targets`."""

    name: str
    description: str
    targets: tuple[str, ...]

    @classmethod
    def for_all(cls, name: str, description: str, nodes: Iterable[str]) -> "Argument":
        """One that sets the parameter of its own name on each of `nodes`."""
        return cls(name, description, tuple(f"{node}.{name}" for node in nodes))


@dataclass(frozen=True)
class Curve:
    """One number of a slow topic (50 Hz at most). `field` is such as "effort[0]" or "point/x"."""

    label: str
    topic: str
    message_type: str  # such as "sensor_msgs/msg/JointState"
    field: str
    dashed: bool = False
    colour: str = ""  # such as "purple"; by default, the next of the palette


@dataclass(frozen=True)
class Plot:
    """The page shows the last `seconds`."""

    title: str
    unit: str
    curves: tuple[Curve, ...]
    seconds: float = 6.0
    logarithmic: bool = False

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Handle:
    """A point to drag: it sits on the marker named `shape` and sends PointStamped to `topic`."""

    label: str
    topic: str
    shape: str


@dataclass(frozen=True)
class Demo:
    """`executables` step in this order in one process, with the parameters of config/NAME.yaml.

    `apart` is how they are grouped when run in several processes, and `always_apart` allows
    nothing else. `node_names` holds those executables whose node has another name. The camera
    looks at `centre` (m) and shows about `span` metres, squarely if the scene is `planar`.
    `legend` labels markers by name, and `readings` are templates for figures of /diagnostics.
    """

    name: str
    summary: str
    executables: tuple[str, ...]
    apart: tuple[tuple[str, ...], ...] = ()
    always_apart: bool = False
    node_names: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[Argument, ...] = ()
    plots: tuple[Plot, ...] = ()
    handles: tuple[Handle, ...] = ()
    centre: tuple[float, float, float] = (0.0, 0.0, 0.5)
    span: float = 2.0
    planar: bool = True
    described: bool = False  # whether a node publishes robot_description
    legend: Mapping[str, str] = field(default_factory=dict)
    readings: tuple[str, ...] = ()

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(self.node_names.get(name, name) for name in self.executables)

    @property
    def layouts(self) -> dict[str, tuple[tuple[str, ...], ...]]:
        """The ways to group the executables, by number of processes; the default comes first."""
        groupings = (() if self.always_apart else (self.executables,), self.apart)
        return {str(len(groups)): groups for groups in groupings if groups}

    def assignments(self, arguments: Mapping[str, str]) -> list[str]:
        """The NODE.PARAM=VALUE that launch `arguments` stand for. An empty one is not given."""
        known = {argument.name: argument.targets for argument in self.arguments}
        return [
            f"{target}={value}"
            for name, value in arguments.items()
            if value
            for target in known[choose(name, known, f"argument of the {self.name} demo")]
        ]

    def command_lines(
        self, assignments: Sequence[str], processes: str = "", namespace: str = ""
    ) -> list[list[str]]:
        """The arguments of the `container` executable, for each process."""
        overrides = parse_assignments(assignments)
        for node in overrides:
            choose(node, self.nodes, f"node of the {self.name} demo")
        count = choose(processes or next(iter(self.layouts)), self.layouts, "number of processes")
        config = str(config_file(f"{self.name}.yaml"))
        lines = []
        for group in self.layouts[count]:
            line = list(group)
            for node in (self.node_names.get(name, name) for name in group):
                line += [f"--set={node}.{k}={v}" for k, v in overrides.get(node, {}).items()]
            line += ["--ros-args", "--params-file", config]
            line += ["-r", f"__ns:={absolute_namespace(namespace)}"] if namespace else []
            lines.append([*line, "--"])
        return lines


def absolute_namespace(namespace: str) -> str:
    """A namespace as a user types it, in the form "/a/b"."""
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", namespace, re.ASCII):
        raise InputError(f"namespace {namespace!r} is not valid; use letters, digits and _")
    return f"/{namespace.strip('/')}"


def parse_assignments(assignments: Iterable[str]) -> dict[str, dict[str, str]]:
    """NODE.PARAM=VALUE texts as {node: {parameter: value}}. The last one for a parameter wins."""
    overrides: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        match = re.fullmatch(r"/?(\w+)\.(\w+):?=(.*)", assignment, re.DOTALL)
        if not match:
            raise InputError(f"cannot read {assignment!r}; write NODE.PARAM=VALUE")
        overrides.setdefault(match[1], {})[match[2]] = match[3]
    return overrides
