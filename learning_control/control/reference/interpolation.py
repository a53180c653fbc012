"""From the points of a goal to the motion that is played: when it starts, and how it is rounded."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.reference.waypoints import joining, starting_from
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log

_LONGEST_WAIT = 10.0  # s
_START_TOLERANCE = 0.05  # rad
_JOINING_SECONDS = 0.25  # to close a gap of that size
_WINDOWS = (0.02, 0.04, 0.06, 0.08, 0.1, 0.13, 0.16, 0.2)  # s, over which a plan may be averaged
# The rest is for feedback, and for a payload that the URDF leaves out.
_TORQUE_RATE_SHARE = 0.5
# A quintic overshoots a plan's step in acceleration. A curve that must be slowed to less than this
# share of its speed is no such artefact, and is refused without rounding.
_LEAST_HEADROOM = 0.7
# So many bare positions, so close in s, are the samples of a plan.
_FEWEST_SAMPLES, _LONGEST_SAMPLING = 5, 0.2


def require_in_time(waypoints: Log, late: float) -> None:
    """Raise InputError unless `waypoints` that were to start `late` s ago can be followed."""
    assert waypoints.time is not None
    if late < -_LONGEST_WAIT:
        raise InputError(f"its stamp is {-late:.0f} s ahead of this clock; leave the stamp at zero")
    if late > _JOINING_SECONDS and (ago := late - waypoints.time[-1]) >= 0:
        raise InputError(f"by its stamp it ended {ago:.3g} s ago; leave the stamp at zero")


class Interpolator:
    """Makes checked motions of waypoints.

    Planners step from one acceleration to the next, which no drive can follow. Where the steps
    are too large for `torque_rate` (joints,) in N m/s, the curve is replaced by its moving average
    over the shortest window that will do. That keeps its range and its top speed.
    """

    def __init__(self, check: MotionCheck, torque_rate: Array) -> None:
        self._check, self._torque_rate = check, _TORQUE_RATE_SHARE * torque_rate

    def motion(self, state: Array, waypoints: Log, late: float = 0.0) -> Trajectory:
        """From `state` (3, joints) of now, through `waypoints` that were to start `late` s ago.

        Raises InputError if that breaks a limit.
        """
        assert waypoints.time is not None
        require_in_time(waypoints, late)
        speeds = _planned_speeds(waypoints)
        if late > _JOINING_SECONDS:
            return self._checked(state, _still_to_come(waypoints, late), speeds)
        if waypoints.time[0] > 0:
            return self._checked(state, waypoints, speeds)
        time = waypoints.time - waypoints.time[0]
        waypoints = _beside(state[0], waypoints)
        if time[-1] >= _JOINING_SECONDS:
            try:
                return self._checked(state, _blended(state, waypoints.replace(time=time)), speeds)
            except InputError:
                pass  # it may yet do, if it is given a moment to reach its first point
        return self._checked(state, waypoints.replace(time=time + _JOINING_SECONDS), speeds)

    def _checked(self, state: Array, waypoints: Log, speeds: Array | None) -> Trajectory:
        motion = starting_from(state, waypoints)
        headroom = self._check.headroom(motion, speeds)
        if speeds is None or headroom.speed < _LEAST_HEADROOM:
            headroom.require(1.0)
        rates = self._check.torque_rates(motion, _WINDOWS)
        gentle = np.all(rates <= self._torque_rate, axis=1)
        if gentle[0] and headroom.speed >= 1:
            return motion
        shortest = int(gentle.argmax()) if gentle.any() else len(_WINDOWS) - 1
        for window in _WINDOWS[shortest::2]:
            rounded = _rounded(state, motion, window)
            rounded_headroom = self._check.headroom(rounded, speeds)
            if rounded_headroom.speed >= 1:
                return rounded
        max(headroom, rounded_headroom).require(1.0)
        return motion


def _planned_speeds(waypoints: Log) -> Array | None:
    """The highest speeds (joints,) that the points show; None if they are only places to go to."""
    assert waypoints.time is not None
    if waypoints.velocity is not None:
        return np.abs(waypoints.velocity).max(axis=0) if waypoints.velocity.any() else None
    spans = np.diff(waypoints.time)
    if len(waypoints) < _FEWEST_SAMPLES or spans.max() > _LONGEST_SAMPLING:
        return None
    return np.abs(np.diff(waypoints.position, axis=0) / spans[:, None]).max(axis=0)


def _still_to_come(waypoints: Log, late: float) -> Log:
    """The points that leave time to join the motion, with times from now."""
    time = waypoints.time
    assert time is not None
    first = min(int(time.searchsorted(late + _JOINING_SECONDS, side="right")), len(time) - 1)
    return waypoints.rows(slice(first, None)).replace(time=time[first:] - late)


def _beside(position: Array, waypoints: Log) -> Log:
    """The same motion from near `position`. A plan that starts at a wrapped angle is turned."""
    turns = np.round((position - waypoints.position[0]) / math.tau)
    turned = waypoints.position + math.tau * turns
    if (gap := np.abs(turned[0] - position).max()) > _START_TOLERANCE:
        raise InputError(
            f"it starts {gap:.3g} rad from the robot; give its first point a later time"
        )
    return waypoints.replace(position=turned)


def _blended(state: Array, waypoints: Log) -> Log:
    """The points after time zero, moved by a gap that starts as the one to `state` and fades.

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
    rounded = motion.averaged(window)
    # The average lags by half its window, so a robot in motion is already that far along it.
    return joining(state, rounded, window / 2)[1] if state[1].any() else rounded
