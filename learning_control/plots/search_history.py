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
    """The plots of `draw_parameters` and `draw_values` for `history`, one above the other."""
    heights = (0.8 + 0.42 * len(history.bounds), 3.2)  # inches, with a row for each parameter
    figure, (parameters, values) = new_figure(
        title, rows=2, size=(9, sum(heights) + 1), sharex=True, height_ratios=heights
    )
    draw_parameters(parameters, history, {})
    shown = draw_values(values, history, "Cost" if history.minimise else "Value")
    _fit_scale(values, shown)
    values.set_xlabel("Evaluation")
    return figure


def draw_parameters(axes: Axes, history: History, titles: Mapping[str, str]) -> None:
    """Colour each evaluation by its place in each parameter's range. `titles` replace names."""
    parameters = history.space.parameters
    places = [
        [parameter.place(evaluation.point[name]) for evaluation in history.evaluations]
        for name, parameter in parameters.items()
    ]
    labels = [
        f"{printable(titles.get(name, name)):.30}\n{printable(str(parameter)):.30}"
        for name, parameter in parameters.items()
    ]
    row_edges = np.arange(len(labels) + 1) - 0.5
    column_edges = np.arange(len(history.evaluations) + 1) + 0.5  # evaluations count from 1
    mesh = axes.pcolormesh(column_edges, row_edges, places, cmap="cividis", vmin=0, vmax=1)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.invert_yaxis()
    axes.grid(False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    bar = axes.figure.colorbar(mesh, ax=axes, label="Place in its range", pad=0.02)
    bar.set_ticks([0, 1], labels=["low", "high"])


def draw_values(axes: Axes, history: History, label: str) -> Array:
    """Draw each evaluation's value, and the best so far. Failures and penalties go at an edge.

    Args:
        axes: Where to draw.
        history: The search.
        label: That of the y axis.

    Returns:
        The values that were drawn to scale.
    """
    values = np.array([evaluation.value for evaluation in history.evaluations], dtype=float)
    numbers = np.arange(1, len(values) + 1)
    failed = np.isnan(values)
    is_far = _is_off_scale(values if history.minimise else -values)
    values[is_far] = np.nan
    broke = np.array([evaluation.broke_constraint for evaluation in history.evaluations])
    kept = np.where(broke, np.nan, values)
    better = np.fmin if history.minimise else np.fmax  # these pass over NaN
    axes.step(
        numbers, better.accumulate(kept), where="post", color=ORANGE, lw=2, label="best so far"
    )
    axes.plot(numbers, kept, "o", color=BLUE, ms=3.5, label="evaluation")
    if broke.any():
        look: dict[str, Any] = {"color": VERMILION, "mfc": "none", "ms": 4}
        axes.plot(numbers[broke], values[broke], "o", label="broke the constraint", **look)
    # The worse edge, as a share of the axes' height.
    height = 0.97 if history.minimise else 0.03
    arrow = "^" if history.minimise else "v"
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
        return
    # With both signs, the axis is linear round zero, for the smallest quarter of the values.
    small = np.quantile(sizes, 0.25)
    if sizes.max() / _WIDE_SPAN > small:
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(small)))
        axes.locator_params("y", numticks=9)
