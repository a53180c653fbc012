"""Changing some of an XML text's attributes and elements, and no other character of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from learning_control.plants.description import XML_ATTRIBUTE, XML_NODE, unescaped

_DECIMALS = 14  # what lies beyond is rounding, even in a finger's inertia in kg m²


@dataclass
class _Element:
    """Where an element lies in the text. Each span is a start and an end.

    Attributes:
        tag: Its name.
        opening: The span of its start tag.
        end: Where it ends, after its end tag if it has one.
        values: Each attribute's value, and the span that it has between its quotes.
        children: The elements directly within it.
    """

    tag: str
    opening: tuple[int, int]
    end: int
    values: dict[str, tuple[str, tuple[int, int]]]
    children: list["_Element"] = field(default_factory=list)

    def child(self, tag: str, name: str | None = None) -> "_Element | None":
        """The first child with this tag, and with this `name` if one is given."""
        for child in self.children:
            own_name, _ = child.values.get("name", ("", None))
            if child.tag == tag and (name is None or name == own_name):
                return child
        return None


class XmlText:
    """The text of a URDF that `read_description` accepts.

    A parser would lose its comments, quotes and layout, so it is edited as text.

    Attributes:
        text: As it is after the changes so far.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def set(self, tag: str, name: str, path: str, values: Mapping[str, str]) -> None:
        """Set attributes. What is missing is added, in the layout of its neighbours.

        Args:
            tag: That of one of the root's children, such as "link".
            name: That child's name.
            path: The tags from there to the element, such as "inertial/mass".
            values: The text of each attribute, by its name.
        """
        parent = self._root()
        element = parent.child(tag, name)
        assert element is not None
        for step in path.split("/"):
            child = element.child(step)
            if child is None:
                self._add_child(parent, element, step)
                self.set(tag, name, path, values)  # anew, since the text has moved
                return
            parent, element = element, child
        self._set_attributes(element, values)

    def _root(self) -> _Element:
        """The first <robot>, with all that is within it."""
        opened = [_Element("document", (0, 0), 0, {})]
        for node in XML_NODE.finditer(self.text):
            if node["tag"] and not node["end"]:
                values = {}
                for pair in XML_ATTRIBUTE.finditer(self.text, *node.span("attributes")):
                    key, quoted = pair.group(1, 2)
                    between_quotes = (pair.start(2) + 1, pair.end(2) - 1)
                    values[key] = (unescaped(readable(quoted[1:-1])), between_quotes)
                element = _Element(node["tag"], node.span(), node.end(), values)
                opened[-1].children.append(element)
                opened.append(element)
            if node["end"] or node["empty"]:
                element = opened.pop()
                element.end = node.end()
                if element.tag == "robot" and len(opened) == 1:
                    break
        return element

    def _set_attributes(self, element: _Element, values: Mapping[str, str]) -> None:
        spans = [span for _, span in element.values.values()]
        if spans:
            after_last = max(spans)[1] + len('"')
        else:
            after_last = element.opening[0] + len(f"<{element.tag}")
        added = ""
        edits = []
        for key, new in values.items():
            if key in element.values:
                edits.append((element.values[key][1], new))
            else:
                added += f' {key}="{new}"'
        edits.append(((after_last, after_last), added))
        for (start, end), new in sorted(edits, reverse=True):
            self._replace(start, end, new)

    def _add_child(self, parent: _Element, element: _Element, tag: str) -> None:
        """Add <tag/> as the last child of `element`."""
        if element.children:
            last = element.children[-1]
            self._replace(last.end, last.end, f"{self._line_start(last)}<{tag}/>")
            return
        own = self._line_start(element)
        one_indent = own.removeprefix(self._line_start(parent) or self._newline)
        inner = f"{own}{one_indent}<{tag}/>"
        end = element.opening[1]
        if element.end == end:  # <element/>
            self._replace(end - len("/>"), end, f">{inner}{own}</{element.tag}>")
        else:
            self._replace(end, end, inner)

    def _line_start(self, element: _Element) -> str:
        """The line break and indentation before `element`; empty if it does not begin a line."""
        _, newline, before = self.text[: element.opening[0]].rpartition("\n")
        return self._newline + before if newline and not before.strip() else ""

    def _replace(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]


def readable(text: str) -> str:
    """`text` as parsers read it, where `read_source` kept bytes that are not UTF-8."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def number_text(*numbers: float) -> str:
    """Numbers with spaces between, and with enough digits that an inertia stays possible."""
    rounded = [round(number, _DECIMALS) + 0.0 for number in numbers]  # adding 0 turns -0 into 0
    return " ".join(f"{number:.10g}" for number in rounded)
