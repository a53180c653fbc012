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

# A Gaussian process learns little in more dimensions than these limits allow.
MAX_PARAMETERS = 50
MAX_OPTIONS = 30
# The coordinate of a choice's chosen option; the others are 0. Two options then lie about half of a
# range apart, so that what is learned of one helps with the other.
_ONE_HOT_LEVEL = 0.35
# How far a told value may lie from the asked one and still answer it, as a share of the range: if
# it is the asked one to fewer decimals, and otherwise, as after a device's own quantisation.
_ROUNDING_TOLERANCE = 1 / 8
_QUANTISATION_TOLERANCE = 1 / 100
_MAX_DECIMALS = 7
_FORMS = "(low, high), (low, high, 'log'), (low, high, 'int') or a list of choices"


@dataclass(frozen=True)
class Range:
    """A number from `low` to `high`. It is one coordinate of the cube.

    Attributes:
        is_log: Whether the coordinate is linear in the number's logarithm.
        is_whole: Whether only whole numbers are allowed.
    """

    name: str
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False
    width = 1  # coordinates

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
        """The range as a user writes it, such as (1, 8, "int")."""
        limits = (int(self.low), int(self.high), "int") if self.is_whole else (self.low, self.high)
        return (*limits, "log") if self.is_log else limits

    def checked(self, value: Any) -> float:
        """`value` as a float or an int. Raises InputError if it is not in the range."""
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
        """The coordinates (n, 1) of n values."""
        origin, end = self._extent
        numbers = np.asarray(values, dtype=float)[:, None]
        if self.is_log:
            numbers = np.log(numbers)
        return (numbers - origin) / (end - origin)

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
        if any(round(asked, decimals) == told for decimals in range(_MAX_DECIMALS + 1)):
            return distance <= _ROUNDING_TOLERANCE
        return distance <= _QUANTISATION_TOLERANCE

    @property
    def _ends(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def _extent(self) -> tuple[float, float]:
        """What the coordinates 0 and 1 stand for. Each whole number gets an equal share."""
        room = 0.5 if self.is_whole else 0.0
        low, high = self.low - room, self.high + room
        return (math.log(low), math.log(high)) if self.is_log else (low, high)


@dataclass(frozen=True)
class Choice:
    """One of `options`, which have no order. Each option is one coordinate of the cube.

    Its methods are those of `Range`, with `width` coordinates in place of one.
    """

    name: str
    options: tuple[Any, ...]

    def __post_init__(self) -> None:
        if not all(_is_storable(option) for option in self.options):
            raise InputError(f"the choices of {self.name} must be text, numbers, booleans or None")
        has_repeats = len(set(self.options)) < len(self.options)
        if has_repeats or not 1 <= len(self.options) <= MAX_OPTIONS:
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
        return self.options[self.options.index(value)]  # of the option's own type: 8, not 8.0

    def encode(self, values: Sequence[Any]) -> Array:
        indices = [self.options.index(value) for value in values]
        return _ONE_HOT_LEVEL * np.eye(self.width)[indices]

    def decode(self, coordinates: Array) -> list[Any]:
        return [self.options[index] for index in coordinates.argmax(axis=1)]

    def place(self, value: Any) -> float:
        return self.options.index(value) / max(self.width - 1, 1)

    def is_rounding(self, told: Any, asked: Any) -> bool:
        return bool(told == asked)


class Space:
    """The parameters of a search, and their map to the unit cube.

    Args:
        bounds: As `Optimizer` takes them.

    Attributes:
        parameters: Each `Range` or `Choice`, by name.
        bounds: The same bounds in Python's own types.
        size: The number of the cube's coordinates.
        is_continuous: (size,), false for those of whole numbers and choices.

    Raises:
        InputError: If the bounds are not valid.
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
        self.size = len(continuous)
        self.is_continuous = np.array(continuous)

    def checked(self, point: Mapping[str, Any]) -> Point:
        """A copy of `point` in the order of the bounds. Raises InputError if it lies outside."""
        if not isinstance(point, Mapping) or point.keys() != self.parameters.keys():
            raise InputError(f"a point must be a dict with the keys {list(self.bounds)}: {point}")
        return {name: each.checked(point[name]) for name, each in self.parameters.items()}

    def to_unit(self, points: Sequence[Point]) -> Array:
        """Checked points as rows (n, size) in [0, 1]."""
        rows = np.empty((len(points), self.size))
        if not points:
            return rows
        for name, parameter in self.parameters.items():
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
        return all(
            parameter.is_rounding(told[name], asked[name])
            for name, parameter in self.parameters.items()
        )


def as_text(value: Any) -> str:
    """A parameter's value as it is shown."""
    return f"{value:.8g}" if isinstance(value, float) else str(value)


def _parameter(name: str, limits: Any) -> Range | Choice:
    """Two numbers, with any flags after them, are a range. Any other list holds choices."""
    refusal = InputError(f"the range of {name!r} must be {_FORMS}")
    is_sequence = isinstance(limits, Iterable) and not isinstance(limits, str | Mapping | set)
    if not (isinstance(name, str) and is_sequence):
        raise refusal
    items = [item.item() if isinstance(item, np.generic) else item for item in limits]
    ends, flags = items[:2], items[2:]
    has_ends = len(ends) == 2 and all(_is_number(end) for end in ends)
    if has_ends and all(flag in ("log", "int") for flag in flags):
        low, high = ends
        return Range(name, float(low), float(high), is_log="log" in flags, is_whole="int" in flags)
    has_misspelt_flag = has_ends and any(isinstance(flag, str) for flag in flags)
    if has_misspelt_flag or not isinstance(limits, list):
        raise refusal
    return Choice(name, tuple(items))


def _is_number(item: Any) -> bool:
    return isinstance(item, Real) and not isinstance(item, bool)


def _is_storable(option: Any) -> bool:
    """Whether JSON gives it back as it is."""
    if isinstance(option, float):
        return math.isfinite(option)
    return option is None or isinstance(option, str | int)
