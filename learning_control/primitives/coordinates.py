"""The coordinates in which a primitive steers a robot: its joints, or the pendulum's tip."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import joint_names
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import RobotModel
from learning_control.primitives.constraints import Constraint, Limits
from learning_control.primitives.validation import point

TIP_NAMES = ("x", "z")
FARTHEST = 1000.0


class JointSpace:
    """The robot's joints, matched by name unless the primitive's are only numbered."""

    first_obstacle = None

    def __init__(self, taught: Sequence[str], robot: Sequence[str], limits: JointLimits) -> None:
        is_numbered = tuple(taught) == joint_names(len(robot)) and {*taught} != {*robot}
        names = list(robot if is_numbered else taught)
        if sorted(names) != sorted(robot):
            raise InputError(
                f"it moves {', '.join(taught)}, but the robot has {', '.join(robot)}; "
                "teach it with --joints or --names"
            )
        self._order = np.array([list(robot).index(name) for name in names])
        self._back = np.argsort(self._order)
        bounds = (limits.lower, limits.upper, limits.velocity)
        self.constraints: list[Constraint] = [Limits(*(bound[self._order] for bound in bounds))]

    def to_joints(self, position: Array) -> Array:
        return position[self._back]

    def from_joints(self, q: Array) -> Array:
        return q[self._order]

    def from_point(self, xyz: ArrayLike) -> Array:
        """A message's (x, y, z) stands for the first three joints."""
        return _checked(xyz)[: len(self._order)]

    def target(self, xyz: ArrayLike) -> Array:
        raise InputError("this primitive moves joints; send a JointState to joint_goal")

    def holds(self, q: Array) -> bool:
        return True


class TipSpace:
    """(x, z) of the pendulum's tip in m, within a box that it reaches without stretching out."""

    lower, upper = np.array([-0.8, 0.35]), np.array([0.8, 1.1])
    speed = 2.0  # m/s
    first_obstacle = np.array([0.2, 0.69])

    def __init__(self, pendulum: Pendulum) -> None:
        self._pendulum = pendulum
        self.constraints: list[Constraint] = [Limits(self.lower, self.upper, self.speed)]

    def to_joints(self, position: Array) -> Array:
        return self._pendulum.angles(position)

    def from_joints(self, q: Array) -> Array:
        return self._pendulum.skeleton(q)[-1, ::2]

    def from_point(self, xyz: ArrayLike) -> Array:
        return _checked(xyz)[::2]

    def target(self, xyz: ArrayLike) -> Array:
        """The nearest place in the box."""
        return self.from_point(xyz).clip(self.lower, self.upper)

    def holds(self, q: Array) -> bool:
        """False outside the box, with the elbow the other way, or a whole turn further on."""
        tip = self.from_joints(q).clip(self.lower, self.upper)
        return bool(np.allclose(self.to_joints(tip), q, rtol=0, atol=1e-7))


Space = JointSpace | TipSpace


def space_for(
    taught: Sequence[str], joints: Sequence[str], robot: RobotModel | None, limits: JointLimits
) -> Space:
    """The space of a primitive whose coordinates are named `taught`, on a robot with `joints`."""
    if tuple(taught) == TIP_NAMES and isinstance(robot, Pendulum):
        return TipSpace(robot)
    return JointSpace(taught, joints, limits)


def _checked(xyz: ArrayLike) -> Array:
    values = point(xyz, 3, "a point")
    if np.abs(values).max() > FARTHEST:
        raise InputError(f"a point must lie within {FARTHEST:g} of the origin")
    return values
