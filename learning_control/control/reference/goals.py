"""The life of a trajectory goal, as joint_trajectory_controller keeps it, without ROS or a clock.

A goal waits for its stamp, is checked, is played, and then settles. All times are in s.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.control.reference.interpolation import Interpolator, require_in_time
from learning_control.control.reference.player import Player
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log

_NO_TOLERANCE = -1.0  # in a JointTolerance message, this lifts the default
_QUANTITIES = (("position", "rad"), ("velocity", "rad/s"))  # the rows of a table of tolerances


class ErrorCode(IntEnum):
    """Those of FollowJointTrajectory's codes that joint_trajectory_controller uses."""

    SUCCESSFUL = 0
    INVALID_GOAL = -1
    PATH_TOLERANCE_VIOLATED = -4
    GOAL_TOLERANCE_VIOLATED = -5


class GoalResult(NamedTuple):
    """How a goal ended: the action's code, the same in words, and whether it was cancelled."""

    code: ErrorCode
    reason: str
    is_cancelled: bool = False


_PRE_EMPTED = GoalResult(ErrorCode.INVALID_GOAL, "pre-empted by a newer trajectory")


class JointTolerance(Protocol):
    """One joint's entry in a goal: 0 keeps the default, and -1 lifts it."""

    name: str
    position: float
    velocity: float


@dataclass(frozen=True)
class Tolerances:
    """How far the arm may be from the reference. Zero is no bound.

    Attributes:
        names: The joints.
        path: (2, joints) in rad and rad/s, before the last point.
        goal: The same after the last point.
        goal_time: The time in s after the last point, within which `goal` must be met.
    """

    names: Sequence[str]
    path: Array
    goal: Array
    goal_time: float = 0.0

    def overruled(
        self, path: Iterable[JointTolerance], goal: Iterable[JointTolerance], goal_time: float
    ) -> "Tolerances":
        """These defaults, with those that a FollowJointTrajectory goal gives in their place.

        Raises:
            InputError: If one of those is negative, or names a joint that is not ours.
        """
        return replace(
            self,
            path=self._overruled(self.path, path),
            goal=self._overruled(self.goal, goal),
            goal_time=_resolved(self.goal_time, goal_time),
        )

    def violation(self, error: Array, has_ended: bool) -> str:
        """The first tolerance that is broken, in words; "" if none is.

        Args:
            error: (2, joints) in rad and rad/s.
            has_ended: Whether the reference has passed its last point.
        """
        kind = "goal" if has_ended else "path"
        bounds = self.goal if has_ended else self.path
        broken = np.argwhere((bounds > 0) & (np.abs(error) > bounds))
        if len(broken) == 0:
            return ""
        row, joint = broken[0]
        quantity, unit = _QUANTITIES[row]
        return (
            f"the {quantity} of {self.names[joint]} is off by {error[row, joint]:.3g} {unit}, "
            f"over its {kind} tolerance of {bounds[row, joint]:.3g}"
        )

    def _overruled(self, defaults: Array, entries: Iterable[JointTolerance]) -> Array:
        bounds = defaults.copy()
        for entry in entries:
            if entry.name not in self.names:
                raise InputError(f"a tolerance names {entry.name}, which is not controlled")
            joint = self.names.index(entry.name)
            bounds[0, joint] = _resolved(defaults[0, joint], entry.position)
            bounds[1, joint] = _resolved(defaults[1, joint], entry.velocity)
        return bounds


def _resolved(default: float, given: float) -> float:
    """The tolerance that holds, where a goal has `given` one: 0 keeps the default."""
    if given == _NO_TOLERANCE:
        return 0.0
    if not given >= 0:
        raise InputError(f"a tolerance is {given:.3g}; give one over 0, or -1 for none")
    return given or default


@dataclass(eq=False)
class Goal:
    """One trajectory to follow.

    Attributes:
        waypoints: In the controller's order of joints, with times from the start.
        stamp: When it is to start; None for at once.
        tolerances: What it is judged by.
        started_at: When its reference begins; infinite until that is known.
        ends_at: When its reference ends, likewise.
        result: None until it is over.
    """

    waypoints: Log
    stamp: float | None
    tolerances: Tolerances
    started_at: float = math.inf
    ends_at: float = math.inf
    result: GoalResult | None = None

    def lateness(self, now: float) -> float:
        """How long before `now` it was to start. It is negative while the stamp lies ahead."""
        return 0.0 if self.stamp is None else now - self.stamp


class MotionWorker(Protocol):
    """Makes a goal's motion beside the loop, since checking a long one takes many ticks."""

    def request(self, job: Callable[[], Trajectory] | None) -> None:
        """Run this job in place of any other. None only withdraws the last."""

    def poll(self) -> Trajectory | None:
        """The job's result, once there is one. It raises the job's InputError."""


class GoalFollower:
    """Plays goals. A new one pre-empts the last only once it has passed its check.

    Args:
        player: The source of the reference.
        interpolator: Makes a checked motion of each goal.
        worker: Runs that beside the loop.
        lead: The time in s from when a point of the reference is played until it holds.
        before_start: Is called just before a goal takes over the player.
        on_failure: Is told why a goal was refused, or broke a tolerance.

    Attributes:
        pending: The goal that waits for its stamp or its check.
        active: The goal that is being played, or is settling.
    """

    def __init__(
        self,
        player: Player,
        interpolator: Interpolator,
        worker: MotionWorker,
        lead: float,
        before_start: Callable[[], None],
        on_failure: Callable[[str], None],
    ) -> None:
        self._player = player
        self._interpolator = interpolator
        self._worker = worker
        self._lead = lead
        self._before_start = before_start
        self._on_failure = on_failure
        self.pending: Goal | None = None
        self.active: Goal | None = None
        self._check_began_at: float | None = None  # that of the pending goal

    def submit(self, goal: Goal, now: float) -> None:
        """Take a new goal, in place of any that is pending.

        Raises:
            InputError: If its stamp rules it out. Nothing has changed then.
        """
        require_in_time(goal.waypoints, goal.lateness(now))
        self._end(self.pending, _PRE_EMPTED)
        self.pending = goal

    def cancel(self, goal: Goal) -> None:
        """If `goal` is being played, slow to a stop along its path."""
        if goal is self.active:
            self._player.repeat(None)
        self._end(goal, GoalResult(ErrorCode.SUCCESSFUL, "cancelled", is_cancelled=True))

    def abort(self, reason: str) -> None:
        """End every goal. What the player does next is up to the caller."""
        for goal in (self.pending, self.active):
            self._end(goal, GoalResult(ErrorCode.INVALID_GOAL, reason))

    def advance(self, now: float) -> None:
        """Check the pending goal once it is due, and start it. Call before each player's step."""
        goal = self.pending
        if goal is None:
            return
        late = goal.lateness(now)
        if late < 0:
            return
        if self._check_began_at is None:
            self._check_began_at = now
            state = self._player.state
            self._worker.request(partial(self._interpolator.motion, state, goal.waypoints, late))
        try:
            if motion := self._worker.poll():
                self._start(goal, self._player.joined(motion, now - self._check_began_at), now)
        except InputError as error:
            self._fail(goal, ErrorCode.INVALID_GOAL, f"trajectory refused: {error}")

    def observe(self, time: float, desired: Array, measured: Array) -> None:
        """Judge the active goal by its tolerances, and end it if it has succeeded or failed.

        Args:
            time: The time of the measurement.
            desired: The reference of that time, (2, joints) in rad and rad/s.
            measured: The arm's position and velocity, likewise.
        """
        goal = self.active
        if goal is None or time < goal.started_at:
            return
        since_end = time - goal.ends_at
        has_ended = since_end >= 0
        violation = goal.tolerances.violation(desired - measured, has_ended)
        if violation and not has_ended:
            self._player.stop_near(measured)
            self._fail(goal, ErrorCode.PATH_TOLERANCE_VIOLATED, f"trajectory aborted: {violation}")
        elif has_ended and not violation:
            self._end(goal, GoalResult(ErrorCode.SUCCESSFUL, "the goal was reached"))
        elif 0 < goal.tolerances.goal_time < since_end:
            self._player.stop_near(measured)
            reason = f"trajectory aborted: {since_end:.2g} s after its end, {violation}"
            self._fail(goal, ErrorCode.GOAL_TOLERANCE_VIOLATED, reason)

    def _start(self, goal: Goal, motion: Trajectory, now: float) -> None:
        self._end(self.active, _PRE_EMPTED)
        self.pending = None
        self._check_began_at = None
        self._before_start()
        self._player.follow(motion)
        self.active = goal
        goal.started_at = now + self._lead
        goal.ends_at = goal.started_at + motion.duration

    def _fail(self, goal: Goal, code: ErrorCode, reason: str) -> None:
        self._end(goal, GoalResult(code, reason))
        self._on_failure(reason)

    def _end(self, goal: Goal | None, result: GoalResult) -> None:
        if goal is None or goal.result:
            return
        goal.result = result
        if goal is self.active:
            self.active = None
        else:
            self.pending = None
            self._check_began_at = None
            self._worker.request(None)
