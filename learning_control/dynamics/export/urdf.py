"""The user's own URDF, with other inertias and friction."""

from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.export.description_parameters import DescriptionParameters
from learning_control.dynamics.export.xml_text import XmlText, number_text
from learning_control.dynamics.rigid_body.inertia import (
    body_parameters,
    from_pseudo_inertia,
    mass_properties,
    pseudo_inertia,
)
from learning_control.dynamics.rigid_body.urdf import child_links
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
_OWN_SHARE = 1e-3  # of a body, in every direction: the least that is left to its joint's child link


def rewritten_urdf(
    source: str, robot: UrdfRobot, fitted: DescriptionParameters
) -> tuple[str, list[str]]:
    """`source` with the `fitted` <inertial> and <dynamics>, and notes on what else had to change.

    A log shows only the sum of a joint's child link and all that is fixed to it. The child gets
    the whole change, unless no real body could then be left for it.

    Args:
        source: The URDF's text.
        robot: The same, with the model's joints.
        fitted: What to write.

    Returns:
        The new text, and the notes.
    """
    document = XmlText(source)
    children = child_links(robot)
    notes = []
    for joint, (name, body) in enumerate(zip(robot.names, robot.from_model, strict=True)):
        whole = pseudo_inertia(fitted.inertias[body])
        parts = _parts_of(robot, body)
        child = parts.pop(children[name])
        attached = {link: part for link, part in parts.items() if part.pseudo.any()}
        taken = sum((part.pseudo for part in attached.values()), np.zeros((4, 4)))
        leaves_a_body = np.linalg.eigvalsh((1 - _OWN_SHARE) * whole - taken)[0] > 0
        if attached and not leaves_a_body:
            taken = _squeeze_attached(document, child, attached, whole)
            notes.append(
                f"the inertia of {listing(attached)} did not fit within the fitted body of {name}, "
                "so that was changed too"
            )
        _set_inertial(document, children[name], whole - taken)
        dynamics = {
            "damping": number_text(fitted.viscous[joint]),
            "friction": number_text(fitted.coulomb[joint]),
        }
        document.set("joint", name, "dynamics", dynamics)
    return document.text, notes


def link_inertia(link: ElementTree.Element) -> tuple[float, Array, Array]:
    """Read the <inertial> of a URDF's <link>.

    Returns:
        The mass in kg, the centre (3,) in m, and the inertia (3, 3) in kg m² about that centre,
        all in the link's axes.
    """
    tensor = np.zeros((3, 3))
    for name, (row, column) in _MOMENTS.items():
        value = numbers_of(link.find("inertial/inertia"), name, "0")[0]
        tensor[row, column] = tensor[column, row] = value
    origin = origin_of(link.find("inertial"))
    rotation = origin[:3, :3]
    mass = numbers_of(link.find("inertial/mass"), "value", "0")[0]
    return float(mass), origin[:3, 3], rotation @ tensor @ rotation.T


class _FixedLink(NamedTuple):
    """A link's pseudo-inertia and its placement, both (4, 4) in the frame of its joint."""

    pseudo: Array
    placement: Array


def _parts_of(robot: UrdfRobot, body: int) -> dict[str, _FixedLink]:
    """The links that move as one `body`, by name."""
    root = ElementTree.fromstring(robot.text)
    links = {link.attrib["name"]: link for link in root.findall("link")}
    parts = {}
    for frame in robot.model.frames:
        if frame.type == robot.pin.FrameType.BODY and parent_joint(frame) == body + 1:
            own = pseudo_inertia(body_parameters(*link_inertia(links[frame.name])))
            placement = frame.placement.homogeneous
            parts[frame.name] = _FixedLink(placement @ own @ placement.T, placement)
    return parts


def _squeeze_attached(
    document: XmlText, child: _FixedLink, attached: dict[str, _FixedLink], whole: Array
) -> Array:
    """Rewrite the `attached` links to fit within the pseudo-inertia `whole`; return their sum."""
    described = np.sum([_possible(part.pseudo) for part in (child, *attached.values())], axis=0)
    squeeze = _squeeze(described, whole)
    total = np.zeros((4, 4))
    for link, part in attached.items():
        squeezed = squeeze @ _possible(part.pseudo) @ squeeze.T
        to_link = np.linalg.inv(part.placement)
        _set_inertial(document, link, to_link @ squeezed @ to_link.T)
        total += squeezed
    return total


def _possible(pseudo: Array) -> Array:
    """The nearest pseudo-inertia without a negative eigenvalue."""
    values, axes = np.linalg.eigh(pseudo)
    return axes * values.clip(0.0) @ axes.T


def _squeeze(described: Array, fitted: Array) -> Array:
    """The map A (4, 4) such that A `described` Aᵀ lies within `fitted`, both pseudo-inertias.

    It moves each bit of mass as the body's shape has changed, and never adds to it.
    """

    def upper_root(pseudo: Array) -> Array:
        return np.linalg.cholesky(pseudo[::-1, ::-1])[::-1, ::-1]

    # Entry [3, 3] is the mass. The padding makes the root exist, and is left over for the child.
    padded = described + _OWN_SHARE * described[3, 3] / fitted[3, 3] * fitted
    squeeze = upper_root(fitted) @ np.linalg.inv(upper_root(padded))
    return squeeze / max(squeeze[3, 3], 1.0)


def _set_inertial(document: XmlText, link: str, pseudo: Array) -> None:
    mass, centre, inertia = mass_properties(from_pseudo_inertia(pseudo))
    document.set("link", link, "inertial/origin", {"xyz": number_text(*centre), "rpy": "0 0 0"})
    document.set("link", link, "inertial/mass", {"value": number_text(mass)})
    moments = {name: number_text(inertia[place]) for name, place in _MOMENTS.items()}
    document.set("link", link, "inertial/inertia", moments)
