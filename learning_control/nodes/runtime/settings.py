"""A node's parameters, each declared once. Checks, descriptors, the page and the docs follow."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Generic, TypeVar, overload

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.parameter import Parameter

from learning_control.errors import InputError, choose, is_true
from learning_control.nodes.runtime.declarations import Declaration, declared
from learning_control.nodes.runtime.rclpy_internals import parameter_overrides

Value = TypeVar("Value")
# The defaults of settings that hold a list.
NUMBERS: tuple[float, ...] = ()
NAMES: tuple[str, ...] = ()
# A descriptor has no field for choices, so they are written as its additional_constraints.
CHOICES_PREFIX = "one of: "
OR_FILE_SUFFIX = "; or a file"


@dataclass(frozen=True)
class Setting(Declaration, Generic[Value]):
    """A ROS parameter, as a class attribute of a node. On the node itself it reads as its value.

    Args:
        default: Fixes the type too: bool, int, float, str, or a tuple. A tuple holds floats, and
            also takes one bare value.
        description: One sentence with the unit, for the page and the reference.
        limits: The lowest and highest that a number, or each number of a tuple, may be.
        choices: The values that a text may have.
        or_file: Whether a text outside `choices` is left for the node's `check` to judge.
        names: Whether a tuple holds texts, and not floats.
        live: Whether it may change while the node runs.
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
        """What ROS tells its clients of this parameter."""
        # Dynamic typing lets `ros2 param set ... kp 100` through, for `convert` to judge.
        descriptor = ParameterDescriptor(
            description=self.description, read_only=not self.live, dynamic_typing=True
        )
        if self.choices:
            ending = OR_FILE_SUFFIX if self.or_file else ""
            descriptor.additional_constraints = CHOICES_PREFIX + ", ".join(self.choices) + ending
        if self.limits is None:
            return descriptor
        low, high = self.limits
        if isinstance(self.default, int):
            descriptor.integer_range = [
                IntegerRange(from_value=int(low), to_value=int(high), step=1)
            ]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
        return descriptor

    def convert(self, name: str, given: Any) -> Any:
        """A value of this setting's type.

        Args:
            name: What to call the setting in an error.
            given: The value, typed or as text.

        Raises:
            InputError: If it is of another type, or outside the limits or choices.
        """
        if isinstance(self.default, str):
            if self.choices and not self.or_file:
                choose(str(given), self.choices, name)
            return str(given)
        if isinstance(self.default, tuple):
            items = _items(given)
            if self.names:
                return tuple(str(item) for item in items)
            return tuple(self._number(name, item) for item in items)
        if isinstance(self.default, bool):
            return is_true(name, given)
        number = self._number(name, given)
        if not isinstance(self.default, int):
            return number
        if not number.is_integer():
            raise InputError(f"{name} must be a whole number, not {given!r}")
        return int(number)

    def _number(self, name: str, given: Any) -> float:
        low, high = self.limits or (-math.inf, math.inf)
        try:
            number = float(str(given))  # by way of text, so that True is no number
        except ValueError:
            number = math.nan
        if not (math.isfinite(number) and low <= number <= high):
            wanted = f"a number from {low:g} to {high:g}" if self.limits else "a finite number"
            raise InputError(f"{name} must be {wanted}, not {given!r}")
        return number


class NodeParameters:
    """Declares a node's settings as ROS parameters, and keeps each attribute equal to its own.

    A change goes to the hook `check` of each part and of the node, and then to their `changed`.

    Args:
        node: A LoopNode.
        overrides: Values that come before a parameter file's, as those do before the defaults.

    Attributes:
        given: The names of the settings for which the user gave a value.
    """

    def __init__(self, node: Any, overrides: Mapping[str, Any]) -> None:
        self._node = node
        self._settings = declared(type(node), Setting)
        for name in overrides:
            choose(name, [*self._settings, "use_sim_time"], f"parameter of {node.NAME}")
        if "use_sim_time" in overrides:
            self.change("use_sim_time", is_true("use_sim_time", overrides["use_sim_time"]))

        values = {**parameter_overrides(node), **overrides}
        self.given = frozenset(values)
        for name, setting in self._settings.items():
            value = setting.convert(f"{node.NAME}.{name}", values.get(name, setting.default))
            self.declare(name, setting, value)
        node.add_pre_set_parameters_callback(self._retype)
        node.add_on_set_parameters_callback(self._validate_parameters)
        node.add_post_set_parameters_callback(self._accept)

    def change(self, name: str, value: Any) -> None:
        """Set a parameter as a client would, hooks and all."""
        self._node.set_parameters([Parameter(name, value=_ros_value(value))])

    def declare(self, name: str, setting: Setting[Any], value: Any) -> None:
        """Add a setting, or replace a live one whose range only the node's `setup` can know.

        This is no change, so it calls no hook.
        """
        node = self._node
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        # rclpy runs our callbacks for a declaration too, but they pass over a name that is unknown.
        others = self._settings
        self._settings = {}
        try:
            node.declare_parameter(
                name, _ros_value(value), setting.descriptor(), ignore_override=True
            )
        except ParameterException as error:
            raise InputError(f"{node.NAME}: {error}") from error
        finally:
            self._settings = others | {name: setting}
        setattr(node, name, value)

    def offer(self, name: str, choices: Sequence[str]) -> None:
        """Give a live setting the `choices` that this node turns out to have."""
        setting = replace(self._settings[name], choices=tuple(choices))
        self.declare(name, setting, getattr(self._node, name))

    def _retype(self, parameters: list[Parameter]) -> list[Parameter]:
        """Store 100 as 100.0, so a parameter keeps its type. What will not go is refused next."""
        retyped = list(parameters)
        for index, given in enumerate(parameters):
            with suppress(KeyError, InputError):
                value = self._settings[given.name].convert(given.name, given.value)
                retyped[index] = Parameter(given.name, value=_ros_value(value))
        return retyped

    def _validate_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for given in parameters:
                if given.name == "use_sim_time" or given.value is None:
                    raise InputError(f"{given.name} cannot be changed so while running")
                if setting := self._settings.get(given.name):
                    value = setting.convert(given.name, given.value)
                    for holder in (*self._node.parts, self._node):
                        holder.check(given.name, value)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, parameters: list[Parameter]) -> None:
        for given in parameters:
            if setting := self._settings.get(given.name):
                setattr(self._node, given.name, setting.convert(given.name, given.value))
                for holder in (*self._node.parts, self._node):
                    holder.changed(given.name)


def _items(given: Any) -> Sequence[Any]:
    """Those of a list, of a text such as "[1, 2]" or "1,2", or of one bare value."""
    if isinstance(given, str):
        return [part.strip(" '\"") for part in given.strip("[] ").split(",") if part]
    return given if hasattr(given, "__len__") else [given]


def _ros_value(value: Any) -> Any:
    """A setting's value as rclpy stores it: a tuple of one is bare, and an empty one is ""."""
    if not isinstance(value, tuple):
        return value
    if len(value) > 1:
        return list(value)
    return value[0] if value else ""
