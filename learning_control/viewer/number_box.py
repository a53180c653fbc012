"""A slider beside a box, which sends what is typed once, unchanged. page.js is its other half."""

from html import escape
from typing import Any

from learning_control.errors import InputError
from learning_control.viewer.sliders import Span, slider_span


class NumberBox:
    """The box takes any number: the node judges it, and the slider's range follows."""

    def __init__(self, gui: Any, label: str, hint: str, limits: tuple[float, float]) -> None:
        self._label, self._limits = label, limits
        name = escape(label)
        gui.add_html(
            f'<div class="number-box" title="{escape(hint)}"><label>{name}</label>'
            f'<input type="range" tabindex="-1" aria-label="slider of {name}">'
            f'<input type="text" inputmode="decimal" autocomplete="off" aria-label="{name}"></div>'
        )
        self._state = gui.add_html("<number-state></number-state>")
        self._carrier = gui.add_text(label, "")
        self._taken, self._revision = "", 0
        self._span: Span | None = None

    def take(self) -> float | None:
        """The number that was entered since the last call. Raises InputError for other text."""
        if (entry := self._carrier.value) == self._taken:
            return None
        self._taken = entry
        text = entry.partition(" ")[2].strip()
        try:
            return float(text.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise InputError(
                f"{text[:40]!r} is no number; write {self._label} as in 0.5 or -2"
            ) from None

    def show(self, value: float, locked: bool) -> None:
        """Also if the value is the same as before, since the box may hold a refused entry."""
        self._span = low, high, step = slider_span(value, self._limits, self._span)
        self._revision += 1
        self._state.content = (
            f'<number-state value="{value:.10g}" min="{low}" max="{high}" step="{step}" '
            f'revision="{self._revision}"{" locked" if locked else ""}></number-state>'
        )
