"""A primitive for an orientation, or for a position and an orientation on one phase."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives import quaternions
from learning_control.primitives.checks import demonstration, point
from learning_control.primitives.constraints import Constraint
from learning_control.primitives.dmp import DMP
from learning_control.primitives.motion import Motion
from learning_control.primitives.primitive import Primitive

COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
WIDEST_TURN = np.radians(330)  # at a full turn a rotation vector loses its direction


class PoseDMP(Primitive):
    """Poses are x, y, z, qx, qy, qz, qw, or the quaternion alone; velocities are their derivatives.

    It is a DMP on the position and on the rotation vector from the goal's `orientation`, so every
    quaternion has unit length, and a straight turn stays straight under a new goal.
    """

    kind = "pose"

    def __init__(
        self, weights: Array, durations: Array, names: Sequence[str], rows: int, orientation: Array
    ) -> None:
        super().__init__(weights, durations, names, rows)
        self.orientation = quaternions.unit(point(orientation, 4, "orientation"))
        self._flat = DMP(weights, durations, names, rows)
        self.names = COLUMNS[-_checked_width(len(names) + 1) :]

    @classmethod
    def fit(cls, time: ArrayLike | None, pose: ArrayLike, bases: int | None = None) -> "PoseDMP":
        """Learn `pose` (samples, 7 or 4) at `time` (samples,) in s."""
        shown = demonstration(time, pose)
        _checked_width(len(shown.names))
        turns = quaternions.continuous(quaternions.unit(shown.position[:, -4:]))
        relative = quaternions.between(turns, turns[-1])
        if relative[:, 3].min() < np.cos(WIDEST_TURN / 2):
            raise InputError("the orientation strays over 330° from its goal; teach it in parts")
        flat = np.hstack([shown.position[:, :-4], quaternions.logarithm(relative)])
        dmp = DMP.fit(shown.time, flat, bases)
        return cls(dmp.weights, dmp.durations, dmp.names, dmp.rows, turns[-1])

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
        first, last, origin = self._ends(start, goal)
        flat = self._flat.rollout(first, last, duration, dt=dt, constraints=constraints)
        pose, rate = _poses(flat.position, np.asarray(flat.velocity), origin)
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
        first, last, origin = self._ends(start, goal)
        return PoseMotion(self._flat.begin(first, last, duration, constraints=constraints), origin)

    def _ends(self, start: ArrayLike | None, goal: ArrayLike | None) -> tuple[Array, Array, Array]:
        flat = self._flat
        shown = _poses(flat.weights[0, [0, -1]], flat.weights[0, :2], self.orientation)[0]
        last = shown[1] if goal is None else point(goal, len(self.names), "goal")
        origin = quaternions.unit(last[-4:])
        first = _flatten(shown[0] if start is None else start, origin, flat.start)
        return first, _flatten(last, origin, flat.goal), origin

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = super()._contents()
        return fields | {"names": self._flat.names}, arrays | {"orientation": self.orientation}


class PoseMotion:
    """A PoseDMP under way. `flat` is its motion in position and rotation vector."""

    def __init__(self, flat: Motion, origin: Array) -> None:
        self.flat, self._origin = flat, origin

    def step(self, dt: float, measured: ArrayLike | None = None) -> Array:
        """The pose and its derivative (2, 7 or 4). The phase waits for a `measured` pose."""
        if measured is not None:
            measured = _flatten(measured, self._origin, self.flat.state[0])
        position, velocity, _ = self.flat.step(dt, measured)
        return _poses(position, velocity, self._origin)

    def move_goal(self, goal: ArrayLike) -> None:
        self.flat.move_goal(_flatten(goal, self._origin, self.flat.goal))


def _checked_width(columns: int) -> int:
    if columns not in (4, 7):
        raise InputError(
            f"a pose has the columns {', '.join(COLUMNS)} or the last 4, not {columns}"
        )
    return columns


def _flatten(pose: ArrayLike, origin: Array, near: Array) -> Array:
    """Position and rotation vector from `origin`, the way round that is closer to `near`."""
    values = point(finite(pose, "pose").ravel(), len(near) + 1, "a pose")
    turn = quaternions.between(quaternions.unit(values[-4:]), origin)
    ways = [quaternions.logarithm(way) for way in (turn, -turn) if way[3] > np.cos(WIDEST_TURN / 2)]
    return np.r_[values[:-4], min(ways, key=lambda way: float(np.linalg.norm(way - near[-3:])))]


def _poses(flat: Array, rate: Array, origin: Array) -> Array:
    turns = quaternions.multiply(quaternions.exponential(flat[..., -3:], rate[..., -3:]), origin)
    return np.concatenate([np.stack([flat, rate])[..., :-3], turns], axis=-1)
