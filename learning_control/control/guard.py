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

    def jump(self, before: Array, after: Array, seconds: float) -> str | None:
        """Whether two positions `seconds` apart cannot come from one arm."""
        jumped = np.abs(after - before) > 2 * self.limits.velocity * seconds + _ENCODER_SLACK
        return f"position of {self.names[int(jumped.argmax())]} jumped" if jumped.any() else None


class Limiter:
    """Bounds each command by `torque` in N m and its change by `rate` in N m/s, both (joints,)."""

    def __init__(self, names: Sequence[str], torque: Array, rate: Array) -> None:
        self._names, self._torque, self._rate = names, torque, rate
        self.command: Array | None = None
        self.breach: str | None = None
        self._saturated = 0.0

    def limit(self, wanted: Array, dt: float) -> Array:
        """The command to send `dt` seconds after the last. Sets `breach` if cut for 20 ms."""
        command = np.minimum(np.maximum(wanted, -self._torque), self._torque)
        if self.command is not None:
            change = self._rate * dt
            command = np.minimum(np.maximum(command, self.command - change), self.command + change)
        cut = command != wanted
        self._saturated = self._saturated + dt if cut.any() else 0.0
        self.command, self.breach = command, None
        if self._saturated > _SATURATION_SECONDS:
            j = int(cut.argmax())
            what = "torque" if abs(wanted[j]) > self._torque[j] else "torque rate"
            self.breach = f"{what} of {self._names[j]} is over its limit"
        return command


class Hold:
    """The safe output: a constant `support` against gravity, and PD about the pose of the stop.

    Without a fresh state it is the support alone.
    """

    def __init__(self, law: PD, support: Array) -> None:
        self._law, self._support = law, support
        self._pose: Array | None = None

    def torque(self, state: Array | None) -> Array:
        """`state` is (2, joints) of q and qd."""
        if state is None:
            self._pose = None  # the arm may be anywhere when states come back
            return self._support
        q, qd = state
        if self._pose is None:
            self._pose = q
        return self._law.torque(self._support, self._pose - q, -qd)
