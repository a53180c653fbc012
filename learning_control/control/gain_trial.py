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

ABORT_USAGE = 0.8  # of the room before a guard; the rest is for the good gains to recover in
SILENCE_SECONDS = 1.0  # without a request, after which the tuner is taken to be gone
SILENT = "the tuner fell silent"
_RAMP_SECONDS = 0.25  # from one set of gains to the next, so that the torque does not jump
_SETTLING_SECONDS = 0.4  # from the ramp's start, in which nothing is measured
# The guard trips after 20 ms of a cut command. A mean over half of that passes ABORT_USAGE sooner.
_RATE_FILTER_SECONDS = 0.01
# In rad/s. Friction and the motion itself also turn the error round, but more slowly than this.
_SLOWEST_OSCILLATION = 30.0
_LEAST_ROOM = 1e-9  # stands in for none, where the plan itself is at a guard
_GUARD_NAMES = ("position limit", "speed limit", "torque limit", "error limit", "torque rate limit")


class TrialResult(NamedTuple):
    """What a trial measured. The first four figures are RMS over its time and all joints.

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
    """What would stop the arm. Any limit may be infinite.

    Attributes:
        names: Of the joints.
        limits: On their position, speed and torque.
        error_limit: (joints,), on the tracking error, in rad.
        torque_rate: (joints,), in N m/s.
    """

    names: tuple[str, ...]
    limits: JointLimits
    error_limit: Array
    torque_rate: Array

    @classmethod
    def none(cls, names: tuple[str, ...]) -> "Guards":
        """For a simulated robot, which nothing stops."""
        infinite = np.full(len(names), np.inf)
        return cls(names, JointLimits(-infinite, infinite, infinite, infinite), infinite, infinite)


class _GuardWatch:
    """Watches, tick by tick, how near the feedback brings the arm to a guard, and for oscillation.

    Attributes:
        peak_usage: The largest share of the room before a guard that was used.
    """

    def __init__(self, guards: Guards, dt: float) -> None:
        self._names = guards.names
        self._dt = dt
        limits = guards.limits
        speed = np.array([top_speed(limit) for limit in limits.velocity])
        symmetric = np.array([speed, limits.effort, guards.error_limit, guards.torque_rate])
        # Where the guards trip, with a row for each of _GUARD_NAMES and a column for each joint.
        self._upper = np.vstack([limits.upper + POSITION_MARGIN, symmetric])
        self._lower = np.vstack([limits.lower - POSITION_MARGIN, -symmetric])
        self._detectors = [OscillationDetector() for _ in guards.names]
        self._mean_rate = np.zeros(len(guards.names))
        self.peak_usage = 0.0

    def check(
        self, setpoint: Setpoint, error: Array, speed_error: Array, feedback: Array, rate: Array
    ) -> str:
        """Take one tick. Return in words why its gains must not be used, or ""."""
        self._mean_rate += min(1.0, self._dt / _RATE_FILTER_SECONDS) * (rate - self._mean_rate)

        # A plan may come close to a limit whatever the gains are, so what counts is how much of
        # the room that the plan leaves is used.
        zero = np.zeros(len(error))
        planned = np.array([setpoint.position, setpoint.velocity, setpoint.feedforward, zero, zero])
        deviation = np.array([-error, -speed_error, feedback, error, self._mean_rate])
        room = np.where(deviation > 0, self._upper - planned, planned - self._lower)
        usage = np.abs(deviation) / np.maximum(room, _LEAST_ROOM)
        guard, joint = divmod(int(usage.argmax()), len(error))
        self.peak_usage = max(self.peak_usage, float(usage[guard, joint]))
        if not usage[guard, joint] < ABORT_USAGE:  # so that NaN aborts too
            return f"{self._names[joint]} came near its {_GUARD_NAMES[guard]}"
        return self._find_oscillation(error, speed_error, feedback)

    def _find_oscillation(self, error: Array, speed_error: Array, feedback: Array) -> str:
        signals = zip(error.tolist(), speed_error.tolist(), feedback.tolist(), strict=True)
        for name, detector, signal in zip(self._names, self._detectors, signals, strict=True):
            oscillation = detector.update(*signal, self._dt)
            if oscillation and oscillation.frequency > _SLOWEST_OSCILLATION:
                return f"{name} oscillated at {oscillation.frequency / (2 * math.pi):.0f} Hz"
        return ""


class GainTrial:
    """A `ControlLaw` that tries other gains than those of a PD law, and measures them.

    Call `begin` for each set of gains, and `advance` in each tick before `command`. Times are in s.

    Args:
        good: The law to start from and to go back to.
        guards: What the trial must keep away from.
        dt: The tick in s.

    Attributes:
        result: Of the gains that were last begun; None while they are being measured.
    """

    def __init__(self, good: PD, guards: Guards, dt: float) -> None:
        self.good = good
        self.result: TrialResult | None = TrialResult()
        self._dt = dt
        self._watch = _GuardWatch(guards, dt)

        # Each set of gains is an array (2, joints) of Kp and Kd.
        joints = len(guards.names)
        self._good_gains = np.array([np.full(joints, good.kp), np.full(joints, good.kd)])
        self._ramp_start = self._good_gains
        self._target = self._good_gains

        self._now = 0.0
        self._ramp_began_at = 0.0
        self._renewed_at = 0.0
        self._ends_at = 0.0

        self._last_feedback: Array | None = None
        self._sums_of_squares = np.zeros(4)  # for the first four figures of a TrialResult
        self._samples = 0

    @property
    def is_over(self) -> bool:
        """Whether the good gains are back in force."""
        return self._target is self._good_gains and self._now >= self._ramp_began_at + _RAMP_SECONDS

    def begin(self, now: float, gains: Gains, seconds: float) -> None:
        """Move to `gains`, and measure them for `seconds`. They stay while `renew` is called."""
        self._now = now
        self._renewed_at = now
        self._ends_at = now + _SETTLING_SECONDS + seconds
        self._ramp_to(np.array(gains))
        self._sums_of_squares[:] = 0.0
        self._samples = 0
        self._watch.peak_usage = 0.0
        self.result = None

    def renew(self, now: float) -> None:
        """Note that the tuner is still there."""
        self._renewed_at = now

    def end(self, cause: str) -> None:
        """Go smoothly back to the good gains. An unfinished trial has `cause` as its problem."""
        if self.result is None:
            self._conclude(cause)
        if self._target is not self._good_gains:
            self._ramp_to(self._good_gains)

    def advance(self, now: float) -> None:
        """Conclude the trial if its time is up, or end it if the tuner has fallen silent."""
        self._now = now
        if abs(now - self._renewed_at) > SILENCE_SECONDS:  # a simulated clock can jump back
            self.end(SILENT)
        elif self.result is None and now >= self._ends_at:
            self._conclude("")

    def command(self, position: Array, velocity: Array, setpoint: Setpoint) -> Array:
        """The torque (joints,) in N m: by the trial's gains, or by the good ones if in danger."""
        kp, kd = self._present_gains()
        error = setpoint.position - position
        speed_error = setpoint.velocity - velocity
        feedback = kp * error + kd * speed_error
        last_feedback = feedback if self._last_feedback is None else self._last_feedback
        rate = np.abs(feedback - last_feedback) / self._dt
        self._last_feedback = feedback

        if self._now >= self._ramp_began_at + _SETTLING_SECONDS:
            squares = np.square([error, feedback, rate, setpoint.velocity])
            self._sums_of_squares += squares.sum(axis=1)
            self._samples += len(error)
        if danger := self._watch.check(setpoint, error, speed_error, feedback, rate):
            self._abort(danger)
            kp, kd = self._good_gains
        return replace(self.good, kp=kp, kd=kd).command(position, velocity, setpoint)

    def _present_gains(self) -> Array:
        share = (self._now - self._ramp_began_at) / _RAMP_SECONDS
        if 0 <= share < 1:
            return self._ramp_start + share * (self._target - self._ramp_start)
        return self._target

    def _ramp_to(self, gains: Array) -> None:
        self._ramp_start = self._present_gains()
        self._target = gains
        self._ramp_began_at = self._now

    def _abort(self, danger: str) -> None:
        """Go back to the good gains with no ramp."""
        self._conclude(danger)
        self._ramp_start = self._good_gains
        self._target = self._good_gains
        self._ramp_began_at = -math.inf

    def _conclude(self, problem: str) -> None:
        mean_squares = self._sums_of_squares / max(self._samples, 1)
        error, effort, roughness, speed = np.sqrt(mean_squares).tolist()
        self.result = TrialResult(error, effort, roughness, speed, self._watch.peak_usage, problem)
