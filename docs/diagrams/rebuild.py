"""Draw the manual's diagrams from the code. It needs rclpy, and Graphviz's `dot`."""

import subprocess
from collections import defaultdict
from pathlib import Path

from learning_control.control import TRANSITIONS
from learning_control.nodes.runtime import Input, Output
from learning_control.nodes.runtime.container import node_class
from learning_control.nodes.runtime.declarations import declared

# The labels of the arrow from one box to another.
Arrows = dict[tuple[str, str], list[str]]

DRIVER = "the arm's driver"
USER = "MoveIt, or your program"
EXECUTABLES = ("trajectory_publisher", "feedforward", "hardware_feedback", "watchdog", "monitor")
# With all their topics, the picture could not be read.
MAIN_TOPICS = (
    "reference",
    "feedforward/torque",
    "feedforward/support",
    "feedforward/collision",
    "heartbeat",
    "watchdog/engaged",
    "plot/actual",
    "plot/desired",
)

STYLE = """
graph [bgcolor=white, pad=0.2, nodesep=0.25, ranksep=0.45]
node [shape=box, style="rounded,filled", fillcolor="#e3eefb", fontname=Helvetica, fontsize=13]
edge [fontname=Helvetica, fontsize=11, color="#555555"]
"""


def supervisor_arrows() -> Arrows:
    arrows = defaultdict(list)
    for (state, event), next_state in TRANSITIONS.items():
        label = event.name.lower().replace("_", " ")
        arrows[state.name.lower(), next_state.name.lower()].append(label)
    return arrows


def node_arrows() -> Arrows:
    nodes = [node_class(executable) for executable in EXECUTABLES]

    def having(topic: str, direction: type) -> list[str]:
        """The names of the nodes that declare `topic` as an Input, or as an Output."""
        return [
            node.NAME
            for node in nodes
            if topic in [item.topic for item in declared(node, direction).values()]
        ]

    arrows = defaultdict(list)
    for reader in having("joint_trajectory", Input):
        arrows[USER, reader] += ["joint_trajectory", "follow_joint_trajectory"]
    for topic in MAIN_TOPICS:
        for writer in having(topic, Output):
            for reader in having(topic, Input):
                arrows[writer, reader].append(topic)
    for reader in having("{state_topic}", Input):
        arrows[DRIVER, reader].append("joint_states")
    # The type of the commands is a setting, so no node declares their topic.
    for writer in ("pd_feedback", "watchdog"):
        arrows[writer, DRIVER].append("commands")
    # The monitor reads these only when a user's node replaces the controller.
    del arrows[DRIVER, "monitor"], arrows["trajectory_publisher", "monitor"]
    return arrows


DIAGRAMS = {"supervisor.svg": supervisor_arrows, "nodes.svg": node_arrows}


def draw(arrows: Arrows, path: Path) -> None:
    lines = [STYLE]
    for (source, target), labels in arrows.items():
        text = "".join(rf" {label} \l" for label in labels)  # \l ends a left-aligned line
        colour = ', color="#b45309", fontcolor="#b45309"' if DRIVER in (source, target) else ""
        lines.append(f'"{source}" -> "{target}" [label="{text}"{colour}]')
        lines += [f'"{box}" [fillcolor="#eeeeee"]' for box in {source, target} & {DRIVER, USER}]
    graph = "digraph {\n" + "\n".join(lines) + "\n}"
    subprocess.run(["dot", "-Tsvg", "-o", path], input=graph, text=True, check=True)


if __name__ == "__main__":
    for name, arrows in DIAGRAMS.items():
        draw(arrows(), Path(__file__).with_name(name))
