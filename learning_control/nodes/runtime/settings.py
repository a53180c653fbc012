"""Parameters, each declared once. Checks, descriptors, the page's controls and docs follow."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeVar, overload

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from learning_control.errors import InputError, choose, is_true
from learning_control.nodes.runtime.declarations import Declaration

Value = TypeVar("Value")
# Defaults for settings that hold a list.
NUMBERS: tuple[float, ...] = ()
NAMES: tuple[str, ...] = ()
CHOICES_PREFIX = "one of: "
OR_FILE_SUFFIX = "; or a file"


@dataclass(frozen=True)
class Setting(Declaration, Generic[Value]):
    """A class attribute of a node. On the node itself, it reads as the parameter's value.

    The default fixes the type: bool, int, float, str, or a tuple of floats (of names, with
    `names`). A tuple also takes one bare value. Only a `live` setting changes while running.
    With `or_file`, a value outside `choices` is left for the node's `check` to judge.
    """

    default: Value
    description: str
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    or_file: bool = False
    names: bool = False
    live: bool = False

    @overload
    def __get__(self, holder: None, owner: type) -> "Setting[Value]": ...

    @overload
    def __get__(self, holder: object, owner: type) -> Value: ...

    def __get__(self, holder: object, owner: type) -> Any:
        return self.read(holder)

    def descriptor(self) -> ParameterDescriptor:
        # Dynamic typing lets `ros2 param set ... kp 100` through, for `convert` to judge.
        descriptor = ParameterDescriptor(
            description=self.description, read_only=not self.live, dynamic_typing=True
        )
        if self.choices:
            ending = OR_FILE_SUFFIX if self.or_file else ""
            descriptor.additional_constraints = CHOICES_PREFIX + ", ".join(self.choices) + ending
        if self.limits and isinstance(self.default, int):
            low, high = map(int, self.limits)
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        elif self.limits:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(self.limits[0]), to_value=float(self.limits[1]))
            ]
        return descriptor

    def convert(self, name: str, given: Any) -> Any:
        """`given`, typed or as text, as a checked value of this setting's type."""
        if isinstance(self.default, str):
            if self.choices and not self.or_file:
                choose(str(given), self.choices, name)
            return str(given)
        if isinstance(self.default, tuple):
            if isinstance(given, str):
                given = [part.strip(" '\"") for part in given.strip("[] ").split(",") if part]
            items = given if hasattr(given, "__len__") else [given]
            return tuple(str(item) if self.names else self._number(name, item) for item in items)
        if isinstance(self.default, bool):
            return is_true(name, given)
        number = self._number(name, given)
        if isinstance(self.default, int) and not number.is_integer():
            raise InputError(f"{name} must be a whole number, not {given!r}")
        return int(number) if isinstance(self.default, int) else number

    def _number(self, name: str, given: Any) -> float:
        low, high = self.limits or (-math.inf, math.inf)
        try:
            number = float(str(given))
        except ValueError:
            number = math.nan
        if not (math.isfinite(number) and low <= number <= high):
            wanted = f"a number from {low:g} to {high:g}" if self.limits else "a finite number"
            raise InputError(f"{name} must be {wanted}, not {given!r}")
        return number


def parameter_value(value: Any) -> Any:
    """A setting's value as rclpy stores it: a tuple of one is bare, and an empty one is ""."""
    if not isinstance(value, tuple):
        return value
    return list(value) if len(value) > 1 else value[0] if value else ""
