"""Buttons, each of which takes a few steps: it calls services, sets parameters and waits."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client.graph import Graph
from learning_control.viewer import notes
from learning_control.viewer.description import Await, Button, Call, Pause, Row, Set


class Buttons:
    """A press is only noted in the server's thread. `poll` acts on it, if the page may.

    A press ends what is left of the one before it, so that Stop never waits.
    """

    def __init__(self, gui: Any, graph: Graph, rows: Sequence[Row]) -> None:
        self._graph = graph
        self._pressed: deque[Button] = deque(maxlen=1)
        self._running: Iterator[None] = iter(())
        self._figures: Mapping[str, str] = {}
        self._handles = [self._add_row(gui, row) for row in rows]
        self._answer = gui.add_html("", order=0.6)

    def poll(self, figures: Mapping[str, str], locked: bool) -> None:
        self._figures = figures
        for handle in self._handles:
            handle.visible = not locked
        if self._pressed:
            self._running = self._steps(self._pressed.pop())
            self._answer.content = ""
        try:
            next(self._running, None)
        except InputError as error:
            self._answer.content = notes.warnings([f"Refused: {error}"])

    def _add_row(self, gui: Any, row: Row) -> Any:
        buttons = {button.label: button for button in row.buttons}
        handle = gui.add_button_group(row.label, list(buttons), order=0.5)

        async def note_press(_: Any) -> None:  # viser keeps coroutines in order
            if handle.value in buttons:
                self._pressed.append(buttons[handle.value])

        handle.on_click(note_press)
        for button in row.buttons:
            for step in button.steps:
                if isinstance(step, Call):
                    self._graph.offer_trigger(step.node, step.service)
        return handle

    def _steps(self, button: Button) -> Iterator[None]:
        """Yields whenever it has to wait."""
        for step in button.steps:
            began = time.monotonic()
            if isinstance(step, Call | Set):
                send = self._graph.trigger if isinstance(step, Call) else self._graph.set
                request = send(*step)
                while not request.is_done():
                    yield
            elif isinstance(step, Pause):
                while time.monotonic() < began + step.seconds:
                    yield
            elif isinstance(step, Await):
                while self._figures.get(step.figure) != step.value:
                    if time.monotonic() > began + step.seconds:
                        raise InputError(step.advice)
                    yield
