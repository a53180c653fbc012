"""Text and tables as HTML: for the summaries that a notebook shows, and for a study's page."""

from collections.abc import Iterable, Sequence
from html import escape


def html_summary(
    lines: Iterable[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> str:
    """Some `lines` of text above an `html_table` of `header` and `rows`, for a `_repr_html_`."""
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return paragraphs + html_table(header, rows)


def html_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table with the columns of `header`. The cells of `rows` are text, and never markup."""
    body = "".join(_row("td", row) for row in rows)
    return f"<table>{_row('th', header)}{body}</table>"


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
