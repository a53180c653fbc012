"""The coordinates in which a primitive steers a robot: its joints, its tip or its tool's pose."""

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
from learning_control.primitives.arguments import as_point
from learning_control.primitives.constraints import Constraint, Limits
from learning_control.primitives.examples import TIP_NAMES

_FARTHEST_POINT = 1000.0  # m or rad; a point beyond is a mistake
_TOOL_LEVER = 0.3  # of the arm's length: a turn counts as the distance that it moves such a lever
_WEAK_ORIENTATION = 0.03  # its weight against position, for an arm that cannot meet both
_MOST_ITERATIONS = 60  # of inverse kinematics from one seed, which is about 3 ms
_CONVERGED = 1e-5  # rad, the size of its last step
_LEAST_DAMPING = 1e-6  # m², which keeps a step finite at a singularity
_CLOSE_ENOUGH = 0.01  # m: a motion sets off from where the arm is, so it takes up the rest


class JointSpace:
    """The robot's joints in the primitive's order.

    Args:
        taught: The primitive's joints. They are matched by name, unless they are only numbered.
        robot: The robot's joints.
        limits: The robot's.

    Attributes:
        constraints: Those limits, for predictive control.
    """

    def __init__(self, taught: Sequence[str], robot: Sequence[str], limits: JointLimits) -> None:
        is_numbered = tuple(taught) == joint_names(len(robot)) and set(taught) != set(robot)
        names = list(robot if is_numbered else taught)
        if sorted(names) != sorted(robot):
            raise InputError(
                f"it moves {', '.join(taught)}, but the robot has {', '.join(robot)}; "
                "teach it with --joints or --names"
            )
        order = np.array([list(robot).index(name) for name in names])
        self._to_taught_order = order
        self._to_robot_order = np.argsort(order)
        self.constraints: list[Constraint] = [
            Limits(limits.lower[order], limits.upper[order], limits.velocity[order])
        ]

    def to_joints(self, position: Array) -> Array:
        """The robot's joints for the primitive's `position` (joints, ...)."""
        return position[self._to_robot_order]

    def from_joints(self, q: Array) -> Array:
        """The primitive's position for the robot's joints `q` (joints,)."""
        return q[self._to_taught_order]

    def from_point(self, xyz: ArrayLike) -> Array:
        """A message's x, y and z stand for the first three joints."""
        return checked_point(xyz)[: len(self._to_taught_order)]

    def target(self, xyz: ArrayLike) -> Array:
        """Refuse a point as a start or a goal."""
        raise InputError("this primitive moves joints; send a JointState to joint_goal")

    def contains(self, q: Array) -> bool:
        """Whether these coordinates can tell the pose `q`, which they always can."""
        return True


class TipSpace:
    """The x and z of the pendulum's tip in m, within a box that it reaches without stretching out.

    Attributes:
        constraints: That box and a speed limit, for predictive control.
    """

    lower = np.array([-0.8, 0.35])
    upper = np.array([0.8, 1.1])
    speed = 2.0  # m/s
    first_obstacle = np.array([0.2, 0.69])  # in the way of the example's reach

    def __init__(self, pendulum: Pendulum) -> None:
        self._pendulum = pendulum
        self.constraints: list[Constraint] = [Limits(self.lower, self.upper, self.speed)]

    def to_joints(self, position: Array) -> Array:
        """The joints (2,) in rad that put the tip at `position` (2,)."""
        return self._pendulum.angles(position)

    def from_joints(self, q: Array) -> Array:
        """Where the tip is (2,), for the joints `q` (2,)."""
        tip = self._pendulum.skeleton(q)[-1]
        return tip[[0, 2]]

    def from_point(self, xyz: ArrayLike) -> Array:
        """The x and z of a message's point."""
        return checked_point(xyz)[[0, 2]]

    def target(self, xyz: ArrayLike) -> Array:
        """The place in the box that is nearest to a message's point, as a start or a goal."""
        return self.from_point(xyz).clip(self.lower, self.upper)

    def contains(self, q: Array) -> bool:
        """Whether these coordinates can tell the pose `q`.

        They cannot outside the box, with the elbow the other way, or a whole turn further on.
        """
        tip = self.from_joints(q).clip(self.lower, self.upper)
        return bool(np.allclose(self.to_joints(tip), q, rtol=0, atol=1e-7))


class ToolSpace:
    """The pose of an arm's tool, in the root frame of its URDF.

    Args:
        tool: The link whose pose it is.
        limits: Of the arm's joints.
        length: The arm's, from its first joint to its tip, in m.

    Attributes:
        scale: Factors (6,) that bring a shift in m and a turn in rad to one unit.
        weights: (6,), with which an arm of under six joints gives up orientation before position.
    """

    def __init__(self, tool: ToolKinematics, limits: JointLimits, length: float) -> None:
        self.tool = tool
        self._limits = limits
        self.scale = np.repeat([1.0, _TOOL_LEVER * length], 3)
        orientation_weight = 1.0 if len(tool.moved_by) >= 6 else _WEAK_ORIENTATION
        self.weights = np.repeat([1.0, orientation_weight], 3)

        skeleton = tool.model.skeleton(tool.model.home)
        tool.update(tool.model.home)
        slides = (limits.upper - limits.lower)[tool.model.is_prismatic].sum()
        self._base = skeleton[0]
        self._reach = length + np.linalg.norm(tool.position - skeleton[-1]) + slides

    def from_joints(self, q: Array) -> Array:
        """The tool's pose (7,) for the joints `q` (joints,)."""
        self.tool.update(q)
        return self.tool.pose

    def target(self, xyz: ArrayLike) -> Array:
        """A message's point (3,) in m, as the place of a start or a goal.

        Raises:
            InputError: If the arm could not reach it even at full stretch.
        """
        place = checked_point(xyz)
        if (distance := np.linalg.norm(place - self._base)) > self._reach:
            raise InputError(
                f"it is {distance:.3g} m from the arm's first joint, out of its reach of "
                f"{self._reach:.2g} m; give metres in the frame {self.tool.root}"
            )
        return place

    def inverse_kinematics(
        self, position: Array, rotation: Array, seeds: Sequence[Array]
    ) -> Array | None:
        """Find joints for a pose by Levenberg-Marquardt steps (Sugihara 2011).

        Args:
            position: (3,) in m.
            rotation: (3, 3).
            seeds: Joints (joints,) to start from, which are tried in turn.

        Returns:
            (joints,) within their limits; None if no seed leads there.
        """
        tool = self.tool
        row_weights = self.scale * self.weights
        for q in seeds:
            for _ in range(_MOST_ITERATIONS):
                tool.update(q)
                error = row_weights * tool.error_to(position, rotation)
                jacobian = row_weights[:, None] * tool.jacobian
                damping = (error @ error + _LEAST_DAMPING) * np.eye(len(q))
                step = np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ error)
                before = q
                q = np.clip(q + step, self._limits.lower, self._limits.upper)
                if np.abs(q - before).max() < _CONVERGED:
                    break
            if np.linalg.norm(error) < _CLOSE_ENOUGH:
                return q
        return None


def space_for(
    taught: Sequence[str], joints: Sequence[str], robot: RobotModel | None, limits: JointLimits
) -> JointSpace | TipSpace:
    """The space for a robot without a URDF.

    Args:
        taught: The names of the primitive's coordinates.
        joints: The robot's.
        robot: Its model, if it has one.
        limits: Of its joints.
    """
    if tuple(taught) == TIP_NAMES and isinstance(robot, Pendulum):
        return TipSpace(robot)
    return JointSpace(taught, joints, limits)


def checked_point(xyz: ArrayLike) -> Array:
    """Return `xyz` as (3,), or refuse it unless it is finite and of a sensible size."""
    values = as_point(xyz, 3, "a point")
    if np.abs(values).max() > _FARTHEST_POINT:
        raise InputError(f"a point must lie within {_FARTHEST_POINT:g} of the origin")
    return values
