"""Playing trajectories tick by tick, with no jump in position or velocity between them."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.reference.waypoints import joining
from learning_control.control.trajectory import Trajectory, at_rest, differences
from learning_control.errors import InputError

_BRAKING_SECONDS = 0.4
_RATE_CHANGE = 1 / _BRAKING_SECONDS  # of the playing rate, each second
_SAME_POSE = 1e-6  # rad
_APPROACH_MARGIN = 0.8  # of the highest speed that the limits allow


class Playing(NamedTuple):
    """A `motion` is at this `time` of its own in s, and runs `rate` times as fast as the clock."""

    motion: Trajectory
    time: float
    rate: float


class Player:
    """The source of a reference. The motions that it makes up itself go through `check`.

    Args:
        position: (joints,) in rad, where it starts.
        dt: The tick in s.
        approach_speed: (joints,) in rad/s, on the way to a repeating motion.

    Attributes:
        speed: Scales a repeating motion's time.
        period: The s from one start of a repeating motion to the next; 0 until a round is over.
    """

    def __init__(
        self, position: Array, dt: float, approach_speed: Array, check: MotionCheck
    ) -> None:
        self.speed = 1.0
        self._dt, self._approach_speed, self._check = dt, approach_speed, check
        self._repeating: Trajectory | None = None
        self.period: float
        self._round_seconds: float | None  # of the round under way
        now, next_, after = np.eye(3)
        self._differences = np.array(differences(now, next_, after, dt))  # which are linear
        self.rest_at(position)

    @property
    def state(self) -> Array:
        """(3, joints) of (q, qd, qdd), from which a motion given to `follow` must start."""
        _, velocity, acceleration = differences(*self._positions, self._dt)
        return np.stack(
            [self._positions[2], velocity + 1.5 * self._dt * acceleration, acceleration]
        )

    @property
    def playing(self) -> Playing | None:
        """Where the reference of the last `step` is. That is two ticks behind `state`."""
        if self._motion is None:
            return None
        return Playing(self._motion, self._time - 2 * self._dt * self._rate, self._rate)

    def rest_at(self, position: Array) -> None:
        """Stand at `position` at once. The repeating motion will start again from there."""
        self._positions = position, position, position
        self._motion: Trajectory | None = None
        self._time = self._rate = 0.0
        self._stopping = False
        self._forget_period()

    def repeat(self, motion: Trajectory | None) -> None:
        """Slow to a stop along the present path; then go to `motion` and repeat it, or stay."""
        self._repeating, self._stopping = motion, True
        self._forget_period()

    def stop_near(self, measured: Array) -> None:
        """Come to rest where an arm at `measured` (2, joints) of q and qd would, if it braked.

        Where that way breaks a limit, slow to a stop along the present path.
        """
        target = measured[0] + measured[1] * _BRAKING_SECONDS / 2
        motion = Trajectory.easing(self.state, target, _BRAKING_SECONDS)
        try:
            self._check.require(motion)
            self.follow(motion)
        except InputError:
            self.repeat(None)

    def joined(self, motion: Trajectory, elapsed: float) -> Trajectory:
        """A `motion` that was planned from the `state` of `elapsed` s ago, to start from now.

        If the reference has moved since, it joins the motion where that now is. Raises InputError
        if that would break a limit.
        """
        state = self.state
        if np.allclose(state, motion.knots[0], rtol=0, atol=_SAME_POSE):
            return motion
        first_piece, whole = joining(state, motion, elapsed)
        no_points = np.zeros(len(state[0]))  # its ends lie between those that a user gave
        self._check.headroom(first_piece, planned_speeds=no_points).require(1.0)
        return whole

    def follow(self, motion: Trajectory) -> None:
        """Play `motion` once, from now and at its own pace, and stay at its end."""
        self._repeating = None
        self._begin(motion)

    def step(self) -> Array:
        """(3, joints) of q, qd and qdd for this tick.

        Raises InputError, once, if the way to a repeating motion breaks a limit.
        """
        before, now, upcoming = self._positions
        if self._motion is None and self._repeating is not None:
            self._begin(self._next_motion(upcoming, self._repeating))
        if self._motion is None and before is upcoming:
            return at_rest(now)  # exactly, where the differences would leave rounding errors
        after = upcoming if self._motion is None else self._advance(self._motion)
        self._positions = now, upcoming, after
        return self._differences.dot(self._positions)

    def _next_motion(self, position: Array, repeating: Trajectory) -> Trajectory:
        start = repeating.position(0.0)
        if np.abs(start - position).max() < _SAME_POSE:
            return repeating
        approach = Trajectory.between(position, start, self._approach_speed)
        try:
            allowed = self._check.headroom(approach).speed
        except InputError as error:
            self._repeating = None
            raise InputError(f"on the way to its start, {error}") from error
        return approach.slowed(max(1.0, 1 / (_APPROACH_MARGIN * allowed)))

    def _begin(self, motion: Trajectory) -> None:
        self._motion, self._time, self._stopping = motion, 0.0, False
        self._rate = self._wanted_rate()
        if motion is self._repeating:
            self.period, self._round_seconds = self._round_seconds or 0.0, 0.0

    def _forget_period(self) -> None:
        self.period, self._round_seconds = 0.0, None

    def _wanted_rate(self) -> float:
        return 0.0 if self._stopping else self.speed if self._motion is self._repeating else 1.0

    def _advance(self, motion: Trajectory) -> Array:
        most = _RATE_CHANGE * self._dt
        self._rate = min(max(self._wanted_rate(), self._rate - most), self._rate + most)
        self._time += self._rate * self._dt
        if self._round_seconds is not None:
            self._round_seconds += self._dt
        if self._time >= motion.duration - 1e-9 or (self._stopping and self._rate == 0.0):
            self._motion = None
        return motion.position(self._time)
