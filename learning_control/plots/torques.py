"""The figures of the computed-torque studies. Arrays are (samples, joints)."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import skeletons
from learning_control.plots.animation import animate
from learning_control.plots.shapes import BLACK, BLUE, GREY, ORANGE
from learning_control.plots.style import draw_shapes, new_figure
from learning_control.plots.tracking_scene import tracking_scene

_TICKS_A_FRAME = 25
_MOST_FRAMES = 120


def predicted_against_true(title: str, true: Array, predicted: Array) -> Figure:
    figure, axes = new_figure(title, 1, true.shape[1], size=(9, 4.8))
    for joint, plot in enumerate(axes):
        plot.plot(
            true[:, joint], predicted[:, joint], ".", ms=4, label="a row, left out of the fit"
        )
        plot.axline((0, 0), slope=1, color=GREY, lw=1, label="predicted = true")
        plot.set(title=f"Joint {joint + 1}", xlabel="True torque (N m)")
        plot.set_ylabel("Predicted torque (N m)")
    return _with_legend(figure)


def over_time(
    title: str, quantity: str, time: Array, curves: Mapping[str, Array], band: Array | None = None
) -> Figure:
    """Two named curves for each joint: the first solid, within ±`band`, and the second dashed."""
    (name, values), (other_name, other) = curves.items()
    figure, axes = new_figure(title, values.shape[1], size=(9, 5.5), sharex=True)
    for joint, plot in enumerate(axes):
        plot.plot(time, values[:, joint], color=BLUE, lw=2, label=name)
        plot.plot(time, other[:, joint], "--", color=ORANGE, lw=2, label=other_name)
        if band is not None:
            low, high = values[:, joint] - band[:, joint], values[:, joint] + band[:, joint]
            plot.fill_between(time, low, high, color=BLUE, alpha=0.2, lw=0, label="±2σ")
            edge = 3 * np.abs(other[:, joint]).max()  # a runaway must not flatten all the rest
            plot.set_ylim(np.clip(plot.get_ylim(), -edge, edge))
        plot.set_ylabel(f"Joint {joint + 1} {quantity}")
    axes[-1].set_xlabel("Time (s)")
    return _with_legend(figure)


def comparison(
    pendulum: Pendulum, desired: Array, runs: Mapping[str, Array], errors: Mapping[str, float]
) -> Figure:
    """The tip's path in each of six `runs`, all on one scale, under its RMS error in mm."""
    title = "Six feedforwards under the same PD feedback"
    figure, axes = new_figure(title, 2, 3, size=(10, 7.4), sharex=True, sharey=True)
    wanted = skeletons(pendulum, desired)[:, -1, ::2]
    centre, reach = (wanted.max(axis=0) + wanted.min(axis=0)) / 2, 1.1 * np.ptp(wanted, 0).max()
    for plot, (name, run) in zip(axes.flat, runs.items(), strict=True):
        plot.plot(*wanted.T, color=ORANGE, lw=4, label="desired tip")
        plot.plot(*skeletons(pendulum, run)[:, -1, ::2].T, color=BLUE, label="actual tip")
        plot.set(title=f"{name}\n{errors[name]:,.1f} mm RMS", xlabel="x (m)", ylabel="y (m)")
        low, high = centre - max(reach, 0.1), centre + max(reach, 0.1)
        plot.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        plot.label_outer()
    return _with_legend(figure)


def pendulum_animation(title: str, pendulum: Pendulum, desired: Array, actual: Array) -> bytes:
    """A GIF of a run sampled at 1 kHz; a short one plays at half speed."""
    figure, plot = new_figure(title, size=(4.8, 5))
    edge = 1.08 * pendulum.reach
    plot.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    plot.plot([], [], color=ORANGE, lw=3, label="desired tip")
    plot.plot([], [], color=BLUE, label="actual tip")
    _with_legend(figure)
    path, poses = skeletons(pendulum, desired[::5])[:, -1], skeletons(pendulum, actual[::5])
    stride = max(_TICKS_A_FRAME // 5, len(poses) // _MOST_FRAMES)

    def draw(frame: int) -> Iterator[Artist]:
        row = frame * stride
        scene = tracking_scene(poses[row], path, poses[: row + 1, -1], 1.5 * pendulum.reach)
        yield from draw_shapes(plot, scene)
        yield plot.text(0.03, 0.95, f"t = {row / 200:.2f} s", transform=plot.transAxes, c=BLACK)

    return animate(figure, draw, (len(poses) - 1) // stride + 1, fps=20)


def _with_legend(figure: Figure) -> Figure:
    """One legend under the plots, where it hides nothing."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    engine: Any = figure.get_layout_engine()
    share = 0.35 / figure.get_figheight()
    engine.set(rect=(0, share, 1, 1 - share))
    figure.legend(handles, labels, loc="lower center", ncol=len(labels), frameon=False)
    return figure
