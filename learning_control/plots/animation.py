"""Looping GIFs. The still parts of the figure are drawn once, which is most of the cost."""

import io
from collections.abc import Callable, Iterable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from PIL import Image


def animate(
    figure: Figure, draw: Callable[[int], Iterable[Artist]], frames: int, fps: float = 25
) -> bytes:
    """The content of a GIF file.

    Args:
        figure: With all that stands still already drawn on it.
        draw: Given a frame's number, it adds that frame's artists and returns them. They are
            removed again after the frame.
        frames: How many there are.
        fps: Frames a second.
    """
    canvas: Any = figure.canvas
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    images = []
    for frame in range(frames):
        canvas.restore_region(background)
        for artist in list(draw(frame)):
            figure.draw_artist(artist)
            artist.remove()
        images.append(snapshot(figure))
    return encode_gif(images, fps)


def snapshot(figure: Figure) -> Image.Image:
    """What the figure's canvas holds now."""
    canvas: Any = figure.canvas
    return Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")


def encode_gif(images: list[Image.Image], fps: float, shaded: bool = False) -> bytes:
    """The content of a looping GIF file.

    Args:
        images: Its frames.
        fps: Frames a second.
        shaded: Whether they need all the 256 colours of a GIF. Flat drawings do with a quarter.
    """
    if shaded:
        first, *rest = (image.quantize(256, Image.Quantize.MEDIANCUT) for image in images)
    else:
        first, *rest = (image.quantize(64, Image.Quantize.FASTOCTREE) for image in images)
    content = io.BytesIO()
    first.save(content, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
    return content.getvalue()
