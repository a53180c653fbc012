"""A URDF as an MJCF file for MuJoCo, which needs no other file."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from learning_control.arrays import Array
from learning_control.dynamics.export.urdf import link_inertia
from learning_control.dynamics.export.xml_text import number_text
from learning_control.logs.wording import listing
from learning_control.plants.description import read_description
from learning_control.plants.link_shapes import convex_hull, mesh_vertices, numbers_of, origin_of
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import mimic_joints

_JOINT_TYPES = {"revolute": "hinge", "continuous": "hinge", "prismatic": "slide"}
_COMPILER = {
    "angle": "radian",
    "autolimits": "true",
    "inertiafromgeom": "false",
    # URDFs give frames no mass, and small parts impossible inertias. MuJoCo refuses both.
    "boundmass": "1e-9",
    "boundinertia": "1e-12",
    "balanceinertia": "true",
}


class Mjcf:
    """A body for each link, and a motor for each joint that has an armature.

    Collision meshes are written into the file as their convex hulls, which is all that MuJoCo
    collides. Links touch what is added to the scene, but not each other.

    Args:
        urdf: Its text.
        folder: From where its meshes are found.
        armature: Each driven joint's rotor inertia in kg m², by name.
        gravity: (3,) in m/s².

    Attributes:
        text: The MJCF.
        notes: What it leaves out.
    """

    def __init__(
        self, urdf: str, folder: Path | None, armature: Mapping[str, float], gravity: Array
    ) -> None:
        self._urdf = fromstring(read_description(urdf))
        self._robot = UrdfRobot(urdf)
        self._folder = folder
        self._armature = armature
        self._links = {link.attrib["name"]: link for link in self._urdf.findall("link")}
        self._shape_tag = "visual" if self._urdf.find("link/collision") is None else "collision"
        self._without_mesh: list[str] = []

        root = Element("mujoco", model=self._urdf.get("name", "robot"))
        SubElement(root, "compiler", _COMPILER)
        SubElement(root, "option", gravity=number_text(*gravity), integrator="implicitfast")
        # Two shapes collide if the type of one is in the other's affinity, so links never do.
        SubElement(SubElement(root, "default"), "geom", contype="1", conaffinity="0")
        self._assets = SubElement(root, "asset")
        world = SubElement(root, "worldbody")
        carried = {child.get("link") for child in self._urdf.findall("joint/child")}
        (base,) = set(self._links) - carried
        base_body = world if base == "world" else SubElement(world, "body", name=base)
        self._add_link(base_body, base)
        self._add_couplings(SubElement(root, "equality"))
        motors = SubElement(root, "actuator")
        for name in armature:
            SubElement(motors, "motor", name=name, joint=name)
        root[:] = [part for part in root if len(part) or part.attrib]  # no empty sections
        indent(root)

        self.text = tostring(root, encoding="unicode") + "\n"
        self.notes = []
        if self._without_mesh:
            self.notes.append(
                f"the meshes of {listing(self._without_mesh)} were not found, so those links are "
                "unseen and touch nothing; their dynamics are whole"
            )

    def _add_link(self, body: Element, link: str) -> None:
        """Add the link's inertia and shapes to `body`, and the bodies that it carries."""
        mass, centre, inertia = link_inertia(self._links[link])
        if mass > 0 and body.tag == "body":
            moments, axes = np.linalg.eigh(inertia)
            axes[:, 0] *= np.linalg.det(axes)  # so that they are a rotation, and no reflection
            size = {"mass": number_text(mass), "diaginertia": number_text(*moments.clip(0.0))}
            SubElement(body, "inertial", {**_pose(centre, axes), **size})
        for part in self._links[link].findall(self._shape_tag):
            for geometry in part.findall("geometry/*"):
                if shape := self._shape(geometry, link):
                    SubElement(body, "geom", {**shape, **_pose_of(part)})
        for joint in self._urdf.findall("joint"):
            if joint.findall("parent")[0].get("link") != link:
                continue
            child = joint.findall("child")[0].attrib["link"]
            name = "world_" if child == "world" else child  # MuJoCo keeps that name for itself
            inner = SubElement(body, "body", {"name": name, **_pose_of(joint)})
            if joint.get("type") in _JOINT_TYPES:
                SubElement(inner, "joint", self._joint(joint))
            self._add_link(inner, child)

    def _joint(self, joint: Element) -> dict[str, str]:
        """The attributes of MuJoCo's <joint> for the URDF's."""
        robot = self._robot
        name = joint.attrib["name"]
        index = robot.names.index(name)
        lower, upper, _, effort = (bound[index] for bound in robot.hard_limits)
        values = {
            "name": name,
            "type": _JOINT_TYPES[joint.attrib["type"]],
            "axis": number_text(*numbers_of(joint.find("axis"), "xyz", "1 0 0")),
            "frictionloss": number_text(robot.friction[index]),
            "damping": number_text(robot.damping[index]),
            "armature": number_text(self._armature.get(name, 0.0)),
        }
        if np.isfinite(lower):
            values["range"] = number_text(lower, upper)
        if np.isfinite(effort):
            values["actuatorfrcrange"] = number_text(-effort, effort)
        return values

    def _shape(self, geometry: Element, link: str) -> dict[str, str] | None:
        """The attributes of a <geom> for a URDF's shape; None if it is missing or has no size."""
        if geometry.tag == "mesh":
            vertices = mesh_vertices(geometry, self._folder)
            if vertices is None:
                if link not in self._without_mesh:
                    self._without_mesh.append(link)
                return None
            name = f"{link}_{len(self._assets)}"
            hull = " ".join(f"{number:.6g}" for number in convex_hull(vertices)[0].ravel())
            SubElement(self._assets, "mesh", name=name, vertex=hull)
            return {"type": "mesh", "mesh": name}
        radius = numbers_of(geometry, "radius", "0")[0]
        length = numbers_of(geometry, "length", "0")[0]
        sizes: dict[str, list[float]] = {
            "box": list(numbers_of(geometry, "size", "0 0 0") / 2),
            "sphere": [radius],
            "cylinder": [radius, length / 2],
            "capsule": [radius, length / 2],
        }
        size = sizes.get(geometry.tag, [0.0])
        return {"type": geometry.tag, "size": number_text(*size)} if min(size) > 0 else None

    def _add_couplings(self, equality: Element) -> None:
        """Tie each mimic joint that has no motor to its leader."""
        for name, (leader, multiplier, offset) in mimic_joints(self._robot.text).items():
            if name not in self._armature and leader in self._robot.names:
                polynomial = number_text(offset, multiplier, 0, 0, 0)
                SubElement(equality, "joint", joint1=name, joint2=leader, polycoef=polynomial)


def _pose_of(element: Element) -> dict[str, str]:
    """MuJoCo's attributes for the <origin> of a URDF's element."""
    origin = origin_of(element)
    return _pose(origin[:3, 3], origin[:3, :3])


def _pose(position: Array, rotation: Array) -> dict[str, str]:
    x, y, z, w = Rotation.from_matrix(rotation).as_quat()
    return {"pos": number_text(*position), "quat": number_text(w, x, y, z)}
