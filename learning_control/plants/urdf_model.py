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

_BRISK_ACCELERATION = 10.0  # rad/s²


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
            multiplier, offset = float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))
            found[joint.attrib["name"]] = Mimic(mimic.get("joint", ""), multiplier, offset)
    return found


def arm_joints(robot: UrdfRobot, count: int) -> tuple[str, ...]:
    """The `count` joints that a pose of `robot` most plainly stands for.

    They are the arm without its gripper, the arm up to where it branches, all joints that follow
    no other, or all joints.
    """
    trunk = [robot.model.names[joint] for joint in _trunk(robot.model)]
    arm = [name for name in trunk if not re.search("finger|gripper|jaw", name, re.IGNORECASE)]
    leaders = [name for name in robot.names if name not in mimic_joints(robot.text)]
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
    """

    def __init__(self, urdf: PathLike, joints: Sequence[str] | None = None) -> None:
        controlled = UrdfRobot(urdf, joints)
        self.names, self.text, self.limits = controlled.names, controlled.text, controlled.limits
        self.home, self.is_prismatic = self.limits.middle, controlled.prismatic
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
        """Take the measured positions, by name, of joints that are not controlled."""
        # An encoder's last bit is not worth the work.
        if any(abs(q - self.other_joints.get(name, 0.0)) > 1e-4 for name, q in positions.items()):
            self.other_joints = dict(positions)
            self._selection, self._offset = self._map_joints()

    @property
    def whole_robot(self) -> UrdfRobot:
        """The URDF with all of its joints."""
        return self._robot

    @property
    def selection(self) -> Array:
        """S, (all joints, joints)."""
        return self._selection

    @property
    def tip(self) -> tuple[int, Array]:
        """The joint of `whole_robot` that carries the tip, and the tip (3,) in its frame."""
        return self._tip_joint, self._tip

    @property
    def tip_in_last_link(self) -> Array:
        """The tip (3,) in m, in the frame of the last controlled joint."""
        tip = self.skeleton(self.home)[-1]
        return np.array(self._robot.data.oMi[self._trunk[-1]].actInv(tip))

    def all_positions(self, q: Array) -> Array:
        """S q + q0: where the joints of `whole_robot` are."""
        return self._selection.dot(q) + self._offset

    def carrying(self, mass: float, centre: Array | None = None) -> "UrdfModel":
        """This arm with a ball of `mass` kg at the tip, or at `centre` (3,) in its last link."""
        loaded = UrdfModel(self.text, self.names)
        loaded.place_other_joints(self.other_joints)
        pin, bodies = loaded._robot.pin, loaded._robot.model.inertias
        place = self._tip if centre is None else centre
        ball = pin.Inertia(mass, place, ball_inertia(mass) * np.eye(3))
        bodies[self._tip_joint] = bodies[self._tip_joint] + ball
        return loaded

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        selection = self._selection
        whole = q.dot(selection.T) + self._offset, qd.dot(selection.T), qdd.dot(selection.T)
        if q.ndim == 1:
            return self._robot.torque(*whole).dot(selection)
        return np.dot(list(map(self._robot.torque, *whole)), selection)

    def gravity(self, q: Array) -> Array:
        rest = np.zeros(q.shape)
        return self.torque(q, rest, rest)

    def inertia(self, q: Array) -> Array:
        selection = self._selection
        return selection.T @ self._robot.mass_matrix(selection @ q + self._offset) @ selection

    def skeleton(self, q: Array) -> Array:
        robot = self._robot
        configuration = robot.configuration(self.all_positions(q))
        robot.pin.forwardKinematics(robot.model, robot.data, configuration)
        places = robot.data.oMi
        joints = (places[joint].translation for joint in self._trunk)
        return np.array([*joints, places[self._tip_joint].act(self._tip)])

    @cached_property
    def poses(self) -> Array:
        """A fixed sample (16, joints) of the poses within 1.2 rad of home."""
        room = np.minimum(self.limits.upper - self.home, 1.2)
        return self.home + room * np.random.default_rng(0).uniform(-1, 1, (16, len(room)))

    @cached_property
    def typical_torque(self) -> Array:
        """The size (joints,) of each joint's work in N m: its weight and a brisk acceleration."""
        if np.linalg.eigvalsh(self.inertia(self.poses[0]))[0] <= 1e-12:
            raise InputError("the URDF has joints that move no mass; give each link an <inertial>")
        inertia = np.array([np.diag(self.inertia(q)) for q in self.poses])
        return (np.abs(self.gravity(self.poses)) + _BRISK_ACCELERATION * inertia).max(axis=0)

    def _map_joints(self) -> tuple[Array, Array]:
        """S (all joints, joints) and q0 (all joints,)."""
        selection = np.zeros((len(self._robot.names), len(self.names)))
        offset = np.zeros(len(self._robot.names))
        for row, name in enumerate(self._robot.names):
            leader, multiplier, shift = name, 1.0, 0.0
            for _ in self._mimics:  # a mimic joint may follow another; a ring of them ends too
                if leader in self._mimics and leader not in self.names:
                    mimic = self._mimics[leader]
                    leader, shift = mimic.leader, shift + multiplier * mimic.offset
                    multiplier *= mimic.multiplier
            if leader in self.names:
                selection[row, self.names.index(leader)], offset[row] = multiplier, shift
            else:
                led = multiplier * self.other_joints.get(leader, 0.0) + shift
                offset[row] = self.other_joints.get(name, led)
        return selection, offset


def _trunk(model: Any) -> list[int]:
    """The joints from the base up to where the arm ends or branches into fingers."""
    parents, trunk = list(model.parents), [1]
    while parents.count(trunk[-1]) == 1:
        trunk.append(parents.index(trunk[-1]))
    return trunk


def _tip(controlled: UrdfRobot, last: int, whole: UrdfRobot) -> tuple[int, Array]:
    """The tip, as a joint of the `whole` robot and a place (3,) in that joint's frame.

    It is the farthest link that only the `last` controlled joint moves, or else the far end of
    that joint's own link.
    """
    body = whole.pin.FrameType.BODY
    links = [f for f in controlled.model.frames if f.type == body and parent_joint(f) == last]
    farthest = max(links, key=lambda frame: np.linalg.norm(frame.placement.translation))
    if not farthest.placement.translation.any():
        joint = whole.model.getJointId(controlled.model.names[last])
        return joint, 2 * np.array(controlled.model.inertias[last].lever)
    frame = whole.model.frames[whole.model.getBodyId(farthest.name)]
    return parent_joint(frame), np.array(frame.placement.translation)


def parent_joint(frame: Any) -> int:
    """The index of the joint that carries one of Pinocchio's frames."""
    return int(frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent)  # Pinocchio 2
