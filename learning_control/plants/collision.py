"""The distances of a whole arm from itself, from the floor and from obstacles."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.plants.description import folder_of, naming_errors, read_description
from learning_control.plants.link_shapes import LinkShape, LinkShapes, collision_library
from learning_control.plants.urdf_model import UrdfModel, parent_joint
from learning_control.storage.atomic import PathLike

# Parts that overlap in nearly all of some random poses are built so, as at a joint's housing.
_SURVEYED_POSES = 40
_NEARLY_ALL = 0.9
_FLOOR_SIZE = 10.0  # arm lengths: the floor is a cube whose edges the arm cannot reach
_THINNEST_BOX = 1e-3  # m, for a wall that was given no thickness
_DEEPEST = 100.0  # m: hpp-fcl reports some overlaps as infinitely deep
_WORLD = 0  # Pinocchio's index of the joint that carries all that does not move
# The Levi-Civita symbol. On a few vectors, `np.cross` takes several times as long as a sum with it.
_CROSS_PRODUCT = np.cross(np.eye(3)[:, None], np.eye(3))


class Box(NamedTuple):
    """An obstacle along the axes of the URDF's root link, between two corners (3,) in m."""

    corner: ArrayLike
    opposite: ArrayLike


class Ball(NamedTuple):
    """An obstacle at `centre` (3,) in the URDF's root link, in m."""

    centre: ArrayLike
    radius: float


def boxes_from(numbers: Sequence[float]) -> list[Box]:
    """Boxes from a flat list, in which each has the x, y and z of one corner and of the other."""
    if len(numbers) % 6:
        raise InputError(
            f"a box takes six numbers, not {len(numbers)}: x, y, z of two opposite corners in m"
        )
    return [Box(*corners) for corners in np.reshape(numbers, (-1, 2, 3))]


class Distances(NamedTuple):
    """The distance of each pair of parts that could touch.

    Attributes:
        distance: (pairs,) in m, and negative where they overlap.
        gradient: (pairs, joints), its derivative by the joints' positions, in m/rad.
        normal: (pairs, 3), the direction in which to move the pair's link to get away.
    """

    distance: Array
    gradient: Array
    normal: Array


class _CollisionPart(NamedTuple):
    """One convex shape of a link, or an obstacle."""

    name: str
    geometry: Any
    joint: int  # Pinocchio's index of the joint that carries it
    placement: Array  # (4, 4) in that joint's frame
    body: int  # the same for the nearest controlled joint: the parts of a body move as one
    guessed_radius: float = 0.0


class CollisionModel:
    """The distances between an arm's links, and from each link to the obstacles and the floor.

    Links are the convex hulls of the URDF's collision shapes. One whose mesh cannot be found, or
    that has no shape, is a rod from joint to joint. Two links are not paired if one joint joins
    them, or if they overlap in nearly every pose.

    Args:
        urdf: A path or XML text. Meshes are found from a path.
        arm: Its controlled joints, and where the others are. By default all are controlled.
        obstacles: Boxes and balls.
        floor: Its height in m, along z of the URDF's root link; None for no floor.
        itself: Whether to pair the arm's links with each other.

    Attributes:
        pairs: For each pair, the name of a link, and of the link or obstacle that it may touch.
        obstacle: (pairs,), the index in `obstacles`, then the floor; -1 for a pair of links.
        joints_between: (pairs, joints), whether each joint can change each pair's distance.
        uncertainty: (pairs,) in m, the radii of the rods in each pair.
        guessed_links: The links that are rods.
        length: The sum of the distances from joint to joint, in m.
    """

    def __init__(
        self,
        urdf: PathLike,
        arm: UrdfModel | None = None,
        obstacles: Sequence[Box | Ball] = (),
        floor: float | None = None,
        itself: bool = True,
    ) -> None:
        self._arm = arm = arm or UrdfModel(urdf)
        self._robot = arm.whole_robot
        self._data = self._robot.model.createData()
        self._coal = collision_library()
        self._request = self._coal.DistanceRequest()
        self._result = self._coal.DistanceResult()
        # hpp-fcl has the second name.
        self._transform = getattr(self._coal, "Transform3s", None) or self._coal.Transform3f
        self._controlled = {self._robot.model.getJointId(name) for name in arm.names}
        self.length = float(np.linalg.norm(np.diff(arm.skeleton(arm.home), axis=0), axis=1).sum())

        description = read_description(urdf)
        with naming_errors(urdf):
            self._links = self._link_parts(description, folder_of(urdf))
        self.guessed_links = tuple(part.name for part in self._links if part.guessed_radius)
        self._floor = [] if floor is None else [self._floor_part(floor)]
        self._link_pairs = self._pairs_of_links() if itself else []
        self.set_obstacles(obstacles)

    def set_obstacles(self, obstacles: Sequence[Box | Ball]) -> None:
        """Replace the obstacles, and so the pairs. To move one, `move_obstacle` is quicker."""
        fixed = [self._obstacle_part(one, number) for number, one in enumerate(obstacles, start=1)]
        self._parts = self._links + fixed + self._floor
        moving = [index for index, part in enumerate(self._links) if part.body != _WORLD]
        pairs = list(itertools.product(moving, range(len(self._links), len(self._parts))))
        # The first link may rest on what the arm stands on. No other link may touch an obstacle.
        of_first_link = [
            (link, other)
            for link, other in pairs
            if self._parent_body(self._parts[link].body) == _WORLD
        ]
        resting = set(of_first_link) - set(self._sometimes_apart(of_first_link))
        self._set_pairs(self._link_pairs + [pair for pair in pairs if pair not in resting])

    def move_obstacle(self, index: int, centre: Array) -> None:
        """Put the centre of `obstacles[index]` at `centre` (3,), in m."""
        self._placements[len(self._links) + index, :3, 3] = centre

    def distances(self, q: Array, within: Array | float = math.inf) -> Distances:
        """Measure all pairs in one pose.

        Args:
            q: (joints,) in rad or m.
            within: In m, one value or (pairs,). A pair that is surely farther apart is skipped, to
                save time. It gets a lower bound on its distance, and a gradient of zero.
        """
        robot, data = self._robot, self._data
        configuration = robot.configuration(self._arm.all_positions(q))
        twists = robot.pin.computeJointJacobians(robot.model, data, configuration).reshape(6, -1)
        joint_frames = np.array([frame.homogeneous for frame in data.oMi])
        places = joint_frames[self._joints] @ self._placements

        distance = self._lower_bounds(places)
        gradient = np.zeros((len(distance), len(q)))
        normal = np.zeros((len(distance), 3))
        near = np.flatnonzero(distance <= within)
        if not near.size:
            return Distances(distance, gradient, normal)

        distance[near], points = self._measure(near, places)
        apart = (points[:, 0] - points[:, 1]) * np.sign(distance[near, None])
        normal[near] = away = apart / np.maximum(_lengths(apart), 1e-12)[:, None]
        # A joint with the twist (v, w) moves the point p along n at n·v + (p × n)·w.
        moments = np.einsum("ijk,pj,pk->pi", _CROSS_PRODUCT, points[:, 0], away)
        by_any_joint = (away @ twists[:3] + moments @ twists[3:]) * self._moved_by[near]
        gradient[near] = by_any_joint @ self._arm.selection[robot.to_model]
        return Distances(distance, gradient, normal)

    def _measure(self, pairs: Array, places: Array) -> tuple[Array, Array]:
        """The distances (n,) of n `pairs`, and the nearest point on each part (n, 2, 3)."""
        parts, request, result = self._parts, self._request, self._result
        firsts, seconds = self._first[pairs].tolist(), self._second[pairs].tolist()
        transforms = {
            part: self._transform(places[part, :3, :3], places[part, :3, 3])
            for part in {*firsts, *seconds}
        }
        distances, points = [], []
        for first, second in zip(firsts, seconds, strict=True):
            result.clear()
            one = parts[first].geometry, transforms[first]
            other = parts[second].geometry, transforms[second]
            distances.append(max(self._coal.distance(*one, *other, request, result), -_DEEPEST))
            points.append((result.getNearestPoint1(), result.getNearestPoint2()))
        nearest = np.array(points)
        is_known = np.isfinite(nearest).all(axis=1, keepdims=True)  # not for some overlaps
        return np.array(distances), np.where(is_known, nearest, 0.0)

    def _lower_bounds(self, places: Array) -> Array:
        """The distances (pairs,) between bounding spheres, for parts at `places` (parts, 4, 4)."""
        first, second = self._first, self._second
        # Each part p has its sphere's centre transformed: i is the world's axis and j the part's.
        centres = np.einsum("pij,pj->pi", places[:, :3], self._centres)
        distance = _lengths(centres[first] - centres[second]) - self._pair_radii
        if self._floor:  # it is the last part, and its sphere holds the whole arm
            floor_height = centres[-1, 2] + self._floor_depth
            heights = centres[:, 2] - self._radii - floor_height
            with_floor = second == len(self._parts) - 1
            distance[with_floor] = heights[first[with_floor]]
        return distance

    def _set_pairs(self, pairs: Sequence[tuple[int, int]]) -> None:
        """Make `pairs`, of indices into the parts, those that `distances` measures."""
        parts, model = self._parts, self._robot.model
        self._first, self._second = np.array(pairs, dtype=int).reshape(-1, 2).T
        self.pairs = [(parts[first].name, parts[second].name) for first, second in pairs]
        self.obstacle = np.maximum(self._second - len(self._links), -1)
        guessed = np.array([part.guessed_radius for part in parts])
        self.uncertainty = guessed[self._first] + guessed[self._second]

        self._joints = np.array([part.joint for part in parts], dtype=int)
        self._placements = np.array([part.placement for part in parts])
        for part in parts:
            part.geometry.computeLocalAABB()
        self._centres = np.array([[*part.geometry.aabb_center, 1.0] for part in parts])
        self._radii = np.array([part.geometry.aabb_radius for part in parts])
        self._pair_radii = self._radii[self._first] + self._radii[self._second]

        # (pairs, all joints): 1 for a joint that moves only the first part, -1 only the second.
        supports = np.zeros((model.njoints, model.nv))
        for joint in range(1, model.njoints):
            supports[joint] = supports[model.parents[joint]]
            supports[joint, model.joints[joint].idx_v] = 1.0
        self._moved_by = supports[self._joints[self._first]] - supports[self._joints[self._second]]
        selection = self._arm.selection[self._robot.to_model]
        self.joints_between = np.abs(self._moved_by) @ np.abs(selection) > 0

    def _link_parts(self, description: str, folder: Path | None) -> list[_CollisionPart]:
        """The shapes of all links, with a rod for each joint that would otherwise carry none."""
        shapes = LinkShapes(description, folder, self.length)
        frames = self._robot.link_frames()

        def placed(shape: LinkShape) -> _CollisionPart:
            frame = frames[shape.link]
            return _CollisionPart(
                name=shape.link,
                geometry=shape.geometry,
                joint=parent_joint(frame),
                placement=frame.placement.homogeneous @ shape.origin,
                body=self._body(parent_joint(frame)),
                guessed_radius=shape.guessed_radius,
            )

        parts = [placed(shape) for link in frames for shape in shapes.of(link)]
        shaped = {_WORLD, *(part.joint for part in parts)}
        bare = [link for link, frame in frames.items() if parent_joint(frame) not in shaped]
        return parts + [placed(shapes.rod(link)) for link in bare]

    def _body(self, joint: int) -> int:
        """The nearest controlled joint at or above `joint`, or else the world."""
        while joint != _WORLD and joint not in self._controlled:
            joint = self._robot.model.parents[joint]
        return joint

    def _parent_body(self, body: int) -> int:
        return self._body(self._robot.model.parents[body])

    def _pairs_of_links(self) -> list[tuple[int, int]]:
        """The pairs of links' parts that can touch, each with the part nearer the tip first."""
        self._parts = self._links + self._floor
        pairs = []
        for (a, first), (b, second) in itertools.permutations(enumerate(self._links), 2):
            if first.body > second.body and self._parent_body(first.body) != second.body:
                pairs.append((a, b))
        return self._sometimes_apart(pairs)

    def _sometimes_apart(self, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Those of `pairs` that do not overlap in nearly every pose. It replaces the set pairs."""
        self._set_pairs(pairs)
        middle = self._arm.limits.middle
        room = np.minimum(self._arm.limits.upper - middle, np.pi)
        spread = np.random.default_rng(0).uniform(-1, 1, (_SURVEYED_POSES, len(room)))
        enough = _SURVEYED_POSES - _NEARLY_ALL * _SURVEYED_POSES
        times_apart = np.zeros(len(pairs))
        for q in middle + room * spread:
            times_apart += self.distances(q, within=0.0).distance > 0
            if (times_apart > enough).all():  # a control loop waits for this at each new obstacle
                break
        return list(itertools.compress(pairs, times_apart > enough))

    def _obstacle_part(self, obstacle: Box | Ball, number: int) -> _CollisionPart:
        if isinstance(obstacle, Ball):
            centre = finite(obstacle.centre, f"the centre of ball {number}")
            if centre.shape != (3,) or not 0 < obstacle.radius < math.inf:
                raise InputError(f"ball {number} needs a centre x, y, z and a positive radius")
            return _fixed(f"ball {number}", self._coal.Sphere(float(obstacle.radius)), centre)
        corners = finite(np.array(obstacle, dtype=object), f"the corners of box {number}")
        if corners.shape != (2, 3) or not np.ptp(corners, axis=0).any():
            raise InputError(f"box {number} needs two opposite corners, each x, y, z in m")
        size = np.ptp(corners, axis=0).clip(_THINNEST_BOX)
        return _fixed(f"box {number}", self._coal.Box(*size), corners.mean(axis=0))

    def _floor_part(self, height: float) -> _CollisionPart:
        size = _FLOOR_SIZE * max(self.length, 1.0)
        self._floor_depth = size / 2
        centre = self._arm.skeleton(self._arm.home)[0]
        centre[2] = float(finite(height, "the floor's height")) - self._floor_depth
        return _fixed("the floor", self._coal.Box(size, size, size), centre)


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("pi,pi->p", vectors, vectors))


def _fixed(name: str, geometry: Any, centre: Array) -> _CollisionPart:
    placement = np.eye(4)
    placement[:3, 3] = centre
    return _CollisionPart(name, geometry, _WORLD, placement, _WORLD)
