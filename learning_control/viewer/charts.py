"""Curves over the last few seconds, or by the number of a trial."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plots.shapes import BLACK, BLUE, GREEN, ORANGE, PURPLE
from learning_control.viewer.description import Plot

_PALETTE = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "purple": PURPLE, "black": BLACK}
_DECADES = (0.001, 0.01, 0.1, 1, 10, 100, 1000)
_LOGARITHMIC = {"distr": 3, "range": (_DECADES[0], _DECADES[-1])}  # 3 is uPlot's code
_SILENCE_SECONDS = 0.5  # after which a curve ends, so that it is not taken for live


class Chart:
    def __init__(self, gui: Any, plot: Plot, height: int) -> None:
        self.plot, self._nudges = plot, cycle((1e-3, 1.00001e-3))
        series = [
            {
                "label": curve.label,
                "stroke": colour,
                "width": 0 if curve.dotted else 1.5 if curve.dashed else 2.5,
                "dash": (6, 5) if curve.dashed else (),
                "points": {"show": curve.dotted, "size": 6, "fill": colour},
                "show": True,
            }
            for curve, colour in zip(plot.curves, curve_colours(plot), strict=True)
        ]
        ticks = {"splits": _DECADES, "space": 12} if plot.logarithmic else {}
        self._handle = gui.add_uplot(
            tuple(align([np.zeros((2, 0))] * len(series), plot.seconds)),
            ({"label": "time"}, *series),
            title=f"{plot.label} by {plot.numbered or 'time (s)'}",
            scales={
                "x": {"time": False},
                "y": _LOGARITHMIC if plot.logarithmic else {},
            },
            axes=(
                {"size": 27, "gap": 2, "ticks": {"size": 4}},
                {"size": 46, "space": 18, "ticks": {"size": 4}, **ticks},
            ),
            legend={"live": False, "show": len(series) > 1},
            cursor={"show": False},
            padding=(8, 12, 0, 0),
            height=height,
        )

    def show(self, samples: Sequence[Array]) -> None:
        """`samples` holds (time before now or number, value) as (2, n) for each curve."""
        table = tabulate(samples) if self.plot.numbered else align(samples, self.plot.seconds)
        # uPlot can miss a resize, and then shows no ticks until the range changes.
        table[0, -1] += next(self._nudges)
        if self.plot.logarithmic:
            # On this axis uPlot draws NaN at the foot, but leaves infinity out.
            table[1:] = np.nan_to_num(np.clip(table[1:], _DECADES[0], _DECADES[-1]), nan=np.inf)
        time_axis, *series = self._handle.series
        shown = [{**old, "show": bool(new.size)} for old, new in zip(series, samples, strict=True)]
        if shown != series and any(curve.size for curve in samples):  # uPlot fails with none
            self._handle.series = (time_axis, *shown)
        self._handle.data = tuple(table)


def curve_colours(plot: Plot) -> list[str]:
    pairs = zip(plot.curves, cycle(_PALETTE))
    return [_PALETTE[curve.colour or default] for curve, default in pairs]


def tabulate(samples: Sequence[Array]) -> Array:
    """(1 + curves, n): the numbers from 1, and each curve at them. NaN pads it to ten."""
    numbers = np.arange(1.0, max(10, *(curve.shape[1] for curve in samples)) + 2)
    table = np.vstack([numbers, np.full((len(samples), len(numbers)), np.nan)])
    for row, (_, values) in zip(table[1:], samples, strict=True):
        row[: len(values)] = np.nan_to_num(values)
    return table


def align(samples: Sequence[Array], seconds: float) -> Array:
    """(1 + curves, n): times from 0 to `seconds`, filled from the left, and each curve at them.

    The times are those of the first curve that has any, which so keeps its peaks. A curve is held
    until now, unless it has gone silent, and is NaN after that. No row may begin with NaN, or
    uPlot would draw nothing.
    """
    times = next((curve[0] for curve in samples if curve.size), np.zeros(1))
    times = np.append(times, 0.0 if times[-1] > -_SILENCE_SECONDS else times[-1])
    rows = [np.interp(times, *curve) if curve.size else 0 * times for curve in samples]
    table = np.nan_to_num([times - times[0], *rows], posinf=0, neginf=0)
    if (now := table[0, -1]) >= seconds:
        return table
    to_come = np.full((len(table), 2), np.nan)
    to_come[0] = now, seconds
    return np.hstack([table, to_come])
