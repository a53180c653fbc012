"""The model of any arm that has a URDF."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.robot_model import ball_inertia
from learning_control.plants.urdf import UrdfRobot
from learning_control.storage.atomic import PathLike

_BRISK_ACCELERATION = 10.0  # rad/s², about the limit of collaborative arms
_NOTABLE_CHANGE = 1e-4  # rad or m; an encoder's last bit is not worth mapping the joints again
_NO_INERTIA = 1e-12  # kg m²; only rounding is smaller
# The sample of poses, which covers where an arm usually works and is quick to evaluate.
_SAMPLED_POSES = 16
_SAMPLED_RANGE = 1.2  # rad on each side of home
_GRIPPER_NAME = re.compile("finger|gripper|jaw", re.IGNORECASE)


class Mimic(NamedTuple):
    """A joint whose position is multiplier * that of `leader` + offset."""

    leader: str
    multiplier: float
    offset: float


def mimic_joints(urdf_text: str) -> dict[str, Mimic]:
    """The joints that have a <mimic> element, by name."""
    found = {}
    for joint in ElementTree.fromstring(urdf_text).findall("joint"):
        if (mimic := joint.find("mimic")) is not None and joint.get("type") != "fixed":
            found[joint.attrib["name"]] = Mimic(
                leader=mimic.get("joint", ""),
                multiplier=float(mimic.get("multiplier", 1)),
                offset=float(mimic.get("offset", 0)),
            )
    return found


def arm_joints(robot: UrdfRobot, count: int) -> tuple[str, ...]:
    """Find the joints that a pose of `count` values most plainly stands for.

    Returns:
        The first of these that has so many: the arm without its gripper, the arm up to where it
        branches, all joints that follow no other, or all joints.

    Raises:
        InputError: None has.
    """
    trunk = [robot.model.names[joint] for joint in _trunk(robot.model)]
    arm = [name for name in trunk if not _GRIPPER_NAME.search(name)]
    mimics = mimic_joints(robot.text)
    leaders = [name for name in robot.names if name not in mimics]
    for names in (arm, trunk, leaders, robot.names):
        if len(names) == count:
            return tuple(names)
    raise InputError(
        f"home has {count} values; give one for each of {', '.join(arm or leaders)}, "
        "or name the joints"
    )


class UrdfModel:
    """The rigid bodies of a URDF, as seen from the joints that are controlled.

    All the URDF's joints are at S q + q0, and the controlled ones need Sᵀ times their torques.
    S makes a mimic joint follow its leader. q0 holds the joints that are not controlled: they are
    at zero until `place_other_joints` is told better.

    Args:
        urdf: A path, or XML text.
        joints: The controlled joints in order; by default all that move.

    Attributes:
        names: The controlled joints, in the order of all arrays.
        text: The URDF without its visuals and collisions.
        limits: Those of the controlled joints.
        home: The middle of their ranges, (joints,) in rad or m.
        is_prismatic: Whether each slides.
        mass: Of all that they move, in kg.
        has_other_joints: Whether the URDF has moving joints that are not controlled.
        other_joints: The positions of those that have been placed, by name.
    """

    def __init__(self, urdf: PathLike, joints: Sequence[str] | None = None) -> None:
        controlled = UrdfRobot(urdf, joints)
        self.names = controlled.names
        self.text = controlled.text
        self.limits = controlled.limits
        self.home = self.limits.middle
        self.is_prismatic = controlled.prismatic
        self.mass = float(sum(body.mass for body in controlled.model.inertias[1:]))

        self._robot = whole = UrdfRobot(self.text)
        self.has_other_joints = len(whole.names) > len(self.names)
        self._mimics = mimic_joints(self.text)
        self.other_joints: dict[str, float] = {}
        self._selection, self._offset = self._map_joints()

        trunk = _trunk(controlled.model)
        self._trunk = [whole.model.getJointId(controlled.model.names[joint]) for joint in trunk]
        self._tip_joint, self._tip = _tip(controlled, trunk[-1], whole)

    def place_other_joints(self, positions: Mapping[str, float]) -> None:
        """Take the measured positions in rad or m, by name, of joints that are not controlled."""
        changes = (abs(q - self.other_joints.get(name, 0.0)) for name, q in positions.items())
        if any(change > _NOTABLE_CHANGE for change in changes):
            self.other_joints = dict(positions)
            self._selection, self._offset = self._map_joints()

    @property
    def whole_robot(self) -> UrdfRobot:
        """The URDF with all of its joints."""
        return self._robot

    @property
    def selection(self) -> Array:
        """The matrix S, (all joints, joints)."""
        return self._selection

    @property
    def tip(self) -> tuple[int, Array]:
        """The joint of `whole_robot` that carries the tip, and the tip (3,) in its frame."""
        return self._tip_joint, self._tip

    @property
    def tip_link(self) -> str:
        """The name of the link that moves with the tip and is nearest to it."""
        distances = {
            name: float(np.linalg.norm(frame.placement.translation - self._tip))
            for name, frame in self._robot.link_frames().items()
            if parent_joint(frame) == self._tip_joint
        }
        return min(distances, key=lambda name: distances[name])

    @property
    def tip_in_last_link(self) -> Array:
        """The tip (3,) in m, in the frame of the last controlled joint."""
        tip = self.skeleton(self.home)[-1]
        return np.array(self._robot.data.oMi[self._trunk[-1]].actInv(tip))

    def all_positions(self, q: Array) -> Array:
        """The positions S q + q0 of all joints of `whole_robot`, for `q` (joints,)."""
        return self._selection.dot(q) + self._offset

    def carrying(self, mass: float, centre: Array | None = None) -> "UrdfModel":
        """A copy of this arm with a payload, which is taken to be a ball.

        Args:
            mass: In kg.
            centre: (3,) in m, in the frame of the joint that carries the tip. By default, the tip.
        """
        loaded = UrdfModel(self.text, self.names)
        loaded.place_other_joints(self.other_joints)
        place = self._tip if centre is None else centre
        ball = loaded._robot.pin.Inertia(mass, place, ball_inertia(mass) * np.eye(3))
        inertias = loaded._robot.model.inertias
        inertias[self._tip_joint] = inertias[self._tip_joint] + ball
        return loaded

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Inverse dynamics, without friction.

        Args:
            q: (joints,) or (samples, joints), in rad or m.
            qd: The same shape, per second.
            qdd: The same shape, per second squared.

        Returns:
            The same shape, in N m or N.
        """
        selection = self._selection
        all_q = q.dot(selection.T) + self._offset
        all_qd = qd.dot(selection.T)
        all_qdd = qdd.dot(selection.T)
        if q.ndim == 1:
            return self._robot.torque(all_q, all_qd, all_qdd).dot(selection)
        return np.dot(list(map(self._robot.torque, all_q, all_qd, all_qdd)), selection)

    def gravity(self, q: Array) -> Array:
        """The torque in N m that holds the pose `q`, which is (joints,) or (samples, joints)."""
        rest = np.zeros(q.shape)
        return self.torque(q, rest, rest)

    def inertia(self, q: Array) -> Array:
        """The mass matrix (joints, joints) in kg m², in the pose `q` (joints,)."""
        return self._selection.T @ self._robot.mass_matrix(self.all_positions(q)) @ self._selection

    def skeleton(self, q: Array) -> Array:
        """The joints from the base outward and then the tip, (points, 3) in m, in the pose `q`."""
        robot = self._robot
        configuration = robot.configuration(self.all_positions(q))
        robot.pin.forwardKinematics(robot.model, robot.data, configuration)
        placements = robot.data.oMi
        joints = [placements[joint].translation for joint in self._trunk]
        return np.array([*joints, placements[self._tip_joint].act(self._tip)])

    @cached_property
    def poses(self) -> Array:
        """A fixed sample (16, joints) of the poses within 1.2 rad of home."""
        room = np.minimum(self.limits.upper - self.home, _SAMPLED_RANGE)
        spread = np.random.default_rng(0).uniform(-1, 1, (_SAMPLED_POSES, len(room)))
        return self.home + room * spread

    @cached_property
    def typical_torque(self) -> Array:
        """The torque (joints,) in N m for each joint's load and a brisk acceleration.

        Raises:
            InputError: A joint moves no mass.
        """
        if np.linalg.eigvalsh(self.inertia(self.poses[0])).min() <= _NO_INERTIA:
            raise InputError("the URDF has joints that move no mass; give each link an <inertial>")
        inertia = np.array([np.diag(self.inertia(q)) for q in self.poses])
        return (np.abs(self.gravity(self.poses)) + _BRISK_ACCELERATION * inertia).max(axis=0)

    def _map_joints(self) -> tuple[Array, Array]:
        """S (all joints, joints) and q0 (all joints,)."""
        selection = np.zeros((len(self._robot.names), len(self.names)))
        offsets = np.zeros(len(self._robot.names))
        for row, name in enumerate(self._robot.names):
            leader, multiplier, offset = self._final_leader(name)
            if leader in self.names:
                selection[row, self.names.index(leader)] = multiplier
                offsets[row] = offset
            elif name in self.other_joints:
                offsets[row] = self.other_joints[name]
            else:
                offsets[row] = multiplier * self.other_joints.get(leader, 0.0) + offset
        return selection, offsets

    def _final_leader(self, name: str) -> Mimic:
        """How a joint follows the first one that is controlled or free, which may be itself."""
        total = Mimic(name, multiplier=1.0, offset=0.0)
        # The loop is bounded, in case mimic joints follow each other in a ring.
        for _ in range(len(self._mimics)):
            if total.leader in self.names or total.leader not in self._mimics:
                break
            step = self._mimics[total.leader]
            total = Mimic(
                leader=step.leader,
                multiplier=total.multiplier * step.multiplier,
                offset=total.offset + total.multiplier * step.offset,
            )
        return total


def _trunk(model: Any) -> list[int]:
    """The joints from the base up to where the arm ends or branches into fingers."""
    parents = list(model.parents)
    trunk = [1]  # joint 0 is the world
    while parents.count(trunk[-1]) == 1:
        trunk.append(parents.index(trunk[-1]))
    return trunk


def _tip(controlled: UrdfRobot, last: int, whole: UrdfRobot) -> tuple[int, Array]:
    """The tip, as a joint of the `whole` robot and a place (3,) in that joint's frame.

    It is the farthest link that only the `last` controlled joint moves, or else the far end of
    that joint's own link.
    """
    links = [frame for frame in controlled.link_frames().values() if parent_joint(frame) == last]
    farthest = max(links, key=lambda frame: np.linalg.norm(frame.placement.translation))
    if not farthest.placement.translation.any():
        joint = whole.model.getJointId(controlled.model.names[last])
        centre_of_mass = np.array(controlled.model.inertias[last].lever)
        return joint, 2 * centre_of_mass
    frame = whole.model.frames[whole.model.getBodyId(farthest.name)]
    return parent_joint(frame), np.array(frame.placement.translation)


def parent_joint(frame: Any) -> int:
    """The index of the joint that carries one of Pinocchio's frames."""
    return int(frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent)  # Pinocchio 2
