"""The page's plots, which viser draws with uPlot: curves over time, or by the number of a trial."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plots.shapes import BLACK, BLUE, GREEN, ORANGE, PURPLE
from learning_control.viewer.description import Curve, Plot

_PALETTE = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "purple": PURPLE, "black": BLACK}
_DECADES = (0.001, 0.01, 0.1, 1, 10, 100, 1000)  # the ticks of a logarithmic axis, in mm
_UPLOT_LOGARITHMIC = 3  # its code for that kind of axis
_SILENCE_SECONDS = 0.5  # after which a curve ends, so that it is not taken for live
_LEAST_NUMBERS = 10  # on the x axis of a numbered plot, so that its first points are not stretched
# uPlot can miss a resize, and then shows no ticks until the range of x changes. So the end of
# that range moves between these two offsets, which cannot be seen.
_RANGE_OFFSETS = (1e-3, 1.00001e-3)


class Chart:
    """Shows one plot.

    Args:
        gui: viser's, to which it is added.
        plot: What it shows.
        height: In px.
    """

    def __init__(self, gui: Any, plot: Plot, height: int) -> None:
        self.plot = plot
        self._range_offsets = cycle(_RANGE_OFFSETS)

        series = list(map(_series, plot.curves, curve_colours(plot)))
        x_axis = {"size": 27, "gap": 2, "ticks": {"size": 4}}
        y_axis: dict[str, Any] = {"size": 46, "space": 18, "ticks": {"size": 4}}
        y_scale: dict[str, Any] = {}
        if plot.logarithmic:
            y_axis |= {"splits": _DECADES, "space": 12}
            y_scale = {"distr": _UPLOT_LOGARITHMIC, "range": (_DECADES[0], _DECADES[-1])}
        no_samples = [np.zeros((2, 0))] * len(series)
        self._handle = gui.add_uplot(
            tuple(table_over_time(no_samples, plot.seconds)),
            ({"label": "time"}, *series),
            title=f"{plot.label} by {plot.numbered or 'time (s)'}",
            scales={"x": {"time": False}, "y": y_scale},
            axes=(x_axis, y_axis),
            legend={"live": False, "show": len(series) > 1},
            cursor={"show": False},
            padding=(8, 12, 0, 0),
            height=height,
        )

    def show(self, samples: Sequence[Array]) -> None:
        """Draw `samples`: for each curve (2, n) of x and y, as `CurveFeed.samples_of` gives it."""
        if self.plot.numbered:
            table = table_by_number(samples)
        else:
            table = table_over_time(samples, self.plot.seconds)
        table[0, -1] += next(self._range_offsets)
        if self.plot.logarithmic:
            # On this axis uPlot draws NaN at the foot, but leaves infinity out.
            table[1:] = np.nan_to_num(np.clip(table[1:], _DECADES[0], _DECADES[-1]), nan=np.inf)
        self._hide_empty_curves(samples)
        self._handle.data = tuple(table)

    def _hide_empty_curves(self, samples: Sequence[Array]) -> None:
        has_samples = [curve.size > 0 for curve in samples]
        x_series, *series = self._handle.series
        shown = [{**look, "show": show} for look, show in zip(series, has_samples, strict=True)]
        if shown != series and any(has_samples):  # uPlot fails if it has nothing to show
            self._handle.series = (x_series, *shown)


def curve_colours(plot: Plot) -> list[str]:
    """The colour of each curve of `plot`, in the form "#RRGGBB"."""
    return [
        _PALETTE[curve.colour or default] for curve, default in zip(plot.curves, cycle(_PALETTE))
    ]


def table_by_number(samples: Sequence[Array]) -> Array:
    """uPlot's data for a numbered plot.

    Args:
        samples: For each curve, (2, n) of the numbers from 1 and its values.

    Returns:
        (1 + curves, columns): the numbers, and each curve at them. NaN pads it on the right.
    """
    longest = max(curve.shape[1] for curve in samples)
    columns = max(longest, _LEAST_NUMBERS) + 1  # one more, so that the last point is not cut off
    table = np.full((1 + len(samples), columns), np.nan)
    table[0] = np.arange(1, columns + 1)
    for row, (_, values) in zip(table[1:], samples, strict=True):
        row[: len(values)] = np.nan_to_num(values)
    return table


def table_over_time(samples: Sequence[Array], seconds: float) -> Array:
    """uPlot's data for a plot over time, in which all curves must share their times.

    Those are the times of the first curve that has any samples, which so keeps its peaks. Each
    curve is held until now, unless that one has gone silent.

    Args:
        samples: For each curve, (2, n) of the time before now in s and the value.
        seconds: The length of the time axis.

    Returns:
        (1 + curves, columns): times from 0 to `seconds`, and each curve at them. The plot fills
        from the left and NaN pads it, since uPlot draws nothing of a row that begins with NaN.
    """
    times = next((curve[0] for curve in samples if curve.size), np.zeros(1))
    is_live = times[-1] > -_SILENCE_SECONDS
    times = np.append(times, 0.0 if is_live else times[-1])
    rows = [np.interp(times, *curve) if curve.size else np.zeros_like(times) for curve in samples]
    table = np.nan_to_num([times - times[0], *rows], posinf=0, neginf=0)

    filled_seconds = table[0, -1]
    if filled_seconds >= seconds:
        return table
    padding = np.full((len(table), 2), np.nan)
    padding[0] = (filled_seconds, seconds)
    return np.hstack([table, padding])


def _series(curve: Curve, colour: str) -> dict[str, Any]:
    """uPlot's description of one line. Sizes are in px."""
    if curve.dotted:
        width = 0.0
    elif curve.dashed:
        width = 1.5
    else:
        width = 2.5
    return {
        "label": curve.label,
        "stroke": colour,
        "width": width,
        "dash": (6, 5) if curve.dashed else (),
        "points": {"show": curve.dotted, "size": 6, "fill": colour},
        "show": True,
    }
