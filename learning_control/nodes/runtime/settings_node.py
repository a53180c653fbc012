"""A node whose ROS parameters are its declared Settings."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from learning_control.errors import InputError, choose
from learning_control.nodes.runtime.settings import Setting, parameter_value

Declaration = TypeVar("Declaration")


class SettingsNode(Node):
    """`overrides` come before a parameter file's values, and those before the defaults."""

    NAME: ClassVar[str]
    # The time.monotonic() of the last request to change a setting.
    asked_at = 0.0

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        super().__init__(self.NAME)
        self._settings = self.declared(Setting)
        self._declare_settings(dict(overrides or {}))

    def check(self, name: str, value: Any) -> None:
        """Raise InputError to refuse a new value of a live setting."""

    def changed(self, name: str) -> None:
        """A live setting has taken a new value."""

    @classmethod
    def declared(cls, kind: type[Declaration]) -> dict[str, Declaration]:
        """The class's settings, inputs or outputs by attribute name."""
        members = {
            name: item for base in reversed(cls.__mro__) for name, item in vars(base).items()
        }
        return {name: item for name, item in members.items() if isinstance(item, kind)}

    def change(self, name: str, value: Any) -> None:
        """Set one of the node's own live settings, so that all clients see it."""
        self.set_parameters([Parameter(name, value=parameter_value(value))])

    def declare(self, name: str, setting: Setting[Any], value: Any) -> None:
        """Add a setting, or replace a live one whose range only `setup` can know."""
        if self.has_parameter(name):
            self.undeclare_parameter(name)
        self._settings[name] = setting
        try:
            self.declare_parameter(name, parameter_value(value), setting.descriptor(), True)
        except ParameterException as error:
            raise InputError(f"{self.NAME}: {error}") from error
        setattr(self, name, value)

    def _declare_settings(self, overrides: dict[str, Any]) -> None:
        if "use_sim_time" in overrides:
            flag = Setting(False, "").convert("use_sim_time", overrides.pop("use_sim_time"))
            self.change("use_sim_time", flag)
        self.overridden = frozenset(overrides) | frozenset(self._parameter_overrides)
        for name in overrides:
            choose(name, self._settings, f"parameter of {self.NAME}")
        for name, setting in self._settings.items():
            from_file = self._parameter_overrides.get(name)
            given = overrides.get(name, setting.default if from_file is None else from_file.value)
            value = setting.convert(f"{self.NAME}.{name}", given)
            self.declare(name, setting, value)
        self.add_pre_set_parameters_callback(self._retype)
        self.add_on_set_parameters_callback(self._judge)
        self.add_post_set_parameters_callback(self._accept)

    def _retype(self, parameters: list[Parameter]) -> list[Parameter]:
        """Store 100 as 100.0, so a parameter keeps its type. `_judge` refuses what will not go."""
        retyped = list(parameters)
        for index, given in enumerate(parameters):
            with suppress(KeyError, InputError):
                value = self._settings[given.name].convert(given.name, given.value)
                retyped[index] = Parameter(given.name, value=parameter_value(value))
        return retyped

    def _judge(self, parameters: list[Parameter]) -> SetParametersResult:
        self.asked_at = time.monotonic()
        try:
            for given in parameters:
                if given.name == "use_sim_time" or given.value is None:
                    raise InputError(f"{given.name} cannot be changed so while running")
                if setting := self._settings.get(given.name):
                    self.check(given.name, setting.convert(given.name, given.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, parameters: list[Parameter]) -> None:
        for given in parameters:
            if setting := self._settings.get(given.name):
                setattr(self, given.name, setting.convert(given.name, given.value))
                self.changed(given.name)
