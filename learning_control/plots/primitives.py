"""Figures of movement primitives. Planar paths are logs of (x, z) in m."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from learning_control.arrays import Array
from learning_control.logs.log import Log
from learning_control.plots.animation import animate
from learning_control.plots.primitive_scenes import obstacle_shape
from learning_control.plots.shapes import BLACK, BLUE, GREY, PURPLE, VERMILION, Shape, upright
from learning_control.plots.style import COLOURS, draw_shapes, new_figure
from learning_control.primitives.constraints import Obstacle


def generalisation(shown: Mapping[str, Log], starts: Sequence[Log], goals: Sequence[Log]) -> Figure:
    figure, plots = new_figure("Generalisation", 1, 2, (11, 4), sharex=True, sharey=True)
    for plot, title, paths, end in (
        (plots[0], "New starts", starts, 0),
        (plots[1], "New goals", goals, -1),
    ):
        _plane(plot, shown, title)
        for path in paths:
            plot.plot(*path.position.T, color=BLACK, lw=1, label="generated")
            plot.plot(*path.position[end], "o", color=BLACK, ms=4)
    _legend(figure, plots[0])
    return figure


def push(shown: Mapping[str, Log], blend: Log, single: Log) -> Figure:
    figure, plot = new_figure("A push", size=(8, 5.2))
    _plane(plot, shown)
    plot.plot(*single.position.T, "--", color=VERMILION, label="one DMP")
    plot.plot(*blend.position.T, color=BLACK, label="blend")
    jump = np.linalg.norm(np.diff(blend.position, axis=0), axis=1).argmax()
    plot.annotate("push ", blend.position[jump : jump + 2].mean(axis=0), ha="right")
    _legend(figure, plot)
    return figure


def weights(time: Array, values: Array, names: Sequence[str], pushed_at: float) -> Figure:
    figure, plot = new_figure("Weights of the demonstrations", size=(8, 4.2))
    for name, column, style in zip(names, values.T, _styles(len(names)), strict=True):
        plot.plot(time, column, style, lw=2, label=name)
    plot.axvline(pushed_at, color=GREY, lw=1, label="push")
    plot.set(xlabel="time (s)", ylabel="weight")
    _legend(figure, plot)
    return figure


def obstacle(free: Log, avoiding: Log, ball: Obstacle, speed_limit: float) -> Figure:
    figure, (plane, speeds) = new_figure("An obstacle and a speed limit", 1, 2, (11, 4.2))
    _plane(plane, {})
    x, z = np.ravel(ball.centre)
    plane.set(ylim=(z - 0.35, z + 0.35))
    plane.add_patch(Circle((x, z), ball.radius, color=VERMILION, alpha=0.5, label="obstacle"))
    for path, style, colour, label in (
        (free, "--", GREY, "free"),
        (avoiding, "-", BLUE, "constrained"),
    ):
        plane.plot(*path.position.T, style, color=colour, label=label)
        speeds.plot(path.time, np.asarray(path.velocity)[:, 0], style, color=colour, label=label)
    speeds.axhline(speed_limit, color=VERMILION, ls=":", label="speed limit")
    speeds.set(xlabel="time (s)", ylabel="speed along x (m/s)")
    _legend(figure, plane, speeds)
    return figure


def dodging(free: Log, path: Log, ball: Obstacle, fps: float = 25) -> bytes:
    """A GIF of `path`, whose rows are evenly spaced in time, and its moving obstacle."""
    figure, plot = new_figure("A moving obstacle", size=(5.5, 3.6))
    _plane(plot, {})
    plot.plot(*free.position.T, "--", color=GREY)
    plot.set(xlim=(-0.6, 0.6), ylim=(0.45, 1.1))
    time = np.asarray(path.time)
    rows = np.arange(0, len(time), round(1 / (fps * time[1])))

    def scene(row: int) -> list[Shape]:
        centre = np.ravel(ball.centre) + time[row] * np.asarray(ball.velocity)
        return [
            obstacle_shape(upright(centre), ball.radius),
            Shape("trace", "line", upright(path.position[: row + 1]), 0.006),
            Shape("tip", "spheres", upright(path.position[row]), 0.03),
        ]

    return animate(figure, lambda frame: draw_shapes(plot, scene(rows[frame])), len(rows), fps)


def joints(shown: Sequence[Log], generated: Log, count: int = 6) -> Figure:
    """The joints that move most, over the phase."""
    widest = np.argsort(-np.ptp(generated.position, axis=0))[:count]
    rows = (len(widest) + 2) // 3
    title = f"A blend of {len(shown)} demonstrations on {len(generated.names)} joints"
    figure, _ = new_figure(title, rows, min(len(widest), 3), (11, 1 + 2.4 * rows), sharex=True)
    for plot, joint in zip(figure.axes, np.sort(widest), strict=False):
        for log in (*shown, generated):
            look = (PURPLE, 2.5, "blend") if log is generated else (GREY, 1.0, "demonstrations")
            phase = np.linspace(0, 1, len(log))
            plot.plot(phase, log.position[:, joint], color=look[0], lw=look[1], label=look[2])
        plot.set_title(generated.names[joint], parse_math=False)
        plot.set(xlabel="share of the duration", ylabel="position (rad)")
    _legend(figure, figure.axes[0])
    return figure


def _plane(plot: Axes, shown: Mapping[str, Log], title: str = "") -> None:
    for (name, log), colour in zip(shown.items(), COLOURS, strict=False):
        plot.plot(*log.position.T, color=colour, lw=6, alpha=0.45, label=name)
    plot.set(xlabel="x (m)", ylabel="z (m)", aspect="equal", title=title)


def _styles(count: int) -> list[str]:
    return [("-", "--", "-.")[index % 3] for index in range(count)]


def _legend(figure: Figure, *plots: Axes) -> None:
    entries = {
        label: handle
        for plot in plots
        for handle, label in zip(*plot.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=len(entries), frameon=False
    )
