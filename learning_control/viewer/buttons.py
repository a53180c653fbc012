"""Buttons, each of which takes a few steps: it calls services, sets parameters and waits."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client import GraphClient, ServiceCall
from learning_control.viewer import html_texts
from learning_control.viewer.description import Await, Button, ButtonRow, Call, Pause, Set
from learning_control.viewer.feeds import Diagnostics


class Buttons:
    """The rows of buttons. The server's thread only notes a press, and `poll` acts on it.

    A press ends what is left of the one before it, so that Stop never waits.

    Args:
        gui: viser's, to which they are added.
        graph: The running nodes. It refuses each step if the page is read-only.
        rows: The buttons.
        order: Their place in viser's panel.
    """

    def __init__(
        self, gui: Any, graph: GraphClient, rows: Sequence[ButtonRow], order: float
    ) -> None:
        self._graph = graph
        self._pressed: deque[Button] = deque(maxlen=1)
        self._steps_under_way: Iterator[None] | None = None
        self._diagnostics = Diagnostics({}, [], 0.0)
        self._handles = [self._add_row(gui, row, order) for row in rows]
        self._refusal = gui.add_html("", order=order)

    @property
    def is_busy(self) -> bool:
        """Whether the last press still has steps to take."""
        return self._steps_under_way is not None

    def poll(self, diagnostics: Diagnostics, is_locked: bool) -> None:
        """Take the next steps of the last press.

        Args:
            diagnostics: The figures and the clock on which steps wait.
            is_locked: Whether the page is read-only, which hides the buttons.
        """
        self._diagnostics = diagnostics
        for handle in self._handles:
            handle.visible = not is_locked
        if self._pressed:
            self._steps_under_way = self._take_steps(self._pressed.pop())
            self._refusal.content = ""
        if self._steps_under_way is None:
            return
        try:
            next(self._steps_under_way)
        except StopIteration:
            self._steps_under_way = None
        except InputError as error:
            self._steps_under_way = None
            self._refusal.content = html_texts.warnings([f"Refused: {error}"])

    def _add_row(self, gui: Any, row: ButtonRow, order: float) -> Any:
        buttons = {button.label: button for button in row.buttons}
        handle = gui.add_button_group(row.label, list(buttons), order=order)

        async def note_press(_: Any) -> None:  # viser keeps only coroutines in order
            if handle.value in buttons:
                self._pressed.append(buttons[handle.value])

        handle.on_click(note_press)
        for button in row.buttons:
            for step in button.steps:
                if isinstance(step, Call):
                    self._graph.connect_trigger(step.node, step.service)
        return handle

    def _take_steps(self, button: Button) -> Iterator[None]:
        """Like the next three, this yields whenever it has to wait for the next `poll`."""
        for step in button.steps:
            if isinstance(step, Call):
                yield from self._await_reply(self._graph.call_trigger(step.node, step.service))
            elif isinstance(step, Set):
                call = self._graph.set_parameter(step.node, step.name, step.value)
                yield from self._await_reply(call)
            elif isinstance(step, Pause):
                yield from self._pause(step.seconds)
            else:
                yield from self._await_figure(step)

    def _await_reply(self, call: ServiceCall) -> Iterator[None]:
        while not call.has_succeeded():
            yield

    def _pause(self, seconds: float) -> Iterator[None]:
        # The last report is up to a second old, so the time is counted from the next.
        last_stamp = self._diagnostics.stamp
        while self._diagnostics.stamp == last_stamp:
            yield
        end = self._diagnostics.stamp + seconds
        while self._diagnostics.stamp < end:
            yield

    def _await_figure(self, step: Await) -> Iterator[None]:
        for _ in self._pause(step.seconds):
            if self._has_figure(step):
                return
            yield
        if not self._has_figure(step):
            raise InputError(step.advice)

    def _has_figure(self, step: Await) -> bool:
        return self._diagnostics.figures.get(step.figure) == step.value
