"""A node's declared settings as its ROS parameters."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.parameter import Parameter

from learning_control.errors import InputError, choose, is_true
from learning_control.nodes.runtime.declarations import declared
from learning_control.nodes.runtime.rclpy_internals import parameter_overrides
from learning_control.nodes.runtime.settings import Setting, parameter_value


class Parameters:
    """Keeps each setting's attribute on `node` equal to its parameter, and calls the node's hooks.

    `overrides` come before a parameter file's values, and those before the defaults.

    Attributes:
        given: The names of the settings that are not at their defaults for want of a value.
    """

    def __init__(self, node: Any, overrides: Mapping[str, Any]) -> None:
        self._node, self._settings = node, declared(type(node), Setting)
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
        self._node.set_parameters([Parameter(name, value=parameter_value(value))])

    def declare(self, name: str, setting: Setting[Any], value: Any) -> None:
        """Add a setting, or replace a live one whose range only the node's `setup` can know."""
        node = self._node
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        self._settings[name] = setting
        try:
            node.declare_parameter(name, parameter_value(value), setting.descriptor(), True)
        except ParameterException as error:
            raise InputError(f"{node.NAME}: {error}") from error
        setattr(node, name, value)

    def _retype(self, parameters: list[Parameter]) -> list[Parameter]:
        """Store 100 as 100.0, so a parameter keeps its type. What will not go is refused next."""
        retyped = list(parameters)
        for index, given in enumerate(parameters):
            with suppress(KeyError, InputError):
                value = self._settings[given.name].convert(given.name, given.value)
                retyped[index] = Parameter(given.name, value=parameter_value(value))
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
