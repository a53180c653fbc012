"""Figures of the placing experiment."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator

from learning_control.arrays import Array
from learning_control.plots.animation import animate
from learning_control.plots.primitive_scenes import caption_shape, table_shapes
from learning_control.plots.shapes import BLUE, GREY, ORANGE, VERMILION, Shape
from learning_control.plots.style import draw_shapes, new_figure
from learning_control.primitives.practice import Outcome


def force_over_time(trials: Mapping[int, Outcome], wanted: Array, height: float) -> Figure:
    """`trials` by their number; `wanted` is the force at the last one's times."""
    figure, (heights, forces) = new_figure("The first trials", 2, 1, (8, 6), sharex=True)
    for (number, trial), style in zip(trials.items(), ("-", "-", "--"), strict=False):
        heights.plot(trial.time, 100 * trial.position[:, 1], style, label=f"trial {number}")
        forces.plot(trial.time, trial.force, style)
    heights.axhline(100 * height, color=GREY, ls=":", label="table, and wanted force")
    forces.plot(trial.time, wanted, ":", color=GREY)
    heights.set(ylabel="height of the glass (cm)")
    heights.legend()
    forces.set_yscale("symlog", linthresh=2)
    forces.set_yticks([0, 1, 2, 5, 10, 20, 50, 100, 200, 500][: 8 + 2 * (forces.dataLim.y1 > 100)])
    forces.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    forces.set(xlabel="time (s)", ylabel="force (N), logarithmic above 2", ylim=(-0.1, None))
    return figure


def force_by_trial(peaks: Array, finals: Array, wanted: float) -> Figure:
    figure, plot = new_figure("Force by trial", size=(8, 4.5))
    numbers = np.arange(1, len(peaks) + 1)
    plot.plot(numbers, peaks, "o-", color=VERMILION, label="peak")
    plot.plot(numbers, finals, "s--", color=BLUE, ms=4, label="at the end")
    plot.xaxis.set_major_locator(MaxNLocator(integer=True))
    _force_axis(plot, "trial", "force (N)", wanted)
    return figure


def force_by_height(
    heights: Array, peaks: Mapping[str, Array], learned: Array, wanted: float
) -> Figure:
    """`peaks` holds three series over `heights`: unadapted, the nearest term, the GP's term."""
    figure, plot = new_figure("The first try at a new height", size=(8, 4.5))
    looks = (("^", VERMILION), ("s", ORANGE), ("o", BLUE))
    for (label, values), (marker, colour) in zip(peaks.items(), looks, strict=True):
        plot.plot(100 * heights, values, marker, color=colour, ms=4, label=label)
    for index, height in enumerate(learned):
        plot.axvline(100 * height, color=GREY, lw=1, label=None if index else "learned here")
    _force_axis(plot, "table above the shown one (cm)", "peak force (N)", wanted)
    return figure


def trials_gif(trials: Sequence[Outcome], height: float, fps: float = 20) -> bytes:
    figure, plot = new_figure("Placing a glass", size=(5.5, 4.2))
    plot.set(xlim=(-0.08, 0.75), ylim=(-0.12, 0.48), aspect="equal", xlabel="x (m)", ylabel="z (m)")
    frames = [
        (number, row)
        for number, trial in enumerate(trials)
        for row in range(0, len(trial.time), round(1 / (fps * trial.time[0])))
    ]

    def scene(number: int, row: int) -> list[Shape]:
        glass, force = trials[number].position[row], trials[number].force[row]
        return [*table_shapes(glass, height, force), caption_shape(f"Trial {number + 1}")]

    return animate(figure, lambda frame: draw_shapes(plot, scene(*frames[frame])), len(frames), fps)


def _force_axis(plot: Axes, xlabel: str, ylabel: str, wanted: float) -> None:
    plot.axhline(wanted, color=GREY, ls=":", label="wanted")
    plot.set(xlabel=xlabel, ylabel=ylabel, yscale="log")
    top = max(plot.get_ylim()[1], 3 * wanted)
    plot.set_ylim(top=top)
    plot.set_yticks([tick for tick in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if tick < top])
    plot.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    plot.minorticks_off()
    plot.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
