"""A user's class as a control law."""

import copy
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import ControlLaw, Setpoint
from learning_control.plants.robot_model import RobotModel
from learning_control.plugins.guard import (
    HANG_SECONDS,
    PluginError,
    PluginHangError,
    guarded,
    torques,
)

_BUILDING_SECONDS = 10.0  # for the class's constructor


class JointStates(NamedTuple):
    """What was measured. Each is (joints,), in rad and rad/s."""

    position: Array
    velocity: Array


class Reference(NamedTuple):
    """What is wanted. Each is (joints,), in SI units.

    Attributes:
        feedforward: The whole torque that the model in use, learned or not, predicts for it.
    """

    position: Array
    velocity: Array
    acceleration: Array
    feedforward: Array


class PluginLaw:
    """A `ControlLaw` that calls `command(time, state, reference, model)` of a user's class.

    Args:
        name, kind: The class, which is built without arguments.
        model: The robot's own equations. The class gets a copy, which it may change.
        fallback: What runs in its place once it has failed.
        limit: The largest torque (joints,) in N m.
        is_carried: Whether the drives add the model's gravity, which is then taken off.

    Attributes:
        error: Why it was dropped; "" while it runs.
        has_hung: Whether that was because it did not return.
    """

    def __init__(
        self,
        name: str,
        kind: type,
        model: RobotModel | None,
        fallback: ControlLaw,
        limit: Array,
        is_carried: bool = False,
    ) -> None:
        self.name, self.fallback, self._limit = name, fallback, limit
        self.error, self.has_hung = "", False
        self._law, self._model = guarded(name, kind, _BUILDING_SECONDS), copy.deepcopy(model)
        self._gravity = model.gravity if model and is_carried else None
        self._began_at: float | None = None

    def restart(self) -> None:
        """The next command is the first of a new run, at the time 0."""
        self._began_at = None

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        if not self.error:
            try:
                return self._command(position, velocity, setpoint)
            except PluginError as error:
                self.error, self.has_hung = str(error), isinstance(error, PluginHangError)
        return self.fallback.command(position, velocity, setpoint)

    def _command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        if self._began_at is None:
            self._began_at = setpoint.time
            if hasattr(self._law, "reset"):
                guarded(self.name, self._law.reset, HANG_SECONDS)
        carried = self._gravity(position) if self._gravity else 0.0
        acceleration = 0 * position if setpoint.acceleration is None else setpoint.acceleration
        wanted = setpoint.position, setpoint.velocity, acceleration, setpoint.feedforward + carried
        # Rows of new arrays, so that the class can spoil nothing of ours.
        state, reference = (
            JointStates(*np.array([position, velocity])),
            Reference(*np.array(wanted)),
        )
        time = setpoint.time - self._began_at
        given = guarded(
            self.name, lambda: self._law.command(time, state, reference, self._model), HANG_SECONDS
        )
        torque = torques(self.name, given, position.shape) - carried
        return np.minimum(np.maximum(torque, -self._limit), self._limit)
