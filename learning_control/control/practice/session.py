"""Iterative learning on a running arm: each motion that the player plays is a trial.

It knows neither ROS nor a clock. Times are in s, and positions (joints,) in rad.
"""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.control.practice.iterative_learning import IterativeLearner, TrialOutcome
from learning_control.control.practice.repertoire import Repertoire
from learning_control.control.reference.player import Playing
from learning_control.errors import InputError

_SAMPLE_SECONDS = 0.01  # between a correction's samples: eight in a cycle at the learner's 12 Hz
_SHORTEST_MOTION = 0.2  # s; feedback has hardly answered a shorter one before it ends
_LONGEST_MOTION = 120.0  # s; sampling a longer one would stall the loop
_BLEND_SECONDS = 0.04  # the time constant with which one correction gives way to the next
_LATEST_START = 0.01  # s into a motion, after which it is not begun as a trial
# The player finishes two ticks ahead of its reference, and within one tick of the motion's end.
_FINISHING_TICKS = 3.5
_FADED = 1e-7  # rad, which no encoder resolves


class PracticeTrial:
    """One playing of a motion, and the positions that were measured in it.

    Args:
        playing: The motion and its rate.
        start: When it began.
        learner: That of this motion.
        learns: Whether it tries the learner's next correction. Otherwise it replays the best.
    """

    def __init__(
        self, playing: Playing, start: float, learner: IterativeLearner, learns: bool
    ) -> None:
        self.playing = playing
        self.learner = learner
        self.learns = learns
        self.start = start
        self.end = start + playing.motion.duration / playing.rate
        self._times: list[float] = []
        self._positions: list[Array] = []

    @property
    def corrections(self) -> Array:
        """(samples, joints). They are replaced if the trial before this is judged meanwhile."""
        return self.learner.correction if self.learns else self.learner.best

    def record(self, time: float, position: Array) -> None:
        """Keep a measured `position`, if it is new and from after the start."""
        if time >= self.start and (not self._times or time > self._times[-1]):
            self._times.append(time)
            self._positions.append(position)

    def judge(self) -> TrialOutcome | None:
        """Tell the learner of the error, which takes a while. A replay has no outcome."""
        elapsed = np.array(self._times) - self.start
        wanted = self.playing.motion.along(elapsed * self.playing.rate)[0]
        measured_error = wanted - self._positions
        grid = self.learner.dt * np.arange(len(self.learner.wanted))
        error = np.transpose([np.interp(grid, elapsed, joint) for joint in measured_error.T])
        if self.learns:
            return self.learner.learn(error)
        self.learner.check(error)
        return None


class PracticeSession:
    """Gives each tick's correction, and gathers the trials.

    Args:
        repertoire: The motions that have been practised.
        dt: The tick in s.

    Attributes:
        applies: Whether corrections are used.
        learns: Whether they are improved too.
        refusal: Why the present motion, or else the last, got no correction; or "".
    """

    def __init__(self, repertoire: Repertoire, dt: float) -> None:
        self.repertoire = repertoire
        self.applies = False
        self.learns = False
        self._dt = dt
        self._zero = np.zeros(len(repertoire.names))
        self.reset()

    @property
    def is_idle(self) -> bool:
        """Whether it neither applies corrections nor has one left to fade out."""
        return not self.applies and self._output is self._zero

    def reset(self) -> None:
        """The arm has stopped: forget the trials under way, and drop the correction at once."""
        self.refusal = ""
        self._playing: Playing | None = None
        self._trial: PracticeTrial | None = None  # the one that is being played
        self._measuring: list[PracticeTrial] = []  # those whose last states have yet to come
        self._table: Array | None = None  # the corrections that the last tick used
        self._resting = self._zero  # the correction between two motions
        self._gap = self._zero  # what is left of the last jump in the correction, which fades out
        self._output = self._zero

    def correction(self, time: float, playing: Playing | None) -> Array:
        """What to add to the reference, (joints,) in rad. It never jumps.

        Args:
            time: That of the reference.
            playing: Where the player is at that time; None while it rests.
        """
        has_changed = self._follow(time, playing if self.applies else None)
        table = None
        target = self._resting
        if trial := self._trial:
            table = trial.corrections
            target = _interpolated_row(table, (time - trial.start) / trial.learner.dt)
        if has_changed or table is not self._table:
            self._table = table
            self._gap = self._output - target

        self._gap = self._gap * math.exp(-self._dt / _BLEND_SECONDS)
        self._output = target + self._gap
        if target is self._zero and np.abs(self._gap).max() < _FADED:
            self._output = self._zero
        return self._output

    def observe(self, time: float, position: Array) -> PracticeTrial | None:
        """Take a measured `position`. Return a trial that it completes, to be judged."""
        for trial in self._measuring:
            trial.record(time, position)
        if self._measuring and time >= self._measuring[0].end:
            return self._measuring.pop(0)
        return None

    def _follow(self, time: float, playing: Playing | None) -> bool:
        """End and begin trials as the player does. Say whether the correction has a new source."""
        has_changed = not _goes_on(self._playing, playing)
        self._playing = playing
        if has_changed:
            self._end_trial(time)
        if has_changed and playing:
            self._resting = self._zero
            if playing.time <= _LATEST_START:
                self._begin_trial(time, playing)
        if not self.applies and self._resting is not self._zero:
            self._resting = self._zero
            return True
        return has_changed

    def _begin_trial(self, time: float, playing: Playing) -> None:
        self.refusal = ""
        duration = playing.motion.duration / playing.rate if playing.rate > 0 else math.inf
        if duration < _SHORTEST_MOTION:
            return
        try:
            learner = self._learner_for(playing, duration)
        except InputError as error:
            self.refusal = str(error)
            return
        start = time - playing.time / playing.rate
        self._trial = PracticeTrial(playing, start, learner, self.learns)
        self._measuring.append(self._trial)

    def _learner_for(self, playing: Playing, duration: float) -> IterativeLearner:
        """Raises InputError if this motion is to be played without corrections."""
        if duration > _LONGEST_MOTION:
            raise InputError(f"only motions of up to {_LONGEST_MOTION:g} s are practised")
        times = np.linspace(0, duration, round(duration / _SAMPLE_SECONDS) + 1)
        wanted = playing.motion.along(times * playing.rate)[0]
        if self.learns:
            return self.repertoire.find_or_add(wanted, dt=times[1])
        learner = self.repertoire.find(wanted, dt=times[1])
        if learner.is_outdated:
            raise InputError(
                "this motion's corrections make it worse, so the arm, its load or its model "
                "has changed; practise it again"
            )
        return learner

    def _end_trial(self, time: float) -> None:
        """A motion that was played to its end keeps its last correction while the arm rests."""
        trial = self._trial
        self._trial = None
        if trial is None:
            return
        if time >= trial.end - _FINISHING_TICKS * self._dt and self._table is not None:
            self._resting = self._table[-1]
        elif trial in self._measuring:
            self._measuring.remove(trial)


def _goes_on(before: Playing | None, now: Playing | None) -> bool:
    """Whether these two ticks are at rest, or of one playing of a motion at one speed."""
    if before is None or now is None:
        return before is now
    return now.motion is before.motion and now.rate == before.rate and now.time >= before.time


def _interpolated_row(table: Array, index: float) -> Array:
    """The row of `table` at an `index` that need not be whole."""
    index = min(max(index, 0.0), len(table) - 1.0)
    row = min(int(index), len(table) - 2)
    return table[row] + (index - row) * (table[row + 1] - table[row])
