"""Which control law runs while the robot tracks."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.control.impedance import CartesianImpedance
from learning_control.control.laws import PD, ControlLaw, Gains
from learning_control.errors import InputError, choose
from learning_control.nodes.parts.plugins import BUILT_IN_LAWS, load_plugins
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plugins import PluginLaw

MakeLaw = Callable[[Gains], ControlLaw]


class LawRunner(Protocol):
    """Whatever runs the law that is chosen."""

    def choose_law(self, make_law: MakeLaw) -> None:
        """Track with the law that this makes from the gains, now and whenever they change."""


class LawChoice(Part):
    """Joint PD, Cartesian impedance with those gains for the posture, or a user's law.

    Args:
        node: Its owner.
        robot: The robot that the law drives.
        runner: Is given each law. None for an arm that takes positions, which has no such law.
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
        self._robot = robot
        self._runner = runner
        self._limit = limit
        self._classes = load_plugins(node.host, self.plugins).laws
        self._plugin: PluginLaw | None = None  # the law in use, if it is a user's
        self._plugin_error = ""  # why the last one was dropped

        self.check("law", choose(self.law, (*BUILT_IN_LAWS, *self._classes), "law"))
        self.changed("law")
        built_in = BUILT_IN_LAWS if robot.is_real else ("pd",)
        node.settings.offer("law", (*built_in, *self._classes))

    def check(self, name: str, value: Any) -> None:
        """The law is built here, so that one which cannot be is refused."""
        if name == "law":
            self._checked = self._build(value)

    def changed(self, name: str) -> None:
        if name == "law" and self._runner:
            make_law, self._plugin = self._checked
            self._runner.choose_law(make_law)
            self._plugin_error = ""

    def watch(self, is_tracking: bool) -> str:
        """Drop a plug-in that has failed, for PD. Call it in each tick.

        Args:
            is_tracking: Whether the law runs. While it does not, a plug-in is made to start anew.

        Returns:
            The fault that must stop the arm, if the plug-in has hung; otherwise "".
        """
        plugin = self._plugin
        fault = ""
        if plugin and plugin.error:
            self.node.change("law", "pd")
            self._plugin_error = plugin.error
            if plugin.has_hung:
                fault = plugin.error
        elif plugin and not is_tracking:
            plugin.restart()
        if self._plugin_error:
            self.node.health.warn("plugin", f"dropped: {self._plugin_error}", error=True)
        return fault

    def _build(self, name: str) -> tuple[MakeLaw, PluginLaw | None]:
        """What makes the law `name` from the gains, and the user's plug-in if it is one."""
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
        stiffness = np.array(self.stiffness)
        if len(stiffness) == 2:
            stiffness = np.repeat(stiffness, 3)  # the same along all axes, and about all
        if len(stiffness) != 6:
            raise InputError("impedance needs a stiffness; give N/m and N m/rad, as in 1500,60")
        return partial(CartesianImpedance, ToolKinematics(model, self.tool_frame), stiffness)
