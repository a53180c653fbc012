"""The one table of demos, which launch files, `demo` and the page all read. It needs no rclpy."""

import pkgutil
from collections.abc import Collection
from importlib import import_module

from learning_control.errors import choose
from learning_control.nodes.demos.description import Demo

NAMES = tuple(entry.name for entry in pkgutil.iter_modules(__path__) if entry.name != "description")


def find_demo(name: str) -> Demo:
    """The DEMO of this package's module `name`."""
    demo: Demo = import_module(f"{__name__}.{choose(name, NAMES, 'demo')}").DEMO
    return demo


def recognise_demo(nodes: Collection[str]) -> Demo | None:
    """The demo whose nodes are most like these, if they have any in common."""

    def likeness(demo: Demo) -> float:
        return len({*nodes} & {*demo.nodes}) / len({*nodes, *demo.nodes})

    best = max(map(find_demo, NAMES), key=likeness)
    return best if likeness(best) else None
