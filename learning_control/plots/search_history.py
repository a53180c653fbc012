"""Any search by evaluation: its parameters as a colour map, and its values."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from learning_control.plots.shapes import BLUE, ORANGE, VERMILION
from learning_control.plots.style import new_figure
from learning_control.terminal import printable
from learning_control.tuning.history import History


def history_figure(title: str, history: History) -> Figure:
    height = 4.5 + 0.4 * len(history.bounds)
    figure, (parameters, values) = new_figure(title, rows=2, size=(9, height), sharex=True)
    draw_parameters(parameters, history, {})
    draw_values(values, history, "Value")
    values.set_xlabel("Evaluation")
    return figure


def draw_parameters(axes: Axes, history: History, titles: Mapping[str, str]) -> None:
    """A row for each parameter, under its title if it has one."""
    unit = history.space.to_unit([evaluation.point for evaluation in history.evaluations])
    labels = [
        f"{printable(titles.get(name, name)):.30}\n{low:g} to {high:g}{', log' * len(scale)}"
        for name, (low, high, *scale) in history.bounds.items()
    ]
    columns, rows = np.arange(len(unit)) + 1, np.arange(len(labels))
    mesh = axes.pcolormesh(
        np.append(columns, len(unit) + 1) - 0.5,
        np.append(rows, len(rows)) - 0.5,
        unit.T,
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


def draw_values(axes: Axes, history: History, label: str) -> None:
    values = np.array([evaluation.value for evaluation in history.evaluations], dtype=float)
    numbers, failed = np.arange(len(values)) + 1, np.isnan(values)
    record = (np.fmin if history.minimise else np.fmax).accumulate(values)
    axes.step(numbers, record, where="post", color=ORANGE, lw=2, label="best so far")
    axes.plot(numbers, values, "o", color=BLUE, ms=3.5, label="evaluation")
    if failed.any():
        floor = axes.get_xaxis_transform()
        axes.plot(
            numbers[failed],
            0.03 * failed[failed],
            "x",
            c=VERMILION,
            transform=floor,
            label="failed",
        )
    axes.set_ylabel(label)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
