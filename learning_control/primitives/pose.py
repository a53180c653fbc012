"""A primitive for an orientation, or for a position and an orientation on one phase."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives import quaternions
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.motion import Motion
from learning_control.primitives.multi_dmp import MultiDMP, Pairs, checked_demonstrations
from learning_control.primitives.primitive import Primitive
from learning_control.primitives.validation import point

COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
WIDEST_TURN = np.radians(330)  # at a full turn a rotation vector loses its direction
_LEAST_TRAVEL, _LEAST_TURN = 0.1, 1.0  # m and rad: less is a tremor, and is not magnified


class PoseDMP(Primitive):
    """Poses are x, y, z, qx, qy, qz, qw, or the quaternion alone; velocities are their derivatives.

    It is a DMP on the position and on the rotation vector from the goal's orientation (after Ude
    et al. 2014). So every quaternion has unit length, and a straight turn stays straight under a
    new goal. Several demonstrations blend in those coordinates, as joints do.

    Attributes:
        flat: That primitive, in position and rotation vector.
        orientations: (demonstrations, 4): the one in which each ends.
        frame: The link of the URDF whose pose it is, if it was taught from an arm's joints.
        posture: Those joints' positions at its start, by name.
    """

    kind = "pose"

    def __init__(self, flat: MultiDMP, orientations: Array) -> None:
        super().__init__(flat.weights, flat.durations, flat.names, flat.rows)
        self.flat = flat
        flat.scale = _scale(list(flat.weights))
        turns = finite(orientations, "orientation").reshape(len(flat.weights), 4)
        self.orientations = quaternions.unit(turns)
        self.names = COLUMNS[-_checked_width(len(flat.names) + 1) :]
        self.frame = ""
        self.posture: dict[str, float] = {}

    @classmethod
    def fit(cls, time: ArrayLike | None, pose: ArrayLike, bases: int | None = None) -> "PoseDMP":
        """Learn `pose` (samples, 7 or 4) at `time` (samples,) in s."""
        return cls.blend([(time, pose)], bases)

    @classmethod
    def blend(
        cls, demonstrations: Pairs, bases: int | None = None, align: bool = False
    ) -> "PoseDMP":
        """Learn several pairs (time, pose). The arguments are those of `MultiDMP.fit`."""
        pairs, orientations = [], []
        for time, pose, names in checked_demonstrations(demonstrations):
            _checked_width(len(names))
            turns = quaternions.continuous(quaternions.unit(pose[:, -4:]))
            relative = quaternions.between(turns, turns[-1])
            if relative[:, 3].min() < np.cos(WIDEST_TURN / 2):
                raise InputError(
                    "the orientation strays over 330° from its goal; teach it in parts"
                )
            pairs.append((time, np.hstack([pose[:, :-4], quaternions.logarithm(relative)])))
            orientations.append(turns[-1])
        scale = _scale([flat for _, flat in pairs])
        primitive = MultiDMP.fit([(time, flat * scale) for time, flat in pairs], bases, align=align)
        primitive.weights = primitive.weights / scale
        return cls(primitive, np.array(orientations))

    @classmethod
    def from_file(cls, header: Mapping[str, Any], arrays: dict[str, Array]) -> "PoseDMP":
        orientations = arrays.pop("orientation")
        primitive = cls(MultiDMP.from_file(header, arrays), orientations)
        primitive.frame = str(header.get("frame", ""))
        posture = header.get("posture", {})
        angles = finite(list(posture.values()), "posture").tolist()
        primitive.posture = dict(zip(posture, angles, strict=True))
        return primitive

    @property
    def orientation(self) -> Array:
        """(4,): that of the default goal."""
        return quaternions.mean(self.orientations, self.flat.default)

    @property
    def start(self) -> Array:
        """The pose (7 or 4,) in which the motion starts unless it is told otherwise."""
        return unflatten(self.flat.start, self.orientation)

    @property
    def goal(self) -> Array:
        """The pose in which it ends, likewise."""
        return unflatten(self.flat.goal, self.orientation)

    def rollout(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        dt: float | None = None,
        constraints: Sequence[Constraint] | None = None,
    ) -> Log:
        """The whole motion, with its velocity. Constraints see position and rotation vector."""
        first, last, origin = self.flat_ends(start, goal)
        flat = self.flat.rollout(first, last, duration, dt=dt, constraints=constraints)
        pose, rate = poses_and_rates(flat.position, np.asarray(flat.velocity), origin)
        return Log(pose, rate, time=flat.time, names=self.names)

    def begin(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        *,
        constraints: Sequence[Constraint] | None = None,
    ) -> "PoseMotion":
        """The same motion, to `step` through."""
        first, last, origin = self.flat_ends(start, goal)
        return PoseMotion(self.flat.begin(first, last, duration, constraints=constraints), origin)

    def flat_ends(
        self, start: ArrayLike | None, goal: ArrayLike | None
    ) -> tuple[Array, Array, Array]:
        """The flat start and goal, and the orientation from which they are measured."""
        last = self.goal if goal is None else point(goal, len(self.names), "goal")
        origin = quaternions.unit(last[-4:])
        first = flatten(self.start if start is None else start, origin, self.flat.start)
        return first, flatten(last, origin, self.flat.goal), origin

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = self.flat._contents()
        fields |= {"kind": self.kind, "frame": self.frame, "posture": self.posture}
        return fields, arrays | {"orientation": self.orientations}


class PoseMotion:
    """A PoseDMP under way. `flat` is its motion in position and rotation vector from `origin`."""

    def __init__(self, flat: Motion, origin: Array) -> None:
        self.flat, self.origin = flat, origin

    def step(self, dt: float, measured: ArrayLike | None = None) -> Array:
        """The pose and its derivative (2, 7 or 4). The phase waits for a `measured` pose."""
        if measured is not None:
            measured = flatten(measured, self.origin, self.flat.state[0])
        position, velocity, _ = self.flat.step(dt, measured)
        return poses_and_rates(position, velocity, self.origin)

    def move_goal(self, goal: ArrayLike) -> None:
        """Head for a new pose, with no jump in acceleration."""
        self.flat.move_goal(flatten(goal, self.origin, self.flat.goal))


def flatten(pose: ArrayLike, origin: Array, near: Array) -> Array:
    """Position and rotation vector from `origin`, the way round that is closer to `near`."""
    values = point(finite(pose, "pose").ravel(), len(near) + 1, "a pose")
    turn = quaternions.between(quaternions.unit(values[-4:]), origin)
    ways = [quaternions.logarithm(way) for way in (turn, -turn) if way[3] > np.cos(WIDEST_TURN / 2)]
    return np.r_[values[:-4], min(ways, key=lambda way: float(np.linalg.norm(way - near[-3:])))]


def unflatten(flat: Array, origin: Array) -> Array:
    """The poses (..., 7 or 4) of positions and rotation vectors from `origin`."""
    return poses_and_rates(flat, np.zeros_like(flat), origin)[0]


def poses_and_rates(flat: Array, rate: Array, origin: Array) -> Array:
    """The same with their derivatives, (2, ..., 7 or 4)."""
    turns = quaternions.multiply(quaternions.exponential(flat[..., -3:], rate[..., -3:]), origin)
    return np.concatenate([np.stack([flat, rate])[..., :-3], turns], axis=-1)


def _scale(paths: list[Array]) -> Array:
    """Factors (6 or 3,) by which the turn of flat `paths` counts as much as their travel."""
    extent = np.mean([np.ptp(path, axis=0) for path in paths], axis=0)
    travel = max(float(np.linalg.norm(extent[:-3])), _LEAST_TRAVEL)
    turn = max(float(np.linalg.norm(extent[-3:])), _LEAST_TURN)
    return np.r_[np.ones(len(extent) - 3), np.full(3, travel / turn)]


def _checked_width(columns: int) -> int:
    if columns not in (4, 7):
        raise InputError(
            f"a pose has the columns {', '.join(COLUMNS)} or the last 4, not {columns}"
        )
    return columns
