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
_ROUNDING = 1e-3  # rad; and as a share of a speed limit
_JUST_PAST = 0.05  # rad beyond a limit, from where a motion may still start
# A smooth curve through points that are at the speed limit is a little faster between them.
_RIPPLE = 0.05
# Samples of each piece. Forty find the peaks of a quintic's acceleration to within 1%.
_MOST_SAMPLES, _FEWEST_SAMPLES, _SAMPLES_IN_ALL = 40, 6, 4000
_SAMPLE_SPACING = 0.05  # rad at most, for gravity
_TORQUE_SPACING = 0.002  # s at least: the drives filter anything shorter
_ROTOR_ACCELERATION = 100.0  # rad/s², that a highly geared drive's whole torque gives its own rotor
_DRIVE_RESERVE = 3.0  # times a motion's largest torque; a limit above that may be a placeholder


class Headroom(NamedTuple):
    """How many times as fast a motion may be played, and the limit that says so."""

    speed: float = math.inf
    joint: str = ""
    limit: float = math.inf
    is_torque: bool = False
    fixed: float = 0.0  # the part of the limited quantity that is the same at any speed
    scaled: float = 0.0  # the rest of it, at a speed of 1

    def require(self, speed: float) -> None:
        """Raise InputError if the motion may not be played `speed` times as fast."""
        if speed <= self.speed:
            return
        advice = f"to {speed_advice(self.speed / speed)} of this speed"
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


def speed_advice(share: float) -> str:
    """A share as a percentage, rounded down so that it can be followed."""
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
        self._names, self._limits, self._model, self._carried = names, limits, model, carried

    def require(self, motion: Trajectory, speed: float = 1.0) -> Headroom:
        """Raise InputError unless `motion` may be played `speed` times as fast."""
        headroom = self.headroom(motion)
        headroom.require(speed)
        return headroom

    def headroom(self, motion: Trajectory, planned_speeds: Array | None = None) -> Headroom:
        """Raise InputError if `motion` may not be played at any speed.

        `planned_speeds` (joints,) are the highest at the points of a plan that it was made from.
        """
        times = _sample_times(motion)
        states = motion.along(times)
        self._require_range(states[0])
        speed = self._speed_headroom(motion, states[1], planned_speeds)
        return min(speed, self._torque_headroom(times, states))

    def torque_rates(self, motion: Trajectory, windows: Sequence[float]) -> Array:
        """(windows, joints): the fastest change of torque in N m/s, over each window in s.

        It allows for heavy rotors, which a URDF leaves out: they are most of an upright arm's load.
        """
        if self._model is None:
            return np.zeros((len(windows), len(self._names)))
        times = _sample_times(motion)
        times = times[np.unique(times // _TORQUE_SPACING, return_index=True)[1]]
        states = motion.along(times)
        torque = self._model.torque(*states)
        drives = np.minimum(self._limits.effort, _DRIVE_RESERVE * np.abs(torque).max())
        torque = torque + drives / _ROTOR_ACCELERATION * states[2]
        spans = np.array(windows)[:, None]
        changes = [joint - np.interp(times - spans, times, joint) for joint in torque.T]
        return np.abs(changes).max(axis=2).T / spans

    def steered_headroom(self, time: Array, position: Array) -> Headroom:
        """The same for a path whose own solver keeps it to the limits of position and speed.

        Args:
            time: (samples,) in s, close enough for rates to be taken by differences.
            position: (samples, joints) in rad.
        """
        velocity = np.gradient(position, time, axis=0)
        inside = np.clip(position, self._limits.lower, self._limits.upper)
        states = np.array([inside, velocity, np.gradient(velocity, time, axis=0)])
        torque = self._torque_headroom(time, states)
        slowed_from = np.min(self._limits.velocity / np.maximum(np.abs(velocity), 1e-12))
        return torque if torque.speed < slowed_from else Headroom()

    def _require_range(self, q: Array) -> None:
        # An arm that rests just past a limit may move back from there.
        lower, upper = np.minimum(self._limits.lower, q[0]), np.maximum(self._limits.upper, q[0])
        if np.abs(q[0] - np.clip(q[0], self._limits.lower, self._limits.upper)).max() > _JUST_PAST:
            lower, upper = self._limits.lower, self._limits.upper
        lowest, highest = q.min(axis=0), q.max(axis=0)
        for j in np.flatnonzero(
            (lowest < lower - _ROUNDING) | (highest > upper + _ROUNDING)
        ).tolist():
            raise InputError(
                f"{self._names[j]} would span {lowest[j]:.4g} to {highest[j]:.4g} rad; keep it "
                f"within {self._limits.lower[j]:.4g} to {self._limits.upper[j]:.4g}"
            )

    def _speed_headroom(self, motion: Trajectory, qd: Array, planned: Array | None) -> Headroom:
        fastest, limit = np.abs(qd).max(axis=0), self._limits.velocity
        if planned is not None:
            counted = np.maximum(planned, fastest / (1 + _RIPPLE))
        else:
            points = np.abs(motion.knots[:, 1])
            points[0] = np.minimum(points[0], limit)  # it may take over in another's ripple
            at_points = points.max(axis=0)
            counted = np.where(fastest <= (1 + _RIPPLE) * at_points, at_points, fastest)
        speeds = (1 + _ROUNDING) * limit / np.maximum(counted, 1e-12)
        j = int(speeds.argmin())
        return Headroom(speeds[j], self._names[j], limit[j], scaled=counted[j])

    def _torque_headroom(self, times: Array, states: Array) -> Headroom:
        if self._model is None:
            return Headroom()
        if len(times) > _SAMPLES_IN_ALL:
            states = states[:, np.unique(times // _TORQUE_SPACING, return_index=True)[1]]
        gravity = self._model.gravity(states[0])
        inertial = self._model.torque(*states) - gravity
        if not self._carried:
            return self._within(self._limits.effort, gravity, inertial)
        commanded = self._within(self._limits.effort, np.zeros_like(gravity), inertial)
        return min(commanded, self._within(self._model.limits.effort, gravity, inertial))

    def _within(self, limit: Array, gravity: Array, inertial: Array) -> Headroom:
        weight = np.abs(gravity).max(axis=0)
        for j in np.flatnonzero(weight > limit).tolist():
            raise InputError(
                f"{self._names[j]} would need {weight[j]:.4g} N m against gravity alone, over its "
                f"limit of {limit[j]:.4g}; keep the arm less stretched out"
            )
        fixed, scaled = np.sign(inertial) * gravity, np.abs(inertial)
        squares = (limit - fixed) / np.maximum(scaled, 1e-12)
        row, j = divmod(int(squares.argmin()), len(limit))
        speed = math.sqrt(squares[row, j])
        return Headroom(speed, self._names[j], limit[j], True, fixed[row, j], scaled[row, j])


def _sample_times(motion: Trajectory) -> Array:
    """Rising times that cover each piece, however short, and each stretch of the path."""
    spans = np.diff(motion.time)
    each = np.clip(_SAMPLES_IN_ALL // len(spans), _FEWEST_SAMPLES, _MOST_SAMPLES)
    travel = np.abs(np.diff(motion.knots[:, 0], axis=0)).max(axis=1)
    counts = np.clip(2 * travel / _SAMPLE_SPACING, each, 10 * _MOST_SAMPLES).astype(int)
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    times = np.repeat(motion.time[:-1], counts) + within * np.repeat(spans / counts, counts)
    return np.append(times, motion.duration)
