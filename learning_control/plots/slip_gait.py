"""Figures of one SLIP gait: its animation, its phase plot and its limit cycle."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learning_control.arrays import Array
from learning_control.plants.slip import LimitCycle, SlipRun
from learning_control.plots import slip_scene
from learning_control.plots.animation import animate
from learning_control.plots.shapes import BLACK, BLUE, SKY, VERMILION
from learning_control.plots.style import draw_shapes, new_figure

_GIF_SECONDS, _FPS = 3.0, 20
_PHASE_SECONDS = 30.0


def frame_scene(axes: Axes) -> None:
    """Prepare `axes` for the walker's shapes."""
    axes.set(xlim=(-slip_scene.BEHIND, slip_scene.AHEAD), ylim=(-0.2, slip_scene.HEIGHT))
    axes.set(xlabel="Distance from the body, m", ylabel="Height, m", aspect="equal")
    axes.grid(False)


def gait_animation(title: str, run: SlipRun) -> bytes:
    """A GIF of the first seconds of `run`, in real time."""
    figure, axes = new_figure(title, size=(6, 3.4))
    frame_scene(axes)
    frames = int(min(run.duration + 0.5, _GIF_SECONDS) * _FPS)
    return animate(
        figure, lambda n: draw_shapes(axes, slip_scene.walker_shapes(run, n / _FPS)), frames, _FPS
    )


def draw_phase(axes: Axes, run: SlipRun, cycle: LimitCycle | None) -> None:
    """Height against the direction of the velocity, with the limit cycle if there is one."""
    shown = min(run.duration, _PHASE_SECONDS)
    path = _phase(run.sample(np.linspace(0, shown, 200 + int(200 * shown)))[0])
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
    figure, axes = new_figure(title, size=(6.5, 4.5))
    draw_phase(axes, run, cycle)
    return figure


def cycles_figure(cycles: Mapping[str, LimitCycle]) -> Figure:
    """Each cycle in the phase plane, and the ground's push over its period."""
    figure, (phase, force) = new_figure("Limit cycles", columns=2, size=(10, 4.5))
    for name, cycle in cycles.items():
        look: dict[str, Any] = {"lw": 2, "ls": _dashes(cycle)}
        label = f"{name}: multiplier {cycle.max_multiplier:.2f}"
        phase.plot(*_cycle_phase(cycle), label=label, **look)
        share = np.linspace(0, 1, 300)
        states, feet = cycle.run.sample(share * cycle.period)
        walker, (x, y) = cycle.run.walker, states.T[:2, :, None]
        push = np.nansum((walker.rest_length / np.hypot(x - feet, y) - 1) * y, axis=1)
        force.plot(100 * share, push * walker.stiffness_per_mass / walker.gravity, **look)
    _label_phase(phase)
    force.set(xlabel="Time from touchdown, % of the period", ylabel="Vertical force, body weights")
    legend = figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _phase(states: Array) -> Array:
    return np.array([np.degrees(np.arctan2(states[:, 3], states[:, 2])), states[:, 1]])


def _cycle_phase(cycle: LimitCycle) -> Array:
    return _phase(cycle.run.sample(np.linspace(0, cycle.period, 200 * cycle.steps))[0])


def _dashes(cycle: LimitCycle) -> str:
    return "-" if cycle.stable else "--"


def _label_phase(axes: Axes) -> None:
    axes.set(xlabel="Direction of the velocity, degrees above level", ylabel="Height, m")
