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

_SAMPLE_SECONDS = 0.01
_SHORTEST_MOTION, _LONGEST_MOTION = 0.2, 120.0  # s; sampling a longer one would stall the loop
_BLEND_SECONDS = 0.04  # the time constant with which one correction gives way to the next
_LATEST_START = 0.01  # s into a motion, after which it is not begun as a trial
_NOTHING = 1e-7  # rad


class Trial:
    """One playing of a motion from the time `start`, and the positions that were measured.

    One that `learns` tries the learner's next correction, and any other replays its best.
    """

    def __init__(
        self, playing: Playing, start: float, learner: IterativeLearner, learns: bool
    ) -> None:
        self.learns = learns
        self.playing, self.start, self.learner = playing, start, learner
        self.end = start + playing.motion.duration / playing.rate
        self.times: list[float] = []
        self.positions: list[Array] = []

    @property
    def corrections(self) -> Array:
        """(samples, joints). They are replaced if the trial before this is judged meanwhile."""
        return self.learner.correction if self.learns else self.learner.best

    def judge(self) -> TrialOutcome | None:
        """Tell the learner of the error, which takes a while. A replay has no outcome."""
        learner, elapsed = self.learner, np.array(self.times) - self.start
        wanted = self.playing.motion.along(elapsed * self.playing.rate)[0]
        grid = learner.dt * np.arange(len(learner.wanted))
        errors = [np.interp(grid, elapsed, error) for error in (wanted - self.positions).T]
        if self.learns:
            return learner.learn(np.transpose(errors))
        learner.check(np.transpose(errors))
        return None


class Rehearsal:
    """Gives each tick's correction, and gathers the trials.

    Args:
        dt: The tick in s.

    Attributes:
        applies, learns: Whether corrections are used, and whether they are improved.
        refusal: Why the present motion, or else the last, got no correction; or "".
    """

    def __init__(self, repertoire: Repertoire, dt: float) -> None:
        self.repertoire, self._dt = repertoire, dt
        self.applies = self.learns = False
        self._zero = np.zeros(len(repertoire.names))
        self.reset()

    @property
    def is_idle(self) -> bool:
        """Whether it neither applies corrections nor has one left to fade out."""
        return not self.applies and self._output is self._zero

    def reset(self) -> None:
        """The arm has stopped: forget the trials under way, and drop the correction at once."""
        self._playing: Playing | None = None
        self._trial: Trial | None = None
        self._measuring: list[Trial] = []
        self._table: Array | None = None
        self._output = self._resting = self._gap = self._zero
        self.refusal = ""

    def correction(self, time: float, playing: Playing | None) -> Array:
        """What to add to the reference of `time`, at which the player is `playing` this."""
        before, self._playing = self._playing, playing if self.applies else None
        has_changed = not _goes_on(before, self._playing)
        if has_changed:
            self._end_trial(time)
            self._resting = self._zero if self._playing else self._resting
            if self._playing and self._playing.time <= _LATEST_START:
                self._begin_trial(time, self._playing)
        if not self.applies and self._resting is not self._zero:
            self._resting, has_changed = self._zero, True

        table, target = None, self._resting
        if trial := self._trial:
            table = trial.corrections
            target = _at(table, (time - trial.start) / trial.learner.dt)
        if has_changed or table is not self._table:
            self._table, self._gap = table, self._output - target
        self._gap = self._gap * math.exp(-self._dt / _BLEND_SECONDS)
        self._output = target + self._gap
        if target is self._zero and np.abs(self._gap).max() < _NOTHING:
            self._output = self._zero
        return self._output

    def observe(self, time: float, position: Array) -> Trial | None:
        """Take a measured `position`. Return a trial that it completes, to be judged."""
        for trial in self._measuring:
            if time >= trial.start and (not trial.times or time > trial.times[-1]):
                trial.times.append(time)
                trial.positions.append(position)
        if self._measuring and time >= self._measuring[0].end:
            return self._measuring.pop(0)
        return None

    def _begin_trial(self, time: float, playing: Playing) -> None:
        duration, self.refusal = playing.motion.duration / max(playing.rate, 1e-9), ""
        if duration < _SHORTEST_MOTION:
            return
        try:
            if duration > _LONGEST_MOTION:
                raise InputError(f"only motions of up to {_LONGEST_MOTION:g} s are practised")
            times = np.linspace(0, duration, round(duration / _SAMPLE_SECONDS) + 1)
            wanted = playing.motion.along(times * playing.rate)[0]
            find = self.repertoire.find_or_add if self.learns else self.repertoire.find
            learner = find(wanted, times[1])
            if learner.is_outdated and not self.learns:
                raise InputError(
                    "this motion's corrections make it worse, so the arm, its load or its model "
                    "has changed; practise it again"
                )
        except InputError as error:
            self.refusal = str(error)
            return
        self._trial = Trial(playing, time - playing.time / playing.rate, learner, self.learns)
        self._measuring.append(self._trial)

    def _end_trial(self, time: float) -> None:
        """A motion that was played to its end keeps its last correction while the arm rests."""
        trial, self._trial = self._trial, None
        if trial is None:
            return
        # The player finishes two ticks ahead of its reference.
        if time >= trial.end - 3.5 * self._dt and self._table is not None:
            self._resting = self._table[-1]
        elif trial in self._measuring:
            self._measuring.remove(trial)


def _goes_on(before: Playing | None, now: Playing | None) -> bool:
    """Whether these two ticks are at rest, or of one playing of a motion at one speed."""
    if before is None or now is None:
        return before is now
    return now.motion is before.motion and now.rate == before.rate and now.time >= before.time


def _at(table: Array, place: float) -> Array:
    """The row of `table` at a `place` that need not be whole."""
    place = min(max(place, 0.0), len(table) - 1.0)
    row = min(int(place), len(table) - 2)
    return table[row] + (place - row) * (table[row + 1] - table[row])
