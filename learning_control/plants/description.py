"""Robot descriptions as plain URDF text: read from a URDF or xacro file, or made for a chain."""

import html
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from learning_control.errors import InputError, require
from learning_control.storage.atomic import PathLike

MAX_URDF_BYTES = 16 * 2**20  # hundreds of times a humanoid's, so a larger file is something else

# Pinocchio parses with TinyXML, which allows much that XML forbids and Python's parsers refuse:
# "--" in a comment, a bare "&", undeclared prefixes, any declaration. This is its grammar.
XML_ATTRIBUTE = re.compile(r"""\s*([^\s<>=/]+)\s*=\s*("[^"]*"|'[^']*')""")
XML_NODE = re.compile(
    r"<!--.*?-->"  # a comment
    r"|<!\[CDATA\[(?P<cdata>.*?)\]\]>"
    r"|<\?.*?\?>|<!(?!--)[^>]*>"  # a declaration, or a document type
    r"|(?P<text>[^<]+)"
    r"|<\s*(?P<end>/)?(?P<tag>[^\s<>/!?]+)(?![^\s/>])"  # a tag, and then its attributes
    rf"(?P<attributes>(?:{XML_ATTRIBUTE.pattern})*)\s*(?P<empty>/)?>",
    re.DOTALL,
)
_DEEPEST = 500  # elements within elements, as in TinyXML
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML cannot hold these
_PLAIN_NAME = re.compile(r"(?!xmlns$)[A-Za-z_][\w.-]*", re.ASCII)  # one outside any namespace
_DRAWN_RADIUS = 0.01  # of a planar chain's length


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
        root = _parse(_read(path) if path else str(urdf).encode())
        if _is_xacro(root):
            if not expand_xacro:
                raise InputError("is a xacro template; expand it first: xacro FILE > robot.urdf")
            try:
                root = _parse(_expanded(root, path))
            except InputError:
                if not _stands_alone(root, path):
                    raise
    _drop_namespaces(root)
    return ElementTree.tostring(root, encoding="unicode")


def read_source(urdf: PathLike) -> str:
    """The description as its author wrote it, with its comments and layout.

    Bytes that are not UTF-8 are kept as surrogate escapes. Xacro is expanded, and loses both.
    """
    description = read_description(urdf)
    content = str(urdf).encode() if is_text(urdf) else _read(Path(urdf))
    is_wide = b"\0" in content  # as in UTF-16
    if is_wide or _is_xacro(_parse(content)):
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
    """Make a URDF, for drawing only, of a chain in the x-z plane of the frame `world`.

    Its joints are joint1, joint2, ..., and turn anticlockwise.

    Args:
        name: The robot's.
        lengths: Of the links, in m.
        ranges: Each joint's lower and upper limit in rad. By default the joints turn freely.
    """
    radius = _DRAWN_RADIUS * sum(lengths)
    parts = ['<link name="world"/>']
    parent = "world"
    parent_length = 0.0
    for index, length in enumerate(lengths):
        link = f"link{index + 1}"
        if ranges is None:
            kind = "continuous"
            limit = ""
        else:
            lower, upper = ranges[index]
            kind = "revolute"
            limit = f'<limit lower="{lower}" upper="{upper}" effort="0" velocity="0"/>'
        parts.append(
            f'<link name="{link}"><visual>'
            f'<origin xyz="{length / 2} 0 0" rpy="0 {math.pi / 2} 0"/>'
            f'<geometry><cylinder radius="{radius}" length="{length}"/></geometry>'
            '<material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>'
            "</visual></link>"
            f'<joint name="joint{index + 1}" type="{kind}">'
            f'<parent link="{parent}"/><child link="{link}"/>'
            f'<origin xyz="{parent_length} 0 0"/><axis xyz="0 -1 0"/>{limit}'
            "</joint>"
        )
        parent = link
        parent_length = length
    return f'<robot name="{name}">{"".join(parts)}</robot>'


def is_text(urdf: PathLike) -> bool:
    """Whether `urdf` is a description itself, and not the path of one."""
    return isinstance(urdf, str) and urdf.lstrip("\ufeff \t\r\n").startswith("<")


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_URDF_BYTES + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path") from error


def _parse(content: bytes) -> ElementTree.Element:
    """The first <robot> element. A prefix is just a part of a name here."""
    if len(content) > MAX_URDF_BYTES:
        raise InputError("is larger than 16 MiB, the limit for a URDF; give the robot's URDF")
    text = content.decode(json.detect_encoding(content), "replace")  # by its byte-order mark
    if not text.strip():
        raise InputError("is empty; if a program was to write it, see why that failed")
    builder = ElementTree.TreeBuilder()
    document = builder.start("document", {})
    opened: list[str] = []  # the tags of the elements that have not ended yet
    at = 0
    while (node := XML_NODE.match(text, at)) and len(opened) < _DEEPEST:
        if node["end"] and (not opened or node["tag"] != opened[-1]):
            break
        at = node.end()
        builder.data(_CONTROL.sub(" ", node["cdata"] or "") + unescaped(node["text"] or ""))
        if node["tag"] and not node["end"]:
            pairs = XML_ATTRIBUTE.findall(node["attributes"])
            builder.start(node["tag"], {name: unescaped(value[1:-1]) for name, value in pairs})
            opened.append(node["tag"])
        if node["end"] or node["empty"]:
            element = builder.end(opened.pop())
            if element.tag == "robot" and not opened:
                return element
    if len(document) and not opened:
        raise InputError(f"holds <{document[0].tag}>, not <robot>; give a URDF file")
    line = text.count("\n", 0, at) + 1
    raise InputError(f"is not valid XML in line {line}; give a whole URDF file")


def unescaped(text: str) -> str:
    """What a piece of XML text, or an attribute's value, stands for."""
    return _CONTROL.sub(" ", _REFERENCE.sub(lambda found: html.unescape(found[0]), text))


def _is_xacro(root: ElementTree.Element) -> bool:
    return _has_expressions(root) or any(part.tag.startswith("xacro:") for part in root.iter())


def _has_expressions(root: ElementTree.Element) -> bool:
    """Whether the dynamics lack a number or a name until xacro has worked it out."""
    parts = [*root.findall("joint/*"), *root.findall("link/inertial/*")]
    values = [value for part in parts for value in part.attrib.values()]
    values += [joint.get("name", "") for joint in root.findall("joint")]
    return any("${" in value or "$(" in value for value in values)


def _stands_alone(root: ElementTree.Element, path: Path | None) -> bool:
    """Whether it is a whole URDF in which a tag of xacro's was left, as Pinocchio would take it."""
    is_template = path is not None and ".xacro" in path.suffixes
    return not is_template and root.find("joint") is not None and not _has_expressions(root)


def _expanded(template: ElementTree.Element, path: Path | None) -> bytes:
    """The URDF that xacro makes of `template`, which was read from `path`."""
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
    """Remove, at any depth, the attributes and elements whose names have a prefix."""
    element.attrib = {name: value for name, value in element.items() if _PLAIN_NAME.fullmatch(name)}
    element[:] = [child for child in element if _PLAIN_NAME.fullmatch(child.tag)]
    for child in element:
        _drop_namespaces(child)
