"""A motion from a file, with a check for collisions on the ways that repeating it adds.

A user has chosen the motion itself, but neither the way to its start nor the way back from its
end. Both are straight in joint space.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.control.excitation.clearance import Clearance
from learning_control.control.reference.waypoints import read_motion
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.plants.collision import Box, CollisionModel
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.atomic import PathLike

_SHORTEST_WAY = 0.01  # rad; a shorter one is within the error of tracking


@dataclass(frozen=True)
class Surroundings:
    """An arm and what it could hit, as plain values that can be sent to another process.

    Attributes:
        urdf: A path, from which meshes are found, or XML text.
        joints: The controlled ones.
        other_joints: Where the rest are, in rad by name.
        floor: Its height in m, along z of the URDF's root link.
        boxes: Obstacles.
    """

    urdf: PathLike
    joints: Sequence[str]
    other_joints: Mapping[str, float]
    floor: float
    boxes: Sequence[Box]

    def require_clear_ways(self, position: Array, motion: Trajectory) -> None:
        """Check the ways to the start of `motion`, from `position` (joints,) and from its end.

        The links keep the clearance of an excitation, or less where an end of the way needs that.

        Raises:
            InputError: A link would come too close to the floor, a box or another link.
        """
        start, end = motion.position(0.0), motion.position(motion.duration)
        ways = (
            (position, "to its start", "move the arm near that start first"),
            (end, "back from its end", "let it end where it starts"),
        )
        collisions = None
        for origin, way, remedy in ways:
            if np.abs(start - origin).max() < _SHORTEST_WAY:
                continue
            collisions = collisions or self._collision_model()
            clearance = Clearance(collisions, origin, clearance=None, trust_home=True)
            clearance.admit(start)
            try:
                clearance.require(_straight(origin, start))
            except InputError as error:
                raise InputError(
                    f"on the way {way}, {error}; {remedy}, or correct floor and boxes"
                ) from error

    def _collision_model(self) -> CollisionModel:
        arm = UrdfModel(self.urdf, self.joints)
        arm.place_other_joints(self.other_joints)
        return CollisionModel(self.urdf, arm, self.boxes, self.floor)


def read_repeatable_motion(
    path: PathLike, names: Sequence[str], position: Array, surroundings: Surroundings | None
) -> Trajectory:
    """The motion of `read_motion`, for an arm that rests at `position` (joints,) in rad.

    Raises:
        InputError: It cannot be read, or a way to its start is not clear of the `surroundings`.
    """
    motion = read_motion(path, names)
    if surroundings:
        surroundings.require_clear_ways(position, motion)
    return motion


def _straight(origin: Array, target: Array) -> Trajectory:
    """The path in 1 s at a constant speed, since the check sizes its steps by the speed."""
    velocity = target - origin
    knots = [[end, velocity, np.zeros_like(velocity)] for end in (origin, target)]
    return Trajectory.through(np.array([0.0, 1.0]), np.array(knots))
