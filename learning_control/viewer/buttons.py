"""Buttons that call a node's service, and show its answer."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client.graph import Graph
from learning_control.viewer import notes
from learning_control.viewer.views import Button


class Buttons:
    """A press is only noted in the server's thread. `poll` acts on it, if the page may."""

    def __init__(self, gui: Any, graph: Graph, buttons: Sequence[Button]) -> None:
        self._graph, self._reply = graph, None
        self._pressed: deque[Button] = deque(maxlen=4)
        self._handles = [gui.add_button(button.label, order=0.5) for button in buttons]
        for handle, button in zip(self._handles, buttons, strict=True):
            handle.on_click(lambda _, button=button: self._pressed.append(button))
            graph.offer_trigger(button.node, button.service)
        self._answer = gui.add_html("", order=0.6)

    def poll(self) -> None:
        for handle in self._handles:
            handle.disabled = bool(self._graph.read_only)
        while self._pressed:
            button = self._pressed.popleft()
            try:
                self._reply = self._graph.trigger(button.node, button.service)
            except InputError as error:
                self._answer.content = notes.warnings([f"Refused: {error}"])
        if self._reply is not None and self._reply.done():
            answer, self._reply = self._reply.result(), None
            self._answer.content = notes.warnings([] if answer.success else [answer.message])
