"""How far a whole arm is from itself, from the floor and from obstacles."""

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

# Parts that overlap in nearly all of these random poses are built so, as at a joint's housing.
_SURVEYED_POSES, _NEARLY_ALL = 40, 0.9
_FLOOR_SIZE = 10.0  # arm lengths, wide and deep
_DEEPEST = 100.0  # m: hpp-fcl reports some overlaps as infinitely deep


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
    """For each pair of parts that could touch.

    Attributes:
        distance: (pairs,) in m, and negative where they overlap.
        gradient: (pairs, joints), its derivative by the joints' positions, in m/rad.
        normal: (pairs, 3), the direction in which to move the pair's link to get away.
    """

    distance: Array
    gradient: Array
    normal: Array


class _CollisionPart(NamedTuple):
    name: str
    geometry: Any
    joint: int  # Pinocchio's index of the joint that carries it, and 0 for the world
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
        self._robot, self._coal = arm.whole_robot, collision_library()
        self._data = self._robot.model.createData()
        self._request, self._result = self._coal.DistanceRequest(), self._coal.DistanceResult()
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
        outside = [self._obstacle_part(one, n + 1) for n, one in enumerate(obstacles)] + self._floor
        self._parts = self._links + outside
        moving = [index for index, part in enumerate(self._links) if part.body]
        pairs = list(itertools.product(moving, range(len(self._links), len(self._parts))))
        # The first link may rest on what the arm stands on. No other link may touch an obstacle.
        lowest = [pair for pair in pairs if not self._parent_body(self._parts[pair[0]].body)]
        resting = set(lowest) - set(self._sometimes_apart(lowest))
        self._choose(self._link_pairs + [pair for pair in pairs if pair not in resting])

    def move_obstacle(self, index: int, centre: Array) -> None:
        """Put the centre of `obstacles[index]` at `centre` (3,), in m."""
        self._placements[len(self._links) + index, :3, 3] = centre

    def distances(self, q: Array, within: float = math.inf) -> Distances:
        """The distances in the pose q (joints,).

        A pair that is surely farther apart than `within` m is skipped, to save time. It gets a
        lower bound on its distance, which is over `within`, and a gradient of zero.
        """
        robot, data = self._robot, self._data
        configuration = robot.configuration(self._arm.all_positions(q))
        twists = robot.pin.computeJointJacobians(robot.model, data, configuration).reshape(6, -1)
        frames = np.array([frame.homogeneous for frame in data.oMi])
        places = frames[self._joints] @ self._placements

        first, second = self._first, self._second
        centres = np.einsum("pij,pj->pi", places[:, :3], self._centres)
        distance = np.linalg.norm(centres[first] - centres[second], axis=1)
        distance -= self._radii[first] + self._radii[second]
        if self._floor:  # its bounding sphere says nothing
            on_floor = second == len(self._parts) - 1
            heights = centres[:, 2] - self._radii - (centres[-1, 2] + self._floor_depth)
            distance[on_floor] = heights[first[on_floor]]

        near = np.flatnonzero(distance <= within)
        points = np.zeros((len(distance), 2, 3))
        transforms = [self._transform(place[:3, :3], place[:3, 3]) for place in places]
        for pair, a, b in zip(near, first[near].tolist(), second[near].tolist(), strict=True):
            self._result.clear()
            shapes = self._parts[a].geometry, transforms[a], self._parts[b].geometry, transforms[b]
            distance[pair] = max(
                self._coal.distance(*shapes, self._request, self._result), -_DEEPEST
            )
            points[pair] = self._result.getNearestPoint1(), self._result.getNearestPoint2()

        apart = np.nan_to_num(points[:, 0] - points[:, 1]) * np.sign(distance)[:, None]
        normal = apart / np.maximum(np.linalg.norm(apart, axis=1, keepdims=True), 1e-12)
        # A joint with the twist (v, w) moves the point p along n at n·v + (p × n)·w.
        wrench = np.hstack([normal, np.cross(np.nan_to_num(points[:, 0]), normal)])
        gradient = (wrench @ twists * self._moved_by)[:, robot.from_model] @ self._arm.selection
        return Distances(distance, gradient, normal)

    def _choose(self, pairs: Sequence[tuple[int, int]]) -> None:
        """Make `pairs`, of indices into the parts, those that `distances` measures."""
        parts, model = self._parts, self._robot.model
        self._first, self._second = np.array(pairs, dtype=int).reshape(-1, 2).T
        self.pairs = [(parts[a].name, parts[b].name) for a, b in pairs]
        self.obstacle = np.maximum(self._second - len(self._links), -1)
        guessed = np.array([part.guessed_radius for part in parts])
        self.uncertainty = guessed[self._first] + guessed[self._second]

        self._joints = np.array([part.joint for part in parts], dtype=int)
        self._placements = np.array([part.placement for part in parts])
        for part in parts:
            part.geometry.computeLocalAABB()
        self._centres = np.array([[*part.geometry.aabb_center, 1.0] for part in parts])
        self._radii = np.array([part.geometry.aabb_radius for part in parts])
        carried = np.zeros((model.njoints, model.nv))
        for joint in range(1, model.njoints):
            carried[joint] = carried[model.parents[joint]]
            carried[joint, model.joints[joint].idx_v] = 1.0
        self._moved_by = carried[self._joints[self._first]] - carried[self._joints[self._second]]

    def _link_parts(self, description: str, folder: Path | None) -> list[_CollisionPart]:
        reader, model = LinkShapes(description, folder, self.length), self._robot.model
        frames = {f.name: f for f in model.frames if f.type == self._robot.pin.FrameType.BODY}

        def placed(shape: LinkShape) -> _CollisionPart:
            frame = frames[shape.link]
            joint, placement = parent_joint(frame), frame.placement.homogeneous @ shape.origin
            body = self._body(joint)
            return _CollisionPart(
                shape.link, shape.geometry, joint, placement, body, shape.guessed_radius
            )

        parts = [placed(shape) for link in frames for shape in reader.of(link)]
        shaped = {0, *(part.joint for part in parts)}
        bare = [link for link, frame in frames.items() if parent_joint(frame) not in shaped]
        return parts + [placed(reader.rod(link)) for link in bare]

    def _body(self, joint: int) -> int:
        while joint and joint not in self._controlled:
            joint = self._robot.model.parents[joint]
        return joint

    def _parent_body(self, body: int) -> int:
        return self._body(self._robot.model.parents[body])

    def _pairs_of_links(self) -> list[tuple[int, int]]:
        self._parts = self._links + self._floor
        pairs = []
        for (a, first), (b, second) in itertools.permutations(enumerate(self._links), 2):
            if first.body > second.body and self._parent_body(first.body) != second.body:
                pairs.append((a, b))
        return self._sometimes_apart(pairs)

    def _sometimes_apart(self, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        self._choose(pairs)
        limits, middle = self._arm.limits, self._arm.limits.middle
        room = np.minimum(limits.upper - middle, np.pi)
        spread = np.random.default_rng(0).uniform(-1, 1, (_SURVEYED_POSES, len(room)))
        overlaps = [self.distances(q, within=0.0).distance <= 0 for q in middle + room * spread]
        shares = np.mean(overlaps, axis=0)
        return [pair for pair, share in zip(pairs, shares, strict=True) if share < _NEARLY_ALL]

    def _obstacle_part(self, obstacle: Box | Ball, number: int) -> _CollisionPart:
        if isinstance(obstacle, Ball):
            centre = finite(obstacle.centre, f"the centre of ball {number}")
            if centre.shape != (3,) or not 0 < obstacle.radius < math.inf:
                raise InputError(f"ball {number} needs a centre x, y, z and a positive radius")
            return _fixed(f"ball {number}", self._coal.Sphere(float(obstacle.radius)), centre)
        corners = finite(np.array(obstacle, dtype=object), f"the corners of box {number}")
        if corners.shape != (2, 3) or not np.ptp(corners, axis=0).any():
            raise InputError(f"box {number} needs two opposite corners, each x, y, z in m")
        size = np.ptp(corners, axis=0).clip(1e-3)  # a wall may be given no thickness
        return _fixed(f"box {number}", self._coal.Box(*size), corners.mean(axis=0))

    def _floor_part(self, height: float) -> _CollisionPart:
        size = _FLOOR_SIZE * max(self.length, 1.0)
        self._floor_depth = size / 2
        centre = self._arm.skeleton(self._arm.home)[0]
        centre[2] = float(finite(height, "the floor's height")) - self._floor_depth
        return _fixed("the floor", self._coal.Box(size, size, size), centre)


def _fixed(name: str, geometry: Any, centre: Array) -> _CollisionPart:
    placement = np.eye(4)
    placement[:3, 3] = centre
    return _CollisionPart(name, geometry, 0, placement, 0)
