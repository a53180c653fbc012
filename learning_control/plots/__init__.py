"""Figures and animations, and the shapes that they share with the nodes' markers.

Nodes import `shapes` and the modules named `..._scene`, so those do without Matplotlib.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports
from learning_control.plots.shapes import Shape, Solid, upright

if TYPE_CHECKING:
    from learning_control.plots.animation import animate, encode_gif
    from learning_control.plots.style import draw_shapes, new_figure

__all__ = ["Shape", "Solid", "animate", "draw_shapes", "encode_gif", "new_figure", "upright"]

__getattr__ = lazy_exports(
    __name__,
    {
        "animate": "animation",
        "draw_shapes": "style",
        "encode_gif": "animation",
        "new_figure": "style",
    },
)
