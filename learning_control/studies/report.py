"""A study's results: lines on the terminal, image files, and one HTML page that holds them all."""

import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from learning_control.storage.atomic import PathLike, write_bytes
from learning_control.storage.overwriting import OutputGuard
from learning_control.terminal import print_table, printable

_STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}"
    "img{max-width:100%}figure{margin:2rem 0}table{border-collapse:collapse}"
    "td,th{padding:.2rem .8rem;border-bottom:1px solid #ccc;text-align:left}"
)
# Every page begins like this, and is known by it as one of ours.
_HEAD = f'<!doctype html><html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>'
# On a phone, a table or a figure that is too wide scrolls by itself, and the text does not.
_FOR_PHONES = (
    '<meta name="viewport" content="width=device-width,initial-scale=1"><style>'
    ".wide{overflow-x:auto;margin:1rem 0}h1{font-size:1.6rem;line-height:1.2}"
    "h1,h2,p,dd,figcaption{overflow-wrap:anywhere}dt{font-weight:600}dd{margin:0 0 .4rem 1rem}"
    "</style>"
)
# A figure of over so many px is shrunk no more than this, so that its labels can still be read.
_WIDE, _LEAST_SCALE = 900, 0.55


class Report:
    """Collects in memory, so a study that fails writes nothing. `numbers` is what --json prints."""

    def __init__(self, folder: PathLike, title: str, guard: OutputGuard | None = None) -> None:
        self.folder = Path(folder)
        self.numbers: dict[str, Any] = {}
        self._html = [f"<title>{escape(title)}</title><h1>{escape(title)}</h1>"]
        self._files: dict[str, bytes] = {}
        self._guard = guard or OutputGuard()
        self._guard.check(self.folder / "index.html", self._is_of_a_report)

    def line(self, text: str) -> None:
        print(printable(text))
        self._html.append(f"<p>{escape(text)}</p>")

    def heading(self, text: str) -> None:
        """On the page only, like `text` and `terms`."""
        self._html.append(f"<h2>{escape(text)}</h2>")

    def text(self, paragraph: str) -> None:
        self._html.append(f"<p>{escape(paragraph)}</p>")

    def terms(self, meanings: Mapping[str, str]) -> None:
        """Define the symbols and words that the figures use."""
        entries = (f"<dt>{escape(term)}<dd>{escape(text)}" for term, text in meanings.items())
        self._html.append(f"<dl>{''.join(entries)}</dl>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [[str(cell) for cell in row] for row in (header, *rows)]
        print_table(cells[0], cells[1:])
        self._html.append('<div class="wide"><table>')
        for index, row in enumerate(cells):
            tag = "td" if index else "th"
            self._html.append("<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row))
        self._html.append("</table></div>")

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Add `name`.png."""
        content = io.BytesIO()
        figure.savefig(content, format="png")
        self._image(f"{name}.png", content.getvalue(), caption)

    def animation(self, name: str, gif: bytes, caption: str) -> None:
        """Add `name`.gif."""
        self._image(f"{name}.gif", gif, caption)

    def write(self) -> dict[str, Any]:
        """Write the images and index.html; return the numbers and the files' names."""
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

    def _image(self, file: str, content: bytes, caption: str) -> None:
        self._files[file] = content
        width = Image.open(io.BytesIO(content)).width
        least = round(_LEAST_SCALE * width) if width > _WIDE else 0
        image = f'<img src="{escape(file)}" alt="{escape(caption)}" style="min-width:{least}px">'
        self._html.append(
            f'<figure><div class="wide"><a href="{escape(file)}">{image}</a></div>'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )
