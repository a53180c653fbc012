"""Controls made from the nodes' parameter descriptions, and kept in step with their values."""

import time
from collections.abc import Sequence
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client import GraphClient, NodeState, ServiceCall
from learning_control.viewer import html_texts
from learning_control.viewer.description import View
from learning_control.viewer.widgets import add_widgets, items_of, value_form

_REFUSAL_SECONDS = 12.0  # long enough for the reason to be read


class Controls:
    """A folder of controls for each node of a demo, for as long as that node runs.

    Args:
        gui: viser's, to which they are added.
        graph: The running nodes.
        node_names: The demo's nodes, in the order of their folders.
        view: Says which parameters are hidden, and whether the folders start closed.
    """

    def __init__(self, gui: Any, graph: GraphClient, node_names: Sequence[str], view: View) -> None:
        self._gui = gui
        self._graph = graph
        self._node_names = node_names
        self._view = view
        self._folders: dict[str, _NodeFolder] = {}

    def poll(self, is_locked: bool) -> None:
        """Send the user's entries and show the nodes' values; disabled, if the page `is_locked`."""
        running = self._graph.nodes
        for order, name in enumerate(self._node_names, start=1):
            node = running.get(name)
            if name in self._folders and not self._folders[name].suits(node):
                self._folders.pop(name).remove()
            if node and name not in self._folders:
                self._folders[name] = _NodeFolder(self._gui, self._graph, node, self._view, order)
        for folder in self._folders.values():
            folder.poll(is_locked)


class _NodeFolder:
    """The controls of one node."""

    def __init__(
        self, gui: Any, graph: GraphClient, node: NodeState, view: View, order: int
    ) -> None:
        self._node = node
        self._forms = _value_forms(node)
        names = [name for name in self._forms if name not in view.hidden_parameters]
        self._handle = gui.add_folder(
            node.name, order=order, visible=bool(names), expand_by_default=not view.is_story
        )
        with self._handle:
            self._controls = [_ParameterControl(gui, graph, node, name) for name in names]

    def suits(self, node: NodeState | None) -> bool:
        """False once the node has ended or restarted, or a value needs other widgets."""
        return node is self._node and _value_forms(node) == self._forms

    def poll(self, is_locked: bool) -> None:
        for control in self._controls:
            control.poll(is_locked)

    def remove(self) -> None:
        self._handle.remove()


class _ParameterControl:
    """One parameter's widgets. One request is under way at a time, and newer entries wait."""

    def __init__(self, gui: Any, graph: GraphClient, node: NodeState, name: str) -> None:
        self._graph = graph
        self._node = node
        self._name = name
        self._widgets = add_widgets(gui, node.live_parameters[name], node.values[name])
        self._refusal = gui.add_html("")
        self._refusal_expiry: float | None = None
        self._unsent_entries: dict[int, Any] = {}  # by the index of their widget
        self._request: ServiceCall | None = None
        self._shown: tuple[Any, bool] | None = None  # the value and the lock; None to show anew

    def poll(self, is_locked: bool) -> None:
        try:
            self._take_entries()
            self._take_reply()
            self._send_entries()
        except InputError as error:
            self._request = None
            self._shown = None
            self._refusal.content = html_texts.warnings([f"Refused: {error}"])
            self._refusal_expiry = time.monotonic() + _REFUSAL_SECONDS
        if not (self._request or self._unsent_entries):
            self._show(self._node.values[self._name], is_locked)
        if self._refusal_expiry is not None and time.monotonic() > self._refusal_expiry:
            self._clear_refusal()

    def _take_entries(self) -> None:
        for index, widget in enumerate(self._widgets):
            entry = widget.take()
            if entry is not None:
                self._unsent_entries[index] = entry
                self._shown = None

    def _take_reply(self) -> None:
        if self._request and self._request.has_succeeded():
            self._request = None
            self._clear_refusal()

    def _send_entries(self) -> None:
        if self._request or not self._unsent_entries:
            return
        value = self._node.values[self._name]
        items = [self._unsent_entries.get(i, item) for i, item in enumerate(items_of(value))]
        self._unsent_entries = {}
        edited = items if isinstance(value, list) else items[0]
        self._request = self._graph.set_parameter(self._node.name, self._name, edited)

    def _show(self, value: Any, is_locked: bool) -> None:
        if self._shown != (value, is_locked):
            self._shown = (value, is_locked)
            for widget, item in zip(self._widgets, items_of(value), strict=True):
                widget.show(item, is_locked)

    def _clear_refusal(self) -> None:
        self._refusal.content = ""
        self._refusal_expiry = None


def _value_forms(node: NodeState) -> dict[str, tuple[type, int]]:
    """The form of each live parameter that can have widgets, by name."""
    forms = {}
    for name, value in node.live_values.items():
        if form := value_form(node.live_parameters[name], value):
            forms[name] = form
    return forms
