"""A model's torques beside those of a log."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learning_control.dynamics.evaluation import Evaluation
from learning_control.plots.shapes import BLACK, BLUE, ORANGE, SKY
from learning_control.plots.style import new_figure
from learning_control.terminal import printable

_MOST_POINTS = 3000


def torques(evaluation: Evaluation) -> Figure:
    """Measured and predicted torque over time, with the ±2σ band."""
    figure, panels = _panels("Predicted and measured torque", evaluation)
    rows = _drawn_rows(evaluation)
    time, band = evaluation.time[rows], 2.0 * np.sqrt(evaluation.variance[rows])
    for joint, axes in panels:
        mean, width = evaluation.predicted[rows, joint], band[:, joint]
        axes.fill_between(time, mean - width, mean + width, color=SKY, alpha=0.4, lw=0, label="±2σ")
        axes.plot(time, evaluation.measured[rows, joint], color=ORANGE, lw=1.0, label="measured")
        axes.plot(time, mean, color=BLUE, lw=1.0, label="predicted")
        axes.set(xlabel="time (s)" if evaluation.is_timed else "row", ylabel="torque (N m)")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def errors(evaluation: Evaluation) -> Figure:
    """Measured minus predicted torque against velocity, where missed friction stands out."""
    figure, panels = _panels("Measured minus predicted torque", evaluation)
    rows = _drawn_rows(evaluation)
    missed = (evaluation.measured - evaluation.predicted)[rows]
    for joint, axes in panels:
        axes.axhline(0.0, color=BLACK, lw=0.8)
        axes.plot(evaluation.velocity[rows, joint], missed[:, joint], ".", ms=3, alpha=0.4)
        axes.set(xlabel="velocity (rad/s)", ylabel="error (N m)")
    return figure


def _panels(title: str, evaluation: Evaluation) -> tuple[Figure, Iterator[tuple[int, Axes]]]:
    joints, scores = len(evaluation.names), evaluation.scores
    columns = 1 if joints <= 3 else 2 if joints <= 12 else 4
    rows = math.ceil(joints / columns)
    figure, _ = new_figure(title, rows, columns, (3 + 5 * columns, 1.2 + 2.2 * rows))
    for unused in figure.axes[joints:]:
        unused.remove()
    for axes, name, error, coverage in zip(figure.axes, evaluation.names, *scores[:2], strict=True):
        text = f"{printable(name)[:40]}: {error:.3g} N m RMS error, {coverage:.0%} within ±2σ"
        axes.set_title(text, size="medium", parse_math=False)
    return figure, enumerate(figure.axes)


def _drawn_rows(evaluation: Evaluation) -> slice:
    return slice(None, None, math.ceil(len(evaluation.time) / _MOST_POINTS))
