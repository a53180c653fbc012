"""Commanding an arm that takes positions: the corrected reference, or else one frozen command.

A servo sags below its command. To hold it by commanding the measured position would make it sag
again from there, and so creep down. So no command here ever follows the measurement.
"""

import math

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.control.laws import Setpoint
from learning_control.control.safety.command_interface import SafetySettings

_FADE_SECONDS = 0.15  # the time constant with which corrections take over after an enable
_SPEED_SHARE = 1.05  # of the speed limit: a checked motion may be this fast between its points
_SETTLING_SECONDS = 0.5  # in which a servo comes to rest on a frozen command
_DRAGGED_DISTANCE = 0.05  # rad, by which a held arm has moved if something else now drives it


class FrozenCommand:
    """The one command of a held arm, for as long as the arm stays with it.

    Args:
        position: The command, (joints,) in rad.
        pose: Where the arm is now, likewise.
    """

    def __init__(self, position: Array, pose: Array) -> None:
        self.position = position
        self._distance = self._distance_to(pose)
        self._age = 0.0

    def watch(self, pose: Array, seconds: float) -> None:
        """Let `seconds` pass. Once the arm has settled, its distance is only its sag."""
        if self._age < _SETTLING_SECONDS <= self._age + seconds:
            self._distance = np.minimum(self._distance, self._distance_to(pose))
        self._age += seconds

    def is_left_by(self, pose: Array) -> bool:
        """Whether an arm at `pose` has been moved away from this command by something else."""
        return bool((self._distance_to(pose) > self._distance + _DRAGGED_DISTANCE).any())

    def _distance_to(self, pose: Array) -> Array:
        # A watchdog may have missed whole turns of a joint whose angle wraps.
        return np.abs((self.position - pose + math.pi) % math.tau - math.pi)


class PositionInterface:
    """A `CommandInterface` in rad. No command leaves the limits of position or of speed.

    Args:
        settings: The arm's bounds.
        correction_limit: (joints,) in rad: the most that is added to the reference.
    """

    longest_state_interval = math.inf  # the states only guard the arm
    is_ready = True  # it needs no support
    breach = ""  # a position that is cut short shows as a tracking error

    def __init__(self, settings: SafetySettings, correction_limit: Array) -> None:
        self.command: Array | None = None
        self._limits = settings.limits
        self._correction_limit = correction_limit
        self._top_speed = _SPEED_SHARE * settings.limits.velocity
        self._frozen: FrozenCommand | None = None
        # What an enable adds to the corrected reference, so that the command does not jump.
        self._offset = np.zeros(len(settings.names))
        self._keeps_offset = False
        # The command minus the position, when the arm last rested.
        self._sag = np.zeros(len(settings.names))
        self._is_moving = False

    @property
    def runaways(self) -> list[str]:
        return []

    def blocking_reason(self, pose: Array) -> str:
        return ""

    def begin_tracking(self, setpoint: Setpoint) -> None:
        """A held arm keeps its command until it is moved. On any other, corrections fade in."""
        is_held = self._frozen is not None and not self._frozen.is_left_by(setpoint.position)
        self._frozen = None
        if self.command is not None and is_held:
            self._keeps_offset = True
        else:
            self.command = setpoint.position
            self._keeps_offset = False
        self._offset = self.command - self._corrected(setpoint)
        self._sag = self.command - setpoint.position
        self._is_moving = False

    def track(self, now: float, state: Array, setpoint: Setpoint, dt: float) -> Array | None:
        assert self.command is not None
        was_moving = self._is_moving
        self._is_moving = bool(setpoint.velocity.any())
        if self._is_moving and not was_moving:
            self._sag = self.command - state[0]
            self._keeps_offset = False
        if not self._keeps_offset:
            self._offset = self._offset * math.exp(-dt / _FADE_SECONDS)
        wanted = self._corrected(setpoint) + self._offset
        return self._approach(wanted, dt) if math.isfinite(wanted.sum()) else None

    def begin_hold(self, pose: Array, error: Array | None = None) -> None:
        """Freeze the last command; or, if it may be pressing, as much of it as the arm's sag."""
        assert self.command is not None
        position = self.command
        if error is not None:
            lowest = np.minimum(pose, self.command)
            highest = np.maximum(pose, self.command)
            position = np.clip(pose + self._sag, lowest, highest)
        self._frozen = FrozenCommand(position, pose)

    def hold(self, state: Array | None, dt: float, seconds: float) -> Array | None:
        """Nothing is sent to an arm that was dragged away, since it would jump back."""
        if self._frozen is None:
            return None
        if state is not None:
            self._frozen.watch(state[0], seconds)
        before = self.command
        command = self._approach(self._frozen.position, dt)
        if state is not None and self._frozen.is_left_by(state[0]) and (command == before).all():
            self.hand_back()
        return self.command

    def states_back(self, pose: Array) -> None:
        """The frozen command depends on no state."""

    def ignore_jump(self, pose: Array) -> None:
        """The frozen command depends on no state."""

    def hold_plan(self) -> None:
        """The last command is all that a watchdog needs."""

    def take_over(self, pose: Array, command: Array, plan: Array | None) -> None:
        self.command = command
        self._frozen = FrozenCommand(command, pose)

    def hand_back(self) -> None:
        self.command = None
        self._frozen = None

    def continue_from(self, command: Array, state: Array | None) -> None:
        if state is not None:
            self.take_over(state[0], command, None)

    def _corrected(self, setpoint: Setpoint) -> Array:
        """The reference of this tick, plus its correction within the limit."""
        reference = setpoint.position if setpoint.present is None else setpoint.present
        correction = setpoint.feedforward
        if setpoint.offset is not None:
            correction = correction + setpoint.offset
        limit = self._correction_limit
        return reference + clip(correction, -limit, limit)

    def _approach(self, wanted: Array, dt: float) -> Array:
        """The next command: as near to `wanted` as the limits allow."""
        assert self.command is not None
        step = self._top_speed * dt
        inside = clip(wanted, self._limits.lower, self._limits.upper)
        self.command = clip(inside, self.command - step, self.command + step)
        return self.command
