"""Robot descriptions as plain URDF text: read from a URDF or xacro file, or made for a chain."""

import codecs
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from learning_control.errors import InputError, require
from learning_control.storage.atomic import PathLike

MAX_URDF_BYTES = 16 * 2**20

# Pinocchio parses with TinyXML, which allows several things that XML forbids.
# A comment may hold "--", or bytes of another encoding. Inside CDATA, "<!--" starts no comment.
_COMMENT = re.compile(rb"(?P<cdata><!\[CDATA\[.*?\]\]>)|<!--.*?-->", re.DOTALL)
# The declaration may stand late, or claim UTF-16 for single bytes, as .NET's exporters do.
_FALSE_DECLARATION = re.compile(rb"(?<=.)<\?xml\s[^>]*>|<\?xml\s[^>]*utf-16[^>]*>", re.I | re.S)
# "&" may stand for itself, and so may "<" in the value of an attribute.
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_ATTRIBUTE_VALUE = re.compile(rb"""=\s*(?:"[^">]*"|'[^'>]*')""")
# An attribute may follow the one before it without a space.
_JOINED_ATTRIBUTE = re.compile(rb"""(="[^"<>=]*")(?=[\w:]+=")""")


def read_description(urdf: PathLike, expand_xacro: bool = True) -> str:
    """A robot's description as plain URDF, which any XML parser reads.

    Args:
        urdf: The path of a URDF or xacro file, or its text.
        expand_xacro: False refuses xacro, which can read other files and evaluate expressions.

    Returns:
        The <robot> element, visuals included. Xacro is expanded with its arguments' defaults.
        Comments and all that belongs to an XML namespace are left out, as URDF ignores them.

    Raises:
        InputError: It cannot be read, expanded or parsed.
    """
    with naming_errors(urdf):
        path = None if is_text(urdf) else Path(urdf)
        content = _well_formed(_read(path) if path else str(urdf).encode())
        encoding = None if path else "utf-8"  # text is decoded already, whatever it declares
        root = _parse(content, encoding)
        if _is_xacro(root):
            if not expand_xacro:
                raise InputError("is a xacro template; expand it first: xacro FILE > robot.urdf")
            root = _parse(_expanded(root, path), "utf-8")
        if root.tag != "robot":
            raise InputError(f"holds <{root.tag}>, not <robot>; give a URDF file")
    _drop_namespaces(root)
    return ElementTree.tostring(root, encoding="unicode")


def read_source(urdf: PathLike) -> str:
    """The description as its author wrote it, with its comments and layout.

    Bytes that are not UTF-8 are kept as surrogate escapes. Xacro is expanded, and loses both.
    """
    description = read_description(urdf)
    content = str(urdf).encode() if is_text(urdf) else _read(Path(urdf))
    is_wide = b"\0" in content  # as in UTF-16
    if is_wide or _is_xacro(_parse(_well_formed(content), "utf-8" if is_text(urdf) else None)):
        return description
    return content.decode("utf-8", "surrogateescape")


def folder_of(urdf: PathLike) -> Path | None:
    """The folder from which the description's meshes are found; None if it is text."""
    return None if is_text(urdf) else Path(urdf).parent


@contextmanager
def naming_errors(urdf: PathLike) -> Iterator[None]:
    """Put the path of `urdf`, or "the URDF" if it is text, before any InputError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{'the URDF' if is_text(urdf) else urdf}: {error}") from error


def planar_chain_urdf(
    name: str, lengths: Sequence[float], ranges: Sequence[tuple[float, float]] | None = None
) -> str:
    """Links of `lengths` m in the x-z plane of `world`, on joint1, joint2, ..., anticlockwise.

    Without `ranges` (rad) the joints turn freely.
    """
    parts = ['<link name="world"/>']
    parent, offset = "world", 0.0
    for index, length in enumerate(lengths):
        link, kind, limit = f"link{index + 1}", "continuous", ""
        if ranges is not None:
            lower, upper = ranges[index]
            kind = "revolute"
            limit = f'<limit lower="{lower}" upper="{upper}" effort="0" velocity="0"/>'
        parts.append(
            f'<link name="{link}"><visual>'
            f'<origin xyz="{length / 2} 0 0" rpy="0 {math.pi / 2} 0"/>'
            f'<geometry><cylinder radius="{sum(lengths) / 100}" length="{length}"/></geometry>'
            '<material name="grey"><color rgba="0.5 0.5 0.5 1"/></material></visual></link>'
            f'<joint name="joint{index + 1}" type="{kind}"><parent link="{parent}"/>'
            f'<child link="{link}"/><origin xyz="{offset} 0 0"/><axis xyz="0 -1 0"/>{limit}</joint>'
        )
        parent, offset = link, length
    return f'<robot name="{name}">{"".join(parts)}</robot>'


def is_text(urdf: PathLike) -> bool:
    return isinstance(urdf, str) and urdf.lstrip("\ufeff \t\r\n").startswith("<")


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_URDF_BYTES + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path") from error


def _well_formed(content: bytes) -> bytes:
    """`content` without the liberties that TinyXML allows. Its lines keep their numbers."""
    if len(content) > MAX_URDF_BYTES:
        raise InputError("is larger than 16 MiB, the limit for a URDF; give the robot's URDF")
    content = _COMMENT.sub(lambda found: found["cdata"] or b"\n" * found[0].count(b"\n"), content)
    content = _FALSE_DECLARATION.sub(b"", content.removeprefix(codecs.BOM_UTF8).lstrip())
    content = _BARE_AMPERSAND.sub(b"&amp;", content)
    content = _JOINED_ATTRIBUTE.sub(rb"\1 ", content)
    return _ATTRIBUTE_VALUE.sub(lambda found: found[0].replace(b"<", b"&lt;"), content)


def _parse(content: bytes, encoding: str | None) -> ElementTree.Element:
    """The first element. A prefix is just part of a name here, so it need not be declared."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate(encoding)
    opened: list[ElementTree.Element] = []
    closed: list[ElementTree.Element] = []
    parser.StartElementHandler = lambda tag, values: opened.append(builder.start(tag, values))
    parser.EndElementHandler = lambda tag: closed.append(builder.end(tag))
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        if not closed or closed[-1] is not opened[0]:  # TinyXML ignores what follows the end
            raise InputError(f"is not valid XML ({error}); give a whole URDF file") from error
    return opened[0]


def _is_xacro(root: ElementTree.Element) -> bool:
    """Whether it has xacro's tags, or an expression where the dynamics need a number or a name."""
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        return True
    parts = [*root.findall("joint"), *root.findall("link/inertial")]
    values = (value for part in parts for one in part.iter() for value in one.attrib.values())
    return any("${" in value or "$(" in value for value in values)


def _expanded(template: ElementTree.Element, path: Path | None) -> bytes:
    xacro = require("xacro", "reading a xacro file")
    template.set("xmlns:xacro", "http://www.ros.org/wiki/xacro")
    xacro.init_stacks(path and str(path))  # so that includes are found beside the file
    try:
        document = xacro.parse(ElementTree.tostring(template, encoding="unicode"))
        xacro.process_doc(document)
    except Exception as error:  # a template's expressions can raise anything
        cause = " ".join(str(error).split())
        raise InputError(
            f"xacro cannot expand it ({cause}); source the workspace that it needs, or expand it "
            "with its arguments: xacro FILE NAME:=VALUE > robot.urdf"
        ) from error
    return document.toxml("utf-8")


def _drop_namespaces(element: ElementTree.Element) -> None:
    element.attrib = {
        name: value for name, value in element.items() if ":" not in name and name != "xmlns"
    }
    element[:] = [child for child in element if ":" not in child.tag]
    for child in element:
        _drop_namespaces(child)
