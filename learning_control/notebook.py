"""Summaries that a notebook shows, for the `_repr_html_` of logs, models and results."""

from collections.abc import Iterable, Sequence
from html import escape


def html_summary(
    lines: Iterable[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> str:
    """Some lines of text above a table. All of it is text, never markup."""
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    body = "".join(_row("td", row) for row in rows)
    return f"{paragraphs}<table>{_row('th', header)}{body}</table>"


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
