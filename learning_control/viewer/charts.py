"""Curves over the last few seconds."""

import time
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.nodes.demos.description import Plot
from learning_control.plots.shapes import BLACK, BLUE, GREEN, ORANGE, PURPLE

_PALETTE = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "purple": PURPLE, "black": BLACK}
_DECADES = (0.01, 0.1, 1, 10, 100, 1000)
_LOGARITHMIC = {"distr": 3, "range": (_DECADES[0], _DECADES[-1])}  # 3 is uPlot's code
_LONGEST_HOLD = 0.3  # s for which a silent curve keeps its value


class Chart:
    def __init__(self, gui: Any, plot: Plot, height: int) -> None:
        self.plot, self._began = plot, time.monotonic()
        series = [
            {
                "label": curve.label,
                "stroke": colour,
                "width": 1.5 if curve.dashed else 2.5,
                "dash": (6, 5) if curve.dashed else (),
                "points": {"show": False},
            }
            for curve, colour in zip(plot.curves, curve_colours(plot), strict=True)
        ]
        ticks = {"splits": _DECADES, "space": 12} if plot.logarithmic else {}
        self._handle = gui.add_uplot(
            tuple(align([np.zeros((2, 0))] * len(series), plot.seconds)),
            ({"label": "time"}, *series),
            title=f"{plot.label} over time (s)",
            scales={
                "x": {"time": False},
                "y": _LOGARITHMIC if plot.logarithmic else {},
            },
            axes=(
                {"size": 22, "gap": 2, "ticks": {"size": 4}},
                {"size": 46, "space": 18, "ticks": {"size": 4}, **ticks},
            ),
            legend={"live": False, "show": len(series) > 1},
            cursor={"show": False},
            padding=(8, 12, 0, 0),
            height=height,
        )

    def show(self, samples: Sequence[Array]) -> None:
        """`samples` holds (time before now, value) as (2, n) for each curve."""
        table = align(samples, self.plot.seconds)
        table[0] += time.monotonic() - self._began
        if self.plot.logarithmic:
            table[1:] = np.clip(table[1:], _DECADES[0], _DECADES[-1])
        self._handle.data = tuple(table)


def curve_colours(plot: Plot) -> list[str]:
    pairs = zip(plot.curves, cycle(_PALETTE))
    return [_PALETTE[curve.colour or default] for curve, default in pairs]


def align(samples: Sequence[Array], seconds: float) -> Array:
    """(1 + curves, n): times, and each curve at them; NaN where it has no samples.

    Between -`seconds` and 0, the times are those of the first curve that has any, which so keeps
    its peaks.
    """
    times = np.array([-seconds, 0.0])
    if (first := next((curve[0] for curve in samples if curve.size), None)) is not None:
        # A logarithmic axis draws NaN at its foot: these keep a slope from leading there.
        edges = np.clip([first[0] - 1e-3, first[-1] + _LONGEST_HOLD], *times)
        times = np.unique(np.concatenate([times, edges, first]))
    table = np.full((1 + len(samples), len(times)), np.nan)
    table[0] = times
    for row, (own, values) in zip(table[1:], samples, strict=True):
        if own.size:
            near = (times >= own[0]) & (times < own[-1] + _LONGEST_HOLD)
            row[near] = np.interp(times[near], own, values)
    return table
