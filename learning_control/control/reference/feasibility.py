"""The one check of a motion against a robot's limits, whatever the motion's source.

Played s times as fast, a motion has the speeds s qd and needs the torques

    g(q) + s² (M(q) qdd + C(q, qd) qd),

so one pass over it gives the highest s at which it may be played.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.plants.limits import JointLimits
from learning_control.plants.robot_model import RobotModel

# A planner's points touch the limits, to within rounding.
_POSITION_ROUNDING = 1e-3  # rad
_SPEED_ROUNDING = 1e-3  # as a share of the limit
_START_ALLOWANCE = 0.05  # rad beyond a limit, from where a motion may still start
# A smooth curve through points that are at the speed limit is this share faster between them.
_RIPPLE = 0.05

# Forty samples find the peaks of a quintic's acceleration to within 1%. A motion of many pieces has
# short ones, and gets fewer for each, so that its check stays quick.
_SAMPLES_PER_PIECE = 40
_MIN_SAMPLES_PER_PIECE = 6
_SAMPLES_IN_ALL = 4000
# A piece that goes far gets more, up to a bound, so that no peak of gravity is missed.
_SAMPLE_SPACING = 0.025  # rad
_MAX_SAMPLES_PER_PIECE = 400
_TORQUE_SPACING = 0.002  # s between checks of the torque: the drives filter anything shorter

_ROTOR_ACCELERATION = 100.0  # rad/s², that a highly geared drive's whole torque gives its own rotor
_DRIVE_RESERVE = 3.0  # times a motion's largest torque; a limit above that may be a placeholder
_TINY = 1e-12  # in place of a zero that is divided by


class Headroom(NamedTuple):
    """How many times as fast a motion may be played, and the limit that says so.

    Headrooms compare by their `speed`, so `min` gives the tighter of two.

    Attributes:
        speed: That factor. Below 1, the motion is too fast as it is.
        joint: The name of the joint that reaches its limit first.
        limit: That limit, in N m or rad/s.
        is_torque: Whether it is a limit of torque, and not of speed.
        fixed: The part of the limited quantity that is the same at any speed.
        scaled: The rest of it, at a speed of 1.
    """

    speed: float = math.inf
    joint: str = ""
    limit: float = math.inf
    is_torque: bool = False
    fixed: float = 0.0
    scaled: float = 0.0

    def require(self, speed: float) -> None:
        """Raise InputError if the motion may not be played `speed` times as fast."""
        if speed <= self.speed:
            return
        advice = f"to {_percentage(self.speed / speed)} of this speed"
        if self.is_torque:
            needed = self.fixed + speed**2 * self.scaled
            raise InputError(
                f"{self.joint} would need {needed:.4g} N m, over its limit of {self.limit:.4g}; "
                f"make the motion smoother, or slow it {advice}"
            )
        raise InputError(
            f"{self.joint} would reach {speed * self.scaled:.4g} rad/s, over its limit of "
            f"{self.limit:.4g}; slow it {advice}"
        )


def _percentage(share: float) -> str:
    """A share in words, rounded down so that the advice can be followed."""
    return f"{math.floor(100 * share)}%" if share >= 0.01 else "under 1%"


class MotionCheck:
    """Checks whole motions, between their points too.

    Args:
        names: The joints.
        limits: Their limits, of which `effort` bounds the torque that we command.
        model: For the torques, which go unchecked without one.
        carried: Whether the drives carry the arm's weight. The command then leaves gravity out,
            and the whole torque is held to the model's own limits.
    """

    def __init__(
        self,
        names: Sequence[str],
        limits: JointLimits,
        model: RobotModel | None = None,
        carried: bool = False,
    ) -> None:
        self._names = names
        self._limits = limits
        self._model = model
        self._carried = carried

    def require(self, motion: Trajectory, speed: float = 1.0) -> Headroom:
        """The headroom of a `motion` that is to be played `speed` times as fast.

        Raises:
            InputError: If it would break a limit at that speed.
        """
        headroom = self.headroom(motion)
        headroom.require(speed)
        return headroom

    def headroom(self, motion: Trajectory, planned_speeds: Array | None = None) -> Headroom:
        """How many times as fast a motion may be played.

        Args:
            motion: The motion to check.
            planned_speeds: (joints,) in rad/s: the highest at the points of the plan that it was
                made from. The curve may be 5% over the limit between points that keep to it.

        Raises:
            InputError: If it may not be played at any speed, for its range or for gravity.
        """
        times = _sample_times(motion)
        states = motion.along(times)
        self._require_range(states[0])
        by_speed = self._speed_headroom(motion, states[1], planned_speeds)
        return min(by_speed, self._torque_headroom(times, states))

    def torque_rates(self, motion: Trajectory, windows: Sequence[float]) -> Array:
        """How fast the torques of a motion change.

        It allows for heavy rotors, which a URDF leaves out: they are most of an upright arm's load.

        Args:
            motion: The motion to check.
            windows: The times in s over which a change is taken.

        Returns:
            (windows, joints): the fastest change in N m/s; zeros without a model.
        """
        if self._model is None:
            return np.zeros((len(windows), len(self._names)))
        times = _sample_times(motion)
        times = times[_thinned(times)]
        q, qd, qdd = motion.along(times)
        torque = self._model.torque(q, qd, qdd)
        drive_sizes = np.minimum(self._limits.effort, _DRIVE_RESERVE * np.abs(torque).max())
        torque = torque + drive_sizes / _ROTOR_ACCELERATION * qdd
        spans = np.array(windows)[:, None]
        changes = [joint - np.interp(times - spans, times, joint) for joint in torque.T]
        return np.abs(changes).max(axis=2).T / spans  # from (joints, windows, samples)

    def steered_headroom(self, time: Array, position: Array) -> Headroom:
        """The headroom of a path whose own solver keeps it to the limits of position and speed.

        Only the torques count, and those only if they bind before that solver slows the path.

        Args:
            time: (samples,) in s, close enough for rates to be taken by differences.
            position: (samples, joints) in rad.
        """
        q = np.clip(position, self._limits.lower, self._limits.upper)
        qd = np.gradient(position, time, axis=0)
        qdd = np.gradient(qd, time, axis=0)
        by_torque = self._torque_headroom(time, np.array([q, qd, qdd]))
        slowed_from = np.min(self._limits.velocity / np.maximum(np.abs(qd), _TINY))
        return by_torque if by_torque.speed < slowed_from else Headroom()

    def _require_range(self, q: Array) -> None:
        lower, upper = self._limits.lower, self._limits.upper
        start = q[0]
        # An arm that rests just past a limit may move back from there.
        if np.abs(start - np.clip(start, lower, upper)).max() <= _START_ALLOWANCE:
            lower, upper = np.minimum(lower, start), np.maximum(upper, start)
        lowest, highest = q.min(axis=0), q.max(axis=0)
        is_outside = (lowest < lower - _POSITION_ROUNDING) | (highest > upper + _POSITION_ROUNDING)
        if is_outside.any():
            j = int(is_outside.argmax())
            raise InputError(
                f"{self._names[j]} would span {lowest[j]:.4g} to {highest[j]:.4g} rad; keep it "
                f"within {self._limits.lower[j]:.4g} to {self._limits.upper[j]:.4g}"
            )

    def _speed_headroom(self, motion: Trajectory, qd: Array, planned: Array | None) -> Headroom:
        """The ripple between a motion's points does not count toward its speed."""
        limit = self._limits.velocity
        fastest = np.abs(qd).max(axis=0)
        if planned is not None:
            counted = np.maximum(planned, fastest / (1 + _RIPPLE))
        else:
            knot_speeds = np.abs(motion.knots[:, 1])
            # It may take over from another motion, in the ripple of that one.
            knot_speeds[0] = np.minimum(knot_speeds[0], limit)
            at_knots = knot_speeds.max(axis=0)
            counted = np.where(fastest <= (1 + _RIPPLE) * at_knots, at_knots, fastest)
        factors = (1 + _SPEED_ROUNDING) * limit / np.maximum(counted, _TINY)
        j = int(factors.argmin())
        return Headroom(factors[j], self._names[j], limit[j], scaled=counted[j])

    def _torque_headroom(self, times: Array, states: Array) -> Headroom:
        if self._model is None:
            return Headroom()
        if len(times) > _SAMPLES_IN_ALL:
            states = states[:, _thinned(times)]
        gravity = self._model.gravity(states[0])
        inertial = self._model.torque(*states) - gravity
        if not self._carried:
            return self._headroom_under(self._limits.effort, gravity, inertial)
        commanded = self._headroom_under(self._limits.effort, np.zeros_like(gravity), inertial)
        return min(commanded, self._headroom_under(self._model.limits.effort, gravity, inertial))

    def _headroom_under(self, limit: Array, gravity: Array, inertial: Array) -> Headroom:
        """The highest s with |gravity + s² inertial| ≤ limit, for torques (samples, joints)."""
        weight = np.abs(gravity).max(axis=0)
        is_too_heavy = weight > limit
        if is_too_heavy.any():
            j = int(is_too_heavy.argmax())
            raise InputError(
                f"{self._names[j]} would need {weight[j]:.4g} N m against gravity alone, over its "
                f"limit of {limit[j]:.4g}; keep the arm less stretched out"
            )
        # Both are taken in the direction in which the torque grows with the speed.
        fixed = np.sign(inertial) * gravity
        scaled = np.abs(inertial)
        squares = (limit - fixed) / np.maximum(scaled, _TINY)
        row, j = map(int, np.unravel_index(squares.argmin(), squares.shape))
        return Headroom(
            speed=math.sqrt(squares[row, j]),
            joint=self._names[j],
            limit=limit[j],
            is_torque=True,
            fixed=fixed[row, j],
            scaled=scaled[row, j],
        )


def _sample_times(motion: Trajectory) -> Array:
    """Rising times that cover each piece, however short, and each stretch of the path."""
    spans = np.diff(motion.time)
    fewest = np.clip(_SAMPLES_IN_ALL // len(spans), _MIN_SAMPLES_PER_PIECE, _SAMPLES_PER_PIECE)
    travel = np.abs(np.diff(motion.knots[:, 0], axis=0)).max(axis=1)
    counts = np.clip(travel / _SAMPLE_SPACING, fewest, _MAX_SAMPLES_PER_PIECE).astype(int)

    # From here on there is one entry for each sample.
    piece = np.repeat(np.arange(len(spans)), counts)
    first_of_piece = (counts.cumsum() - counts)[piece]
    number_in_piece = np.arange(len(piece)) - first_of_piece
    times = motion.time[piece] + number_in_piece * (spans / counts)[piece]
    return np.append(times, motion.duration)


def _thinned(times: Array) -> Array:
    """The indices of the first of the rising `times` in each `_TORQUE_SPACING`."""
    return np.unique(times // _TORQUE_SPACING, return_index=True)[1]
