"""The widgets of one parameter: a checkbox, a list of choices, or a slider for each number."""

import math
import re
from typing import Any

from learning_control.nodes.client.access import Description
from learning_control.viewer.sliders import Span, slider_span

_UNLISTED = "(a file)"
# A parameter's descriptor has no field for its unit, but its text names it: "Mass in kg."
_UNIT = re.compile(r"(?:^|\b[Ii]n )(N(?: m)?(?: s)?(?:/\w+)?|kg|rad|degrees|[ms%])(?=[.,;]|$)")


class Widgets:
    """Compares the widgets with what it last saw in them, so it needs no callbacks or locks."""

    def __init__(self, gui: Any, description: Description, value: Any) -> None:
        self._description, self._is_list = description, isinstance(value, list)
        self._spans: dict[int, Span] = {}
        label = description.name.replace("_", " ")
        unit = f" ({found[1]})" if (found := _UNIT.search(description.text)) else ""
        if description.choices:
            self._handles = [gui.add_dropdown(label, description.choices, hint=description.text)]
        elif isinstance(value, bool):
            self._handles = [gui.add_checkbox(label, value, hint=description.text)]
        else:
            labels = [f"{label} {n + 1}" for n in range(len(value))] if self._is_list else [label]
            # The first values fix each slider's type; `show` sets its range.
            self._handles = [
                gui.add_slider(text + unit, item, item + 1, 1, item, hint=description.text)
                for text, item in zip(labels, self._items(value), strict=True)
            ]
        self._seen: list[Any] = []
        self.show(value)

    def edited(self) -> Any:
        """The parameter's value as the user has set it since the last call, or None."""
        items = [handle.value for handle in self._handles]
        if repr(items) == repr(self._seen):  # NaN differs from itself
            return None
        self._seen = items
        return items if self._is_list else items[0]

    def show(self, value: Any) -> None:
        if choices := self._description.choices:
            self._handles[0].options = choices if value in choices else (*choices, _UNLISTED)
            value = value if value in choices else _UNLISTED
        self._seen = self._items(value)
        for index, (handle, item) in enumerate(zip(self._handles, self._seen, strict=True)):
            if not isinstance(item, str | bool):
                self._rescale(index, item)
            if handle.value != item:
                handle.value = item

    def lock(self, locked: bool) -> None:
        for handle in self._handles:
            handle.disabled = locked

    def _items(self, value: Any) -> list[Any]:
        return list(value) if self._is_list else [value]

    def _rescale(self, index: int, value: float) -> None:
        span = slider_span(value, self._description.limits, self._spans.get(index))
        if span != self._spans.get(index):
            self._spans[index], handle = span, self._handles[index]
            handle.min, handle.max, handle.step = span
            handle.precision = (
                0 if isinstance(value, int) else max(0, 2 - round(math.log10(span.step)))
            )


def form(description: Description, value: Any) -> tuple[type, int] | None:
    """Values of one form share their widgets. None if there are none: for text, which could be a
    path.
    """
    items = value if isinstance(value, list) else [value]
    if description.choices or all(isinstance(item, int | float) for item in items):
        return type(value), len(items)
    return None
