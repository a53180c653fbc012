"""Any search by evaluation: its parameters as a colour map, and its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from learning_control.arrays import Array
from learning_control.plots.shapes import BLUE, ORANGE, VERMILION
from learning_control.plots.style import new_figure
from learning_control.terminal import printable
from learning_control.tuning.history import History

_WIDE_GAP = 1e4  # between one cost and the next, beyond which they are taken for penalties
_WIDE_SPAN = 100.0  # largest over smallest magnitude, beyond which a linear axis hides the best


def history_figure(title: str, history: History) -> Figure:
    heights = 0.8 + 0.42 * len(history.bounds), 3.2  # inches
    figure, (parameters, values) = new_figure(
        title, rows=2, size=(9, sum(heights) + 1), sharex=True, height_ratios=heights
    )
    draw_parameters(parameters, history, {})
    shown = draw_values(values, history, "Cost" if history.minimise else "Value")
    _fit_scale(values, shown)
    values.set_xlabel("Evaluation")
    return figure


def draw_parameters(axes: Axes, history: History, titles: Mapping[str, str]) -> None:
    """A row for each parameter, under its title if it has one."""
    parameters = history.space.parameters
    places = [
        [parameter.place(evaluation.point[name]) for evaluation in history.evaluations]
        for name, parameter in parameters.items()
    ]
    labels = [
        f"{printable(titles.get(name, name)):.30}\n{printable(str(parameter)):.30}"
        for name, parameter in parameters.items()
    ]
    columns, rows = np.arange(len(places[0])) + 1, np.arange(len(labels))
    mesh = axes.pcolormesh(
        np.append(columns, len(columns) + 1) - 0.5,
        np.append(rows, len(rows)) - 0.5,
        places,
        cmap="cividis",
        vmin=0,
        vmax=1,
    )
    axes.set_yticks(rows, labels, parse_math=False)
    axes.invert_yaxis()
    axes.grid(False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    bar = axes.figure.colorbar(mesh, ax=axes, label="Place in its range", pad=0.02)
    bar.set_ticks([0, 1], labels=["low", "high"])


def draw_values(axes: Axes, history: History, label: str) -> Array:
    """Return the values that lie within the axes. Failures and penalties are marked at an edge."""
    values = np.array([evaluation.value for evaluation in history.evaluations], dtype=float)
    numbers, failed = np.arange(len(values)) + 1, np.isnan(values)
    is_far = _is_off_scale(values if history.minimise else -values)
    values[is_far] = np.nan
    broke = np.array([evaluation.broke_constraint for evaluation in history.evaluations])
    kept = np.where(broke, np.nan, values)
    record = (np.fmin if history.minimise else np.fmax).accumulate(kept)
    axes.step(numbers, record, where="post", color=ORANGE, lw=2, label="best so far")
    axes.plot(numbers, kept, "o", color=BLUE, ms=3.5, label="evaluation")
    if broke.any():
        look: dict[str, Any] = {"color": VERMILION, "mfc": "none", "ms": 4}
        axes.plot(numbers[broke], values[broke], "o", label="broke the constraint", **look)
    height, arrow = (0.97, "^") if history.minimise else (0.03, "v")
    for name, chosen, marker in (("failed", failed, "x"), ("off the scale", is_far, arrow)):
        if chosen.any():
            edge: dict[str, Any] = {"color": VERMILION, "transform": axes.get_xaxis_transform()}
            axes.plot(numbers[chosen], np.full(chosen.sum(), height), marker, label=name, **edge)
    axes.set_ylabel(label)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    return values[np.isfinite(values)]


def _is_off_scale(costs: Array) -> Array:
    """Whether each cost lies beyond a wide gap in magnitude, above the better half of them."""
    known = np.unique(costs[np.isfinite(costs)])
    for index in range(max(len(known) // 2, 2), len(known)):
        if known[index] / _WIDE_GAP > np.abs(known[:index]).max():
            return costs >= known[index]
    return np.zeros(len(costs), dtype=bool)


def _fit_scale(axes: Axes, known: Array) -> None:
    """Show values of many orders of magnitude by their logarithm."""
    sizes = np.abs(known[known != 0])
    if not len(sizes) or sizes.max() / _WIDE_SPAN <= sizes.min():
        return
    if known.min() > 0:
        axes.set_yscale("log")
    elif sizes.max() / _WIDE_SPAN > (small := np.quantile(sizes, 0.25)):
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(small)))
        axes.locator_params("y", numticks=9)
