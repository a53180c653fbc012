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

_DEFAULT_RGBA = "0.75 0.75 0.75 1"  # a light grey, for a part with no material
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

    Args:
        urdf: A path or XML text. Meshes are found from a path.
        model: The same URDF's controlled joints.

    Attributes:
        parts: Those that could be read.
        is_whole: Whether there are any, and none is left out, as for a mesh that is not found.
    """

    def __init__(self, urdf: PathLike, model: UrdfModel) -> None:
        self._model = model
        self._robot = model.whole_robot
        self._root = ElementTree.fromstring(read_description(urdf))
        self.parts: list[Visual] = []
        self._placements = []  # each part's joint, and its placement in that joint's frame
        frames = self._robot.link_frames()
        elements = list(self._elements())
        for link, element in elements:
            try:
                part = self._read(element, folder_of(urdf))
                origin = self._robot.pin.SE3(origin_of(element))
            except InputError:  # a fault in its appearance must not stop an arm
                continue
            self.parts.append(part)
            self._placements.append((parent_joint(frames[link]), frames[link].placement * origin))
        self.is_whole = 0 < len(self.parts) == len(elements)

    def poses(self, q: Array) -> Array:
        """Each part's x, y, z in m and quaternion x, y, z, w, as (parts, 7), at `q` (joints,)."""
        robot = self._robot
        configuration = robot.configuration(self._model.all_positions(q))
        robot.pin.forwardKinematics(robot.model, robot.data, configuration)
        joints = robot.data.oMi
        poses = [robot.pin.SE3ToXYZQUAT(joints[joint] * place) for joint, place in self._placements]
        return np.reshape(poses, (-1, 7))

    def _elements(self) -> Iterator[tuple[str, ElementTree.Element]]:
        tag = "collision" if self._root.find("link/visual") is None else "visual"
        for link in self._root.findall("link"):
            for element in link.findall(tag):
                yield link.attrib["name"], element

    def _read(self, element: ElementTree.Element, folder: Path | None) -> Visual:
        shape = element.find("geometry/*")
        colour = self._colour(element)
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
        """The colour of a part's material, as "#RRGGBB"."""
        rgba = numbers_of(self._color_element(element.find("material")), "rgba", _DEFAULT_RGBA)
        channels = np.nan_to_num(rgba[:3]).clip(0, 1)
        return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)

    def _color_element(self, material: ElementTree.Element | None) -> ElementTree.Element | None:
        """The <color> of a material, which may only name one that is defined elsewhere."""
        if material is None:
            return None
        for other in (material, *self._root.iter("material")):
            if other.get("name") == material.get("name") and other.find("color") is not None:
                return other.find("color")
        return None
