"""Placing again and again: a trial, a lesson from it, and the way back to the start."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.table import GlassRobot, Table
from learning_control.primitives.coupling import Contact, CouplingLearner, Trial
from learning_control.primitives.examples import placing, travel
from learning_control.primitives.motion import Motion
from learning_control.primitives.terms import SAME_HEIGHT, TermDatabase

RETURN_SPEED = 0.6  # m/s


class Outcome(NamedTuple):
    """One simulated trial: the glass (n, 2) in m and the true force (n,) in N, over time."""

    time: Array
    position: Array
    force: Array


def glass_learner(force: float = 2.0) -> CouplingLearner:
    """The learner of the example: a glass, to be set down with `force` N."""
    return CouplingLearner(placing(), Contact(normal=(0.0, 1.0), force=force))


def simulate(learner: CouplingLearner, table: Table, seed: int = 0, dt: float = 0.002) -> Outcome:
    """Run one trial on the simulated table, and learn from it."""
    robot, trial = GlassRobot(table, learner.primitive.start, dt, seed), learner.begin()
    positions, forces = [], []
    while not trial.finished:
        robot.step(trial.step(dt, robot.position, robot.sense())[0])
        positions.append(robot.position)
        forces.append(robot.force)
    learner.learn(trial)
    return Outcome(dt * np.arange(1, len(forces) + 1), np.array(positions), np.array(forces))


class Practice:
    """With `recall`, the first trial at a new height starts from the database's term for it."""

    def __init__(self, learner: CouplingLearner, dt: float) -> None:
        self.learner, self.database = learner, TermDatabase()
        self.learning = self.recall = True
        self.trials = 0  # finished at this height
        self.peak = self.last_peak = self.last_force = 0.0  # N, as measured
        self.trial: Trial | None = None
        self.missed = False  # the last trial found no table
        self._dt, self._height = dt, np.inf
        self._way_back: Motion | None = None

    def forget(self) -> None:
        self.database, self.learner.term = TermDatabase(), np.zeros_like(self.learner.term)
        self.trials = 0
        self.abandon()

    def abandon(self) -> None:
        """Give up what is under way; the next step heads for the start from the measured place."""
        self.trial = self._way_back = None

    def step(self, position: Array, force: float, height: float) -> Array:
        """The reference (3, joints), from the measured glass, force and height of the table."""
        moved = abs(height - self._height) > SAME_HEIGHT
        if self.trial and (self.trial.finished or moved):
            if not moved:
                self._conclude(self.trial, force)
            self.abandon()
        elif self._way_back and self._way_back.finished:
            self._begin(height, moved)
        if self.trial:
            self.peak = max(self.peak, force)
            return self.trial.step(self._dt, position, force)
        start = self.learner.primitive.start
        self._way_back = self._way_back or travel(position, start, RETURN_SPEED).begin()
        return self._way_back.step(self._dt)

    def _begin(self, height: float, moved: bool) -> None:
        if moved:
            self._height, self.trials = height, 0
            if self.recall and len(self.database):
                self.learner.term = self.database.predict(height)
        self.trial, self._way_back, self.peak = self.learner.begin(), None, 0.0

    def _conclude(self, trial: Trial, force: float) -> None:
        self.trials, self.missed = self.trials + 1, not trial.landed
        self.last_peak, self.last_force = self.peak, force
        if self.learning and trial.landed:
            self.learner.learn(trial)
            self.database.add(self._height, self.learner.term)
