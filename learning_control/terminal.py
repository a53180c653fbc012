"""The user's terminal, and how to print text there that may have come from a file."""

import os
from collections.abc import Iterable, Sequence

TextTable = tuple[Sequence[str], list[list[str]]]
"""A header, and rows with a cell under each of its headings."""


def has_display() -> bool:
    """Whether a window can be opened from this terminal."""
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def printable(text: str) -> str:
    r"""Return the text as one line, with each control character written out, as in `\x1b`.

    A joint's or a file's name could otherwise move the cursor or clear the screen.
    """
    return "".join(map(_printable_character, text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. No cell is cut to fit the terminal, and none is read as markup.

    Args:
        header: The heading of each column.
        rows: Each has a cell for each column, which is printed as `str` gives it.
    """
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(len(cell) for cell in column) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = [cell.ljust(width) for cell, width in zip(line, widths, strict=True)]
        print("  ".join(padded).rstrip())


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode()
