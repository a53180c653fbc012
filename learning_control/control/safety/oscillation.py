"""Finding that a joint's feedback is unstable, and gains with which it is not.

A *swing* is the motion from one reversal of the joint's velocity to the next: half a cycle.
"""

import math
from collections import deque
from typing import NamedTuple

MOVING_SPEED = 0.08  # rad/s, well above the noise of a measured velocity

_SWINGS = 3  # the fewest in which two go the same way, and so show the decay over a cycle
# Of its peak speed times its duration, a sine's swing travels 0.64. Noise travels nowhere.
_MIN_TRAVEL_SHARE = 0.2
_QUICK_SWING = 0.2  # s
_LONGEST_SWING = 0.6  # s; anything slower is a motion, as when a hand moves the arm
_MAX_DURATION_RATIO = 3  # of the longest swing to the shortest, in a regular oscillation
# An oscillation persists if it keeps this share of its speed over a cycle. Three slow swings have
# taken most of the time that a hold has to settle in, so those must die away faster.
_QUICK_DECAY = 0.6
_SLOW_DECAY = 0.2

# Delay turns feedback round at the oscillation's frequency, so new gains stay this far below it.
_FREQUENCY_RATIO = 6
_MIN_BANDWIDTH = 7.0  # rad/s: a hold that is slower does not settle within two seconds
_DAMPING_RATIO = 0.8  # about that which settles soonest


class Oscillation(NamedTuple):
    """One joint's oscillation.

    Attributes:
        frequency: In rad/s.
        inertia: In kg m², as the joint's torque and speed show it.
    """

    frequency: float
    inertia: float


class _Swing(NamedTuple):
    seconds: float
    peak_speed: float  # rad/s
    torque_amplitude: float  # N m


class OscillationDetector:
    """Finds an oscillation of one joint that does not die away, from the reversals of its speed."""

    def __init__(self) -> None:
        self._swings: deque[_Swing] = deque(maxlen=_SWINGS)
        # The swing that is under way.
        self._start = 0.0
        self._direction = 0.0
        self._seconds = 0.0
        self._peak_speed = 0.0
        self._lowest_torque = 0.0
        self._highest_torque = 0.0

    @property
    def is_swinging(self) -> bool:
        """Whether the joint has just made a quick swing."""
        return bool(self._swings) and max(self._swings[-1].seconds, self._seconds) < _QUICK_SWING

    def update(self, position: float, speed: float, torque: float, dt: float) -> Oscillation | None:
        """Take one tick.

        Args:
            position: As measured, in rad.
            speed: The measured velocity in rad/s, with its sign.
            torque: The last command in N m.
            dt: The time in s since the last call.

        Returns:
            The oscillation, at the end of a swing that shows one; otherwise None.
        """
        self._seconds += dt
        if speed * self._direction > self._peak_speed:
            self._peak_speed = abs(speed)
        if torque > self._highest_torque:
            self._highest_torque = torque
        elif torque < self._lowest_torque:
            self._lowest_torque = torque
        if abs(speed) < MOVING_SPEED or speed * self._direction > 0:
            return None
        self._end_swing(position)
        self._begin_swing(position, speed, torque)
        return self._oscillation() if len(self._swings) == _SWINGS else None

    def reset(self) -> None:
        """Forget the swings so far, as after a change of gains."""
        self._swings.clear()

    def _begin_swing(self, position: float, speed: float, torque: float) -> None:
        self._start = position
        self._direction = math.copysign(1.0, speed)
        self._seconds = 0.0
        self._peak_speed = abs(speed)
        self._lowest_torque = torque
        self._highest_torque = torque

    def _end_swing(self, position: float) -> None:
        travel = self._direction * (position - self._start)
        is_real = travel > _MIN_TRAVEL_SHARE * self._peak_speed * self._seconds
        if is_real and self._seconds < _LONGEST_SWING:
            amplitude = (self._highest_torque - self._lowest_torque) / 2
            self._swings.append(_Swing(self._seconds, self._peak_speed, amplitude))
        else:
            self._swings.clear()

    def _oscillation(self) -> Oscillation | None:
        """That of the last three swings, if they are regular, driven and not dying away."""
        first, second, third = self._swings
        durations = [swing.seconds for swing in self._swings]
        is_regular = max(durations) < _MAX_DURATION_RATIO * min(durations)
        is_driven = all(swing.torque_amplitude > 0 for swing in self._swings)
        decay = _QUICK_DECAY if min(durations) <= _QUICK_SWING else _SLOW_DECAY
        persists = third.peak_speed > decay * first.peak_speed
        if not (is_regular and is_driven and persists):
            return None
        frequency = 2 * math.pi / (second.seconds + third.seconds)
        # For a sine, the torque's amplitude is the inertia times the frequency times the speed's.
        torque = second.torque_amplitude + third.torque_amplitude
        speed = second.peak_speed + third.peak_speed
        return Oscillation(frequency, torque / (frequency * speed))


def stabilising_gains(oscillation: Oscillation, kp: float) -> tuple[float, float]:
    """Gains for a joint that oscillates, with a bandwidth w of a sixth of its frequency.

        Kp = I w²,    Kd = 2 ζ I w

    Args:
        oscillation: Its frequency, and the inertia I.
        kp: The present stiffness in N m/rad, which is never raised.

    Returns:
        Kp in N m/rad and Kd in N m s/rad.
    """
    frequency, inertia = oscillation
    bandwidth = min(frequency, max(frequency / _FREQUENCY_RATIO, _MIN_BANDWIDTH))
    return min(kp, inertia * bandwidth**2), 2 * _DAMPING_RATIO * inertia * bandwidth
