"""The widgets of one parameter: a checkbox, a list of choices, or a box for each number."""

import math
import re
from html import escape
from typing import Any, NamedTuple, Protocol

from learning_control.errors import InputError
from learning_control.nodes.client import LiveParameter

_UNLISTED = "(a file)"  # shown for a value that is none of the choices
# A parameter's descriptor has no field for its unit, but its text names it: "Mass in kg."
_UNIT = re.compile(r"(?:^|\b[Ii]n )(N(?: m)?(?: s)?(?:/\w+)?|kg|rad|degrees|[ms%])(?=[.,;]|$)")
_MOST_QUOTED_CHARACTERS = 40  # of an entry that is no number

_SLIDER_STEPS = 200  # about one for each pixel
_WIDEST_SLIDER = 1000.0  # wider limits would leave no room for values near 1
_SLIDER_HEADROOM = 3.0  # a slider that follows its value reaches this many times as far
# It keeps its range while the value is between these shares of its top.
_LEAST_SHARE = 0.03
_MOST_SHARE = 0.95
_ROUNDING_ERROR = 1e-9


class Widget(Protocol):
    """Shows one value and takes the user's changes. It is polled, so it needs no locks."""

    def take(self) -> Any:
        """What the user has entered since the last call, or None."""

    def show(self, value: Any, is_locked: bool) -> None:
        """Show the node's `value`. If the page `is_locked`, the widget is disabled."""


class Selector:
    """A `Widget` for a choice or a switch.

    Args:
        gui: viser's, to which it is added.
        label, hint: Its name, and the text that shows under the mouse.
        choices: Those in its list. With none, it is a checkbox.
    """

    def __init__(self, gui: Any, label: str, hint: str, choices: tuple[str, ...]) -> None:
        if choices:
            self._handle = gui.add_dropdown(label, choices, hint=hint)
        else:
            self._handle = gui.add_checkbox(label, False, hint=hint)
        self._choices = choices
        self._last_value = self._handle.value

    def take(self) -> Any:
        """What the user has chosen since the last call, or None."""
        value = self._handle.value
        if value == self._last_value:
            return None
        self._last_value = value
        return value

    def show(self, value: Any, is_locked: bool) -> None:
        """Show the node's `value`. A model's or a motion's path is never shown, nor offered."""
        if value in self._choices:
            self._handle.options = self._choices
        elif self._choices:
            self._handle.options = (*self._choices, _UNLISTED)
            value = _UNLISTED
        self._handle.value = self._last_value = value
        self._handle.disabled = is_locked


class NumberBox:
    """A `Widget` of a slider and a box, which sends what is typed once, unchanged.

    The box takes any number: the node judges it, and the slider's range follows. page.js is the
    browser's half of this class.

    Args:
        gui: viser's, to which it is added.
        label, hint: Its name, and the text that shows under the mouse.
        limits: The least and the most that the node allows.
    """

    def __init__(self, gui: Any, label: str, hint: str, limits: tuple[float, float]) -> None:
        self._label = label
        self._limits = limits
        self._range: SliderRange | None = None
        self._last_entry = ""
        self._revision = 0

        name = escape(label)
        gui.add_html(
            f'<div class="number-box" title="{escape(hint)}"><label>{name}</label>'
            f'<input type="range" tabindex="-1" aria-label="slider of {name}">'
            f'<input type="text" inputmode="decimal" autocomplete="off" aria-label="{name}"></div>'
        )
        self._state = gui.add_html("<number-state></number-state>")
        self._carrier = gui.add_text(label, "")  # hidden; page.js writes "TIME TEXT" into it

    def take(self) -> float | None:
        """The number that was entered since the last call, or None.

        Raises:
            InputError: What was entered is no number.
        """
        entry = self._carrier.value
        if entry == self._last_entry:
            return None
        self._last_entry = entry
        text = entry.partition(" ")[2].strip()
        try:
            return float(text.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            quoted = repr(text[:_MOST_QUOTED_CHARACTERS])
            message = f"{quoted} is no number; write {self._label} as in 0.5 or -2"
            raise InputError(message) from None

    def show(self, value: float, is_locked: bool) -> None:
        """Show the node's `value`, and fit the slider's range to it."""
        self._range = slider_range(value, self._limits, self._range)
        low, high, step = self._range
        # A new revision is sent even if the value is the same, as the box may hold a refused entry.
        self._revision += 1
        locked = " locked" if is_locked else ""
        self._state.content = (
            f'<number-state value="{value:.10g}" min="{low}" max="{high}" step="{step}" '
            f'revision="{self._revision}"{locked}></number-state>'
        )


class SliderRange(NamedTuple):
    """The ends of a slider, and the step between its positions."""

    low: float
    high: float
    step: float


def slider_range(
    value: float, limits: tuple[float, float], shown: SliderRange | None = None
) -> SliderRange:
    """A range that a hand can use: the limits or, if they span many decades, a part of them.

    Args:
        value: The parameter's present value. A part reaches a few times past it.
        limits: The least and the most that the node allows.
        shown: The range until now. A part stays until `value` nears its top or its bottom.
    """
    low, high = limits
    spans_decades = high - low > _WIDEST_SLIDER or 0 < _SLIDER_STEPS * low < high
    if spans_decades:
        if shown and (value == low or _is_well_within(value, shown)):
            return shown
        magnitude = max(round(abs(value), 6), low) or 1  # a value of next to nothing counts as 1
        top = round_up(_SLIDER_HEADROOM * magnitude)
        low = max(low, -top)
        high = min(high, top)

    even_step = round_up((high - low or 1) / _SLIDER_STEPS)
    step = 10.0 ** math.floor(math.log10(even_step))
    if isinstance(value, int):
        return SliderRange(low, high, max(1, round(step)))
    # The ends are whole steps within the limits, such as 3.14 for π.
    first = math.ceil(low / step - _ROUNDING_ERROR)
    last = math.floor(high / step + _ROUNDING_ERROR)
    return SliderRange(round(first * step, 12), round(last * step, 12), step)


def round_up(number: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that is not below a positive `number`."""
    exponent = math.floor(math.log10(number))
    candidates = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(value for value in candidates if value >= number * (1 - _ROUNDING_ERROR))


def add_widgets(gui: Any, parameter: LiveParameter, value: Any) -> list[Widget]:
    """Add to viser's `gui` one widget for each item of a `parameter`'s `value`, and return them."""
    label = parameter.name.replace("_", " ")
    if parameter.choices or isinstance(value, bool):
        return [Selector(gui, label, parameter.description, parameter.choices)]

    labels = [label]
    if isinstance(value, list):
        labels = [f"{label} {number}" for number in range(1, len(value) + 1)]
    if unit := _UNIT.search(parameter.description):
        labels = [f"{text} ({unit[1]})" for text in labels]
    return [NumberBox(gui, text, parameter.description, parameter.limits) for text in labels]


def items_of(value: Any) -> list[Any]:
    """A parameter's `value` as a list, with one item for each of its widgets."""
    return list(value) if isinstance(value, list) else [value]


def value_form(parameter: LiveParameter, value: Any) -> tuple[type, int] | None:
    """The type and the length of a `parameter`'s `value`. If they change, so do its widgets.

    It is None for free text, which gets no widget because it could be a path.
    """
    items = items_of(value)
    if parameter.choices or all(isinstance(item, int | float) for item in items):
        return type(value), len(items)
    return None


def _is_well_within(value: float, shown: SliderRange) -> bool:
    return _LEAST_SHARE < abs(value) / (shown.high or 1) < _MOST_SHARE
