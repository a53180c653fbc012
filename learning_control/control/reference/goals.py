"""The life of a trajectory goal, as joint_trajectory_controller keeps it, without ROS or a clock.

A goal waits for its stamp, is checked, is played, and then settles. All times are in seconds.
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

_ERASED = -1.0  # as a goal's tolerance, it lifts the default
_QUANTITIES = (("position", "rad"), ("velocity", "rad/s"))


class ErrorCode(IntEnum):
    """Those of FollowJointTrajectory's codes that joint_trajectory_controller uses."""

    SUCCESSFUL = 0
    INVALID_GOAL = -1
    PATH_TOLERANCE_VIOLATED = -4
    GOAL_TOLERANCE_VIOLATED = -5


class GoalResult(NamedTuple):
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
        path, goal: (2, joints) in rad and rad/s, before and after the last point.
        goal_time: The seconds after the last point in which `goal` must be met.
    """

    names: Sequence[str]
    path: Array
    goal: Array
    goal_time: float = 0.0

    def overruled(
        self, path: Iterable[JointTolerance], goal: Iterable[JointTolerance], goal_time: float
    ) -> "Tolerances":
        """These defaults with a goal's own. Raises InputError if one of those makes no sense."""
        return replace(
            self,
            path=self._overruled(self.path, path),
            goal=self._overruled(self.goal, goal),
            goal_time=_resolved(self.goal_time, goal_time),
        )

    def violation(self, error: Array, has_ended: bool) -> str:
        """In words, an `error` (2, joints) that is out of bounds; "" if none is."""
        bounds = self.goal if has_ended else self.path
        for row, joint in np.argwhere((bounds > 0) & (np.abs(error) > bounds)):
            quantity, unit = _QUANTITIES[row]
            return (
                f"the {quantity} of {self.names[joint]} is off by {error[row, joint]:.3g} {unit}, "
                f"over its {'goal' if has_ended else 'path'} tolerance of {bounds[row, joint]:.3g}"
            )
        return ""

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
    if given == _ERASED:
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
        started_at, ends_at: When the reference begins and ends; infinite until that is known.
        outcome: None until it is over.
    """

    waypoints: Log
    stamp: float | None
    tolerances: Tolerances
    started_at: float = math.inf
    ends_at: float = math.inf
    outcome: GoalResult | None = None

    def lateness(self, now: float) -> float:
        """Negative while its stamp lies ahead."""
        return 0.0 if self.stamp is None else now - self.stamp


class MotionWorker(Protocol):
    """Runs the newest job beside the loop. `poll` gives its result, or raises its InputError."""

    def request(self, job: Callable[[], Trajectory] | None) -> None: ...

    def poll(self) -> Trajectory | None: ...


class GoalFollower:
    """Plays goals on `player`. A new one pre-empts the last only once it has passed its check.

    Args:
        worker: Checking a long motion takes many ticks.
        lead: How long after it is played a point of the reference holds.
        before_start: Called just before a goal takes over the player.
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
        self._player, self._interpolator, self._worker = player, interpolator, worker
        self._lead, self._before_start, self._on_failure = lead, before_start, on_failure
        self.pending: Goal | None = None
        self.active: Goal | None = None
        self._checked_from: float | None = None

    def submit(self, goal: Goal, now: float) -> None:
        """Take a new goal. Raises InputError, and changes nothing, if its stamp rules it out."""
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
        """Call each tick, before the player's step."""
        goal = self.pending
        if goal is None or (late := goal.lateness(now)) < 0:
            return
        if self._checked_from is None:
            self._checked_from = now
            state = self._player.state
            self._worker.request(partial(self._interpolator.motion, state, goal.waypoints, late))
        try:
            if motion := self._worker.poll():
                self._start(goal, self._player.joined(motion, now - self._checked_from), now)
        except InputError as error:
            self._fail(goal, ErrorCode.INVALID_GOAL, f"trajectory refused: {error}")

    def observe(self, time: float, desired: Array, measured: Array) -> None:
        """Judge the active goal by the position and velocity, each (2, joints), of one `time`."""
        goal = self.active
        if goal is None or time < goal.started_at:
            return
        overdue = time - goal.ends_at
        violation = goal.tolerances.violation(desired - measured, has_ended=overdue >= 0)
        if overdue < 0 and violation:
            self._player.stop_near(measured)
            self._fail(goal, ErrorCode.PATH_TOLERANCE_VIOLATED, f"trajectory aborted: {violation}")
        elif overdue >= 0 and not violation:
            self._end(goal, GoalResult(ErrorCode.SUCCESSFUL, "the goal was reached"))
        elif overdue > goal.tolerances.goal_time > 0:
            self._player.stop_near(measured)
            reason = f"trajectory aborted: {overdue:.2g} s after its end, {violation}"
            self._fail(goal, ErrorCode.GOAL_TOLERANCE_VIOLATED, reason)

    def _start(self, goal: Goal, motion: Trajectory, now: float) -> None:
        self._end(self.active, _PRE_EMPTED)
        self.pending = self._checked_from = None
        self._before_start()
        self._player.follow(motion)
        self.active, goal.started_at = goal, now + self._lead
        goal.ends_at = goal.started_at + motion.duration

    def _fail(self, goal: Goal, code: ErrorCode, reason: str) -> None:
        self._end(goal, GoalResult(code, reason))
        self._on_failure(reason)

    def _end(self, goal: Goal | None, outcome: GoalResult) -> None:
        if goal is None or goal.outcome:
            return
        goal.outcome = outcome
        if goal is self.active:
            self.active = None
        else:
            self.pending = self._checked_from = None
            self._worker.request(None)
