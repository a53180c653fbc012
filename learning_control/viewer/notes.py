"""The page's texts as HTML. Whatever comes from the graph is escaped here."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from html import escape

from learning_control.plots.shapes import Shape


def heading(text: str, tab_title: str) -> str:
    return f'<tab-title text="{escape(tab_title)}"></tab-title>' + _note(escape(text), "heading")


def narration(now: str, advice: str) -> str:
    """What is happening, and what to try."""
    happening = _note(f"<b>Now:</b> {escape(now)}")
    return happening + (_note(f"<b>Try:</b> {escape(advice)}", "advice") if advice else "")


def readings(templates: Iterable[str], figures: Mapping[str, str]) -> str:
    """Each template, such as "error {tip_error_mm} mm", whose figures are all known."""
    values = {key: f"<b>{escape(rounded(text))}</b>" for key, text in figures.items()}
    parts = []
    for template in templates:
        with suppress(KeyError):
            parts.append(escape(template).format_map(values))
    return _note(" · ".join(parts) or "&nbsp;")


def comparison(cells: Sequence[tuple[str, str]]) -> str:
    """Each (figure, what it was measured with), side by side; the present one is the last."""
    parts = (f"<div><b>{escape(figure)}</b>{escape(label)}</div>" for figure, label in cells)
    return f'<div class="comparison">{"".join(parts)}</div>' if cells else ""


def legend(labels: Mapping[str, str], shapes: Mapping[str, Shape], cell: float) -> str:
    """The colours of those labelled shapes that are in the scene, and the grid's `cell` in m."""
    entries = (
        f'<span class="entry"><span style="color:{shape.colour}">'
        f"{'━' if shape.kind == 'line' else '●'}</span> {escape(label)}</span>"
        for name, label in labels.items()
        if (shape := shapes.get(name))
    )
    return _note(" ".join([*entries, f"grid&nbsp;{cell:g}&nbsp;m"]))


def warnings(texts: Iterable[str]) -> str:
    return "".join(_note(escape(text), "warning") for text in texts if text)


def rounded(text: str | float) -> str:
    """A number to three digits, or whole if it has more; other text as it is."""
    try:
        number = float(text)
    except ValueError:
        return str(text)
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _note(content: str, kind: str = "") -> str:
    return f'<div class="note {kind}">{content}</div>'
