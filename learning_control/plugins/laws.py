"""A user's class as a control law."""

import copy
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.control.laws import ControlLaw, Setpoint
from learning_control.plants.robot_model import RobotModel
from learning_control.plugins.guard import (
    HANG_SECONDS,
    PluginError,
    PluginHangError,
    checked_torques,
    guarded,
)

_CONSTRUCTOR_SECONDS = 10.0  # enough to import a solver and set it up


class JointStates(NamedTuple):
    """The measured state that a user's law is given.

    Attributes:
        position: (joints,) in rad.
        velocity: (joints,) in rad/s.
    """

    position: Array
    velocity: Array


class Reference(NamedTuple):
    """The wanted state that a user's law is given.

    Attributes:
        position: (joints,) in rad.
        velocity: (joints,) in rad/s.
        acceleration: (joints,) in rad/s².
        feedforward: (joints,) in N m: the whole torque that the model in use predicts for it.
    """

    position: Array
    velocity: Array
    acceleration: Array
    feedforward: Array


class PluginLaw:
    """A `ControlLaw` that calls `command(time, state, reference, model)` of a user's class.

    Args:
        name: The class's, for messages.
        law_class: The user's class, which is built without arguments.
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
        law_class: type,
        model: RobotModel | None,
        fallback: ControlLaw,
        limit: Array,
        is_carried: bool = False,
    ) -> None:
        self.name = name
        self.fallback = fallback
        self.error = ""
        self.has_hung = False
        self._limit = limit
        self._law = guarded(name, law_class, _CONSTRUCTOR_SECONDS)
        self._model = copy.deepcopy(model)
        self._carried_gravity = model.gravity if model and is_carried else None
        self._began_at: float | None = None

    def restart(self) -> None:
        """Make the next command the first of a new run, at the time 0."""
        self._began_at = None

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        """The torque (joints,) in N m from the user's law or, once that has failed, the fallback.

        Args:
            position, velocity: As measured, each (joints,) in rad and rad/s.
            setpoint: The reference and its feedforward.
        """
        if not self.error:
            try:
                return self._users_command(position, velocity, setpoint)
            except PluginError as error:
                self.error = str(error)
                self.has_hung = isinstance(error, PluginHangError)
        return self.fallback.command(position, velocity, setpoint)

    def _users_command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        if self._began_at is None:
            self._began_at = setpoint.time
            if hasattr(self._law, "reset"):
                guarded(self.name, self._law.reset, HANG_SECONDS)
        time = setpoint.time - self._began_at
        carried = self._carried_gravity(position) if self._carried_gravity else 0.0
        acceleration = setpoint.acceleration
        if acceleration is None:
            acceleration = np.zeros_like(position)

        # The law gets copies, so that it can spoil nothing of ours.
        state = JointStates(position.copy(), velocity.copy())
        reference = Reference(
            setpoint.position.copy(),
            setpoint.velocity.copy(),
            acceleration.copy(),
            setpoint.feedforward + carried,
        )
        given = guarded(
            self.name, lambda: self._law.command(time, state, reference, self._model), HANG_SECONDS
        )
        torque = checked_torques(self.name, given, position.shape) - carried
        return clip(torque, -self._limit, self._limit)
