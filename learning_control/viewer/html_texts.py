"""The page's texts as HTML, which page.css styles. All that comes from the nodes is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from html import escape

from learning_control.plots import Shape
from learning_control.viewer.description import Figures


def heading(text: str, tab_title: str) -> str:
    """The `text` at the top of the page. page.js gives the browser's tab its `tab_title`."""
    return f'<tab-title text="{escape(tab_title)}"></tab-title>' + _note(escape(text), "heading")


def narration(now: str, advice: str) -> str:
    """What is happening `now`, and under it the `advice` on what to try, if there is any."""
    html = _note(f"<b>Now:</b> {escape(now)}")
    if advice:
        html += _note(f"<b>Try:</b> {escape(advice)}", "advice")
    return html


def readings(templates: Iterable[str], figures: Figures) -> str:
    """A line of those `templates`, such as "error {tip_error_mm} mm", whose `figures` are known."""
    values = {key: f"<b>{escape(rounded(text))}</b>" for key, text in figures.items()}
    parts = []
    for template in templates:
        with suppress(KeyError):
            parts.append(escape(template).format_map(values))
    return _note(" · ".join(parts) or "&nbsp;")


def scoreboard(title: str, cells: Sequence[tuple[str, str]]) -> str:
    """Under `title`, `cells` of (score, what it was measured with). The last is the present one."""
    if not cells:
        return ""
    parts = (f"<div><b>{escape(score)}</b>{escape(label)}</div>" for score, label in cells)
    return _note(escape(title), "score-title") + f'<div class="scoreboard">{"".join(parts)}</div>'


def legend(labels: Mapping[str, str], shapes: Mapping[str, Shape], grid_cell: float) -> str:
    """The key to the scene.

    Args:
        labels: What to call each shape, by its name. One that is not in the scene is left out.
        shapes: Those in the scene, by name.
        grid_cell: The size of the grid's cells in m.
    """
    entries = []
    for name, label in labels.items():
        if shape := shapes.get(name):
            symbol = "━" if shape.kind == "line" else "●"
            swatch = f'<span style="color:{shape.colour}">{symbol}</span>'
            entries.append(f'<span class="entry">{swatch} {escape(label)}</span>')
    return _note(" ".join([*entries, f"grid&nbsp;{grid_cell:g}&nbsp;m"]))


def warnings(texts: Iterable[str]) -> str:
    """A highlighted box for each of `texts` that is not empty."""
    return "".join(_note(escape(text), "warning") for text in texts if text)


def rounded(value: str | float) -> str:
    """A number to three digits, or whole if it has more. Other text stays as it is."""
    try:
        number = float(value)
    except ValueError:
        return str(value)
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _note(content: str, style: str = "") -> str:
    return f'<div class="note {style}">{content}</div>'
