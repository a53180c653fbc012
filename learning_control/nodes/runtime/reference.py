"""Print docs/reference/nodes.md from the declarations of the demos and nodes."""

import inspect
from collections.abc import Iterable, Sequence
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
    settings = [
        (f"`{name}`", _default(item), _values(item), "live" * item.live, item.description)
        for name, item in declared(kind, Setting).items()
    ]
    topics = [
        (f"`{item.topic}`", direction + _manner(item), item.message_type.__name__, item.description)
        for direction, declaration in (("reads", Input), ("writes", Output))
        for item in declared(kind, declaration).values()
    ]
    return (
        f"## {executable}\n\n{inspect.getdoc(kind)}{named}\n"
        + _table(("Topic", "", "Type", "Meaning"), topics)
        + _table(("Parameter", "Default", "Values", "", "Meaning"), settings)
    )


def _default(setting: Setting[Any]) -> str:
    default = list(setting.default) if isinstance(setting.default, tuple) else setting.default
    return "" if default in ("", []) else f"`{str(default).lower()}`"


def _values(setting: Setting[Any]) -> str:
    if setting.limits:
        return "{:g} to {:g}".format(*setting.limits)
    return ", ".join(setting.choices) + " or a file" * setting.or_file


def _manner(topic: Any) -> str:
    return ", latched" * topic.latched + ", reliable" * getattr(topic, "reliable", False)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
    return "\n" + "".join(lines) if len(lines) > 2 else ""


if __name__ == "__main__":
    print(reference(), end="")
