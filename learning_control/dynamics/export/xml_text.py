"""Changing some of an XML text's attributes and elements, and no other character of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from learning_control.plants.description import XML_ATTRIBUTE, XML_NODE, unescaped

_DECIMALS = 14  # what lies beyond is rounding, even in a finger's inertia in kg m²


@dataclass
class Element:
    """Where an element lies in the text. Each span is a start and an end.

    Attributes:
        opening: The span of its start tag.
        end: Where it ends, after its end tag if it has one.
        values: Each attribute's value, and the span that it has between its quotes.
    """

    tag: str
    opening: tuple[int, int]
    end: int
    values: dict[str, tuple[str, tuple[int, int]]]
    children: list["Element"] = field(default_factory=list)

    def child(self, tag: str, name: str | None = None) -> "Element | None":
        """The first child with this tag, and with this `name` if one is given."""
        for child in self.children:
            if child.tag == tag and name in (None, child.values.get("name", ("",))[0]):
                return child
        return None


class XmlText:
    """The text of a URDF that `read_description` accepts. Elements are found by a path of tags."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def set(self, tag: str, name: str, path: str, values: Mapping[str, str]) -> None:
        """Give `values` to the element at `path` within the root's child <tag name="name">.

        Elements and attributes that are missing are added, in the layout of their neighbours.
        """
        while True:
            parent = self._root()
            element = parent.child(tag, name)
            assert element is not None
            for step in path.split("/"):
                if (child := element.child(step)) is None:
                    self._add_child(parent, element, step)
                    break
                parent, element = element, child
            else:
                self._set_attributes(element, values)
                return

    def _root(self) -> Element:
        """The first <robot>."""
        opened = [Element("document", (0, 0), 0, {})]
        for node in XML_NODE.finditer(self.text):
            if node["tag"] and not node["end"]:
                values = {}
                for pair in XML_ATTRIBUTE.finditer(self.text, *node.span("attributes")):
                    inside = pair.start(2) + 1, pair.end(2) - 1
                    values[pair[1]] = unescaped(readable(pair[2][1:-1])), inside
                element = Element(node["tag"], node.span(), node.end(), values)
                opened[-1].children.append(element)
                opened.append(element)
            if node["end"] or node["empty"]:
                element = opened.pop()
                element.end = node.end()
                if element.tag == "robot" and len(opened) == 1:
                    break
        return element

    def _set_attributes(self, element: Element, values: Mapping[str, str]) -> None:
        spans = [span for _, span in element.values.values()]
        after_last = max(spans)[1] + 1 if spans else element.opening[0] + 1 + len(element.tag)
        added, edits = "", []
        for key, new in values.items():
            if key in element.values:
                edits.append((element.values[key][1], new))
            else:
                added += f' {key}="{new}"'
        edits.append(((after_last, after_last), added))
        for (start, end), new in sorted(edits, reverse=True):
            self._replace(start, end, new)

    def _add_child(self, parent: Element, element: Element, tag: str) -> None:
        """Add <tag/> as the last child of `element`."""
        if element.children:
            last = element.children[-1]
            self._replace(last.end, last.end, f"{self._line_start(last)}<{tag}/>")
            return
        outer, own = self._line_start(parent), self._line_start(element)
        step = own.removeprefix(outer) if outer else own.removeprefix(self._newline)
        inner = f"{own}{step}<{tag}/>"
        end = element.opening[1]
        if element.end == end:  # <element/>
            self._replace(end - 2, end, f">{inner}{own}</{element.tag}>")
        else:
            self._replace(end, end, inner)

    def _line_start(self, element: Element) -> str:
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
    return " ".join(f"{round(number, _DECIMALS) + 0.0:.10g}" for number in numbers)
