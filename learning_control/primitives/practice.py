"""Placing again and again: a trial, a lesson from it, and the way back to the start."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import at_rest
from learning_control.plants.table import GlassRobot, Table
from learning_control.primitives.coupling import Contact, CouplingLearner, Trial
from learning_control.primitives.examples import placing, travel
from learning_control.primitives.motion import Motion
from learning_control.primitives.terms import SAME_HEIGHT, TermDatabase

RETURN_SPEED = 0.6  # m/s
GLASS_SPEED = 0.025  # m/s; the example's robot has no mass, so it may come down faster than an arm


class Outcome(NamedTuple):
    """One simulated trial: the glass (n, 2) in m and the true force (n,) in N, over time."""

    time: Array
    position: Array
    force: Array


def glass_learner(force: float = 2.0, gentle: bool = True) -> CouplingLearner:
    """The learner of the example: a glass, to be set down with `force` N.

    Unless it is `gentle`, its first trial hits the table at the taught pace.
    """
    speed = GLASS_SPEED if gentle else None
    return CouplingLearner(placing(), Contact((0.0, 1.0), force, approach_speed=speed))


def simulate(learner: CouplingLearner, table: Table, seed: int = 0, dt: float = 0.002) -> Outcome:
    """Run one trial on the simulated table, and learn from it."""
    robot, trial = GlassRobot(table, learner.start, dt, seed), learner.begin()
    positions, forces = [], []
    while not trial.finished:
        robot.step(trial.step(dt, robot.position, robot.sense())[0])
        positions.append(robot.position)
        forces.append(robot.force)
    learner.learn(trial)
    return Outcome(dt * np.arange(1, len(forces) + 1), np.array(positions), np.array(forces))


class Practice:
    """Trial after trial, in steps of `dt` s.

    Attributes:
        recall: Whether the first trial at a new height starts from the database's term for it.
        repeat: Whether a trial is followed by the way back and another. If not, it stays.
    """

    def __init__(self, learner: CouplingLearner, dt: float, speed: float = RETURN_SPEED) -> None:
        self.learner, self.database = learner, TermDatabase()
        self.learning = self.recall = self.repeat = True
        self.trials = 0  # finished at this height
        self.peak = self.last_peak = self.last_force = 0.0  # N, as measured
        self.trial: Trial | None = None
        self.missed = False  # the last trial found no table
        self.last_seconds = 0.0
        self._dt, self._speed, self._height = dt, speed, np.inf
        self._resting: Array | None = None
        self._way_back: Motion | None = None

    @property
    def is_resting(self) -> bool:
        """Whether it stays where a trial ended."""
        return self._resting is not None and self._way_back is None

    def figures(self) -> dict[str, float]:
        """How it is going, for a node's status. Forces are the measured ones of the last trial."""
        return {
            "trials": self.trials,
            "in_trial": self.trial is not None,
            "peak_force": round(self.last_peak, 2),
            "final_force": round(self.last_force, 2),
            "trial_seconds": round(self.last_seconds, 2),
            "heights_learned": len(self.database),
        }

    def forget(self) -> None:
        self.database, self.learner.term = TermDatabase(), np.zeros_like(self.learner.term)
        self.trials = 0
        self.abandon()

    def abandon(self) -> None:
        """Give up what is under way; the next step heads for the start from the measured place."""
        self.trial = self._way_back = self._resting = None

    def step(self, position: Array, force: float, height: float | None, rate: float = 1.0) -> Array:
        """The reference (3, joints), from the measured glass and force.

        Args:
            height: Of the table in m, if something like a camera reports it.
            rate: The share of the step that passes for the motion.
        """
        dt = rate * self._dt
        moved = height is not None and abs(height - self._height) > SAME_HEIGHT
        if self.trial and (self.trial.finished or moved):
            if not moved:
                self._conclude(self.trial, force)
            self.abandon()
            self._resting = None if moved else at_rest(position)
        elif self._way_back and self._way_back.finished:
            self._begin(height if moved else None)
        if self.trial:
            self.peak = max(self.peak, force)
            return self.trial.step(dt, position, force)
        if self._resting is not None and not self.repeat:
            return self._resting
        self._way_back = self._way_back or travel(position, self.learner.start, self._speed).begin()
        return self._way_back.step(dt)

    def _begin(self, new_height: float | None) -> None:
        learner = self.learner
        if new_height is not None:
            self._height, self.trials = new_height, 0
            if self.recall and self.database.covers(new_height):
                learner.term = self.database.predict(new_height)
            elif learner.is_gentle:
                learner.term = np.zeros_like(learner.term)
        self.trial, self._way_back, self.peak = learner.begin(), None, 0.0

    def _conclude(self, trial: Trial, force: float) -> None:
        self.trials, self.missed = self.trials + 1, not trial.landed
        self.last_peak, self.last_force, self.last_seconds = self.peak, force, trial.seconds
        if self.learning and trial.landed:
            self.learner.learn(trial)
            if np.isfinite(self._height):
                self.database.add(self._height, self.learner.term)
