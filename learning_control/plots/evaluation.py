"""A model's torques beside those of a log, and its friction and parameters."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learning_control.dynamics import InverseDynamics
from learning_control.dynamics.evaluation import TorqueComparison
from learning_control.dynamics.parameters import Estimate, ModelParameters
from learning_control.plots.shapes import BLACK, BLUE, GREEN, ORANGE, SKY
from learning_control.plots.style import new_figure
from learning_control.terminal import printable

_MOST_POINTS = 3000
_DATE = 1e6  # s: a log that starts later than this is stamped with the date
_GREY = "0.65"


def torques(log: TorqueComparison, names: Sequence[str]) -> Figure:
    """Measured and predicted torque over the log's own time, with the ±2σ band."""
    figure, panels = _panels(f"Torque in {printable(log.source)[-70:]}", _scored(log, names))
    rows = np.arange(len(log.time))[_drawn_rows(log)]
    gaps = np.searchsorted(rows, log.starts)

    def drawn(values: np.ndarray) -> np.ndarray:
        return np.insert(values[rows].astype(float), gaps, np.nan)

    origin = math.floor(log.time[0]) if log.is_timed and log.time[0] > _DATE else 0
    label = "row" if not log.is_timed else f"time (s after {origin})" if origin else "time (s)"
    time = drawn(log.time - origin)
    for joint, axes in panels:
        mean, width = drawn(log.predicted[:, joint]), 2 * np.sqrt(drawn(log.variance[:, joint]))
        axes.fill_between(time, mean - width, mean + width, color=SKY, alpha=0.4, lw=0, label="±2σ")
        if log.described is not None:
            axes.plot(time, drawn(log.described[:, joint]), color=_GREY, lw=0.8, label="URDF alone")
        axes.plot(time, drawn(log.measured[:, joint]), color=ORANGE, lw=1.0, label="measured")
        axes.plot(time, mean, color=BLUE, lw=1.0, label="predicted")
        axes.set(xlabel=label, ylabel="torque (N m)")
    return _with_legend(figure)


def errors(log: TorqueComparison, names: Sequence[str]) -> Figure:
    """Measured minus predicted torque against velocity, where missed friction stands out."""
    figure, panels = _panels("Measured minus predicted torque", _scored(log, names))
    rows = _drawn_rows(log)
    missed = (log.measured - log.predicted)[rows]
    for joint, axes in panels:
        axes.axhline(0.0, color=BLACK, lw=0.8)
        axes.plot(log.velocity[rows, joint], missed[:, joint], ".", ms=3, alpha=0.4)
        axes.set(xlabel="velocity (rad/s)", ylabel="error (N m)")
    return figure


def feedforwards(log: TorqueComparison, names: Sequence[str]) -> Figure:
    """What feedback is left with: without feedforward, on the URDF alone and on the model."""
    figure, axes = new_figure("RMS error of each feedforward", size=(9, 1.6 + 0.55 * len(names)))
    bars = [("no feedforward", log.scores.torque, _GREY), ("model", log.scores.error, BLUE)]
    if log.described_error is not None:
        bars.insert(1, ("URDF alone", log.described_error, ORANGE))
    height = 0.8 / len(bars)
    for place, (label, error, colour) in enumerate(bars):
        rows = np.arange(len(names)) - 0.4 + (place + 0.5) * height
        axes.bar_label(
            axes.barh(rows, error, height, color=colour, label=label), fmt=" %.3g", size=8
        )
    _name_rows(axes, names)
    axes.set(xlabel="N m")
    return _with_legend(figure)


def friction(log: TorqueComparison, model: InverseDynamics, parameters: ModelParameters) -> Figure:
    """Each joint's friction curve, over what the log shows once all else is taken off."""
    figure, panels = _panels("Friction", [_short(name) for name in model.names])
    rows = _drawn_rows(log)
    q, qd, qdd = np.hsplit(log.states[rows], 3)
    # Reversing all speeds leaves the rigid bodies' torque as it is, and turns friction round.
    forward, backward = (model.predict(q, way * qd, qdd, residual=False)[0] for way in (1, -1))
    shown = log.measured[rows] - (forward + backward) / 2
    speeds = np.linspace(-1, 1, 400)[:, None] * np.abs(qd).max(axis=0).clip(0.1)
    curves = model.friction(speeds)
    for joint, axes in panels:
        own, speed = parameters.joints[model.names[joint]], speeds[:, joint]
        axes.plot(qd[:, joint], shown[:, joint], ".", color=ORANGE, ms=2, alpha=0.4, label="log")
        if log.described is not None:
            before = own.coulomb.prior * np.sign(speed) + own.viscous.prior * speed
            axes.plot(speed, before, color=_GREY, label="URDF")
        line = own.coulomb.value * np.sign(speed) + own.viscous.value * speed
        axes.plot(speed, line, "--", color=GREEN, label="Coulomb and viscous")
        axes.plot(speed, curves[:, joint], color=BLUE, label="model")
        axes.set(xlabel="velocity (rad/s)", ylabel="torque (N m)")
    return _with_legend(figure)


def before_and_after(parameters: ModelParameters) -> Figure:
    """Each joint's main parameters as they were assumed, and as fitted with ±2σ."""
    joints, links = parameters.joints.values(), parameters.links.values()
    columns: dict[str, list[Estimate]] = {}
    if links:
        columns["mass (kg)"] = [link.mass for link in links]
        for axis, letter in enumerate("xyz"):
            centres = [Estimate(*(field[axis] for field in link.centre)) for link in links]
            columns[f"centre, {letter} (m)"] = centres
    columns["Coulomb friction (N m)"] = [joint.coulomb for joint in joints]
    columns["viscous friction (N m s/rad)"] = [joint.viscous for joint in joints]
    columns["armature (kg m²)"] = [joint.armature for joint in joints]
    columns["offset (N m)"] = [joint.offset for joint in joints]

    lines, rows = len(columns) // 4, np.arange(len(joints))
    size = 13, 0.8 + lines * (1.0 + 0.3 * len(rows))
    figure, _ = new_figure("Parameters before and after", lines, 4, size, sharey=True)
    for axes, (label, estimates) in zip(figure.axes, columns.items(), strict=True):
        value, deviation, prior, determined = map(np.array, zip(*estimates, strict=True))
        axes.plot(prior, rows, "|", color=ORANGE, ms=14, mew=2, label="before")
        for which, face, meaning in (
            (determined, BLUE, "after, ±2σ"),
            (~determined, "white", "after, not determined"),
        ):
            place, bar = (value[which], rows[which]), 2 * deviation[which]
            axes.errorbar(*place, xerr=bar, fmt="o", color=BLUE, mfc=face, label=meaning)
        axes.set(xlabel=label)
    _name_rows(figure.axes[0], list(parameters.joints))
    return _with_legend(figure)


def _panels(title: str, titles: Sequence[str]) -> tuple[Figure, Iterator[tuple[int, Axes]]]:
    """A figure with a panel for each joint."""
    joints = len(titles)
    columns = 1 if joints <= 3 else 2 if joints <= 12 else 4
    rows = math.ceil(joints / columns)
    figure, _ = new_figure(title, rows, columns, (3 + 5 * columns, 1.2 + 2.2 * rows))
    for unused in figure.axes[joints:]:
        unused.remove()
    for axes, text in zip(figure.axes, titles, strict=True):
        axes.set_title(text, size="medium", parse_math=False)
    return figure, enumerate(figure.axes)


def _scored(log: TorqueComparison, names: Sequence[str]) -> list[str]:
    scores = log.scores
    return [
        f"{_short(name)}: {error:.3g} N m RMS error on {torque:.3g}, {coverage:.0%} within ±2σ"
        for name, error, coverage, _, torque in zip(names, *scores, strict=True)
    ]


def _short(name: str) -> str:
    return printable(name)[:40]


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [_short(name) for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _with_legend(figure: Figure) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    return figure


def _drawn_rows(log: TorqueComparison) -> slice:
    return slice(None, None, math.ceil(len(log.time) / _MOST_POINTS))
