"""A primitive for an orientation, or for a position and an orientation on one phase.

A pose is x, y, z in m and then the quaternion qx, qy, qz, qw; or it is the quaternion alone. The
primitive works in tangent coordinates, where the quaternion gives way to the rotation vector from
an origin, which is the goal's orientation.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives import quaternions
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.demonstration import TimesAndPositions, checked_demonstrations
from learning_control.primitives.execution import PrimitiveMotion
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.primitive import Primitive

POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")

_WIDEST_TURN = np.radians(330)  # at a full turn, a rotation vector loses its direction
_LEAST_W = np.cos(_WIDEST_TURN / 2)  # of the quaternion of such a turn
# A motion that is smaller than these is a tremor, which must not be magnified.
_LEAST_TRAVEL = 0.1  # m
_LEAST_TURN = 1.0  # rad


class PoseDMP(Primitive):
    """A DMP on the position and on the rotation vector from the goal (after Ude et al. 2014).

    So every quaternion has unit length, and a straight turn stays straight under a new goal.
    Several demonstrations blend in those coordinates, as joints do.

    Attributes:
        tangent: The primitive in tangent coordinates: position in m, and rotation vector in rad.
        orientations: The quaternion (demonstrations, 4) in which each demonstration ends.
        frame: The link of the URDF whose pose it is, if it was taught from an arm's joints.
        posture: The positions of those joints at its start, by name.
    """

    kind = "pose"

    def __init__(self, tangent: MultiDMP, orientations: Array) -> None:
        super().__init__(tangent.weights, tangent.durations, tangent.names, tangent.rows)
        self.tangent = tangent
        tangent.scale = _balancing_scale(list(tangent.weights))
        given = finite(orientations, "orientation").reshape(len(tangent.weights), 4)
        self.orientations = quaternions.unit(given)
        width = len(tangent.names) + 1
        _require_pose_width(width)
        self.names = POSE_COLUMNS[-width:]
        self.frame = ""
        self.posture: dict[str, float] = {}

    @classmethod
    def fit(cls, time: ArrayLike | None, pose: ArrayLike, bases: int | None = None) -> "PoseDMP":
        """Learn one demonstration.

        Args:
            time: (samples,) in s.
            pose: (samples, 7) of x, y, z, qx, qy, qz, qw, or (samples, 4) of the quaternion alone.
            bases: For each coordinate; 30 unless the motion has more detail than 30 can hold.

        Raises:
            InputError: If it is no pose, or turns more than 330° away from its goal.
        """
        return cls.blend([(time, pose)], bases)

    @classmethod
    def blend(
        cls, demonstrations: TimesAndPositions, bases: int | None = None, align: bool = False
    ) -> "PoseDMP":
        """Learn several demonstrations.

        Args:
            demonstrations: Pairs of time and pose, each as for `fit`.
            bases: For each coordinate; 30 unless a motion has more detail than 30 can hold.
            align: Match them by the shape of their paths, not by their share of the duration.

        Raises:
            InputError: If one is no pose, or turns more than 330° away from its goal.
        """
        times, paths, goal_orientations = [], [], []
        for time, pose, names in checked_demonstrations(demonstrations):
            _require_pose_width(len(names))
            orientations = quaternions.continuous(quaternions.unit(pose[:, -4:]))
            from_goal = quaternions.between(orientations, orientations[-1])
            if from_goal[:, 3].min() < _LEAST_W:
                raise InputError(
                    "the orientation strays over 330° from its goal; teach it in parts"
                )
            times.append(time)
            paths.append(np.hstack([pose[:, :-4], quaternions.logarithm(from_goal)]))
            goal_orientations.append(orientations[-1])

        scale = _balancing_scale(paths)
        balanced = [path * scale for path in paths]
        tangent = MultiDMP.fit(zip(times, balanced, strict=True), bases, align=align)
        tangent.weights = tangent.weights / scale
        return cls(tangent, np.array(goal_orientations))

    @property
    def orientation(self) -> Array:
        """The quaternion (4,) of the default goal."""
        return quaternions.mean(self.orientations, self.tangent.default)

    @property
    def start(self) -> Array:
        """The pose (7 or 4,) in which the motion starts unless it is told otherwise."""
        return self._default_pose(self.tangent.start)

    @property
    def goal(self) -> Array:
        """The pose (7 or 4,) in which the motion ends unless it is told otherwise."""
        return self._default_pose(self.tangent.goal)

    def rollout(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        dt: float | None = None,
        constraints: Sequence[Constraint] | None = None,
    ) -> Log:
        """Compute the whole motion.

        Args:
            start: The first pose: x, y, z in m and qx, qy, qz, qw, or the quaternion alone if only
                that was taught. By default it is `self.start`.
            goal: The last pose, in the same form; by default `self.goal`. A quaternion's sign does
                not matter: the motion turns the way round that is nearer to what was shown.
            duration: In s; by default as shown. Limits on speed and acceleration may lengthen it.
            dt: The s from row to row. By default there are as many rows as were shown, or one
                each 10 ms with constraints.
            constraints: What the motion must respect. They apply to the position in m, and then
                the rotation vector from the goal's orientation in rad.

        Returns:
            A log whose `position` (samples, 7 or 4) holds the poses, and whose `velocity` holds
            their derivatives. `angular_velocity` converts those of the quaternion to rad/s.

        Raises:
            InputError: If the start or the goal is no pose.
            InfeasibleError: If the constraints cannot be met.
        """
        first, last, origin = self.tangent_ends(start, goal)
        path = self.tangent.rollout(first, last, duration, dt=dt, constraints=constraints)
        pose, rate = from_tangent(path.position, np.asarray(path.velocity), origin)
        return Log(pose, rate, time=path.time, names=self.names)

    def begin(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        constraints: Sequence[Constraint] | None = None,
    ) -> "PoseMotion":
        """Begin the motion that `rollout` gives for the same arguments.

        Returns:
            The motion, to `step` through while new goals come in.
        """
        first, last, origin = self.tangent_ends(start, goal)
        motion = self.tangent.begin(first, last, duration, constraints=constraints)
        return PoseMotion(motion, origin)

    def tangent_ends(
        self, start: ArrayLike | None, goal: ArrayLike | None
    ) -> tuple[Array, Array, Array]:
        """Convert a start and a goal, as `rollout` takes them, for the primitive `tangent`.

        Returns:
            The start and the goal (6 or 3,) in tangent coordinates, and their origin (4,).
        """
        start = self.start if start is None else start
        goal = self.goal if goal is None else _as_pose(goal, len(self.names))
        origin = quaternions.unit(goal[-4:])
        first = to_tangent(start, origin, near=self.tangent.start)
        last = to_tangent(goal, origin, near=self.tangent.goal)
        return first, last, origin

    def _default_pose(self, point: Array) -> Array:
        return from_tangent(point, np.zeros_like(point), self.orientation)[0]

    @classmethod
    def _from_contents(cls, header: Mapping[str, Any], arrays: dict[str, Array]) -> "PoseDMP":
        orientations = arrays.pop("orientation")
        primitive = cls(MultiDMP._from_contents(header, arrays), orientations)
        primitive.frame = str(header.get("frame", ""))
        posture = header.get("posture", {})
        angles = finite(list(posture.values()), "posture").tolist()
        primitive.posture = dict(zip(posture, angles, strict=True))
        return primitive

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = self.tangent._contents()
        fields |= {"kind": self.kind, "frame": self.frame, "posture": self.posture}
        return fields, arrays | {"orientation": self.orientations}


class PoseMotion:
    """A PoseDMP under way. Its `begin` makes one.

    Attributes:
        tangent: The motion in tangent coordinates.
        origin: The quaternion (4,) from which its rotation vectors are measured.
    """

    def __init__(self, tangent: PrimitiveMotion, origin: Array) -> None:
        self.tangent = tangent
        self.origin = origin

    def step(self, dt: float, measured: ArrayLike | None = None) -> Array:
        """Advance the motion.

        Args:
            dt: The time step in s, of any length.
            measured: The robot's pose (7 or 4,), for which the phase then waits.

        Returns:
            (2, 7 or 4) of the pose and its derivative.
        """
        if measured is not None:
            measured = to_tangent(measured, self.origin, near=self.tangent.state[0])
        position, velocity, _ = self.tangent.step(dt, measured)
        return from_tangent(position, velocity, self.origin)

    def move_goal(self, goal: ArrayLike) -> None:
        """Head for the pose `goal` (7 or 4,), with no jump in acceleration."""
        self.tangent.move_goal(to_tangent(goal, self.origin, near=self.tangent.goal))


def to_tangent(pose: ArrayLike, origin: Array, near: Array) -> Array:
    """Convert one pose to tangent coordinates.

    Args:
        pose: (7 or 4,).
        origin: The quaternion (4,) from which the rotation is measured.
        near: (6 or 3,) in tangent coordinates. Of the two ways round, the nearer to it is taken.

    Returns:
        (6 or 3,): any position in m, and the rotation vector in rad.
    """
    values = _as_pose(pose, len(near) + 1)
    turn = quaternions.between(quaternions.unit(values[-4:]), origin)
    ways = [quaternions.logarithm(way) for way in (turn, -turn) if way[3] > _LEAST_W]
    nearest = min(ways, key=lambda way: float(np.linalg.norm(way - near[-3:])))
    return np.concatenate([values[:-4], nearest])


def from_tangent(points: Array, rates: Array, origin: Array) -> Array:
    """Convert tangent coordinates and their derivatives to poses.

    Args:
        points, rates: (..., 6 or 3).
        origin: The quaternion (4,) from which the rotations are measured.

    Returns:
        (2, ..., 7 or 4) of the poses and their derivatives.
    """
    turns = quaternions.exponential(points[..., -3:], rates[..., -3:])
    positions = np.stack([points, rates])[..., :-3]
    return np.concatenate([positions, quaternions.multiply(turns, origin)], axis=-1)


def _as_pose(pose: ArrayLike, width: int) -> Array:
    values = finite(pose, "a pose").ravel()
    if len(values) != width:
        columns = ", ".join(POSE_COLUMNS[-width:])
        raise InputError(f"a pose needs the {width} values {columns}, not {len(values)}")
    return values


def _balancing_scale(paths: list[Array]) -> Array:
    """Factors (6 or 3,) by which the turn of tangent `paths` counts as much as their travel."""
    extent = np.mean([np.ptp(path, axis=0) for path in paths], axis=0)
    travel = max(float(np.linalg.norm(extent[:-3])), _LEAST_TRAVEL)
    turn = max(float(np.linalg.norm(extent[-3:])), _LEAST_TURN)
    scale = np.ones(len(extent))
    scale[-3:] = travel / turn
    return scale


def _require_pose_width(columns: int) -> None:
    if columns not in (4, 7):
        raise InputError(
            f"a pose has the columns {', '.join(POSE_COLUMNS)} or the last 4, not {columns}"
        )
