"""The convex shapes that a URDF's links fill, for Coal, the collision library of Pinocchio."""

import itertools
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, MissingPackageError, require

# The links of common arms are about this share of the arm's length in radius.
_RADIUS_SHARE = 0.05
_LIGHTEST_DENSITY = 500.0  # kg/m³, of a hollow link: this bounds the radius of a light one
_THINNEST = 0.01  # m, for a link that has no mass
_FLAT_THICKNESS = 1e-4  # m, which a flat mesh is given, since Qhull needs a volume
# Directions to the faces, edges and corners of a cube: 26 points that stand for a ball.
_CUBE = np.array([point for point in itertools.product((-1, 0, 1), repeat=3) if any(point)])
_BALL = _CUBE / np.linalg.norm(_CUBE, axis=1, keepdims=True)


class LinkShape(NamedTuple):
    """A convex part of a link.

    Attributes:
        link: The link's name.
        geometry: Coal's shape.
        origin: (4, 4), its place in the link's frame.
        guessed_radius: In m, if the shape is a rod that stands in for an unknown one; else 0.
    """

    link: str
    geometry: Any
    origin: Array
    guessed_radius: float = 0.0


@cache
def collision_library() -> Any:
    """Coal, which was named hpp-fcl before Pinocchio 3."""
    try:
        return require("coal", "keeping clear of obstacles", "pin")
    except MissingPackageError:
        return require("hppfcl", "keeping clear of obstacles", "pin")


def find_mesh(filename: str, folder: Path | None) -> Path | None:
    """Find the file that a <mesh> names.

    Args:
        filename: A `package://` is looked for in and above `folder`, and then in the sourced
            workspaces. A relative path is looked for in `folder` and in its parent.
        folder: That of the URDF, if it is a file.

    Returns:
        The file, or None if there is none.
    """
    above = [] if folder is None else [folder.resolve(), *folder.resolve().parents]
    nearby = above[:2]  # a URDF is often in urdf/, beside meshes/
    if filename.startswith("package://"):
        path = filename.removeprefix("package://")
        shares = [prefix / "share" for prefix in _folders_in("AMENT_PREFIX_PATH")]
        candidates = [root / path for root in (*above, *shares, *_folders_in("ROS_PACKAGE_PATH"))]
        # A checkout's folder need not have its package's name.
        within_package = path.partition("/")[2]
        candidates += [root / within_package for root in nearby]
    else:
        candidates = [root / filename.removeprefix("file://") for root in nearby or [Path()]]
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _folders_in(variable: str) -> list[Path]:
    """The folders that an environment variable lists."""
    return [Path(folder) for folder in os.environ.get(variable, "").split(os.pathsep) if folder]


def mesh_vertices(mesh: ElementTree.Element, folder: Path | None) -> Array | None:
    """The scaled vertices (n, 3) of a <mesh> in m; None if its file is missing or unreadable."""
    path = find_mesh(mesh.get("filename", ""), folder)
    if path is None:
        return None
    try:
        loaded = collision_library().MeshLoader().load(str(path), np.ones(3))
    except (ValueError, RuntimeError):
        return None
    return loaded.vertices() * numbers_of(mesh, "scale", "1 1 1")


def numbers_of(element: ElementTree.Element | None, attribute: str, default: str) -> Array:
    """An attribute's numbers, as many as `default` has."""
    text = default if element is None else element.get(attribute, default)
    try:
        return np.array(text.split(), dtype=float).reshape(len(default.split()))
    except ValueError as error:
        raise InputError(f'{attribute}="{text}" is not of the form "{default}"; mend it') from error


def origin_of(element: ElementTree.Element | None) -> Array:
    """The <origin> inside `element`, as a (4, 4) transform."""
    origin = None if element is None else element.find("origin")
    transform = np.eye(4)
    rpy = require("pinocchio", "reading a URDF", "pin").rpy
    transform[:3, :3] = rpy.rpyToMatrix(numbers_of(origin, "rpy", "0 0 0"))
    transform[:3, 3] = numbers_of(origin, "xyz", "0 0 0")
    return transform


class LinkShapes:
    """Reads each link's <collision> elements, or its <visual> ones if the URDF has none at all.

    A mesh counts as its convex hull, which is never smaller than the mesh.

    Args:
        description: Plain URDF text.
        folder: Where its file is, if it has one.
        length: Of the arm in m, to guess how thick a link of unknown shape is.
    """

    def __init__(self, description: str, folder: Path | None, length: float) -> None:
        self._robot = ElementTree.fromstring(description)
        self._links = {link.attrib["name"]: link for link in self._robot.findall("link")}
        self._tag = "visual" if self._robot.find("link/collision") is None else "collision"
        self._folder = folder
        self._length = length
        self._coal = collision_library()

    def of(self, link: str) -> Iterator[LinkShape]:
        """The shapes that the URDF gives `link`, with a rod for those that cannot be read."""
        is_whole = True
        for part in self._links[link].findall(self._tag):
            for element in part.findall("geometry/*"):
                if (geometry := self._geometry(element)) is None:
                    is_whole = False
                else:
                    yield LinkShape(link, geometry, origin_of(part))
        if not is_whole:
            yield self.rod(link)

    def rod(self, link: str) -> LinkShape:
        """A rounded rod from the link's origin through its centre of mass to its joints."""
        inertial = self._links[link].find("inertial")
        centre = origin_of(inertial)[:3, 3]
        ends = [
            origin_of(joint)[:3, 3]
            for joint in self._robot.findall("joint")
            if any(parent.get("link") == link for parent in joint.findall("parent"))
        ]
        if not ends:  # the last link reaches as far beyond its centre of mass as that is
            ends = [2 * centre]
        axis = np.array([np.zeros(3), centre, *ends])
        radius = _RADIUS_SHARE * self._length
        if inertial is not None:
            mass = numbers_of(inertial.find("mass"), "value", "0")[0]
            radius = min(radius, np.cbrt(3 * mass / (4 * np.pi * _LIGHTEST_DENSITY)))
        radius = float(max(radius, _THINNEST))
        points = (axis[:, None] + radius * _BALL).reshape(-1, 3)
        return LinkShape(link, self._hull(points), np.eye(4), radius)

    def _geometry(self, element: ElementTree.Element) -> Any | None:
        """Coal's shape for a child of <geometry>; None if it is unknown, or its mesh is missing."""
        radius, length = (numbers_of(element, name, "0")[0] for name in ("radius", "length"))
        if element.tag == "box":
            return self._coal.Box(*numbers_of(element, "size", "0 0 0"))
        if element.tag == "sphere":
            return self._coal.Sphere(radius)
        if element.tag == "cylinder":
            return self._coal.Cylinder(radius, length)
        if element.tag == "capsule":
            return self._coal.Cylinder(radius, length + 2 * radius)
        vertices = mesh_vertices(element, self._folder) if element.tag == "mesh" else None
        return None if vertices is None else self._hull(vertices)

    def _hull(self, points: Array) -> Any:
        """Coal's shape for the convex hull of `points` (n, 3)."""
        coal = self._coal
        vertices, faces = convex_hull(points)
        corners = coal.StdVec_Vec3s() if hasattr(coal, "StdVec_Vec3s") else coal.StdVec_Vec3f()
        corners.extend(list(vertices))
        triangles = coal.StdVec_Triangle()
        triangles.extend([coal.Triangle(*face) for face in faces.tolist()])
        return coal.Convex(corners, triangles)


def convex_hull(points: Array) -> tuple[Array, Array]:
    """The vertices (n, 3) and triangles (m, 3) of the hull of `points`, which may be flat."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(points)
    except QhullError:
        hull = ConvexHull((points[:, None] + _FLAT_THICKNESS * _BALL).reshape(-1, 3))
    return hull.points[hull.vertices], np.searchsorted(hull.vertices, hull.simplices)
