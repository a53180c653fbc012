"""Practising a contact: a trial, what is learned from it, the way back, and the next trial."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import at_rest
from learning_control.plants.table import GlassRobot, Table
from learning_control.primitives.coupling import Contact, CouplingLearner
from learning_control.primitives.dmp import straight_move
from learning_control.primitives.examples import placing
from learning_control.primitives.execution import PrimitiveMotion
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.primitives.rhythmic_contact import RhythmicContact
from learning_control.primitives.terms import SAME_HEIGHT, TermDatabase
from learning_control.primitives.trials import ContactTrial

# The example's robot has no mass, so it may move faster than an arm.
_GLASS_APPROACH_SPEED = 0.025  # m/s
_GLASS_RETURN_SPEED = 0.6  # m/s


class SimulatedTrial(NamedTuple):
    """What happened in one trial on the simulated table.

    Attributes:
        time: (samples,) in s.
        position: (samples, 2), the glass's x and z in m.
        force: (samples,), the table's true force in N.
    """

    time: Array
    position: Array
    force: Array


def glass_learner(force: float = 2.0, gentle: bool = True) -> CouplingLearner:
    """The learner of the example, in which a point robot sets a glass on a table.

    Args:
        force: To end with, in N.
        gentle: If false, the first trial hits the table at the taught pace, as in the classic
            experiment.
    """
    speed = _GLASS_APPROACH_SPEED if gentle else None
    return CouplingLearner(placing(), Contact((0.0, 1.0), force, approach_speed=speed))


def simulate(
    learner: CouplingLearner, table: Table, seed: int = 0, dt: float = 0.002
) -> SimulatedTrial:
    """Run one trial on the simulated table, and let the learner learn from it.

    Args:
        learner: From `glass_learner`.
        table: Its height, its stiffness and the noise of the force sensor.
        seed: For that noise.
        dt: The time step in s.
    """
    robot = GlassRobot(table, learner.start, dt, seed)
    trial = learner.begin()
    positions, forces = [], []
    while not trial.finished:
        reference = trial.step(dt, robot.position, robot.sense())
        robot.step(reference[0])
        positions.append(robot.position)
        forces.append(robot.force)
    learner.learn(trial)
    return SimulatedTrial(dt * np.arange(1, len(forces) + 1), np.array(positions), np.array(forces))


class TermWorker(Protocol):
    """Runs the newest job beside a control loop. `poll` gives its result once there is one."""

    def request(self, job: Callable[[], Array] | None) -> None: ...

    def poll(self) -> Array | None: ...


class ContactPractice:
    """Trial after trial, one step at a time.

    Args:
        learner: The motion and its contact.
        dt: The time step in s.
        return_speed: On the way back to the start, in m/s.
        database: Terms of the same task to go on from; by default none.
        worker: Fitting the Gaussian process takes many steps, so a control loop gives one.
        rhythm: In the same coordinates. If it is given, a trial that lands goes on with it.

    Attributes:
        learning: Whether each trial improves the term.
        recall: Whether the first trial at a new height starts from the database's term for it.
        repeat: Whether a trial is followed by the way back and another. If not, the robot stays.
        trial: The one under way, if any.
        rhythmic_contact: The rhythm that is under way on the surface, if any.
        trials: How many have been finished at this height.
        missed: Whether the last one found no surface, or its rhythm lost it.
        last_peak, last_force: Its largest and its final force in N, as measured.
        last_seconds: How long it took.
    """

    def __init__(
        self,
        learner: CouplingLearner,
        dt: float,
        return_speed: float = _GLASS_RETURN_SPEED,
        database: TermDatabase | None = None,
        worker: TermWorker | None = None,
        rhythm: RhythmicDMP | None = None,
    ) -> None:
        self.learner = learner
        self.database = TermDatabase() if database is None else database
        if self.database.last_term is not None:
            learner.term = self.database.last_term
        self.learning = self.recall = self.repeat = True
        self.trial: ContactTrial | None = None
        self.rhythmic_contact: RhythmicContact | None = None
        self.trials = 0
        self.missed = False
        self.last_peak = self.last_force = self.last_seconds = 0.0
        self._dt = dt
        self._return_speed = return_speed
        self._worker = worker
        self._rhythm = rhythm
        self._peak = 0.0  # N, in the trial under way
        self._height: float | None = None  # for which the learner's term is
        self._requested_height = math.inf  # whose term the worker is predicting
        self._resting_state: Array | None = None
        self._way_back: PrimitiveMotion | None = None

    @property
    def is_resting(self) -> bool:
        """Whether the robot stays where a trial ended."""
        return self._resting_state is not None and self._way_back is None

    @property
    def may_touch(self) -> bool:
        """Whether a trial or a rhythm is under way, and so a force may be the surface's."""
        return self.trial is not None or self.rhythmic_contact is not None

    def figures(self) -> dict[str, float]:
        """How it is going, for a node's status."""
        figures = {
            "trials": self.trials,
            "in_trial": self.trial is not None,
            "peak_force": round(self.last_peak, 2),
            "final_force": round(self.last_force, 2),
            "trial_seconds": round(self.last_seconds, 2),
            "heights_learned": len(self.database),
        }
        if self.rhythmic_contact:
            figures["cycles"] = self.rhythmic_contact.cycles
            figures["force_error"] = round(self.rhythmic_contact.force_error, 2)
        return figures

    def forget(self) -> None:
        """Drop all that was learned, and start again."""
        self.database = TermDatabase()
        self.learner.term = np.zeros_like(self.learner.term)
        self.trials = 0
        self.abandon()

    def abandon(self) -> None:
        """Give up what is under way. The next step heads for the start from the measured place."""
        self.trial = self.rhythmic_contact = self._way_back = self._resting_state = None
        self._requested_height = math.inf

    def step(self, position: Array, force: float, height: float | None, rate: float = 1.0) -> Array:
        """Advance by one time step.

        Args:
            position: The robot's (joints,), in m.
            force: The surface's force along its normal, in N.
            height: Of the surface in m, if something like a camera reports it.
            rate: The share of the step that passes for the motion.

        Returns:
            The reference (3, joints) of position, velocity and acceleration.
        """
        new_height = height if self._is_new(height) else None
        if self.trial and new_height is not None:
            self.abandon()
        elif self.trial and self.trial.finished:
            self._conclude(self.trial, position, force)
        elif self.rhythmic_contact and self.rhythmic_contact.is_lost:
            self.missed = True
            self.abandon()
            self._resting_state = at_rest(position)
        elif self._way_back and self._way_back.finished:
            self._begin_trial(new_height)

        if self.trial:
            self._peak = max(self._peak, force)
            return self.trial.step(rate * self._dt, position, force)
        if self.rhythmic_contact:
            return self.rhythmic_contact.step(rate * self._dt, force)
        if self._resting_state is not None and not self.repeat:
            return self._resting_state
        if self._way_back is None:
            self._way_back = straight_move(position, self.learner.start, self._return_speed).begin()
        return self._way_back.step(rate * self._dt)

    def _is_new(self, height: float | None) -> bool:
        if height is None:
            return False
        return self._height is None or abs(height - self._height) > SAME_HEIGHT

    def _begin_trial(self, new_height: float | None) -> None:
        if new_height is not None:
            if (term := self._first_term(new_height)) is None:
                return
            self.learner.term = term
            self._height = new_height
            self.trials = 0
        self.trial = self.learner.begin()
        self._way_back = None
        self._peak = 0.0

    def _first_term(self, height: float) -> Array | None:
        """The term to start from at a new height; None while the worker is predicting it."""
        if not (self.recall and self.database.covers(height)):
            # With no term, a gentle trial is a guarded move.
            return np.zeros_like(self.learner.term) if self.learner.is_gentle else self.learner.term
        if self._worker is None:
            return self.database.predict(height)
        if abs(height - self._requested_height) > SAME_HEIGHT:
            self._worker.request(partial(self.database.predict, height))
            self._requested_height = height
        return self._worker.poll()

    def _conclude(self, trial: ContactTrial, position: Array, force: float) -> None:
        self.trials += 1
        self.missed = not trial.landed
        self.last_peak = self._peak
        self.last_force = force
        self.last_seconds = trial.seconds
        if self.learning and trial.landed:
            self.learner.learn(trial)
            self.database.add(self._height, self.learner.term)
        self.abandon()
        if self._rhythm and trial.landed:
            self.rhythmic_contact = RhythmicContact(
                self._rhythm, self.learner, position, trial.compliance
            )
        else:
            self._resting_state = at_rest(position)
