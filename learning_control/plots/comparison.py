"""The figures of `compare`."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plots.shapes import BLUE, GREY
from learning_control.plots.style import COLOURS, new_figure

_LOOP_BUDGET = 400.0  # µs: the share of a tick at 1 kHz that a learner may take
_LEAST_ERROR = 0.01  # mm; an exact model has none, which a logarithmic axis cannot show


def errors_and_times(names: Sequence[str], tip_errors: Array, query_us: Array) -> Figure:
    """Bars of the tip's error in mm and of the time of a query, which may be NaN."""
    size = (8, 1.4 + 0.35 * len(names))
    figure, (left, right) = new_figure("Accuracy and its price", 1, 2, size, sharey=True)
    places = np.arange(len(names))
    for axes, values, label in (
        (left, np.maximum(tip_errors, _LEAST_ERROR), "Tip error, mm RMS"),
        (right, query_us, "One query or command, µs"),
    ):
        axes.barh(places, values, color=BLUE, log=True)
        axes.set_xlabel(label)
    right.set_xlim(left=1.0)
    right.axvline(_LOOP_BUDGET, color=GREY, linestyle="--")
    left.set_yticks(places, names, parse_math=False)
    left.invert_yaxis()
    return figure


def errors_over_time(time: Array, tip_errors: Mapping[str, Array]) -> Figure:
    """A line for each of `tip_errors`, which are (samples,) in mm at `time` in s."""
    figure, axes = new_figure("The tip's error along the motion")
    for index, (name, errors) in enumerate(tip_errors.items()):
        style = ("-", "--", ":")[index // len(COLOURS) % 3]
        axes.semilogy(time, np.maximum(errors, _LEAST_ERROR), style, label=name)
    axes.set(xlabel="Time, s", ylabel="mm")
    figure.legend(loc="outside right center")
    return figure
