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
    """GIF of `figure`. draw(frame) adds that frame's artists; they are removed after it."""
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
    """Flat drawings need few colours; `shaded` pictures get all that a GIF has."""
    palette = (256, Image.Quantize.MEDIANCUT) if shaded else (64, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(*palette) for image in images)
    content = io.BytesIO()
    first.save(content, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
    return content.getvalue()
