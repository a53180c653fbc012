"""Which control law runs while the robot tracks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.control.impedance import CartesianImpedance
from learning_control.control.laws import PD, ControlLaw, Gains
from learning_control.errors import InputError, choose
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plugins import PluginLaw, Plugins

MakeLaw = Callable[[Gains], ControlLaw]
_BUILT_IN = ("pd", "impedance")


class LawRunner(Protocol):
    def choose_law(self, make_law: MakeLaw) -> None:
        """Track with the law that this makes from the gains, now and whenever they change."""


class LawChoice(Part):
    """Joint PD, Cartesian impedance with those gains for the posture, or a user's law.

    Args:
        runner: None for an arm that takes positions, which has no such law.
        limit: The largest torque (joints,) in N m; None if `runner` bounds it.
    """

    law = Setting(
        "pd",
        "What runs while it tracks: pd, impedance or a class of `plugins`. A hold is always PD.",
        live=True,
    )
    plugins = Setting("", "A Python file or module, whose control laws `law` may then name.")
    tool_frame = Setting("", "The link that impedance holds; by default the arm's tip.")
    stiffness = Setting(
        NUMBERS,
        "For impedance: N/m and N m/rad, or six values along and about x, y and z.",
        limits=(0, 1e5),
    )

    def __init__(
        self, node: Any, robot: Robot, runner: LawRunner | None, limit: Array | None = None
    ) -> None:
        super().__init__(node)
        self._robot, self._runner, self._limit = robot, runner, limit
        self._classes = Plugins.load(self.plugins, _BUILT_IN).laws
        self._plugin: PluginLaw | None = None
        self._error = ""
        self.check("law", choose(self.law, (*_BUILT_IN, *self._classes), "law"))
        choices = (*(_BUILT_IN if robot.is_real else ("pd",)), *self._classes)
        node.settings.declare("law", replace(LawChoice.law, choices=choices), self.law)
        self.changed("law")

    def check(self, name: str, value: Any) -> None:
        """The law is built here, so that one which cannot be is refused."""
        if name == "law":
            self._checked = self._build(value)

    def changed(self, name: str) -> None:
        if name == "law" and self._runner:
            make_law, self._plugin = self._checked
            self._runner.choose_law(make_law)
            self._error = ""

    def watch(self, is_tracking: bool) -> str:
        """Call in each tick. Drop a plug-in that has failed; if it hung, return that as a fault."""
        plugin, fault = self._plugin, ""
        if plugin and plugin.error:
            self.node.change("law", "pd")
            self._error, fault = plugin.error, plugin.error if plugin.has_hung else ""
        elif plugin and not is_tracking:
            plugin.restart()
        if self._error:
            self.node.health.warn("plugin", f"dropped: {self._error}", error=True)
        return fault

    def _build(self, name: str) -> tuple[MakeLaw, PluginLaw | None]:
        robot = self._robot
        if name == "pd":
            return self._pd, None
        if self._runner is None:
            raise InputError(f"the law {name} needs an arm that takes torques")
        if name == "impedance":
            return self._impedance(), None
        limit = np.full(len(robot.names), np.inf) if self._limit is None else self._limit
        is_carried = bool(robot.carries_weight)
        plugin = PluginLaw(name, self._classes[name], robot.model, PD(), limit, is_carried)

        def with_gains(gains: Gains) -> ControlLaw:
            plugin.fallback = self._pd(gains)
            return plugin

        return with_gains, plugin

    def _pd(self, gains: Gains) -> ControlLaw:
        return PD(gains.kp, gains.kd, self._limit)

    def _impedance(self) -> MakeLaw:
        model = self._robot.model
        if not (self._robot.is_real and isinstance(model, UrdfModel)):
            raise InputError("impedance needs a urdf, and the workcell or the hardware launch")
        if len(self.stiffness) not in (2, 6):
            raise InputError("impedance needs a stiffness; give N/m and N m/rad, as in 1500,60")
        stiffness = np.repeat(self.stiffness, 6 // len(self.stiffness))
        return partial(CartesianImpedance, ToolKinematics(model, self.tool_frame), stiffness)
