"""The ROS 2 parameter file that `tune live` ends with."""

from pathlib import Path
from typing import Any

import yaml

from learning_control.storage.atomic import write_bytes

_HEADER = b"# Written by learning-control tune live.\n"


def write_parameter_file(path: Path, node: str, values: dict[str, Any]) -> None:
    """Write the parameters' `values` as ROS 2's YAML, for the `node` of this full name."""
    content = {node: {"ros__parameters": values}}
    text = yaml.safe_dump(content, default_flow_style=None, sort_keys=False, allow_unicode=True)
    write_bytes(path, _HEADER + text.encode())


def is_tuned_parameter_file(path: Path, node: str, names: list[str]) -> bool:
    """Whether `path` holds only an earlier result for these parameters, so that it may be replaced.

    A file to which the user has added other parameters or nodes does not.
    """
    content = path.read_bytes()
    if not content.startswith(_HEADER):
        return False
    try:
        nodes = yaml.safe_load(content)
        return list(nodes) == [node] and set(nodes[node]["ros__parameters"]) <= set(names)
    except (yaml.YAMLError, TypeError, KeyError):
        return False
