"""A user's `params_file`: ROS 2's YAML for parameters, applied to a demo's nodes.

ROS itself lets the entry that is listed last win, whichever file it came from, so that a demo's
own file could overrule the user's. Reading it here also lets one value reach all the nodes that
must agree on it.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import yaml

from learning_control.errors import InputError
from learning_control.nodes.demos.description import Demo, Values
from learning_control.storage.resources import find_file
from learning_control.terminal import printable

_SECTION = "ros__parameters"
_TYPO_SIMILARITY = 0.8  # by difflib's measure: a slip of one or two letters in a usual name


def read_parameter_file(file: str, demo: Demo, namespace: str) -> Values:
    """The parameters that a file gives to the nodes of a demo.

    Args:
        file: Its path.
        demo: Says which nodes there are, and which of them must agree.
        namespace: The absolute one that they run in.

    Raises:
        InputError: If the file cannot be read, has nothing for these nodes, or has a misspelt name.
    """
    sections = dict(_sections(_load(file), file))
    known = _known_parameters(demo)
    by_wildcard: Values = {node: {} for node in demo.nodes}
    by_name: Values = {node: {} for node in demo.nodes}
    has_section = False
    for pattern in sections:
        values = by_wildcard if pattern.endswith("*") else by_name
        nodes = [node for node in demo.nodes if _matches(pattern, node, namespace, demo.isolated)]
        if not nodes:
            continue
        has_section = True
        for name, value in sections[pattern].items():
            takers = [node for node in nodes if name in known[node]]
            if not takers:
                _report_unknown(file, pattern, name, set().union(*(known[node] for node in nodes)))
            for node in takers:
                values[node][name] = _as_text(value, f"{file}: {name}")
    if not has_section:
        raise InputError(
            f"{file}: has no {_SECTION} for these nodes in the namespace {namespace}; "
            f"put them under /**, or under one of {', '.join(demo.nodes)}"
        )
    # A node's own section overrules a wildcard's, also for the nodes that must agree with it.
    _share_among_nodes(by_wildcard, demo)
    _share_among_nodes(by_name, demo)
    return {node: by_wildcard[node] | by_name[node] for node in demo.nodes}


def read_section(file: str, node: str) -> dict[str, str]:
    """The parameters that a file gives under this very name of a `node`, as text."""
    section = dict(_sections(_load(file), file)).get(node, {})
    return {name: _as_text(value, f"{file}: {name}") for name, value in section.items()}


def _load(file: str) -> Any:
    try:
        # Every value stays text, as on a command line: a joint may be called "no" or "01".
        return yaml.load(find_file(file).read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; check the path of params_file") from error
    except yaml.YAMLError as error:
        raise InputError(f"{file}: is not valid YAML ({' '.join(str(error).split())})") from error


def _sections(tree: Any, file: str, path: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each pattern of node names, with its parameters. A namespace may be a level of its own."""
    if not isinstance(tree, dict):
        raise InputError(f"{file}: {path or 'its content'} must hold NODE: {_SECTION}: NAME: VALUE")
    for key, branch in tree.items():
        if key != _SECTION:
            yield from _sections(branch, file, f"{path}/{key.strip('/')}" if path else key)
        elif isinstance(branch, dict):
            yield path or "/**", branch


def _matches(pattern: str, node: str, namespace: str, in_any_namespace: bool) -> bool:
    """A bare name is that node wherever it runs. * is one part of a name, and ** any number."""
    if in_any_namespace or "/" not in pattern:
        return pattern.rpartition("/")[2] in (node, "*", "**")
    parts = pattern.strip("/").split("/")
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    expression = "".join(wildcards.get(part, f"/{re.escape(part)}") for part in parts)
    return bool(re.fullmatch(expression, f"{namespace.rstrip('/')}/{node}"))


def _known_parameters(demo: Demo) -> dict[str, set[str]]:
    """Those of each node. This needs rclpy, which the rest of the demos do without."""
    from learning_control.nodes.runtime.container import node_class
    from learning_control.nodes.runtime.declarations import declared
    from learning_control.nodes.runtime.settings import Setting

    return {
        demo.node_name(executable): {"use_sim_time", *declared(node_class(executable), Setting)}
        for executable in demo.executables
    }


def _report_unknown(file: str, pattern: str, name: str, known: set[str]) -> None:
    """Under a wildcard, a name may be meant for other programs, unless it looks like a slip."""
    similar = get_close_matches(name, known, n=1, cutoff=_TYPO_SIMILARITY)
    if similar or not pattern.endswith("*"):
        remedy = f"write {similar[0]}" if similar else f"use one of: {', '.join(sorted(known))}"
        raise InputError(f"{file}: {pattern} has no parameter {name}; {remedy}")
    print(printable(f"{file}: no node here has the parameter {name}"), file=sys.stderr)


def _as_text(value: Any, what: str) -> str:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"{what} must be one value or a list, such as [1.0, 2.0]")
    return ",".join(items)


def _share_among_nodes(values: Values, demo: Demo) -> None:
    """What one launch argument gives to several nodes, a file need give to only one of them."""
    for argument in demo.arguments:
        targets = [target.split(".") for target in argument.targets]
        given = [values[node][name] for node, name in targets if name in values[node]]
        if not given:
            continue
        for node, name in targets:
            values[node].setdefault(name, given[0])
