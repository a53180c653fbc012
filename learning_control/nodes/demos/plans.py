"""From a demo and what the user gave, to the processes that run it."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from learning_control.errors import InputError, choose, is_true
from learning_control.nodes.demos.description import Demo, Values, parse_assignments
from learning_control.nodes.demos.parameter_files import read_parameter_file
from learning_control.nodes.runtime.processes import discovery_environment
from learning_control.storage.resources import config_file

COMMON_ARGUMENTS = {
    "params_file": "A YAML file of parameters. Launch arguments overrule it.",
    "use_sim_time": "Follow /clock.",
}
# Each of these can lead DDS to other hosts, whatever the range of discovery.
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


class DemoPlan(NamedTuple):
    """A demo, ready to start.

    Attributes:
        lines: The arguments of the `container` executable, by a name for each process.
        environment: Variables for those processes, and for the programs that show them.
        values: The parameters that the lines set.
    """

    lines: dict[str, list[str]]
    environment: dict[str, str]
    namespace: str
    values: Values


def plan_demo(
    demo: Demo,
    arguments: Mapping[str, str] | None = None,
    assignments: Sequence[str] = (),
    processes: str = "",
    namespace: str = "",
    network: bool = False,
) -> DemoPlan:
    """Of the demo's own file, `params_file`, `arguments` and `assignments`, the later wins.

    Args:
        arguments: Launch arguments by name. An empty one is not given.
        assignments: Texts of the form NODE.PARAM=VALUE.
        processes: How many share the nodes; by default the demo's first layout.
        network: Whether nodes on other hosts are discovered.
    """
    given = {name: value for name, value in (arguments or {}).items() if value}
    if demo.with_player and "primitive" in given:
        demo = demo.with_player
    elif demo.with_player and (stray := {"contact_force", "force_topic"} & given.keys()):
        raise InputError(f"{min(stray)} is for a primitive; give primitive too")
    namespace, environment = demo.resolve_namespace(namespace), discovery_environment(network)
    values = _values(demo, given, assignments, namespace)
    if demo.isolated:
        if network:
            raise InputError(f"the {demo.name} keeps to this host; leave network out")
        environment |= {name: "" for name in _WAYS_OUT if name in os.environ}
        for own in values.values():
            own["use_sim_time"] = "false"
    if demo.complete:
        demo.complete(given, values)

    count = choose(processes or next(iter(demo.layouts)), demo.layouts, "number of processes")
    lockstep = is_true("lockstep", given.get("lockstep", "false"))
    groups = (demo.executables,) if lockstep else demo.layouts[count]
    ros_arguments = ["--ros-args", "--params-file", str(config_file(f"{demo.name}.yaml"))]
    ros_arguments += [] if namespace == "/" else ["-r", f"__ns:={namespace}"]
    lines = {}
    for group in groups:
        line = [*group, *(["--lockstep"] if lockstep else [])]
        for node in map(demo.node_name, group):
            line += [f"--set={node}.{name}={value}" for name, value in values[node].items()]
        lines[group[-1] if len(groups) > 1 else demo.name] = [*line, *ros_arguments, "--"]
    return DemoPlan(lines, environment, namespace, values)


def _values(
    demo: Demo, given: Mapping[str, str], assignments: Sequence[str], namespace: str
) -> Values:
    targets = {argument.name: argument.targets for argument in demo.arguments}
    targets |= {"params_file": (), "use_sim_time": tuple(f"{n}.use_sim_time" for n in demo.nodes)}
    from_arguments = [
        f"{target}={value}"
        for name, value in given.items()
        for target in targets[choose(name, targets, f"argument of the {demo.name} demo")]
    ]
    values: Values = {node: {} for node in demo.nodes}
    if "params_file" in given:
        values = read_parameter_file(given["params_file"], demo, namespace)
    for node, own in parse_assignments([*from_arguments, *assignments]).items():
        values[choose(node, values, f"node of the {demo.name} demo")] |= own
    return values
