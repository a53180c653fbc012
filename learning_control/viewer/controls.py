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


class Folder:
    """The controls of one node, for as long as it runs and its values keep their forms."""

    def __init__(self, gui: Any, graph: Graph, node: NodeState, order: int) -> None:
        self._node, self._forms = node, _forms(node)
        self._handle = gui.add_folder(node.name, order=order, visible=bool(self._forms))
        with self._handle:
            self.controls = [Control(gui, graph, node, name) for name in self._forms]

    def suits(self, node: NodeState | None) -> bool:
        return node is self._node and _forms(node) == self._forms

    def remove(self) -> None:
        self._handle.remove()


class Controls:
    """A folder for each of the nodes called `names`."""

    def __init__(self, gui: Any, graph: Graph, names: Sequence[str]) -> None:
        self._gui, self._graph, self._names = gui, graph, names
        self._banner = gui.add_html("", order=0)
        self._folders: dict[str, Folder] = {}
        self._read_only: str | None = None

    def poll(self) -> None:
        nodes = self._graph.nodes
        for order, name in enumerate(self._names, start=1):
            if name in self._folders and not self._folders[name].suits(nodes.get(name)):
                self._folders.pop(name).remove()
            if name in nodes and name not in self._folders:
                self._folders[name] = Folder(self._gui, self._graph, nodes[name], order)
                self._read_only = None
        controls = [control for folder in self._folders.values() for control in folder.controls]
        if (reason := self._graph.read_only) != self._read_only:
            self._read_only = reason
            self._banner.content = notes.warnings([reason and f"Read-only: {reason}."])
            for control in controls:
                control.widgets.lock(bool(reason))
        for control in controls:
            control.poll()


def _forms(node: NodeState) -> dict[str, tuple[type, int]]:
    return {
        name: found
        for name, description in node.descriptions.items()
        if name in node.values and (found := form(description, node.values[name]))
    }
