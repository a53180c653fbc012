"""The user's terminal, and printing text there that may come from a file."""

import os
from collections.abc import Iterable, Sequence


def has_display() -> bool:
    """Whether windows can open beside this terminal."""
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are shown as escapes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, whole at any terminal width. Cells are text, never markup."""
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
