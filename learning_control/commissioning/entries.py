"""Parameters with their reasons, and the commented `params_file` that they make."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import yaml

from learning_control.terminal import printable

# The section of the file for what `setup` must know the next time, and no node takes.
SETUP_SECTION = "setup"
_FOR_SETUP = ("geared",)
_WIDTH = 96  # of a comment with its indent, so that lines stay under 100 characters


class ParameterEntry(NamedTuple):
    """One parameter of the hardware launch, with the reason for its value in a sentence or two."""

    name: str
    value: Any
    reason: str


def parameter_text(entries: Sequence[ParameterEntry], heading: str) -> str:
    """The YAML text of a `params_file`, in which `heading` and each reason are comments."""
    for_nodes = [entry for entry in entries if entry.name not in _FOR_SETUP]
    lines = [*_comment(heading, ""), *_section("/**", for_nodes)]
    if for_setup := [entry for entry in entries if entry.name in _FOR_SETUP]:
        lines += _section(SETUP_SECTION, for_setup)
    return "\n".join(lines) + "\n"


def _section(nodes: str, entries: Sequence[ParameterEntry]) -> list[str]:
    lines = [f"{nodes}:", "  ros__parameters:"]
    for name, value, reason in entries:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        # As the one item of a list, any value stays on its line.
        text = yaml.safe_dump([value], default_flow_style=True, width=np.inf).strip()[1:-1]
        lines += [*_comment(reason, "    "), f"    {name}: {text}"]
    return lines


def rounded(value: Any) -> Any:
    """`value`, which is a float or an array, to three significant figures."""
    numbers = np.array([float(f"{number:.3g}") for number in np.ravel(value)])
    return numbers if np.ndim(value) else float(numbers[0])


def _comment(text: str, indent: str) -> list[str]:
    lines = textwrap.wrap(printable(text), _WIDTH - len(indent), break_on_hyphens=False)
    return [f"{indent}# {line}" for line in lines]
