"""Playing motions tick by tick, with no jump in position or velocity between them."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.motion import Motion, differences

_RATE_CHANGE = 2.5  # of the playing rate, each second
_SAME_POSE = 1e-6


class Player:
    """`speed` scales a repeating motion's time. Moves between motions keep to `approach_speed`."""

    def __init__(self, position: Array, dt: float, approach_speed: Array) -> None:
        self.speed = 1.0
        self._dt, self._approach_speed = dt, approach_speed
        self._repeating: Motion | None = None
        self.rest_at(position)

    @property
    def state(self) -> Array:
        """(3, joints) of (q, qd, qdd), from which a motion given to `follow` must start."""
        _, velocity, acceleration = differences(*self._positions, self._dt)
        return np.stack(
            [self._positions[2], velocity + 1.5 * self._dt * acceleration, acceleration]
        )

    def rest_at(self, position: Array) -> None:
        """Stand at `position` at once. The repeating motion will start again from there."""
        self._positions = position, position, position
        self._motion: Motion | None = None
        self._time = self._rate = 0.0
        self._stopping = False

    def repeat(self, motion: Motion | None) -> None:
        """Slow to a stop along the present path; then go to `motion` and repeat it, or stay."""
        self._repeating, self._stopping = motion, True

    def follow(self, motion: Motion) -> None:
        """Play `motion` once, from now and at its own pace, and stay at its end."""
        self._repeating = None
        self._begin(motion)

    def step(self) -> tuple[Array, Array, Array]:
        """(q, qd, qdd) for this tick."""
        _, now, upcoming = self._positions
        if self._motion is None and self._repeating is not None:
            start = self._repeating.knots[0, 0]
            arrived = np.abs(start - upcoming).max() < _SAME_POSE
            self._begin(
                self._repeating
                if arrived
                else Motion.between(upcoming, start, self._approach_speed)
            )
        after = upcoming if self._motion is None else self._advance(self._motion)
        self._positions = now, upcoming, after
        return differences(now, upcoming, after, self._dt)

    def _begin(self, motion: Motion) -> None:
        self._motion, self._time, self._stopping = motion, 0.0, False
        self._rate = self._wanted_rate()

    def _wanted_rate(self) -> float:
        return 0.0 if self._stopping else self.speed if self._motion is self._repeating else 1.0

    def _advance(self, motion: Motion) -> Array:
        most = _RATE_CHANGE * self._dt
        self._rate = min(max(self._wanted_rate(), self._rate - most), self._rate + most)
        self._time += self._rate * self._dt
        if self._time >= motion.duration - 1e-9 or (self._stopping and self._rate == 0.0):
            self._motion = None
        return motion.position(self._time)
