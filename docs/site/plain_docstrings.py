"""A Sphinx extension for docstrings that are plain text in Google's style, not reStructuredText.

An indented block after a blank line is an equation or an example, and is shown as it is typed.
Elsewhere, `|x|`, `*` and a trailing underscore are ordinary characters.
"""

import re
from collections.abc import Iterator

from sphinx.application import Sphinx
from sphinx.ext.napoleon import Config, GoogleDocstring

# Code in backticks, which is kept; or else a character that reStructuredText takes for markup.
MARKUP = re.compile(r"(`[^`]*`)|([|*]|_(?!\w))")
# Our docstrings name no types, so a colon under "Returns:" is only a colon.
SECTIONS = Config(napoleon_custom_sections=["Returns", "Yields", ("Attributes", "params_style")])


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def escaped(line: str) -> str:
    return MARKUP.sub(lambda found: found[1] or "\\" + found[2], line)


def to_restructured_text(lines: list[str]) -> Iterator[str]:
    prose_indent = 0
    in_block = False
    after_blank = False
    for line in lines:
        if not line.strip():
            after_blank = True
            yield line
            continue
        is_deeper = indent_of(line) > prose_indent
        if is_deeper and after_blank and not in_block:
            yield from (" " * prose_indent + ".. code-block:: text", "")
            in_block = True
        if in_block and is_deeper:
            yield line
        else:
            in_block = False
            prose_indent = indent_of(line)
            yield escaped(line)
        after_blank = False


def convert(
    app: Sphinx, kind: str, name: str, documented: object, options: object, lines: list[str]
) -> None:
    lines[:] = GoogleDocstring(list(to_restructured_text(lines)), SECTIONS, what="function").lines()


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", convert)
