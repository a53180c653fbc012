"""The look of every figure, without pyplot: no window opens and no global state changes."""

import math
from collections.abc import Iterable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from learning_control.plots.shapes import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, Shape

COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)

PHONE_WIDTH = 6.5  # inches: the widest figure whose labels can be read when it fills a phone

_DOTS_PER_INCH = 110  # so that a figure of 8 inches fills the column of a study's page
_POINTS_PER_INCH = 72
_LEGEND_ROW_INCHES = 0.21
_LEGEND_MARGIN_INCHES = 0.14
_FIRST_LAYER = 2  # above Matplotlib's grid


def new_figure(
    title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 5), **options: Any
) -> tuple[Figure, Any]:
    """A figure in the project's look.

    Args:
        title: Above it.
        rows, columns: Of its grid of axes.
        size: Its width and height in inches.
        options: Passed on to `Figure.subplots`, such as `sharex`.

    Returns:
        The figure, and its axes as `Figure.subplots` returns them.
    """
    figure = Figure(figsize=size, dpi=_DOTS_PER_INCH, layout="constrained")
    FigureCanvasAgg(figure)
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(rows, columns, **options)
    for plot in figure.axes:
        plot.set_prop_cycle(color=COLOURS)
        plot.grid(alpha=0.25)
        plot.spines[["top", "right"]].set_visible(False)
    return figure, axes


def add_legend(figure: Figure, columns: int | None = None) -> Figure:
    """Put one legend for all its axes under `figure`, where it hides nothing, and return it.

    It is one row, unless it is given a number of `columns`.
    """
    handles_by_label: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    columns = columns or len(handles_by_label)
    rows = math.ceil(len(handles_by_label) / columns)
    # The layout leaves a strip at the foot free for it.
    share = (_LEGEND_MARGIN_INCHES + rows * _LEGEND_ROW_INCHES) / figure.get_figheight()
    layout: Any = figure.get_layout_engine()
    layout.set(rect=(0, share, 1, 1 - share))
    figure.legend(
        list(handles_by_label.values()),
        list(handles_by_label),
        loc="lower center",
        ncols=columns,
        frameon=False,
    )
    return figure


def draw_shapes(axes: Axes, shapes: Iterable[Shape]) -> list[Artist]:
    """Draw `shapes` as seen from the side (x, z), and return the new artists.

    The limits of `axes` must be set beforehand, since sizes are converted from m to points.
    """
    width_in_points = axes.bbox.width / axes.figure.dpi * _POINTS_PER_INCH
    points_per_metre = width_in_points / abs(axes.viewLim.width)
    artists: list[Artist] = []
    for layer, shape in enumerate(shapes, start=_FIRST_LAYER):
        planar = shape.points[:, [0, 2]]
        look: dict[str, Any] = {"color": shape.colour, "alpha": shape.opacity, "zorder": layer}
        size = shape.size * points_per_metre
        if shape.kind == "line":
            artists += axes.plot(*planar.T, lw=size, solid_capstyle="round", **look)
        elif shape.kind == "spheres":
            for centre in planar:
                artists.append(axes.add_artist(Circle(centre, shape.size / 2, lw=0, **look)))
        elif shape.kind == "box":
            width, height = planar[1] - planar[0]
            artists.append(axes.add_artist(Rectangle(planar[0], width, height, **look)))
        else:
            x, z = planar[0]
            artists.append(
                axes.text(x, z, shape.text, size=size, ha="center", parse_math=False, **look)
            )
    return artists
