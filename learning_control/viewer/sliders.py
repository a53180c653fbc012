"""Ranges that a hand can use, for parameters whose limits span many decades."""

import math
from typing import NamedTuple

_STEPS = 200
_HEADROOM = 3.0


class Span(NamedTuple):
    low: float
    high: float
    step: float


def round_up(number: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that is not below a positive `number`."""
    exponent = math.floor(math.log10(number))
    candidates = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(candidate for candidate in candidates if candidate >= number * (1 - 1e-9))


def slider_span(value: float, limits: tuple[float, float], shown: Span | None = None) -> Span:
    """The limits, or if they are wide, a part that reaches a few times past `value`.

    The span that is `shown` stays until `value` nears its top or gets lost at its bottom.
    """
    low, high = limits
    if high - low > 1000 or 0 < 200 * low < high:
        if shown and (value == low or 0.03 < abs(value) / (shown.high or 1) < 0.95):
            return shown
        top = round_up(_HEADROOM * (max(round(abs(value), 6), low) or 1))
        low, high = max(low, -top), min(high, top)
    step = 10.0 ** math.floor(math.log10(round_up((high - low or 1) / _STEPS)))
    if isinstance(value, int):
        return Span(low, high, max(1, round(step)))
    ends = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)  # 3.14 for π
    return Span(round(ends[0] * step, 12), round(ends[1] * step, 12), step)
