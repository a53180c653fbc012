"""Print docs/reference/nodes.md from the declarations of the demos and nodes."""

import inspect
from collections.abc import Sequence
from typing import Any

from learning_control.nodes.demos import NAMES, find_demo
from learning_control.nodes.executables import EXECUTABLES
from learning_control.nodes.runtime.container import node_class
from learning_control.nodes.runtime.declarations import declared
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Input, Output

_INTRODUCTION = """# Launch files and nodes

Made from the declarations by `make reference`.

Every launch file also takes [`params_file`](../guides/hardware.md#a-parameter-file), `namespace`,
`processes`, `network` (discover other hosts), `use_sim_time`, `rviz` and `plot`.
`learning-control demo` takes `params_file`, `use_sim_time` and the launch arguments below as
`--set NAME=VALUE`, and any parameter as `--set NODE.PARAM=VALUE`. The defaults here are the nodes'
own; `config/` holds each demo's. A *live* parameter can change while the node runs. `{name}` in a
topic stands for that parameter. Publishers are reliable; subscriptions are best-effort unless they
are latched or marked reliable. A reliable one turns best-effort when it meets such a publisher.
"""


def reference() -> str:
    """The whole page, in Markdown."""
    return "\n".join([_INTRODUCTION, *map(_demo, NAMES), *map(_node, EXECUTABLES)])


def _demo(name: str) -> str:
    demo = find_demo(name)
    nodes = ", ".join(f"[{node}](#{node})" for node in demo.executables)
    rows = [(f"`{argument.name}`", argument.description) for argument in demo.arguments]
    table = _table(("Argument", "Meaning"), rows)
    return f"## {name}.launch.py\n\n{demo.summary} Runs {nodes}.\n{table}"


def _node(executable: str) -> str:
    kind = node_class(executable)
    named = "" if executable == kind.NAME else f" The node's name is `{kind.NAME}`."
    topics = [
        _topic_row(topic, direction)
        for direction, declaration in (("reads", Input), ("writes", Output))
        for topic in declared(kind, declaration).values()
    ]
    settings = [_setting_row(name, setting) for name, setting in declared(kind, Setting).items()]
    return (
        f"## {executable}\n\n{inspect.getdoc(kind)}{named}\n"
        + _table(("Topic", "", "Type", "Meaning"), topics)
        + _table(("Parameter", "Default", "Values", "", "Meaning"), settings)
    )


def _topic_row(topic: Any, direction: str) -> Sequence[str]:
    manner = [direction]
    if topic.latched:
        manner.append("latched")
    if isinstance(topic, Input) and topic.reliable:
        manner.append("reliable")
    return f"`{topic.topic}`", ", ".join(manner), topic.message_type.__name__, topic.description


def _setting_row(name: str, setting: Setting[Any]) -> Sequence[str]:
    live = "live" if setting.live else ""
    return f"`{name}`", _default(setting), _values(setting), live, setting.description


def _default(setting: Setting[Any]) -> str:
    default = list(setting.default) if isinstance(setting.default, tuple) else setting.default
    return "" if default in ("", []) else f"`{str(default).lower()}`"


def _values(setting: Setting[Any]) -> str:
    if setting.limits:
        low, high = setting.limits
        return f"{low:g} to {high:g}"
    choices = ", ".join(setting.choices)
    return f"{choices} or a file" if setting.or_file else choices


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table after a blank line; nothing if it has no rows."""
    if not rows:
        return ""
    rule = ["---"] * len(header)
    return "\n" + "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


if __name__ == "__main__":
    print(reference(), end="")
