"""Figures of movement primitives. Planar paths are logs of (x, z) in m."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from learning_control.arrays import Array
from learning_control.logs.log import Log
from learning_control.plots.animation import animate
from learning_control.plots.primitive_scenes import obstacle_shape
from learning_control.plots.shapes import BLACK, BLUE, GREY, PURPLE, VERMILION, Shape, upright
from learning_control.plots.style import COLOURS, PHONE_WIDTH, add_legend, draw_shapes, new_figure
from learning_control.primitives import Obstacle

_FPS = 25
_MOST_JOINTS = 6  # of which each gets a panel
_PANELS_PER_ROW = 3


def generalisation(shown: Mapping[str, Log], starts: Sequence[Log], goals: Sequence[Log]) -> Figure:
    """Paths from new `starts` and to new `goals`, over the demonstrations that were `shown`."""
    figure, plots = new_figure("Generalisation", 1, 2, (11, 4), sharex=True, sharey=True)
    for plot, title, paths, end in (
        (plots[0], "New starts", starts, 0),
        (plots[1], "New goals", goals, -1),
    ):
        _draw_plane(plot, shown, title)
        for path in paths:
            plot.plot(*path.position.T, color=BLACK, lw=1, label="generated")
            plot.plot(*path.position[end], "o", color=BLACK, ms=4)
    return add_legend(figure)


def push(shown: Mapping[str, Log], blend: Log, single: Log) -> Figure:
    """The paths of a `blend` and of a `single` DMP after a push, over what was `shown`."""
    figure, plot = new_figure("A push", size=(PHONE_WIDTH, 4.5))
    _draw_plane(plot, shown)
    plot.plot(*single.position.T, "--", color=VERMILION, label="one DMP")
    plot.plot(*blend.position.T, color=BLACK, label="blend")
    step_lengths = np.linalg.norm(np.diff(blend.position, axis=0), axis=1)
    jump = step_lengths.argmax()
    plot.annotate("push ", blend.position[jump : jump + 2].mean(axis=0), ha="right")
    return add_legend(figure)


def weights(time: Array, values: Array, names: Sequence[str], pushed_at: float) -> Figure:
    """The weights of a blend over time.

    Args:
        time: (samples,) in s.
        values: (samples, demonstrations).
        names: Those of the demonstrations.
        pushed_at: The time of the push in s.
    """
    figure, plot = new_figure("Weights of the demonstrations", size=(PHONE_WIDTH, 3.8))
    for name, column, style in zip(names, values.T, cycle(("-", "--", "-."))):
        plot.plot(time, column, style, lw=2, label=name)
    plot.axvline(pushed_at, color=GREY, lw=1, label="push")
    plot.set(xlabel="time (s)", ylabel="weight")
    return add_legend(figure)


def obstacle(free: Log, avoiding: Log, ball: Obstacle, speed_limit: float) -> Figure:
    """The `free` path and the one `avoiding` a `ball`; and their speeds against a limit in m/s."""
    figure, (plane, speeds) = new_figure("An obstacle and a speed limit", 1, 2, (11, 4.2))
    _draw_plane(plane, {})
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
    return add_legend(figure)


def dodging(free: Log, path: Log, ball: Obstacle) -> bytes:
    """A GIF of a `path` with evenly spaced rows, the moving `ball`, and the `free` path."""
    figure, plot = new_figure("A moving obstacle", size=(5.5, 3.6))
    _draw_plane(plot, {})
    plot.plot(*free.position.T, "--", color=GREY)
    plot.set(xlim=(-0.6, 0.6), ylim=(0.45, 1.1))
    time = np.asarray(path.time)
    rows = np.arange(0, len(time), round(1 / (_FPS * time[1])))

    def draw(frame: int) -> list[Artist]:
        row = rows[frame]
        centre = np.ravel(ball.centre) + time[row] * np.asarray(ball.velocity)
        scene = [
            obstacle_shape(upright(centre), ball.radius),
            Shape("trace", "line", upright(path.position[: row + 1]), 0.006),
            Shape("tip", "spheres", upright(path.position[row]), 0.03),
        ]
        return draw_shapes(plot, scene)

    return animate(figure, draw, len(rows), _FPS)


def joints(shown: Sequence[Log], generated: Log) -> Figure:
    """A `generated` motion over those that were `shown`, in rad, for the joints that move most."""
    widest = np.argsort(-np.ptp(generated.position, axis=0))[:_MOST_JOINTS]
    rows = math.ceil(len(widest) / _PANELS_PER_ROW)
    columns = min(len(widest), _PANELS_PER_ROW)
    title = f"A blend of {len(shown)} demonstrations on {len(generated.names)} joints"
    figure, _ = new_figure(title, rows, columns, (11, 1 + 2.4 * rows), sharex=True)
    for plot, joint in zip(figure.axes, np.sort(widest), strict=False):
        for log in shown:
            phase = np.linspace(0, 1, len(log))
            plot.plot(phase, log.position[:, joint], color=GREY, lw=1, label="demonstrations")
        phase = np.linspace(0, 1, len(generated))
        plot.plot(phase, generated.position[:, joint], color=PURPLE, lw=2.5, label="blend")
        plot.set_title(generated.names[joint], parse_math=False)
        plot.set(xlabel="share of the duration", ylabel="position (rad)")
    return add_legend(figure)


def _draw_plane(plot: Axes, shown: Mapping[str, Log], title: str = "") -> None:
    for (name, log), colour in zip(shown.items(), COLOURS, strict=False):
        plot.plot(*log.position.T, color=colour, lw=6, alpha=0.45, label=name)
    plot.set(xlabel="x (m)", ylabel="z (m)", aspect="equal", title=title)
