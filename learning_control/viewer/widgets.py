"""The widgets of one parameter: a checkbox, a list of choices, or a box for each number."""

import re
from typing import Any, Protocol

from learning_control.nodes.client.access import Description
from learning_control.viewer.number_box import NumberBox

UNLISTED = "(a file)"
# A parameter's descriptor has no field for its unit, but its text names it: "Mass in kg."
_UNIT = re.compile(r"(?:^|\b[Ii]n )(N(?: m)?(?: s)?(?:/\w+)?|kg|rad|degrees|[ms%])(?=[.,;]|$)")


class Widget(Protocol):
    """It is polled, so it needs no callbacks or locks."""

    def take(self) -> Any:
        """What the user has entered since the last call, or None."""

    def show(self, value: Any, locked: bool) -> None:
        """Show the node's value."""


class Selector:
    """A checkbox, or a list of `choices`. A value that is none of them is shown as a file."""

    def __init__(self, gui: Any, label: str, hint: str, choices: tuple[str, ...]) -> None:
        if choices:
            self._handle = gui.add_dropdown(label, choices, hint=hint)
        else:
            self._handle = gui.add_checkbox(label, False, hint=hint)
        self._choices, self._seen = choices, self._handle.value

    def take(self) -> Any:
        if (value := self._handle.value) == self._seen:
            return None
        self._seen = value
        return value

    def show(self, value: Any, locked: bool) -> None:
        if choices := self._choices:
            self._handle.options = choices if value in choices else (*choices, UNLISTED)
            value = value if value in choices else UNLISTED
        self._handle.value = self._seen = value
        self._handle.disabled = locked


def add_widgets(gui: Any, description: Description, value: Any) -> list[Widget]:
    """One for each item of `value`."""
    label, hint = description.name.replace("_", " "), description.text
    if description.choices or isinstance(value, bool):
        return [Selector(gui, label, hint, description.choices)]
    unit = f" ({found[1]})" if (found := _UNIT.search(hint)) else ""
    labels = [label]
    if isinstance(value, list):
        labels = [f"{label} {number + 1}" for number in range(len(value))]
    return [NumberBox(gui, text + unit, hint, description.limits) for text in labels]


def items_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value]


def form(description: Description, value: Any) -> tuple[type, int] | None:
    """Values of one form share their widgets. None for text, which could be a path."""
    items = items_of(value)
    if description.choices or all(isinstance(item, int | float) for item in items):
        return type(value), len(items)
    return None
