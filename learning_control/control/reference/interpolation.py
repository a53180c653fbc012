"""From the points of a goal to the motion that is played: when it starts, and how it is rounded."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.reference.waypoints import joining, starting_from
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log

_LONGEST_WAIT = 10.0  # s; a stamp that lies further ahead is more likely from another clock
_START_TOLERANCE = 0.05  # rad from the reference, within which a point at time zero may lie
_JOINING_SECONDS = 0.25  # to close a gap of that size
_WINDOWS = (0.02, 0.04, 0.06, 0.08, 0.1, 0.13, 0.16, 0.2)  # s, over which a plan may be averaged
# The share of the limit on the torque's rate that a motion may use. The rest is for feedback, and
# for a payload that the URDF leaves out.
_TORQUE_RATE_SHARE = 0.5
# A quintic overshoots a plan's step in acceleration. A curve that must be slowed to less than this
# share of its speed is no such artefact, and is refused without rounding.
_MIN_HEADROOM = 0.7
# Points without velocities are taken for the samples of a plan, and not for places to go to, if
# there are this many and they are this close.
_MIN_PLAN_SAMPLES = 5
_MAX_PLAN_SPACING = 0.2  # s


def require_in_time(waypoints: Log, late: float) -> None:
    """Raise InputError unless `waypoints` that were to start `late` s ago can be followed."""
    assert waypoints.time is not None
    if late < -_LONGEST_WAIT:
        raise InputError(f"its stamp is {-late:.0f} s ahead of this clock; leave the stamp at zero")
    since_end = late - waypoints.time[-1]
    if late > _JOINING_SECONDS and since_end >= 0:
        raise InputError(f"by its stamp it ended {since_end:.3g} s ago; leave the stamp at zero")


class Interpolator:
    """Makes checked motions of waypoints.

    Planners step from one acceleration to the next, which no drive can follow. Where the steps are
    too large, the curve is replaced by its moving average over the shortest window that will do.
    That keeps its range and its top speed.

    Args:
        check: The robot's limits.
        torque_rate: The fastest change (joints,) of a command, in N m/s.
    """

    def __init__(self, check: MotionCheck, torque_rate: Array) -> None:
        self._check = check
        self._torque_rate = _TORQUE_RATE_SHARE * torque_rate

    def motion(self, state: Array, waypoints: Log, late: float = 0.0) -> Trajectory:
        """The motion to play from now on.

        Args:
            state: The reference's q, qd and qdd now, (3, joints).
            waypoints: The goal's points, with times in s from its start.
            late: How long ago it was to start, in s.

        Raises:
            InputError: If the motion would break a limit, or starts too far from `state`.
        """
        assert waypoints.time is not None
        require_in_time(waypoints, late)
        speeds = _planned_speeds(waypoints)
        if late > _JOINING_SECONDS:
            return self._checked(state, _still_to_come(waypoints, late), speeds)
        if waypoints.time[0] > 0:
            return self._checked(state, waypoints, speeds)
        time = waypoints.time - waypoints.time[0]
        waypoints = _starting_near(state[0], waypoints)
        if time[-1] >= _JOINING_SECONDS:
            try:
                return self._checked(state, _blended(state, waypoints.replace(time=time)), speeds)
            except InputError:
                pass  # it may yet do, if it is given a moment to reach its first point
        return self._checked(state, waypoints.replace(time=time + _JOINING_SECONDS), speeds)

    def _checked(self, state: Array, waypoints: Log, planned_speeds: Array | None) -> Trajectory:
        """The curve through `waypoints`, with its corners rounded as far as the limits need."""
        motion = starting_from(state, waypoints)
        headroom = self._check.headroom(motion, planned_speeds)
        may_be_rescued = planned_speeds is not None and headroom.speed >= _MIN_HEADROOM
        if not may_be_rescued:
            headroom.require(1.0)

        rates = self._check.torque_rates(motion, _WINDOWS)
        is_gentle = np.all(rates <= self._torque_rate, axis=1)  # over each window
        if is_gentle[0] and headroom.speed >= 1:
            return motion
        shortest = int(is_gentle.argmax()) if is_gentle.any() else len(_WINDOWS) - 1
        for window in _WINDOWS[shortest::2]:  # every other one, since each check takes a while
            rounded = _rounded(state, motion, window)
            rounded_headroom = self._check.headroom(rounded, planned_speeds)
            if rounded_headroom.speed >= 1:
                return rounded
        # No rounded curve keeps to the limits. The plain one is played if it does.
        max(headroom, rounded_headroom).require(1.0)
        return motion


def _planned_speeds(waypoints: Log) -> Array | None:
    """The highest speeds (joints,) that the points show; None if they are only places to go to."""
    assert waypoints.time is not None
    if waypoints.velocity is not None:
        return np.abs(waypoints.velocity).max(axis=0) if waypoints.velocity.any() else None
    spans = np.diff(waypoints.time)
    if len(waypoints) < _MIN_PLAN_SAMPLES or spans.max() > _MAX_PLAN_SPACING:
        return None
    return np.abs(np.diff(waypoints.position, axis=0) / spans[:, None]).max(axis=0)


def _still_to_come(waypoints: Log, late: float) -> Log:
    """The points that leave time to join the motion, with times from now."""
    time = waypoints.time
    assert time is not None
    too_soon = int(time.searchsorted(late + _JOINING_SECONDS, side="right"))
    first = min(too_soon, len(time) - 1)
    return waypoints.rows(slice(first, None)).replace(time=time[first:] - late)


def _starting_near(position: Array, waypoints: Log) -> Log:
    """The same motion, moved by whole turns so that it starts near `position`.

    A planner may start at a wrapped angle. One that starts anywhere else raises InputError.
    """
    turns = np.round((position - waypoints.position[0]) / math.tau)
    turned = waypoints.position + math.tau * turns
    gap = np.abs(turned[0] - position).max()
    if gap > _START_TOLERANCE:
        raise InputError(
            f"it starts {gap:.3g} rad from the robot; give its first point a later time"
        )
    return waypoints.replace(position=turned)


def _blended(state: Array, waypoints: Log) -> Log:
    """The points after time zero, shifted by the gap from the first to `state`, which fades out.

    A planner starts at the measured position, which is never quite the reference.
    """
    assert waypoints.time is not None
    gap = np.zeros_like(state)
    gap[0] = state[0] - waypoints.position[0]
    if waypoints.velocity is not None:
        gap[1] = state[1] - waypoints.velocity[0]
    fading = Trajectory.easing(gap, np.zeros_like(gap[0]), _JOINING_SECONDS).along(waypoints.time)
    offsets = dict(zip(("position", "velocity", "acceleration"), fading, strict=True))
    moved = {name: values + offsets[name] for name, values in waypoints.quantities.items()}
    return waypoints.replace(**moved).rows(slice(1, None))


def _rounded(state: Array, motion: Trajectory, window: float) -> Trajectory:
    """The moving average of `motion` over `window` s, such that it still starts at `state`."""
    rounded = motion.averaged(window)
    if not state[1].any():
        return rounded
    # The average lags by half its window, so a robot in motion is already that far along it.
    _, whole = joining(state, rounded, window / 2)
    return whole
