"""Finding that a joint's feedback is unstable, and gains with which it is not."""

import math
from collections import deque
from typing import NamedTuple

LEAST_SPEED = 0.08  # rad/s, well above the noise of a measured velocity
_SLOWEST_BANDWIDTH = 7.0  # rad/s: a hold that is slower does not settle within two seconds
_DAMPING_RATIO = 0.8


class Oscillation(NamedTuple):
    frequency: float  # rad/s
    inertia: float  # kg m², as the joint's torque and speed show it


class OscillationDetector:
    """Finds an oscillation of one joint that does not die away, from the reversals of its speed."""

    # Of its peak speed times its duration, a sine's swing travels 0.64. Noise travels nowhere.
    _LEAST_TRAVEL = 0.2
    _QUICK_SWING, _LONGEST_SWING = 0.2, 0.6  # s
    _SLOW_DECAY = 0.6  # of the speed, from one cycle to the next
    _DYING_DECAY = 0.2  # a swing that falls below this ends sooner without new gains

    def __init__(self) -> None:
        self._turned_at = 0.0
        self._swings: deque[tuple[float, float, float]] = deque(maxlen=3)
        self._direction = self._seconds = self._speed = self._lowest = self._highest = 0.0

    def update(self, position: float, speed: float, torque: float, dt: float) -> Oscillation | None:
        """Take one tick's measured position and speed, and the torque that was sent."""
        self._seconds += dt
        if speed * self._direction > self._speed:
            self._speed = abs(speed)
        if torque > self._highest:
            self._highest = torque
        elif torque < self._lowest:
            self._lowest = torque
        if abs(speed) < LEAST_SPEED or speed * self._direction > 0:
            return None
        travel, self._turned_at = self._direction * (position - self._turned_at), position
        is_swing = travel > self._LEAST_TRAVEL * self._speed * self._seconds
        if is_swing and self._seconds < self._LONGEST_SWING:
            self._swings.append((self._seconds, self._speed, (self._highest - self._lowest) / 2))
        else:
            self._swings.clear()
        self._direction, self._seconds, self._speed = math.copysign(1.0, speed), 0.0, abs(speed)
        self._lowest = self._highest = torque
        return self._judge() if len(self._swings) == 3 else None

    @property
    def is_swinging(self) -> bool:
        """Whether the joint has just made a quick swing."""
        return bool(self._swings) and max(self._swings[-1][0], self._seconds) < self._QUICK_SWING

    def reset(self) -> None:
        self._swings.clear()

    def _judge(self) -> Oscillation | None:
        seconds, speeds, torques = zip(*self._swings, strict=True)
        is_regular = max(seconds) < 3 * min(seconds)
        # Three slow swings have already taken most of the time that a hold has to settle in.
        decay = self._SLOW_DECAY if min(seconds) <= self._QUICK_SWING else self._DYING_DECAY
        persists = speeds[2] > decay * speeds[0]
        if not (is_regular and persists and min(torques) > 0):
            return None
        frequency = 2 * math.pi / (seconds[1] + seconds[2])
        return Oscillation(frequency, sum(torques[1:]) / (frequency * sum(speeds[1:])))


def calm_gains(oscillation: Oscillation, kp: float) -> tuple[float, float]:
    """Delay turns feedback round at the oscillation's frequency, so go well below that.

    Returns:
        Kp = I w², but no more than the present `kp`, and Kd = 2 ζ I w, with w a sixth of it.
    """
    frequency, inertia = oscillation
    bandwidth = min(frequency, max(frequency / 6, _SLOWEST_BANDWIDTH))
    return min(kp, inertia * bandwidth**2), 2 * _DAMPING_RATIO * inertia * bandwidth
