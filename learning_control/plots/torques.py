"""The figures of the computed-torque studies. Arrays are (samples, joints)."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import skeletons
from learning_control.plots.animation import animate
from learning_control.plots.shapes import BLACK, BLUE, GREY, ORANGE
from learning_control.plots.style import PHONE_WIDTH, add_legend, draw_shapes, new_figure
from learning_control.plots.tracking_scene import tracking_scene

_RATE = 1000  # Hz, at which runs are sampled
_FPS = 20
_TICKS_PER_POINT = 5  # of an animation's paths
_POINTS_PER_FRAME = 5  # at least; this plays at half speed
_MOST_FRAMES = 120  # a longer run plays faster, which keeps the file small
_RUNAWAY_MARGIN = 3.0  # times the needed torque, beyond which a prediction leaves the plot
_LEAST_HALF_WIDTH = 0.1  # m, of a plot of the tip's path


def predicted_against_logged(title: str, logged: Array, predicted: Array) -> Figure:
    """For each joint, a scatter of the `predicted` torques against the `logged` ones, in N m."""
    figure, axes = new_figure(title, 1, logged.shape[1], size=(PHONE_WIDTH, 3.9))
    for joint, plot in enumerate(axes):
        plot.plot(
            logged[:, joint], predicted[:, joint], ".", ms=4, label="a row, left out of the fit"
        )
        plot.axline((0, 0), slope=1, color=GREY, lw=1, label="predicted = logged")
        plot.set(title=f"Joint {joint + 1}", xlabel="Logged torque (N m)")
        plot.set_ylabel("Predicted torque (N m)")
    return add_legend(figure)


def over_time(
    title: str, quantity: str, time: Array, curves: Mapping[str, Array], band: Array | None = None
) -> Figure:
    """A panel for each joint, with two curves.

    Args:
        title: The figure's.
        quantity: The label of the y axes.
        time: (samples,) in s.
        curves: Two, by their labels. The first is solid, and the second dashed.
        band: Half the width of a band round the first.
    """
    (name, values), (other_name, other) = curves.items()
    figure, axes = new_figure(title, values.shape[1], size=(PHONE_WIDTH, 5), sharex=True)
    for joint, plot in enumerate(axes):
        plot.plot(time, values[:, joint], color=BLUE, lw=2, label=name)
        plot.plot(time, other[:, joint], "--", color=ORANGE, lw=2, label=other_name)
        if band is not None:
            low = values[:, joint] - band[:, joint]
            high = values[:, joint] + band[:, joint]
            plot.fill_between(time, low, high, color=BLUE, alpha=0.2, lw=0, label="±2σ")
            edge = _RUNAWAY_MARGIN * np.abs(other[:, joint]).max()
            plot.set_ylim(np.clip(plot.get_ylim(), -edge, edge))
        plot.set_ylabel(f"Joint {joint + 1} {quantity}")
    axes[-1].set_xlabel("Time (s)")
    return add_legend(figure)


def comparison(
    pendulum: Pendulum, desired: Array, runs: Mapping[str, Array], errors: Mapping[str, float]
) -> Figure:
    """The tip's path in each of six runs, all on one scale.

    Args:
        pendulum: Gives the tip at each pose.
        desired: The angles in rad that were to be tracked.
        runs: The angles of each run, by its name.
        errors: The RMS error of each run's tip in mm, by its name.
    """
    title = "Six feedforwards under the same PD feedback"
    figure, axes = new_figure(title, 2, 3, size=(10, 7.4), sharex=True, sharey=True)
    wanted = _tip_path(pendulum, desired)
    centre = (wanted.max(axis=0) + wanted.min(axis=0)) / 2
    half_width = max(1.1 * np.ptp(wanted, axis=0).max(), _LEAST_HALF_WIDTH)
    low = centre - half_width
    high = centre + half_width
    for plot, (name, run) in zip(axes.flat, runs.items(), strict=True):
        plot.plot(*wanted.T, color=ORANGE, lw=4, label="desired tip")
        plot.plot(*_tip_path(pendulum, run).T, color=BLUE, label="actual tip")
        plot.set(title=f"{name}\n{errors[name]:,.1f} mm RMS", xlabel="x (m)", ylabel="y (m)")
        plot.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        plot.label_outer()
    return add_legend(figure)


def pendulum_animation(title: str, pendulum: Pendulum, desired: Array, actual: Array) -> bytes:
    """A GIF of `pendulum` at the `actual` angles, beside the `desired` ones; in rad, at 1 kHz."""
    figure, plot = new_figure(title, size=(4.8, 5))
    edge = 1.08 * pendulum.reach
    plot.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    plot.plot([], [], color=ORANGE, lw=3, label="desired tip")
    plot.plot([], [], color=BLUE, label="actual tip")
    add_legend(figure)
    path = skeletons(pendulum, desired[::_TICKS_PER_POINT])[:, -1]
    poses = skeletons(pendulum, actual[::_TICKS_PER_POINT])
    stride = max(_POINTS_PER_FRAME, len(poses) // _MOST_FRAMES)

    def draw(frame: int) -> Iterator[Artist]:
        row = frame * stride
        scene = tracking_scene(poses[row], path, poses[: row + 1, -1], 1.5 * pendulum.reach)
        yield from draw_shapes(plot, scene)
        seconds = row * _TICKS_PER_POINT / _RATE
        yield plot.text(0.03, 0.95, f"t = {seconds:.2f} s", transform=plot.transAxes, c=BLACK)

    return animate(figure, draw, (len(poses) - 1) // stride + 1, _FPS)


def _tip_path(pendulum: Pendulum, angles: Array) -> Array:
    """(samples, 2) of forward and up, in m."""
    return skeletons(pendulum, angles)[:, -1, [0, 2]]
