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
_OTHER_HOST_VARIABLES = (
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
        namespace: The absolute one that the nodes run in.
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
    """The processes of a demo, with all their parameters.

    Of the demo's own file, `params_file`, `arguments` and `assignments`, the later wins.

    Args:
        demo: What to run.
        arguments: Launch arguments by name. An empty one is not given.
        assignments: Texts of the form NODE.PARAM=VALUE.
        processes: How many share the nodes; by default the demo's first layout.
        namespace: For all the nodes; by default the demo's own.
        network: Whether nodes on other hosts are discovered.

    Raises:
        InputError: If any of these is not one that the demo takes.
    """
    given = {name: value for name, value in (arguments or {}).items() if value}
    demo = _with_player_if_asked(demo, given)
    namespace = demo.resolve_namespace(namespace)
    environment = discovery_environment(network)
    values = _values(demo, given, assignments, namespace)
    if demo.isolated:
        if network:
            raise InputError(f"the {demo.name} keeps to this host; leave network out")
        environment |= {name: "" for name in _OTHER_HOST_VARIABLES if name in os.environ}
        for parameters in values.values():
            parameters["use_sim_time"] = "false"
    if demo.complete:
        demo.complete(given, values)

    count = choose(processes or next(iter(demo.layouts)), demo.layouts, "number of processes")
    lockstep = is_true("lockstep", given.get("lockstep", "false"))
    groups = (demo.executables,) if lockstep else demo.layouts[count]
    lines = {}
    for group in groups:
        name = group[-1] if len(groups) > 1 else demo.name
        lines[name] = _container_line(demo, group, values, namespace, lockstep)
    return DemoPlan(lines, environment, namespace, values)


def _with_player_if_asked(demo: Demo, given: Mapping[str, str]) -> Demo:
    if demo.with_player is None:
        return demo
    if "primitive" in given:
        return demo.with_player
    for name in ("contact_force", "force_topic", "terms_file"):
        if name in given:
            raise InputError(f"{name} is for a primitive; give primitive too")
    return demo


def _container_line(
    demo: Demo, executables: Sequence[str], values: Values, namespace: str, lockstep: bool
) -> list[str]:
    """The arguments of the one process that runs these `executables`."""
    line = list(executables)
    if lockstep:
        line.append("--lockstep")
    for node in map(demo.node_name, executables):
        line += [f"--set={node}.{name}={value}" for name, value in values[node].items()]
    line += ["--ros-args", "--params-file", str(config_file(f"{demo.name}.yaml"))]
    if namespace != "/":
        line += ["-r", f"__ns:={namespace}"]
    return [*line, "--"]


def _values(
    demo: Demo, given: Mapping[str, str], assignments: Sequence[str], namespace: str
) -> Values:
    """The parameters from `params_file`, the other launch arguments and the `assignments`."""
    targets = {argument.name: argument.targets for argument in demo.arguments}
    targets["params_file"] = ()
    targets["use_sim_time"] = tuple(f"{node}.use_sim_time" for node in demo.nodes)
    from_arguments = []
    for name, value in given.items():
        choose(name, targets, f"argument of the {demo.name} demo")
        from_arguments += [f"{target}={value}" for target in targets[name]]

    values: Values = {node: {} for node in demo.nodes}
    if "params_file" in given:
        values = read_parameter_file(given["params_file"], demo, namespace)
    for node, parameters in parse_assignments([*from_arguments, *assignments]).items():
        choose(node, values, f"node of the {demo.name} demo")
        values[node] |= parameters
    return values
