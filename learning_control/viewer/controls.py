"""Controls made from the nodes' parameter descriptions, and kept in step with their values."""

import time
from collections.abc import Sequence
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client.access import NodeState
from learning_control.nodes.client.graph import Graph, Request
from learning_control.viewer import notes
from learning_control.viewer.description import View
from learning_control.viewer.widgets import add_widgets, form, items_of

_REASON_SECONDS = 12.0  # for which a refusal stays to be read


class Control:
    """One parameter. One request is under way at a time; newer entries wait for its reply."""

    def __init__(self, gui: Any, graph: Graph, node: NodeState, name: str) -> None:
        self._graph, self._node, self._name = graph, node, name
        self._widgets = add_widgets(gui, node.descriptions[name], node.values[name])
        self._reason, self._refused_at = gui.add_html(""), 0.0
        self._entries: dict[int, Any] = {}
        self._request: Request | None = None
        self._shown: tuple[Any, bool] | None = None

    def poll(self, locked: bool) -> None:
        try:
            self._pass_on_entries()
        except InputError as error:
            self._request, self._shown = None, None
            self._explain(f"Refused: {error}")
        value = self._node.values[self._name]
        if not (self._request or self._entries) and self._shown != (value, locked):
            self._shown = value, locked
            for widget, item in zip(self._widgets, items_of(value), strict=True):
                widget.show(item, locked)
        if self._refused_at and time.monotonic() > self._refused_at + _REASON_SECONDS:
            self._explain("")

    def _pass_on_entries(self) -> None:
        for index, widget in enumerate(self._widgets):
            if (entry := widget.take()) is not None:
                self._entries[index], self._shown = entry, None
        if self._request and self._request.is_done():
            self._request = None
            self._explain("")
        if self._entries and not self._request:
            entries, self._entries = self._entries, {}
            value = self._node.values[self._name]
            items = [entries.get(index, item) for index, item in enumerate(items_of(value))]
            edited = items if isinstance(value, list) else items[0]
            self._request = self._graph.set(self._node.name, self._name, edited)

    def _explain(self, reason: str) -> None:
        self._refused_at = time.monotonic() if reason else 0.0
        self._reason.content = notes.warnings([reason])


class Folder:
    """The controls of one node, for as long as it runs and its values keep their forms."""

    def __init__(self, gui: Any, graph: Graph, node: NodeState, view: View, order: int) -> None:
        self._node, self._forms = node, _forms(node)
        names = [name for name in self._forms if name not in view.without_control]
        self._handle = gui.add_folder(
            node.name, order=order, visible=bool(names), expand_by_default=not view.is_story
        )
        with self._handle:
            self.controls = [Control(gui, graph, node, name) for name in names]

    def suits(self, node: NodeState | None) -> bool:
        return node is self._node and _forms(node) == self._forms

    def remove(self) -> None:
        self._handle.remove()


class Controls:
    """A folder for each of the nodes called `names`."""

    def __init__(self, gui: Any, graph: Graph, names: Sequence[str], view: View) -> None:
        self._gui, self._graph, self._names, self._view = gui, graph, names, view
        self._folders: dict[str, Folder] = {}

    def poll(self, locked: bool) -> None:
        nodes = self._graph.nodes
        for order, name in enumerate(self._names, start=1):
            if name in self._folders and not self._folders[name].suits(nodes.get(name)):
                self._folders.pop(name).remove()
            if name in nodes and name not in self._folders:
                self._folders[name] = Folder(self._gui, self._graph, nodes[name], self._view, order)
        for folder in self._folders.values():
            for control in folder.controls:
                control.poll(locked)


def _forms(node: NodeState) -> dict[str, tuple[type, int]]:
    return {
        name: found
        for name, description in node.descriptions.items()
        if name in node.values and (found := form(description, node.values[name]))
    }
