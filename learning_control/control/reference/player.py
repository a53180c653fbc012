"""Playing trajectories tick by tick, with no jump in position or velocity between them."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.reference.waypoints import joining
from learning_control.control.trajectory import Trajectory, at_rest, differences
from learning_control.errors import InputError

_BRAKING_SECONDS = 0.4  # from full speed to rest: quick for a user, and mild for an arm
_RATE_CHANGE = 1 / _BRAKING_SECONDS  # of the playing rate, each second
_SAME_POSE = 1e-6  # rad, for rounding
_APPROACH_MARGIN = 0.8  # of the highest speed that the limits allow; the rest is for feedback
_TIME_TOLERANCE = 1e-9  # s, for the rounding in a sum of ticks


class Playing(NamedTuple):
    """Where in a motion the reference is.

    Attributes:
        motion: The one under way.
        time: Along it, in s.
        rate: How many of its seconds pass in each second of the clock.
    """

    motion: Trajectory
    time: float
    rate: float


class Player:
    """The source of a joint reference, which plays a motion once or repeats it.

    It keeps the positions of three ticks, whose differences are the velocity and acceleration.

    Args:
        position: (joints,) in rad, where it starts.
        dt: The tick in s.
        approach_speed: (joints,) in rad/s, on the way to a repeating motion.
        check: For the motions that it makes up itself, such as that way.

    Attributes:
        speed: Scales a repeating motion's time.
        period: The s from one start of a repeating motion to the next; 0 until a round is over.
    """

    def __init__(
        self, position: Array, dt: float, approach_speed: Array, check: MotionCheck
    ) -> None:
        self.speed = 1.0
        self._dt = dt
        self._approach_speed = approach_speed
        self._check = check
        self._repeating: Trajectory | None = None
        self.period: float
        self._round_seconds: float | None  # of the round under way
        # The differences are linear in the three positions, so one matrix gives them all.
        now, upcoming, after = np.eye(3)
        self._difference_matrix = np.array(differences(now, upcoming, after, dt))
        self.rest_at(position)

    @property
    def state(self) -> Array:
        """(3, joints) of (q, qd, qdd), from which a motion given to `follow` must start."""
        _, velocity, acceleration = differences(*self._positions, self._dt)
        # That velocity holds midway between the first two positions, 1.5 ticks before the last.
        last_velocity = velocity + 1.5 * self._dt * acceleration
        return np.stack([self._positions[2], last_velocity, acceleration])

    @property
    def playing(self) -> Playing | None:
        """Where the reference of the last `step` is. That is two ticks behind `state`."""
        if self._motion is None:
            return None
        return Playing(self._motion, self._time - 2 * self._dt * self._rate, self._rate)

    def rest_at(self, position: Array) -> None:
        """Stand at `position` (joints,) at once. A repeating motion starts again from there."""
        self._positions = position, position, position
        self._motion: Trajectory | None = None
        self._time = self._rate = 0.0
        self._stopping = False
        self._forget_period()

    def repeat(self, motion: Trajectory | None) -> None:
        """Slow to a stop along the present path; then go to `motion` and repeat it, or stay."""
        self._repeating = motion
        self._stopping = True
        self._forget_period()

    def stop_near(self, measured: Array) -> None:
        """Come to rest where the arm would if it braked.

        If that way breaks a limit, slow to a stop along the present path.

        Args:
            measured: The arm's position and velocity (2, joints), in rad and rad/s.
        """
        target = measured[0] + measured[1] * _BRAKING_SECONDS / 2
        motion = Trajectory.easing(self.state, target, _BRAKING_SECONDS)
        try:
            self._check.require(motion)
            self.follow(motion)
        except InputError:
            self.repeat(None)

    def joined(self, motion: Trajectory, elapsed: float) -> Trajectory:
        """Make a motion that was planned a moment ago start from the present `state`.

        Args:
            motion: It starts from the `state` of that moment.
            elapsed: The s since then.

        Returns:
            The motion itself or, if the reference has moved, one that joins it where it now is.

        Raises:
            InputError: If joining it would break a limit.
        """
        state = self.state
        if np.allclose(state, motion.knots[0], rtol=0, atol=_SAME_POSE):
            return motion
        first_piece, whole = joining(state, motion, elapsed)
        # No user planned the speeds of this piece, so it gets no allowance for them.
        planned_speeds = np.zeros(len(state[0]))
        self._check.headroom(first_piece, planned_speeds=planned_speeds).require(1.0)
        return whole

    def follow(self, motion: Trajectory) -> None:
        """Play `motion` once, from now and at its own pace, and stay at its end."""
        self._repeating = None
        self._begin(motion)

    def step(self) -> Array:
        """Advance by one tick.

        Returns:
            The reference (3, joints) of q, qd and qdd.

        Raises:
            InputError: Once, if the way to a repeating motion breaks a limit.
        """
        before, now, upcoming = self._positions
        if self._motion is None and self._repeating is not None:
            self._begin(self._next_motion(upcoming, self._repeating))
        if self._motion is None and before is upcoming:
            return at_rest(now)  # exactly, where the differences would leave rounding errors
        after = upcoming if self._motion is None else self._advance(self._motion)
        self._positions = now, upcoming, after
        return self._difference_matrix.dot(self._positions)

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
        self._motion = motion
        self._time = 0.0
        self._stopping = False
        self._rate = self._wanted_rate()
        if motion is self._repeating:
            self.period = self._round_seconds or 0.0
            self._round_seconds = 0.0

    def _forget_period(self) -> None:
        self.period = 0.0
        self._round_seconds = None

    def _wanted_rate(self) -> float:
        if self._stopping:
            return 0.0
        return self.speed if self._motion is self._repeating else 1.0

    def _advance(self, motion: Trajectory) -> Array:
        change = _RATE_CHANGE * self._dt
        self._rate = min(max(self._wanted_rate(), self._rate - change), self._rate + change)
        self._time += self._rate * self._dt
        if self._round_seconds is not None:
            self._round_seconds += self._dt
        has_stopped = self._stopping and self._rate == 0.0
        if has_stopped or self._time >= motion.duration - _TIME_TOLERANCE:
            self._motion = None
        return motion.position(self._time)
