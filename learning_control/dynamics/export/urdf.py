"""The user's own URDF, with other inertias and friction."""

from collections.abc import Iterable
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.export.file_model import FileModel
from learning_control.dynamics.export.xml_text import XmlText, number_text
from learning_control.dynamics.inertia import body_parameters, mass_properties, pseudo_inertia
from learning_control.dynamics.parameters import child_links
from learning_control.logs.wording import listing
from learning_control.plants.link_shapes import numbers_of, origin_of
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import parent_joint

_MOMENTS = {
    "ixx": (0, 0),
    "ixy": (0, 1),
    "ixz": (0, 2),
    "iyy": (1, 1),
    "iyz": (1, 2),
    "izz": (2, 2),
}
# The most of a body, in any direction, that the links fixed to it may take. The rest is its own.
_ATTACHED_SHARE = 0.99


def rewritten_urdf(source: str, robot: UrdfRobot, fitted: FileModel) -> tuple[str, list[str]]:
    """`source` with the `fitted` <inertial> and <dynamics>, and notes on what else had to change.

    A log shows only the sum of a joint's child link and all that is fixed to it. The child gets
    the whole change, unless no real body could then be left for it.

    Args:
        source: The URDF's text.
        robot: The same, with the model's joints.
        fitted: What to write.
    """
    document, notes = XmlText(source), []
    links = {
        link.attrib["name"]: link for link in ElementTree.fromstring(robot.text).findall("link")
    }
    children, described = child_links(robot), robot.inertial_parameters()
    for joint, (name, body) in enumerate(zip(robot.names, robot.from_model, strict=True)):
        child, whole = children[name], fitted.inertias[body]
        attached = described[body] - body_parameters(*link_inertia(links[child]))
        scale = _fitting_scale(attached, whole)
        if scale < 1.0:
            others = [link for link in _links_of(robot, body) if link != child]
            others = [link for link in others if link_inertia(links[link])[0]]
            for link in others:
                _scale_link(document, links[link], scale)
            notes.append(
                f"the URDF's inertia of {listing(others)} does not fit within what {name} moves, "
                f"so {1 - scale:.0%} of it was taken off"
            )
        mass, centre, inertia = mass_properties(whole - scale * attached)
        origin = {"xyz": number_text(*centre), "rpy": "0 0 0"}
        document.set("link", child, "inertial/origin", origin)
        _set_size(document, child, mass, inertia)
        friction = {"damping": fitted.viscous[joint], "friction": fitted.coulomb[joint]}
        document.set("joint", name, "dynamics", {k: number_text(v) for k, v in friction.items()})
    return document.text, notes


def link_inertia(link: ElementTree.Element) -> tuple[float, Array, Array]:
    """A link's mass, its centre (3,) and its inertia (3, 3) about that, in the link's axes."""
    origin = origin_of(link.find("inertial"))
    turn = origin[:3, :3]
    return _mass(link), origin[:3, 3], turn @ _tensor(link) @ turn.T


def _mass(link: ElementTree.Element) -> float:
    return float(numbers_of(link.find("inertial/mass"), "value", "0")[0])


def _tensor(link: ElementTree.Element) -> Array:
    tensor = np.zeros((3, 3))
    for name, (row, column) in _MOMENTS.items():
        value = numbers_of(link.find("inertial/inertia"), name, "0")[0]
        tensor[row, column] = tensor[column, row] = value
    return tensor


def _links_of(robot: UrdfRobot, body: int) -> Iterable[str]:
    links = (frame for frame in robot.model.frames if frame.type == robot.pin.FrameType.BODY)
    return [frame.name for frame in links if parent_joint(frame) == body + 1]


def _fitting_scale(attached: Array, whole: Array) -> float:
    """The factor on `attached` (10,), at most 1, that leaves of `whole` a possible body."""
    shares = np.linalg.eigvals(np.linalg.solve(pseudo_inertia(whole), pseudo_inertia(attached)))
    return _ATTACHED_SHARE / max(float(shares.real.max()), _ATTACHED_SHARE)


def _scale_link(document: XmlText, link: ElementTree.Element, scale: float) -> None:
    _set_size(document, link.attrib["name"], scale * _mass(link), scale * _tensor(link))


def _set_size(document: XmlText, link: str, mass: float, inertia: Array) -> None:
    document.set("link", link, "inertial/mass", {"value": number_text(mass)})
    moments = {name: number_text(inertia[place]) for name, place in _MOMENTS.items()}
    document.set("link", link, "inertial/inertia", moments)
