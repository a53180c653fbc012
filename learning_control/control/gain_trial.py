"""Trying other PD gains on a moving arm, without letting them cause a fault.

A trial is a control law that stands in for the PD law in use, whose gains are the last good ones.
The hold knows nothing of it. The trial goes back to the good gains at once if the arm nears a guard
or begins to oscillate, and smoothly if the tuner falls silent.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import PD, Gains, Setpoint
from learning_control.control.safety.guards import POSITION_MARGIN, top_speed
from learning_control.control.safety.oscillation import OscillationDetector
from learning_control.plants.limits import JointLimits

ABORT_USAGE = 0.8  # of the room before a guard
SILENCE_SECONDS = 1.0
SILENT = "the tuner fell silent"
_RAMP_SECONDS = 0.25  # from one set of gains to the next
_SETTLING_SECONDS = 0.4  # from the ramp's start, in which nothing is measured
# The guard trips after 20 ms of a cut command. A mean over half of that passes ABORT_USAGE sooner.
_RATE_FILTER_SECONDS = 0.01
# In rad/s. Friction and the motion itself also turn the error round, but more slowly than this.
_SLOWEST_OSCILLATION = 30.0
_GUARDS = ("position limit", "speed limit", "torque limit", "error limit", "torque rate limit")


class TrialResult(NamedTuple):
    """The first four are RMS over the trial's time and all joints.

    Attributes:
        error: Of the position, in rad.
        effort: The feedback torque, in N m.
        roughness: Its rate of change, in N m/s.
        speed: Of the reference, in rad/s.
        usage: The largest share of the room before any guard that was used; at 1 it trips.
        problem: Why the trial was cut short; "" if it was not.
    """

    error: float = 0.0
    effort: float = 0.0
    roughness: float = 0.0
    speed: float = 0.0
    usage: float = 0.0
    problem: str = ""


@dataclass(frozen=True)
class Guards:
    """What would stop the arm. Arrays are (joints,), in rad and N m/s, and may be infinite."""

    names: tuple[str, ...]
    limits: JointLimits
    error_limit: Array
    torque_rate: Array

    @classmethod
    def none(cls, names: tuple[str, ...]) -> "Guards":
        """For a simulated robot, which nothing stops."""
        far = np.full(len(names), np.inf)
        return cls(names, JointLimits(-far, far, far, far), far, far)


class GainTrial:
    """A `ControlLaw`. Call `advance` in each tick before it, and `begin` for each set of gains.

    Args:
        good: The law to start from and to go back to.
        dt: The tick in s.

    Attributes:
        result: Of the gains that were last begun; None while they are being measured.
    """

    def __init__(self, good: PD, guards: Guards, dt: float) -> None:
        self.good, self._guards, self._dt = good, guards, dt
        joints, limits = len(guards.names), guards.limits
        self._good_gains = np.array([np.full(joints, good.kp), np.full(joints, good.kd)])
        self._from = self._to = self._good_gains
        speed = np.array([top_speed(limit) for limit in limits.velocity])
        others = [speed, limits.effort, guards.error_limit, guards.torque_rate]
        self._highest = np.array([limits.upper + POSITION_MARGIN, *others])
        self._lowest = np.array([limits.lower - POSITION_MARGIN, *np.negative(others)])
        self._detectors = [OscillationDetector() for _ in range(joints)]
        self._feedback: Array | None = None
        self._mean_rate, self._squares = np.zeros(joints), np.zeros(4)
        self._samples, self._usage = 0, 0.0
        self._now = self._changed_at = self._heard_at = self._ends_at = 0.0
        self.result: TrialResult | None = TrialResult()

    @property
    def is_over(self) -> bool:
        """Whether the good gains are back in force."""
        return self._to is self._good_gains and self._now >= self._changed_at + _RAMP_SECONDS

    def begin(self, now: float, gains: Gains, seconds: float) -> None:
        """Move to `gains`, and measure them for `seconds`. They stay for as long as `renew`ed."""
        self._now = self._heard_at = now
        self._ramp_to(np.array(gains))
        self._ends_at = now + _SETTLING_SECONDS + seconds
        self._squares, self._samples, self._usage, self.result = np.zeros(4), 0, 0.0, None

    def renew(self, now: float) -> None:
        """The tuner is still there."""
        self._heard_at = now

    def end(self, cause: str) -> None:
        """Go smoothly back to the good gains."""
        if self.result is None:
            self._conclude(cause)
        if self._to is not self._good_gains:
            self._ramp_to(self._good_gains)

    def advance(self, now: float) -> None:
        self._now = now
        if abs(now - self._heard_at) > SILENCE_SECONDS:
            self.end(SILENT)
        elif self.result is None and now >= self._ends_at:
            self._conclude("")

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        kp, kd = self._gains()
        if danger := self._watch(kp, kd, position, velocity, setpoint):
            self._conclude(danger)
            kp, kd = self._from = self._to = self._good_gains
            self._changed_at = -math.inf
        return replace(self.good, kp=kp, kd=kd).command(position, velocity, setpoint)

    def _gains(self) -> Array:
        """(2, joints) of Kp and Kd in this tick."""
        share = (self._now - self._changed_at) / _RAMP_SECONDS
        return self._from + share * (self._to - self._from) if 0 <= share < 1 else self._to

    def _ramp_to(self, gains: Array) -> None:
        self._from, self._to, self._changed_at = self._gains(), gains, self._now

    def _watch(
        self, kp: Array, kd: Array, position: Array, velocity: Array, setpoint: Setpoint
    ) -> str:
        """Measure this tick. Return in words why the gains must not be used, or ""."""
        error, speed_error = setpoint.position - position, setpoint.velocity - velocity
        feedback = kp * error + kd * speed_error
        before, self._feedback = self._feedback, feedback
        rate = np.abs(feedback - (feedback if before is None else before)) / self._dt
        self._mean_rate += min(1.0, self._dt / _RATE_FILTER_SECONDS) * (rate - self._mean_rate)
        if self._now >= self._changed_at + _SETTLING_SECONDS:
            self._squares += np.square([error, feedback, rate, setpoint.velocity]).sum(axis=1)
            self._samples += len(error)

        # A row for each of _GUARDS. A plan may come close to a limit whatever the gains are, so
        # what counts is how much of the room that the plan leaves is used.
        zero = np.zeros(len(error))
        planned = np.array([setpoint.position, setpoint.velocity, setpoint.feedforward, zero, zero])
        excess = np.array([-error, -speed_error, feedback, error, self._mean_rate])
        room = np.where(excess > 0, self._highest - planned, planned - self._lowest)
        usage = np.abs(excess) / np.maximum(room, 1e-9)
        guard, joint = divmod(int(usage.argmax()), len(error))
        self._usage = max(self._usage, usage[guard, joint])
        if not usage[guard, joint] < ABORT_USAGE:
            return f"{self._guards.names[joint]} came near its {_GUARDS[guard]}"

        signals = zip(error.tolist(), speed_error.tolist(), feedback.tolist(), strict=True)
        for name, detector, signal in zip(
            self._guards.names, self._detectors, signals, strict=True
        ):
            found = detector.update(*signal, self._dt)
            if found and found.frequency > _SLOWEST_OSCILLATION:
                return f"{name} oscillated at {found.frequency / (2 * math.pi):.0f} Hz"
        return ""

    def _conclude(self, problem: str) -> None:
        error, effort, roughness, speed = np.sqrt(self._squares / max(self._samples, 1)).tolist()
        self.result = TrialResult(error, effort, roughness, speed, float(self._usage), problem)
