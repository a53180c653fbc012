"""Figures of one SLIP gait: its animation, its phase plot and its limit cycle."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plants.slip import LimitCycle, SlipRun
from learning_control.plots import slip_scene
from learning_control.plots.animation import animate
from learning_control.plots.shapes import BLACK, BLUE, SKY, VERMILION
from learning_control.plots.style import PHONE_WIDTH, draw_shapes, new_figure

_FPS = 20
_GIF_SECONDS = 3.0  # a few steps, which keep the file small
_AFTER_FALL_SECONDS = 0.5
_PHASE_SECONDS = 30.0  # by which a stable gait has wound onto its cycle
_PHASE_RATE = 200  # points a second, for a smooth line


def frame_scene(axes: Axes) -> None:
    """Prepare `axes` for the walker's shapes."""
    axes.set(xlim=(-slip_scene.BEHIND, slip_scene.AHEAD), ylim=(-0.2, slip_scene.HEIGHT))
    axes.set(xlabel="Distance from the body, m", ylabel="Height, m", aspect="equal")
    axes.grid(False)


def gait_animation(title: str, run: SlipRun) -> bytes:
    """A GIF of the first seconds of `run`, in real time."""
    figure, axes = new_figure(title, size=(6, 3.4))
    frame_scene(axes)
    seconds = min(run.duration + _AFTER_FALL_SECONDS, _GIF_SECONDS)

    def draw(frame: int) -> list[Artist]:
        return draw_shapes(axes, slip_scene.walker_shapes(run, frame / _FPS))

    return animate(figure, draw, int(seconds * _FPS), _FPS)


def draw_phase(axes: Axes, run: SlipRun, cycle: LimitCycle | None) -> None:
    """Draw the height of `run` against the direction of its velocity, and any limit `cycle`."""
    shown = min(run.duration, _PHASE_SECONDS)
    states, _ = run.sample(np.linspace(0, shown, int(_PHASE_RATE * (1 + shown))))
    path = _phase(states)
    axes.plot(*path, color=SKY, lw=0.8, label=f"first {shown:.2g} s")
    if cycle:
        label = "stable cycle" if cycle.stable else "unstable cycle"
        axes.plot(*_cycle_phase(cycle), color=BLUE, lw=2, ls=_dashes(cycle), label=label)
    axes.plot(*path[:, 0], "o", color=BLACK, label="start")
    if run.fell and shown == run.duration:
        axes.plot(*path[:, -1], "X", color=VERMILION, ms=9, label="fall")
    _label_phase(axes)
    axes.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, columnspacing=1
    )


def phase_figure(title: str, run: SlipRun, cycle: LimitCycle | None) -> Figure:
    """The plot of `draw_phase`, as a figure of its own."""
    figure, axes = new_figure(title, size=(PHONE_WIDTH, 4.5))
    draw_phase(axes, run, cycle)
    return figure


def cycles_figure(cycles: Mapping[str, LimitCycle]) -> Figure:
    """Each of the named `cycles` in the phase plane, and the ground's force over its period."""
    figure, (phase, force) = new_figure("Limit cycles", columns=2, size=(10, 4.5))
    for name, cycle in cycles.items():
        look: dict[str, Any] = {"lw": 2, "ls": _dashes(cycle)}
        label = f"{name}: multiplier {cycle.max_multiplier:.2f}"
        phase.plot(*_cycle_phase(cycle), label=label, **look)
        share = np.linspace(0, 1, 300)
        force.plot(100 * share, _vertical_force(cycle.run, share * cycle.period), **look)
    _label_phase(phase)
    force.set(xlabel="Time from touchdown, % of the period", ylabel="Vertical force, body weights")
    legend = figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _vertical_force(run: SlipRun, times: Array) -> Array:
    """In body weights: the sum of k (l0 - l) y / l over the standing legs, whose length is l."""
    states, feet = run.sample(times)  # a foot in the air is NaN
    x = states[:, [0]]
    y = states[:, [1]]
    lengths = np.hypot(x - feet, y)
    walker = run.walker
    compression = np.nansum((walker.rest_length - lengths) * y / lengths, axis=1)
    return compression * walker.stiffness_per_mass / walker.gravity


def _phase(states: Array) -> Array:
    """(2, n) of the velocity's direction in degrees, and the height in m."""
    _, height, forward_speed, upward_speed = states.T
    return np.array([np.degrees(np.arctan2(upward_speed, forward_speed)), height])


def _cycle_phase(cycle: LimitCycle) -> Array:
    states, _ = cycle.run.sample(np.linspace(0, cycle.period, _PHASE_RATE * cycle.steps))
    return _phase(states)


def _dashes(cycle: LimitCycle) -> str:
    return "-" if cycle.stable else "--"


def _label_phase(axes: Axes) -> None:
    axes.set(xlabel="Direction of the velocity, degrees above level", ylabel="Height, m")
