"""The figures of `compare`."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plots.shapes import BLUE, GREY
from learning_control.plots.style import COLOURS, PHONE_WIDTH, add_legend, new_figure

_LEAST_ERROR = 0.01  # mm; an exact model has none, which a logarithmic axis cannot show
_LINE_STYLES = ("-", "--", ":")  # the next is taken when the colours have run out


def errors_and_times(
    names: Sequence[str], tip_errors: Array, query_us: Array, budget_us: float
) -> Figure:
    """Bars of each learner's or law's error, beside bars of its time.

    Args:
        names: One for each bar.
        tip_errors: (names,) in mm.
        query_us: (names,): the time of one query in µs, or NaN.
        budget_us: The time beyond which a learner runs off the loop. It is drawn as a line.
    """
    size = (PHONE_WIDTH, 1.4 + 0.35 * len(names))
    figure, (errors, times) = new_figure("Accuracy and its price", 1, 2, size, sharey=True)
    rows = np.arange(len(names))
    errors.barh(rows, np.maximum(tip_errors, _LEAST_ERROR), color=BLUE, log=True)
    errors.set_xlabel("Tip error, mm RMS")
    errors.set_yticks(rows, names, parse_math=False)
    errors.invert_yaxis()
    times.barh(rows, query_us, color=BLUE, log=True)
    times.set_xlabel("One query or command, µs")
    times.axvline(budget_us, color=GREY, linestyle="--")
    times.set_xlim(1.0, 2 * np.nanmax([budget_us, *query_us]))
    return figure


def errors_over_time(time: Array, tip_errors: Mapping[str, Array]) -> Figure:
    """A line for each of `tip_errors`, which are (samples,) in mm at `time` (samples,) in s."""
    figure, axes = new_figure("The tip's error along the motion", size=(PHONE_WIDTH, 5.5))
    for index, (name, errors) in enumerate(tip_errors.items()):
        style = _LINE_STYLES[index // len(COLOURS) % len(_LINE_STYLES)]
        axes.semilogy(time, np.maximum(errors, _LEAST_ERROR), style, label=name)
    axes.set(xlabel="Time, s", ylabel="mm")
    return add_legend(figure, columns=3)
