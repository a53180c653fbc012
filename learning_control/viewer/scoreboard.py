"""A demo's main figure from before the last changes, to stand beside the present one."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from learning_control.viewer.description import Figures, Score
from learning_control.viewer.html_texts import rounded

_MOST_CELLS = 3  # as many as fit side by side
_MOST_NAMED_SETTINGS = 3  # as many as fit in one cell's label


class _TimedFigure(NamedTuple):
    time: float
    value: float


@dataclass
class _Period:
    """A stretch of time in which the settings stayed the same."""

    settings: Mapping[str, Any]
    began: float
    readings: deque[_TimedFigure] = field(default_factory=deque)


class Scoreboard:
    """Keeps one value of `score` for each of the last few settings.

    Settings that change again before they have a value, as under a moving slider, leave no trace.
    """

    def __init__(self, score: Score) -> None:
        self.score = score
        self._periods: deque[_Period] = deque()
        self._is_measuring = False

    def update(self, now: float, parameters: Mapping[str, Any], figures: Figures) -> None:
        """Take what the nodes report.

        Args:
            now: The time in s on the nodes' clock.
            parameters: The values of their live parameters, by name.
            figures: What they report on /diagnostics.
        """
        score = self.score
        settings = {name: value for name, value in parameters.items() if name not in score.ignores}
        settings |= {name: figures[name] for name in score.conditions if name in figures}
        period = self._period_with(settings, now)

        self._is_measuring = score.figure in figures and score.is_meaningful(figures)
        if not self._is_measuring:
            period.began = now
        elif now >= period.began + score.settling:
            period.readings.append(_TimedFigure(now, float(figures[score.figure])))
            while period.readings[0].time < now - score.seconds:
                period.readings.popleft()

    def cells(self) -> list[tuple[str, str]]:
        """For each period, oldest first: its score, and a label with the settings that differ."""
        periods = [period for period in self._periods if period.readings or self._is_measuring]
        if not periods:
            return []
        differing = _differing_settings(periods)
        cells = []
        for period in periods:
            if period is not periods[-1]:
                when = "before"
            elif self._is_measuring:
                when = "now"
            else:
                when = "last"
            cells.append((self._score_text(period), f"{when}: {_label(period, differing)}"))
        return cells

    def _period_with(self, settings: Mapping[str, Any], now: float) -> _Period:
        """The present period, which is a new one if the settings have changed."""
        periods = self._periods
        if periods and periods[-1].settings == settings:
            return periods[-1]
        if periods and not periods[-1].readings:
            periods.pop()
        if periods and periods[-1].settings == settings:
            periods[-1].began = now  # it goes on after a brief change, once that has settled
            return periods[-1]
        periods.append(_Period(settings, began=now))
        if len(periods) > _MOST_CELLS:
            periods.popleft()
        return periods[-1]

    def _score_text(self, period: _Period) -> str:
        if not period.readings:
            return "…"
        mean_square = sum(reading.value**2 for reading in period.readings) / len(period.readings)
        return f"{rounded(math.sqrt(mean_square))} {self.score.unit}"


def _differing_settings(periods: list[_Period]) -> list[str]:
    """The names of those settings that all `periods` have, but not with the same value."""
    return [
        name
        for name, value in periods[-1].settings.items()
        if all(name in period.settings for period in periods)
        and any(period.settings[name] != value for period in periods)
    ]


def _label(period: _Period, names: list[str]) -> str:
    parts = [
        f"{name.replace('_', ' ')} {_setting_text(period.settings[name])}"
        for name in names[:_MOST_NAMED_SETTINGS]
    ]
    if len(names) > _MOST_NAMED_SETTINGS:
        parts.append("…")
    return ", ".join(parts) or "as launched"


def _setting_text(value: Any) -> str:
    switches = {"True": "on", "False": "off"}  # a figure is text, and a parameter is a bool
    if str(value) in switches:
        return switches[str(value)]
    if isinstance(value, list):
        return " ".join(map(rounded, value))
    return rounded(value).rpartition("/")[2]  # of a file's path, only the name
