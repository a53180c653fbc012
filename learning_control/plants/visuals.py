"""What a URDF's links look like, and where each visible part is in a pose."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.description import folder_of, read_description
from learning_control.plants.link_shapes import find_mesh, numbers_of, origin_of
from learning_control.plants.urdf_model import UrdfModel, parent_joint
from learning_control.storage.atomic import PathLike

_DEFAULT_RGBA = "0.75 0.75 0.75 1"
# As in RViz, these keep the colours of their own materials.
_COLOURED_MESHES = (".dae", ".obj", ".glb", ".gltf")


class Visual(NamedTuple):
    """One visible part of a link.

    Attributes:
        form: box, cylinder (along z), sphere or mesh.
        size: Its extent in m along x, y and z; for a mesh, its scale.
        colour: As "#RRGGBB"; "" for a mesh that has its own.
        file: A mesh's absolute path.
    """

    form: str
    size: tuple[float, ...]
    colour: str
    file: str = ""


class Visuals:
    """Each link's <visual> elements, or its <collision> ones if the URDF has none at all.

    Attributes:
        parts: Those that could be read.
        is_whole: Whether there are any, and none is left out, as for a mesh that is not found.
    """

    def __init__(self, urdf: PathLike, model: UrdfModel) -> None:
        self._model, self._robot = model, model.whole_robot
        self._root = ElementTree.fromstring(read_description(urdf))
        self.parts: list[Visual] = []
        self._placements, self.is_whole = [], True
        pin, bodies = self._robot.pin, self._robot.model
        for link, element in self._elements():
            try:
                part, origin = self._read(element, folder_of(urdf)), origin_of(element)
            except InputError:  # a fault in its looks must not stop an arm
                self.is_whole = False
                continue
            frame = bodies.frames[bodies.getBodyId(link)]
            self.parts.append(part)
            self._placements.append((parent_joint(frame), frame.placement * pin.SE3(origin)))
        self.is_whole &= bool(self.parts)

    def poses(self, q: Array) -> Array:
        """(parts, 7): x, y, z and the quaternion x, y, z, w of each part, at `q` (joints,)."""
        robot = self._robot
        configuration = robot.configuration(self._model.all_positions(q))
        robot.pin.forwardKinematics(robot.model, robot.data, configuration)
        joints, as_pose = robot.data.oMi, robot.pin.SE3ToXYZQUAT
        poses = [as_pose(joints[joint] * placement) for joint, placement in self._placements]
        return np.reshape(poses, (-1, 7))

    def _elements(self) -> Iterator[tuple[str, ElementTree.Element]]:
        tag = "collision" if self._root.find("link/visual") is None else "visual"
        for link in self._root.findall("link"):
            for element in link.findall(tag):
                yield link.attrib["name"], element

    def _read(self, element: ElementTree.Element, folder: Path | None) -> Visual:
        shape, colour = element.find("geometry/*"), self._colour(element)
        if shape is None:
            raise InputError("no geometry")
        if shape.tag == "mesh" and (path := find_mesh(shape.get("filename", ""), folder)):
            scale = tuple(numbers_of(shape, "scale", "1 1 1").tolist())
            has_colours = path.suffix.lower() in _COLOURED_MESHES
            return Visual("mesh", scale, "" if has_colours else colour, str(path.resolve()))
        if shape.tag == "box":
            return Visual("box", tuple(numbers_of(shape, "size", "0 0 0").tolist()), colour)
        width = 2 * float(numbers_of(shape, "radius", "0")[0])
        if shape.tag == "sphere":
            return Visual("sphere", (width, width, width), colour)
        if shape.tag in ("cylinder", "capsule"):
            length = float(numbers_of(shape, "length", "0")[0])
            return Visual("cylinder", (width, width, length), colour)
        raise InputError(f"no usable {shape.tag}")

    def _colour(self, element: ElementTree.Element) -> str:
        """That of its material, which may be only the name of one that is defined elsewhere."""
        own = element.find("material")
        materials = [] if own is None else [own, *self._root.iter("material")]
        colours = (m.find("color") for m in materials if m.get("name") == materials[0].get("name"))
        colour = next((found for found in colours if found is not None), None)
        channels = np.nan_to_num(numbers_of(colour, "rgba", _DEFAULT_RGBA)[:3]).clip(0, 1)
        return "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
