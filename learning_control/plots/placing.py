"""Figures of the placing experiment."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator

from learning_control.arrays import Array
from learning_control.plots.animation import animate
from learning_control.plots.primitive_scenes import caption_shape, table_shapes
from learning_control.plots.shapes import BLUE, GREY, ORANGE, VERMILION
from learning_control.plots.style import PHONE_WIDTH, add_legend, draw_shapes, new_figure
from learning_control.primitives import SimulatedTrial

_FPS = 20
_FORCE_TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)  # N
_LINEAR_FORCE = 2  # N, below which a logarithmic axis is linear, so that it can show zero


def force_over_time(trials: Mapping[int, SimulatedTrial], wanted: Array, height: float) -> Figure:
    """The glass's height and the force on it, in up to three trials.

    Args:
        trials: By their numbers.
        wanted: The force in N at each of the last trial's times.
        height: The table's, in m.
    """
    figure, (heights, forces) = new_figure(
        "The first trials", 2, 1, (PHONE_WIDTH, 5.5), sharex=True
    )
    for (number, trial), style in zip(trials.items(), ("-", "-", "--"), strict=False):
        heights.plot(trial.time, 100 * trial.position[:, 1], style, label=f"trial {number}")
        forces.plot(trial.time, trial.force, style)
    heights.axhline(100 * height, color=GREY, ls=":", label="table, and wanted force")
    forces.plot(trial.time, wanted, ":", color=GREY)
    heights.set(ylabel="height of the glass (cm)")
    heights.legend()
    forces.set_yscale("symlog", linthresh=_LINEAR_FORCE)
    peak = max(trial.force.max() for trial in trials.values())
    ticks_below_peak = int(np.searchsorted(_FORCE_TICKS, peak))
    forces.set_yticks([0, *_FORCE_TICKS[: ticks_below_peak + 1]])
    forces.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    forces.set(xlabel="time (s)", ylabel=f"force (N), logarithmic above {_LINEAR_FORCE}")
    forces.set_ylim(bottom=-0.1)
    return figure


def force_by_trial(peaks: Array, finals: Array, wanted: float) -> Figure:
    """Each trial's peak and final force, both (trials,), and the `wanted` one; all in N."""
    figure, plot = new_figure("Force by trial", size=(PHONE_WIDTH, 4))
    numbers = np.arange(1, len(peaks) + 1)
    plot.plot(numbers, peaks, "o-", color=VERMILION, label="peak")
    plot.plot(numbers, finals, "s--", color=BLUE, ms=4, label="at the end")
    plot.xaxis.set_major_locator(MaxNLocator(integer=True))
    _force_axis(plot, "trial", "force (N)", wanted)
    return add_legend(figure)


def force_by_height(
    heights: Array, peaks: Mapping[str, Array], learned: Array, wanted: float
) -> Figure:
    """The peak force of a first try, against the table's height.

    Args:
        heights: (n,) in m.
        peaks: Three series (n,) in N, by their labels.
        learned: The heights in m at which coupling terms were learned.
        wanted: The force in N.
    """
    figure, plot = new_figure("The first try at a new height", size=(PHONE_WIDTH, 4.6))
    looks = (("^", VERMILION), ("s", ORANGE), ("o", BLUE))
    for (label, values), (marker, colour) in zip(peaks.items(), looks, strict=True):
        plot.plot(100 * heights, values, marker, color=colour, ms=4, label=label)
    for index, height in enumerate(learned):
        plot.axvline(100 * height, color=GREY, lw=1, label=None if index else "learned here")
    _force_axis(plot, "table above the shown one (cm)", "peak force (N)", wanted)
    return add_legend(figure, columns=3)


def trials_gif(trials: Sequence[SimulatedTrial], height: float) -> bytes:
    """A GIF of `trials`, one after the other in real time, on a table of `height` m."""
    figure, plot = new_figure("Placing a glass", size=(5.5, 4.2))
    plot.set(xlim=(-0.08, 0.75), ylim=(-0.12, 0.48), aspect="equal", xlabel="x (m)", ylabel="z (m)")
    dt = trials[0].time[1] - trials[0].time[0]
    rows_per_frame = round(1 / (_FPS * dt))
    frames = [
        (index, row)
        for index, trial in enumerate(trials)
        for row in range(0, len(trial.time), rows_per_frame)
    ]

    def draw(frame: int) -> list[Artist]:
        index, row = frames[frame]
        scene = table_shapes(trials[index].position[row], height, trials[index].force[row])
        return draw_shapes(plot, [*scene, caption_shape(f"Trial {index + 1}")])

    return animate(figure, draw, len(frames), _FPS)


def _force_axis(plot: Axes, xlabel: str, ylabel: str, wanted: float) -> None:
    plot.axhline(wanted, color=GREY, ls=":", label="wanted")
    plot.set(xlabel=xlabel, ylabel=ylabel, yscale="log")
    top = max(plot.get_ylim()[1], 3 * wanted)
    plot.set_ylim(top=top)
    plot.set_yticks([tick for tick in _FORCE_TICKS if tick < top])
    plot.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    plot.minorticks_off()
