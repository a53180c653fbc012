"""A study's results: lines on the terminal, image files, and one HTML page that holds them all."""

import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from learning_control.notebook import html_table
from learning_control.storage.atomic import PathLike, write_bytes
from learning_control.storage.overwriting import OutputGuard
from learning_control.terminal import print_table, printable

_STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}"
    "img{max-width:100%}figure{margin:2rem 0}table{border-collapse:collapse}"
    "td,th{padding:.2rem .8rem;border-bottom:1px solid #ccc;text-align:left}"
)
# Every page begins like this, and is known by it as one of ours, which may be written over.
_HEAD = f'<!doctype html><html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>'
# On a phone, a table or a figure that is too wide scrolls by itself, and the text does not.
_FOR_PHONES = (
    '<meta name="viewport" content="width=device-width,initial-scale=1"><style>'
    ".wide{overflow-x:auto;margin:1rem 0}h1{font-size:1.6rem;line-height:1.2}"
    "h1,h2,p,dd,figcaption{overflow-wrap:anywhere}dt{font-weight:600}dd{margin:0 0 .4rem 1rem}"
    ".hint{display:none;margin:0;color:#666;font-size:.85rem}"
    "@media(max-width:40rem){.hint{display:block}td,th{padding:.2rem .3rem;font-size:.8rem}}"
    "</style>"
)
_SCROLL_HINT = '<p class="hint">Swipe sideways to see all of it.</p>'
_NARROW_COLUMNS = 4  # of a table, that fit on a phone
# A wide figure is shrunk no further than this, so that its labels can still be read.
_WIDE_PIXELS = 900
_LEAST_SCALE = 0.55


class Report:
    """A page that is collected in memory, so that a study which fails writes nothing.

    Args:
        folder: Where `write` puts index.html and the images.
        title: The page's.
        guard: Decides which files may be written over; by default, only an earlier report's.

    Attributes:
        numbers: The results that --json prints. The study fills it.

    Raises:
        InputError: The folder has an index.html that may not be written over.
    """

    def __init__(self, folder: PathLike, title: str, guard: OutputGuard | None = None) -> None:
        self.folder = Path(folder)
        self.numbers: dict[str, Any] = {}
        self._html = [f"<title>{escape(title)}</title><h1>{escape(title)}</h1>"]
        self._files: dict[str, bytes] = {}
        self._guard = guard or OutputGuard()
        self._guard.check(self.folder / "index.html", self._is_of_a_report)

    def line(self, text: str) -> None:
        """Add a paragraph, and print it too."""
        print(printable(text))
        self._html.append(f"<p>{escape(text)}</p>")

    def heading(self, text: str) -> None:
        """Begin a section of the page."""
        self._html.append(f"<h2>{escape(text)}</h2>")

    def text(self, paragraph: str) -> None:
        """Add a paragraph that is not printed."""
        self._html.append(f"<p>{escape(paragraph)}</p>")

    def terms(self, meanings: Mapping[str, str]) -> None:
        """Add the `meanings` of the symbols and words that the figures use."""
        entries = (f"<dt>{escape(term)}<dd>{escape(text)}" for term, text in meanings.items())
        self._html.append(f"<dl>{''.join(entries)}</dl>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table with the columns of `header`, and print it too."""
        cells = [[str(cell) for cell in row] for row in rows]
        print_table(list(header), cells)
        hint = _SCROLL_HINT if len(header) > _NARROW_COLUMNS else ""
        self._html.append(f'{hint}<div class="wide">{html_table(header, cells)}</div>')

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Add `figure` with its `caption`, as the file `name`.png."""
        content = io.BytesIO()
        figure.savefig(content, format="png")
        self._add_image(f"{name}.png", content.getvalue(), caption)

    def animation(self, name: str, gif: bytes, caption: str) -> None:
        """Add the content of a `gif` with its `caption`, as the file `name`.gif."""
        self._add_image(f"{name}.gif", gif, caption)

    def write(self) -> dict[str, Any]:
        """Write the images and index.html, and return `numbers` with their names under "files".

        Raises:
            InputError: One of them exists and may not be written over. Nothing is written then.
        """
        self._files["index.html"] = "\n".join([_HEAD, _FOR_PHONES, *self._html]).encode()
        for name in self._files:
            self._guard.check(self.folder / name, self._is_of_a_report)
        for name, content in self._files.items():
            write_bytes(self.folder / name, content)
        print(printable(f"Wrote {self.folder / 'index.html'}"))
        return {**self.numbers, "files": list(self._files)}

    def _is_of_a_report(self, file: Path) -> bool:
        """Whether `file` is a page of ours, an image on it, or just what would be written."""
        page = self.folder / "index.html"
        html = page.read_text("utf-8", errors="replace") if page.is_file() else ""
        if html.startswith(_HEAD) and (file == page or f'src="{escape(file.name)}"' in html):
            return True
        return file.read_bytes() == self._files.get(file.name)

    def _add_image(self, file: str, content: bytes, caption: str) -> None:
        self._files[file] = content
        width = Image.open(io.BytesIO(content)).width
        least_width = round(_LEAST_SCALE * width) if width > _WIDE_PIXELS else 0
        hint = _SCROLL_HINT if least_width else ""
        style = f"min-width:{least_width}px"
        image = f'<img src="{escape(file)}" alt="{escape(caption)}" style="{style}">'
        self._html.append(
            f'<figure>{hint}<div class="wide"><a href="{escape(file)}">{image}</a></div>'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )
