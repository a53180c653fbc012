"""The page's texts as HTML. Whatever comes from the graph is escaped here."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from html import escape

from learning_control.plots.shapes import Shape


def heading(text: str) -> str:
    return _block(escape(text), "font-size:15px;font-weight:600")


def readings(templates: Iterable[str], figures: Mapping[str, str]) -> str:
    """Each template, such as "error {tip_error_mm} mm", whose figures are all known."""
    values = {key: f"<b>{escape(_rounded(text))}</b>" for key, text in figures.items()}
    parts = []
    for template in templates:
        with suppress(KeyError):
            parts.append(escape(template).format_map(values))
    return _block(" · ".join(parts) or "&nbsp;", "font-size:15px")


def legend(labels: Mapping[str, str], shapes: Mapping[str, Shape], cell: float) -> str:
    """The colours of those labelled shapes that are in the scene, and the grid's `cell` in m."""
    entries = (
        f'<span style="white-space:nowrap;margin-right:8px"><span style="color:{shape.colour}">'
        f"{'━' if shape.kind == 'line' else '●'}</span> {escape(label)}</span>"
        for name, label in labels.items()
        if (shape := shapes.get(name))
    )
    return _block(" ".join([*entries, f"grid&nbsp;{cell:g}&nbsp;m"]), "font-size:14px")


def warnings(texts: Iterable[str]) -> str:
    look = "margin:0 10px 6px;padding:4px 8px;background:#FFF1E6;border-left:3px solid #D55E00"
    return "".join(_block(escape(text), f"font-size:13px;{look}") for text in texts if text)


def _rounded(text: str) -> str:
    """A number to three digits, or whole if it has more; other text as it is."""
    try:
        number = float(text)
    except ValueError:
        return text
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _block(content: str, style: str) -> str:
    common = "padding:0 10px 6px;line-height:1.35;overflow-wrap:anywhere"
    return f'<div style="{common};{style}">{content}</div>'
