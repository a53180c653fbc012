"""Controls made from the nodes' parameter descriptions, and kept in step with their values."""

import time
from collections.abc import Sequence
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client.access import NodeState
from learning_control.nodes.client.graph import Graph
from learning_control.viewer import notes
from learning_control.viewer.widgets import Widgets, form

# After an edit, the node's older values must not pull the widget from under the user's hand.
HANDS_OFF_SECONDS = 0.8
_REPLY_SECONDS, _REASON_SECONDS = 3.0, 8.0


class Control:
    """One parameter. One request is under way at a time; the newest edit waits for its reply."""

    def __init__(self, gui: Any, graph: Graph, node: NodeState, name: str) -> None:
        self._graph, self._node, self._name = graph, node, name
        self._shown = node.values[name]
        self.widgets = Widgets(gui, node.descriptions[name], self._shown)
        self._reason = gui.add_html("")
        self._edit = self._reply = None
        self._edited_at = self._sent_at = self._refused_at = 0.0

    def poll(self) -> None:
        now = time.monotonic()
        if (edit := self.widgets.edited()) is not None:
            self._edit, self._edited_at, self._shown = edit, now, None
        if self._reply is not None:
            self._take_reply(self._reply, now)
        elif self._edit is not None:
            self._send(now)
        elif now > self._edited_at + HANDS_OFF_SECONDS:
            if (value := self._node.values[self._name]) != self._shown:
                self._shown = value
                self.widgets.show(value)
            if self._refused_at and now > self._refused_at + _REASON_SECONDS:
                self._explain("")

    def _send(self, now: float) -> None:
        edit, self._edit, self._sent_at = self._edit, None, now
        try:
            self._reply = self._graph.set(self._node.name, self._name, edit)
        except InputError as error:
            self._explain(str(error))

    def _take_reply(self, reply: Any, now: float) -> None:
        if reply.done():
            self._explain(reply.result().results[0].reason)
        elif now > self._sent_at + _REPLY_SECONDS:
            self._explain(f"{self._node.name} does not answer")
        else:
            return
        self._reply = None

    def _explain(self, reason: str) -> None:
        self._refused_at = time.monotonic() if reason else 0.0
        self._reason.content = notes.warnings([reason and f"Refused: {reason}"])


class Controls:
    """A folder for each of the nodes called `names` that has something to change."""

    def __init__(self, gui: Any, graph: Graph, names: Sequence[str]) -> None:
        self._gui, self._graph, self._names = gui, graph, names
        self._banner = gui.add_html("")
        self._folders: list[Any] = []
        self._controls: list[Control] = []
        self._nodes: list[NodeState] = []
        self._layout: Any = None
        self._read_only: str | None = None

    def poll(self) -> None:
        present = self._graph.nodes
        nodes = [present[name] for name in self._names if name in present]
        layout = [(id(node), _forms(node)) for node in nodes]
        if layout != self._layout:
            self._layout, self._nodes = layout, nodes
            self._rebuild()
        if (reason := self._graph.read_only) != self._read_only:
            self._read_only = reason
            self._banner.content = notes.warnings([reason and f"Read-only: {reason}."])
            for control in self._controls:
                control.widgets.lock(bool(reason))
        for control in self._controls:
            control.poll()

    def _rebuild(self) -> None:
        for folder in self._folders:
            folder.remove()
        self._folders, self._controls, self._read_only = [], [], None
        for node in self._nodes:
            if names := _forms(node):
                self._folders.append(self._gui.add_folder(node.name))
                with self._folders[-1]:
                    self._controls += [Control(self._gui, self._graph, node, n) for n in names]


def _forms(node: NodeState) -> dict[str, tuple[type, int]]:
    return {
        name: found
        for name, description in node.descriptions.items()
        if name in node.values and (found := form(description, node.values[name]))
    }
