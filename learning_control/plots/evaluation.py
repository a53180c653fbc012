"""The figures of `evaluate`: a model's torques beside a log's, its friction and its parameters.

In each function, `log` holds the measured and the predicted torques, and `names` are the joints'.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learning_control.dynamics import InverseDynamics
from learning_control.dynamics.evaluation import TorqueComparison
from learning_control.dynamics.parameters import Estimate, ModelParameters
from learning_control.plots.shapes import BLACK, BLUE, GREEN, ORANGE, SKY
from learning_control.plots.style import add_legend, new_figure
from learning_control.terminal import printable

_MOST_POINTS = 3000  # a few for each pixel
_MOST_NAME_CHARACTERS = 40
_MOST_PATH_CHARACTERS = 70
_LEAST_SPEED_RANGE = 0.1  # rad/s, over which a friction curve is drawn
_PARAMETERS_PER_ROW = 4
_LONGEST_BAR = 4  # times a panel's median; a longer error bar runs off the panel
_DATE = 1e6  # s: a log that starts later than this is stamped with the date
_LIGHT_GREY = "0.65"


def torques(log: TorqueComparison, names: Sequence[str]) -> Figure:
    """Measured and predicted torque over the log's own time, with the ±2σ band."""
    source = printable(log.source)[-_MOST_PATH_CHARACTERS:]
    figure, panels = _panels(f"Torque in {source}", _titles_with_scores(log, names))
    rows = np.arange(len(log.time))[_drawn_rows(log)]
    gaps = np.searchsorted(rows, log.starts)

    def drawn(values: np.ndarray) -> np.ndarray:
        """NaN breaks the line wherever the log has a gap."""
        return np.insert(values[rows].astype(float), gaps, np.nan)

    origin = 0
    if not log.is_timed:
        label = "row"
    elif log.time[0] > _DATE:
        origin = math.floor(log.time[0])
        label = f"time (s after {origin})"
    else:
        label = "time (s)"
    time = drawn(log.time - origin)
    for joint, axes in panels:
        mean = drawn(log.predicted[:, joint])
        width = 2 * np.sqrt(drawn(log.variance[:, joint]))
        axes.fill_between(time, mean - width, mean + width, color=SKY, alpha=0.4, lw=0, label="±2σ")
        if log.described is not None:
            axes.plot(
                time, drawn(log.described[:, joint]), color=_LIGHT_GREY, lw=0.8, label="URDF alone"
            )
        axes.plot(time, drawn(log.measured[:, joint]), color=ORANGE, lw=1.0, label="measured")
        axes.plot(time, mean, color=BLUE, lw=1.0, label="predicted")
        axes.set(xlabel=label, ylabel="torque (N m)")
    return add_legend(figure)


def errors(log: TorqueComparison, names: Sequence[str]) -> Figure:
    """Measured minus predicted torque against velocity, where missed friction stands out."""
    figure, panels = _panels("Measured minus predicted torque", _titles_with_scores(log, names))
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
    bars = [("no feedforward", log.scores.torque, _LIGHT_GREY), ("model", log.scores.error, BLUE)]
    if log.described_error is not None:
        bars.insert(1, ("URDF alone", log.described_error, ORANGE))
    group_height = 0.8  # of a joint's row
    height = group_height / len(bars)
    for place, (label, error, colour) in enumerate(bars):
        rows = np.arange(len(names)) - group_height / 2 + (place + 0.5) * height
        drawn = axes.barh(rows, error, height, color=colour, label=label)
        axes.bar_label(drawn, fmt=" %.3g", size=8)
    _name_rows(axes, names)
    axes.set(xlabel="N m")
    return add_legend(figure)


def friction(log: TorqueComparison, model: InverseDynamics, parameters: ModelParameters) -> Figure:
    """Each joint's friction curve, over what the log shows once all else is taken off."""
    figure, panels = _panels("Friction", [_short(name) for name in model.names])
    rows = _drawn_rows(log)
    q, qd, qdd = np.hsplit(log.states[rows], 3)
    # Reversing all speeds leaves the rigid bodies' torque as it is, and turns friction round.
    forward, _ = model.predict(q, qd, qdd, residual=False)
    backward, _ = model.predict(q, -qd, qdd, residual=False)
    shown = log.measured[rows] - (forward + backward) / 2
    speeds = np.linspace(-1, 1, 400)[:, None] * np.abs(qd).max(axis=0).clip(_LEAST_SPEED_RANGE)
    curves = model.friction(speeds)
    for joint, axes in panels:
        own = parameters.joints[model.names[joint]]
        speed = speeds[:, joint]
        axes.plot(qd[:, joint], shown[:, joint], ".", color=ORANGE, ms=2, alpha=0.4, label="log")
        if log.described is not None:
            before = own.coulomb.prior * np.sign(speed) + own.viscous.prior * speed
            axes.plot(speed, before, color=_LIGHT_GREY, label="URDF")
        line = own.coulomb.value * np.sign(speed) + own.viscous.value * speed
        axes.plot(speed, line, "--", color=GREEN, label="Coulomb and viscous")
        axes.plot(speed, curves[:, joint], color=BLUE, label="model")
        axes.set(xlabel="velocity (rad/s)", ylabel="torque (N m)")
    return add_legend(figure)


def before_and_after(parameters: ModelParameters) -> Figure:
    """Each joint's main parameters as they were assumed, and as fitted with ±2σ."""
    joints = parameters.joints.values()
    links = parameters.links.values()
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

    lines = len(columns) // _PARAMETERS_PER_ROW
    rows = np.arange(len(joints))
    size = (13, 0.8 + lines * (1.0 + 0.3 * len(rows)))
    title = "Parameters before and after"
    figure, _ = new_figure(title, lines, _PARAMETERS_PER_ROW, size, sharey=True)
    for axes, (label, estimates) in zip(figure.axes, columns.items(), strict=True):
        value, deviation, prior, determined = map(np.array, zip(*estimates, strict=True))
        axes.plot(prior, rows, "|", color=ORANGE, ms=14, mew=2, label="before")
        for which, face, meaning in (
            (determined, BLUE, "after, ±2σ"),
            (~determined, "white", "after, not determined"),
        ):
            look: dict[str, Any] = {"fmt": "o", "color": BLUE, "mfc": face, "label": meaning}
            axes.errorbar(value[which], rows[which], xerr=2 * deviation[which], **look)
        # The centre of a nearly massless link is unsure by metres, which would hide all else.
        shown = np.minimum(2 * deviation, _LONGEST_BAR * np.median(2 * deviation))
        ends = np.concatenate([prior, value - shown, value + shown])
        if margin := 0.05 * np.ptp(ends):
            axes.set_xlim(ends.min() - margin, ends.max() + margin)
        axes.set(xlabel=label)
    _name_rows(figure.axes[0], list(parameters.joints))
    return add_legend(figure)


def _panels(title: str, titles: Sequence[str]) -> tuple[Figure, Iterator[tuple[int, Axes]]]:
    """A figure with a panel for each of `titles`, and each panel with its joint's index."""
    joints = len(titles)
    if joints <= 3:
        columns = 1
    elif joints <= 12:
        columns = 2
    else:
        columns = 4
    rows = math.ceil(joints / columns)
    figure, _ = new_figure(title, rows, columns, (3 + 5 * columns, 1.2 + 2.2 * rows))
    for unused in figure.axes[joints:]:
        unused.remove()
    for axes, text in zip(figure.axes, titles, strict=True):
        axes.set_title(text, size="medium", parse_math=False)
    return figure, enumerate(figure.axes)


def _titles_with_scores(log: TorqueComparison, names: Sequence[str]) -> list[str]:
    scores = log.scores
    return [
        f"{_short(name)}: {error:.3g} N m RMS error on {torque:.3g}, {coverage:.0%} within ±2σ"
        for name, error, coverage, _, torque in zip(names, *scores, strict=True)
    ]


def _short(name: str) -> str:
    return printable(name)[:_MOST_NAME_CHARACTERS]


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [_short(name) for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _drawn_rows(log: TorqueComparison) -> slice:
    return slice(None, None, math.ceil(len(log.time) / _MOST_POINTS))
