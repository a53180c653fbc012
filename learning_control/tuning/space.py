"""The parameters that are searched, and their map to the unit cube, where the models work."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError

Point: TypeAlias = dict[str, Any]
Bounds: TypeAlias = Mapping[str, Sequence[Any]]

MAX_PARAMETERS = 50
MAX_OPTIONS = 30
# Two options lie about half of a range apart, so that what is learned of one helps with the other.
_CHOSEN = 0.35
_FORMS = "(low, high), (low, high, 'log'), (low, high, 'int') or a list of choices"


@dataclass(frozen=True)
class Range:
    """A number from `low` to `high`. It is one coordinate of the cube."""

    name: str
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False
    width = 1

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < math.inf:
            raise InputError(f"the range of {self.name} is {self._ends}; give finite low < high")
        if self.is_log and self.low <= 0:
            raise InputError(f"the range of {self.name} is logarithmic; start it above zero")
        if self.is_whole and (self.low % 1 or self.high % 1):
            raise InputError(f"the range of {self.name} is {self._ends}; give whole numbers")

    def __str__(self) -> str:
        return f"{self._ends}, log" if self.is_log else self._ends

    @property
    def limits(self) -> Sequence[Any]:
        """As a user writes it."""
        kind = int if self.is_whole else float
        marks = [mark for mark, given in (("int", self.is_whole), ("log", self.is_log)) if given]
        return kind(self.low), kind(self.high), *marks

    def checked(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{self.name} must be one number, not {value!r:.60}") from error
        if not self.low <= number <= self.high:
            raise InputError(f"{self.name} = {number:g} lies outside its range, {self._ends}")
        if self.is_whole and not number.is_integer():
            raise InputError(f"{self.name} must be a whole number, not {number:g}")
        return int(number) if self.is_whole else number

    def encode(self, values: Sequence[float] | Array) -> Array:
        """Coordinates (n, 1) of n values."""
        origin, end = self._extent
        numbers = np.asarray(values, dtype=float)[:, None]
        return ((np.log(numbers) if self.is_log else numbers) - origin) / (end - origin)

    def decode(self, coordinates: Array) -> list[float]:
        """The values nearest to coordinates (n, 1)."""
        origin, end = self._extent
        values = origin + coordinates[:, 0] * (end - origin)
        if self.is_log:
            values = np.exp(values)
        values = values.clip(self.low, self.high)
        return [round(value) for value in values.tolist()] if self.is_whole else values.tolist()

    def place(self, value: float) -> float:
        """Where the value lies between the ends, from 0 to 1."""
        return float(self.encode([value])[0, 0])

    def is_rounding(self, told: float, asked: float) -> bool:
        """Whether `told` is `asked` as a device or a person would round it."""
        if self.is_whole:
            return told == asked
        distance = abs(self.place(told) - self.place(asked))
        has_fewer_digits = any(round(asked, digits) == told for digits in range(8))
        return distance <= (1 / 8 if has_fewer_digits else 1 / 100)

    @property
    def _ends(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def _extent(self) -> tuple[float, float]:
        """What 0 and 1 stand for. The first and last whole number get a full share too."""
        room = 0.5 if self.is_whole else 0.0
        low, high = self.low - room, self.high + room
        return (math.log(low), math.log(high)) if self.is_log else (low, high)


@dataclass(frozen=True)
class Choice:
    """One of `options`, which have no order. Each option is one coordinate of the cube."""

    name: str
    options: tuple[Any, ...]

    def __post_init__(self) -> None:
        if not all(_is_storable(option) for option in self.options):
            raise InputError(f"the choices of {self.name} must be text, numbers, booleans or None")
        if not 1 <= len(set(self.options)) == len(self.options) <= MAX_OPTIONS:
            raise InputError(f"give {self.name} 1 to {MAX_OPTIONS} choices, each of them once")

    def __str__(self) -> str:
        return ", ".join(map(str, self.options))

    @property
    def width(self) -> int:
        return len(self.options)

    @property
    def limits(self) -> Sequence[Any]:
        return list(self.options)

    def checked(self, value: Any) -> Any:
        if value not in self.options:
            raise InputError(f"unknown {self.name} {value!r:.60}; use one of: {self}")
        return self.options[self.options.index(value)]

    def encode(self, values: Sequence[Any]) -> Array:
        return _CHOSEN * np.eye(self.width)[[self.options.index(value) for value in values]]

    def decode(self, coordinates: Array) -> list[Any]:
        return [self.options[index] for index in coordinates.argmax(axis=1)]

    def place(self, value: Any) -> float:
        return self.options.index(value) / max(self.width - 1, 1)

    def is_rounding(self, told: Any, asked: Any) -> bool:
        return bool(told == asked)


class Space:
    """The parameters that `bounds` describes, as `Optimizer` takes them.

    Attributes:
        parameters: By name.
        size: The number of the cube's coordinates.
        is_continuous: (size,), false for those of whole numbers and choices.
    """

    def __init__(self, bounds: Bounds) -> None:
        if not isinstance(bounds, Mapping) or not 1 <= len(bounds) <= MAX_PARAMETERS:
            raise InputError(f"give 1 to {MAX_PARAMETERS} ranges, such as {{'k': (1e3, 5e4)}}")
        self.parameters = {name: _parameter(name, limits) for name, limits in bounds.items()}
        self.bounds = {name: parameter.limits for name, parameter in self.parameters.items()}
        self._columns: dict[str, slice] = {}
        continuous: list[bool] = []
        for name, parameter in self.parameters.items():
            self._columns[name] = slice(len(continuous), len(continuous) + parameter.width)
            is_continuous = isinstance(parameter, Range) and not parameter.is_whole
            continuous += [is_continuous] * parameter.width
        self.size, self.is_continuous = len(continuous), np.array(continuous)

    def checked(self, point: Mapping[str, Any]) -> Point:
        """A copy of `point` in the order of the bounds. It must lie within them."""
        if not isinstance(point, Mapping) or point.keys() != self.parameters.keys():
            raise InputError(f"a point must be a dict with the keys {list(self.bounds)}: {point}")
        return {name: each.checked(point[name]) for name, each in self.parameters.items()}

    def to_unit(self, points: Sequence[Point]) -> Array:
        """Checked points as rows (n, size) in [0, 1]."""
        rows = np.empty((len(points), self.size))
        for name, parameter in self.parameters.items() if points else ():
            rows[:, self._columns[name]] = parameter.encode([point[name] for point in points])
        return rows

    def from_unit(self, row: Array) -> Point:
        """The point nearest to a row (size,)."""
        return {
            name: parameter.decode(row[None, self._columns[name]])[0]
            for name, parameter in self.parameters.items()
        }

    def snap(self, rows: Array) -> Array:
        """Each of the rows (n, size), moved to the nearest that stands for a point."""
        rows = rows.clip(0, 1)
        for name, columns in self._columns.items():
            if not self.is_continuous[columns.start]:
                parameter = self.parameters[name]
                rows[:, columns] = parameter.encode(parameter.decode(rows[:, columns]))
        return rows

    def is_rounding(self, told: Point, asked: Point) -> bool:
        """Whether `told` is the point `asked`, perhaps rounded."""
        pairs = self.parameters.items()
        return all(parameter.is_rounding(told[name], asked[name]) for name, parameter in pairs)


def as_text(value: Any) -> str:
    """A parameter's value as it is shown."""
    return f"{value:.8g}" if isinstance(value, float) else str(value)


def _parameter(name: str, limits: Any) -> Range | Choice:
    is_sequence = isinstance(limits, Iterable) and not isinstance(limits, str | Mapping | set)
    items = [_plain(item) for item in limits] if is_sequence else []
    ends, marks = items[:2], items[2:]
    if isinstance(name, str) and len(ends) == 2 and all(map(_is_number, ends)):
        if all(mark in ("log", "int") for mark in marks):
            return Range(name, float(ends[0]), float(ends[1]), "log" in marks, "int" in marks)
        if isinstance(limits, list) and not any(isinstance(mark, str) for mark in marks):
            return Choice(name, tuple(items))
    elif isinstance(name, str) and isinstance(limits, list):
        return Choice(name, tuple(items))
    raise InputError(f"the range of {name!r} must be {_FORMS}")


def _plain(item: Any) -> Any:
    return item.item() if isinstance(item, np.generic) else item


def _is_number(item: Any) -> bool:
    return isinstance(item, Real) and not isinstance(item, bool)


def _is_storable(option: Any) -> bool:
    """Whether JSON gives it back as it is."""
    if isinstance(option, float):
        return math.isfinite(option)
    return option is None or isinstance(option, str | int)
