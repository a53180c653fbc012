"""The coordinates in which a primitive steers a robot: joints, a tip or a tool's pose."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import joint_names
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import RobotModel
from learning_control.primitives.constraints import Constraint, Limits
from learning_control.primitives.validation import point

TIP_NAMES = ("x", "z")
FARTHEST = 1000.0  # m or rad; a point beyond is a mistake
_LEVER = 0.3  # of the arm's length
_SECOND_PLACE = 0.03
_MOST_ITERATIONS = 60
_CLOSE_ENOUGH = 0.01  # m: a motion sets off from where the arm is, so it takes up the rest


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
        return checked_point(xyz)[: len(self._order)]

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
        return checked_point(xyz)[::2]

    def target(self, xyz: ArrayLike) -> Array:
        """The nearest place in the box."""
        return self.from_point(xyz).clip(self.lower, self.upper)

    def holds(self, q: Array) -> bool:
        """False outside the box, with the elbow the other way, or a whole turn further on."""
        tip = self.from_joints(q).clip(self.lower, self.upper)
        return bool(np.allclose(self.to_joints(tip), q, rtol=0, atol=1e-7))


class ToolSpace:
    """The pose of an arm's tool, in the root frame of its URDF.

    Args:
        tool: The link whose pose it is.
        limits: Of the arm's joints.
        length: The arm's, from its first joint to its tip, in m.

    Attributes:
        scale: (6,) makes a turn count as the distance that it moves a point near the tool.
        weights: (6,): an arm with under six joints gives up orientation before position.
    """

    first_obstacle = None

    def __init__(self, tool: ToolKinematics, limits: JointLimits, length: float) -> None:
        self.tool, self._limits = tool, limits
        self.scale = np.repeat([1.0, _LEVER * length], 3)
        self.weights = np.repeat([1.0, 1.0 if len(tool.moved_by) >= 6 else _SECOND_PLACE], 3)
        skeleton = tool.model.skeleton(tool.model.home)
        tool.update(tool.model.home)
        slides = (limits.upper - limits.lower)[tool.model.is_prismatic].sum()
        self._base = skeleton[0]
        self._reach = length + np.linalg.norm(tool.position - skeleton[-1]) + slides

    def from_joints(self, q: Array) -> Array:
        self.tool.update(q)
        return self.tool.pose

    def from_point(self, xyz: ArrayLike) -> Array:
        return checked_point(xyz)

    def target(self, xyz: ArrayLike) -> Array:
        """The point itself, unless the arm could not reach it even at full stretch."""
        place = checked_point(xyz)
        if (distance := np.linalg.norm(place - self._base)) > self._reach:
            raise InputError(
                f"it is {distance:.3g} m from the arm's first joint, out of its reach of "
                f"{self._reach:.2g} m; give metres in the frame {self.tool.root}"
            )
        return place

    def solve(self, position: Array, rotation: Array, seeds: Sequence[Array]) -> Array:
        """Joints (joints,) for this pose, by Levenberg-Marquardt steps from one of `seeds`."""
        tool, rows = self.tool, self.scale * self.weights
        for q in seeds:
            for _ in range(_MOST_ITERATIONS):
                tool.update(q)
                error = rows * tool.error_to(position, rotation)
                jacobian = rows[:, None] * tool.jacobian
                damping = (error @ error + 1e-6) * np.eye(len(q))
                step = np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ error)
                before, q = q, np.clip(q + step, self._limits.lower, self._limits.upper)
                if np.abs(q - before).max() < 1e-5:
                    break
            if np.linalg.norm(error) < _CLOSE_ENOUGH:
                return q
        raise InputError(
            f"the arm cannot bring {tool.frame} to the start at {position.round(3).tolist()} m; "
            "send another start, or guide the arm nearer to it"
        )


Space = JointSpace | TipSpace


def space_for(
    taught: Sequence[str], joints: Sequence[str], robot: RobotModel | None, limits: JointLimits
) -> Space:
    """The space of a primitive whose coordinates are named `taught`, on a robot with `joints`."""
    if tuple(taught) == TIP_NAMES and isinstance(robot, Pendulum):
        return TipSpace(robot)
    return JointSpace(taught, joints, limits)


def checked_point(xyz: ArrayLike) -> Array:
    """Three finite values of a sensible size."""
    values = point(xyz, 3, "a point")
    if np.abs(values).max() > FARTHEST:
        raise InputError(f"a point must lie within {FARTHEST:g} of the origin")
    return values
