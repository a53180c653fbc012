"""What stands between the control law and a real arm: limits, and the output after a fault."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.control.pd import PD
from learning_control.plants.plant import Limits

# Friction changes sign within a tick, so a brief cut in the command is no breach.
_SATURATION_SECONDS = 0.02
_ENCODER_SLACK = 0.01


@dataclass(frozen=True)
class Envelope:
    """Where the arm may be. `error` (joints,) bounds the tracking error in rad."""

    names: Sequence[str]
    limits: Limits
    error: Array

    def breach(self, state: Array, desired: Array) -> str | None:
        """The first limit that a `state` (2, joints) of q and qd breaks, in words."""
        limits, (q, qd) = self.limits, state
        for what, value, low, high in (
            ("position", q, limits.lower, limits.upper),
            ("velocity", qd, -limits.velocity, limits.velocity),
            ("tracking error", desired - q, -self.error, self.error),
        ):
            if (outside := (value < low) | (value > high)).any():
                j = int(outside.argmax())
                return (
                    f"{what} of {self.names[j]} is {value[j]:.3g}, outside "
                    f"{low[j]:.3g} to {high[j]:.3g}"
                )
        return None


def jumped(change: Array, seconds: float, limits: Limits) -> Array:
    """Which joints cannot have moved by `change` (joints,) in `seconds`."""
    return np.abs(change) > 2 * limits.velocity * seconds + _ENCODER_SLACK


class Limiter:
    """Bounds each command by `torque` in N m and its change by `rate` in N m/s, both (joints,)."""

    def __init__(self, names: Sequence[str], torque: Array, rate: Array) -> None:
        self._names, self._torque, self._rate = names, torque, rate
        self.command: Array | None = None
        self.breach: str | None = None
        self._saturated = np.zeros(len(names))

    def limit(self, wanted: Array, dt: float) -> Array:
        """The command to send `dt` seconds after the last. 20 ms of cuts in a joint breach."""
        command = np.minimum(np.maximum(wanted, -self._torque), self._torque)
        if self.command is not None:
            change = self._rate * dt
            command = np.minimum(np.maximum(command, self.command - change), self.command + change)
        self._saturated = (self._saturated + dt) * (command != wanted)
        self.command, self.breach = command, None
        j = int(self._saturated.argmax())
        if self._saturated[j] > _SATURATION_SECONDS:
            what = "torque" if abs(wanted[j]) > self._torque[j] else "torque rate"
            self.breach = f"{what} of {self._names[j]} is over its limit"
        return command


class Hold:
    """The safe output: a constant `support` against gravity, and PD about the pose of the stop.

    Without a fresh state it is the support alone.
    """

    def __init__(self, law: PD, support: Array) -> None:
        self.law, self.support = law, support
        self._pose: Array | None = None

    def forget_pose(self) -> None:
        """Hold the arm where the next state finds it."""
        self._pose = None

    def torque(self, state: Array | None) -> Array:
        """`state` is (2, joints) of q and qd."""
        if state is None:
            self.forget_pose()  # the arm may be anywhere when states come back
            return self.support
        q, qd = state
        if self._pose is None:
            self._pose = q
        return self.law.torque(self.support, self._pose - q, -qd)
