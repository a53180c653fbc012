"""The look of every figure, without pyplot: no window opens and no global state changes."""

from collections.abc import Iterable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from learning_control.plots.shapes import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, Shape

COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)


def new_figure(
    title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 5), **shared: Any
) -> tuple[Figure, Any]:
    """A titled figure of `size` inches and its axes, as `Figure.subplots` returns them."""
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    FigureCanvasAgg(figure)
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(rows, columns, **shared)
    for plot in figure.axes:
        plot.set_prop_cycle(color=COLOURS)
        plot.grid(alpha=0.25)
        plot.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_shapes(axes: Axes, shapes: Iterable[Shape]) -> list[Artist]:
    """Draw a scene from the side (x, z) on axes whose limits are set; return the new artists."""
    points_per_metre = axes.bbox.width * 72 / axes.figure.dpi / abs(axes.viewLim.width)
    artists: list[Artist] = []
    for order, shape in enumerate(shapes, start=2):
        flat = shape.points[:, ::2]
        look: dict[str, Any] = {"color": shape.colour, "alpha": shape.opacity, "zorder": order}
        size = shape.size * points_per_metre
        if shape.kind == "line":
            artists += axes.plot(*flat.T, lw=size, solid_capstyle="round", **look)
        elif shape.kind == "spheres":
            artists += [axes.add_artist(Circle(p, shape.size / 2, lw=0, **look)) for p in flat]
        elif shape.kind == "box":
            artists.append(axes.add_artist(Rectangle(flat[0], *(flat[1] - flat[0]), **look)))
        else:
            x, z = flat[0]
            artists.append(
                axes.text(x, z, shape.text, size=size, ha="center", parse_math=False, **look)
            )
    return artists
