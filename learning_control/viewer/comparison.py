"""A demo's main figure from before each change, to stand beside the present one."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from learning_control.viewer.description import Score
from learning_control.viewer.notes import rounded

_SHOWN = 3  # as many as fit side by side
_MOST_NAMED = 3  # settings in one label


@dataclass
class _Trial:
    """A stretch of time with the same settings. `samples` holds (time, figure)."""

    settings: Mapping[str, Any]
    began: float
    samples: deque[tuple[float, float]] = field(default_factory=deque)


class Comparison:
    """Settings that change again before they have a figure, as under a slider, leave no trace."""

    def __init__(self, score: Score) -> None:
        self._score = score
        self._trials: deque[_Trial] = deque()
        self._is_measuring = False

    def note(self, now: float, settings: Mapping[str, Any], figures: Mapping[str, str]) -> None:
        """Take the nodes' live `settings` and their `figures`, at `now` in s."""
        score, trials = self._score, self._trials
        settings = {name: value for name, value in settings.items() if name not in score.ignores}
        settings |= {name: figures[name] for name in score.conditions if name in figures}
        if not trials or trials[-1].settings != settings:
            while trials and (not trials[-1].samples or trials[-1].settings == settings):
                trials.pop()
            trials.append(_Trial(settings, now))
        trial = trials[-1]
        self._is_measuring = score.figure in figures and score.counts(figures)
        if not self._is_measuring:
            trial.began = now
        elif now >= trial.began + score.settling:
            trial.samples.append((now, float(figures[score.figure])))
            while trial.samples[0][0] < now - score.seconds:
                trial.samples.popleft()
        while len(trials) > _SHOWN:
            trials.popleft()

    def cells(self) -> list[tuple[str, str]]:
        """Each trial's figure, and its values of the settings in which the trials differ."""
        trials = [trial for trial in self._trials if trial.samples or self._is_measuring]
        if not trials:
            return []
        shared = [name for name in trials[-1].settings if all(name in t.settings for t in trials)]
        differing = [
            name
            for name in shared
            if any(trial.settings[name] != trials[-1].settings[name] for trial in trials)
        ]
        times = ["before"] * (len(trials) - 1) + ["now" if self._is_measuring else "last"]
        return [
            (self._figure(trial), self._label(when, trial, differing))
            for when, trial in zip(times, trials, strict=True)
        ]

    def _figure(self, trial: _Trial) -> str:
        if not trial.samples:
            return "…"
        mean_square = sum(value**2 for _, value in trial.samples) / len(trial.samples)
        return f"{rounded(math.sqrt(mean_square))} {self._score.unit}"

    def _label(self, when: str, trial: _Trial, names: list[str]) -> str:
        parts = [f"{name.replace('_', ' ')} {_written(trial.settings[name])}" for name in names]
        rest = ", …" if len(parts) > _MOST_NAMED else ""
        return f"{when}: {', '.join(parts[:_MOST_NAMED]) or 'as launched'}{rest}"


def _written(value: Any) -> str:
    if str(value) in ("True", "False"):
        return "on" if str(value) == "True" else "off"
    if isinstance(value, list):
        return " ".join(map(rounded, value))
    return rounded(value).rpartition("/")[2]  # of a file, the name
