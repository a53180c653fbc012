"""A URDF as a Pinocchio model whose joints are plain vectors, in the order that is asked for."""

import copy
import os
import re
import tempfile
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, require
from learning_control.plants.description import naming_errors, read_description
from learning_control.plants.limits import JointLimits
from learning_control.storage.atomic import PathLike

_MOVING = ("revolute", "continuous", "prismatic")
_INERTIAL_PARTS = {"mass": ("value",), "inertia": ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")}
_APPEARANCE = ("visual", "collision", "material")
_NO_LIMIT = 1e100  # Pinocchio gives the largest float for a limit that is missing
_STDERR = 2  # its file descriptor


class UrdfRobot:
    """The rigid bodies of a URDF. Vectors are (joints,) in the order of `names`.

    To call Pinocchio (`pin`, `model`, `data`) directly, pass `configuration(q)` and `v[to_model]`,
    and index its results by `from_model`.

    Args:
        urdf: The path of a URDF or xacro file, or its text.
        joints: The joints that move, by default all. The others are locked at zero.
        expand_xacro: False refuses xacro, for text that must not read files or run code.

    Attributes:
        names: The joints that move.
        text: Plain URDF without visuals and collisions; `read_description` keeps those.
        limits: Those of <limit>, with positions narrowed to the soft limits of <safety_controller>.
        hard_limits: Those of <limit> alone.
        friction: Coulomb friction from <dynamics>, in N m or N; zero where none is given.
        damping: Viscous friction from <dynamics>, in N m s/rad or N s/m.
        prismatic: Whether each joint slides.
        continuous: Whether each joint turns without limits.
        parents: For each joint, the index of the moving joint that carries it, or None.

    Raises:
        InputError: The URDF cannot be read, or lacks one of `joints`.
    """

    def __init__(
        self, urdf: PathLike, joints: Sequence[str] | None = None, *, expand_xacro: bool = True
    ) -> None:
        self.pin = require("pinocchio", "reading a URDF", "pin")
        root = _dynamics_only(read_description(urdf, expand_xacro))
        self.text = ElementTree.tostring(root, encoding="unicode")
        with naming_errors(urdf):
            self.model = self._build(joints)
        self.data = self.model.createData()
        self.names = tuple(self.model.names[1:] if joints is None else joints)

        # Where each joint is in Pinocchio's vectors.
        pin_joints = [self.model.joints[self.model.getJointId(name)] for name in self.names]
        self.from_model = np.array([joint.idx_v for joint in pin_joints])
        self.to_model = np.argsort(self.from_model)
        self.continuous = np.array([joint.nq == 2 for joint in pin_joints])
        self._q_indices = np.array([joint.idx_q for joint in pin_joints])
        self._cosine_indices = self._q_indices[self.continuous]
        is_in_order = np.array_equal(self.to_model, np.arange(len(self.names)))
        self._has_same_vectors = is_in_order and not self.continuous.any()

        index_of_id = {joint.id: index for index, joint in enumerate(pin_joints)}
        self.parents = [index_of_id.get(self.model.parents[joint.id]) for joint in pin_joints]
        self.friction = np.array(self.model.friction)[self.from_model].clip(0.0)
        self.damping = np.array(self.model.damping)[self.from_model].clip(0.0)

        by_name = {joint.get("name"): joint for joint in root.findall("joint")}
        elements = [by_name[name] for name in self.names]
        self.prismatic = np.array([joint.get("type") == "prismatic" for joint in elements])
        self.hard_limits = self._hard_limits()
        self.limits = _within_soft_limits(self.hard_limits, elements)

    def __deepcopy__(self, memo: dict[int, Any]) -> "UrdfRobot":
        """Copy only Pinocchio's objects, since the rest never changes and `pin` is a module."""
        twin = copy.copy(self)
        twin.model = self.model.copy()
        twin.data = twin.model.createData()
        return twin

    def under_gravity(self, gravity: Array) -> "UrdfRobot":
        """A copy on which `gravity` (3,) acts, in m/s² and in the frame of the URDF's root."""
        twin = copy.deepcopy(self)
        twin.model.gravity = self.pin.Motion(np.array(gravity, dtype=float), np.zeros(3))
        return twin

    def link_frames(self) -> dict[str, Any]:
        """Pinocchio's frame for each link, by name, beginning with the root link."""
        is_link = self.pin.FrameType.BODY
        return {frame.name: frame for frame in self.model.frames if frame.type == is_link}

    def configuration(self, position: Array) -> Array:
        """Pinocchio's q for `position` (joints,), with a continuous joint as a cosine and sine."""
        if not len(self._cosine_indices):
            return position[self.to_model]
        configuration = np.empty(self.model.nq)
        configuration[self._q_indices] = position
        configuration[self._cosine_indices] = np.cos(position[self.continuous])
        configuration[self._cosine_indices + 1] = np.sin(position[self.continuous])
        return configuration

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Inverse dynamics without friction, M(q) qdd + C(q, qd) qd + g(q), as (joints,) in N m."""
        return self._call(self.pin.rnea, q, qd, qdd)

    def regressor(self, q: Array, qd: Array, qdd: Array) -> Array:
        """The matrix Y (joints, 10 joints) for which torque = Y @ inertial_parameters().ravel()."""
        flat = self._call(self.pin.computeJointTorqueRegressor, q, qd, qdd)
        return flat.reshape(len(q), -1)

    def inertial_parameters(self) -> Array:
        """Each moving body's mass, three first moments and six inertias about its joint.

        Returns:
            (joints, 10) in kg, kg m and kg m². The bodies are in Pinocchio's order.
        """
        return np.array([inertia.toDynamicParameters() for inertia in self.model.inertias[1:]])

    def mass_matrix(self, q: Array) -> Array:
        """The mass matrix M(q), (joints, joints) in kg m²."""
        matrix = np.atleast_2d(self.pin.crba(self.model, self.data, self.configuration(q)))
        rows, columns = self.from_model[:, None], self.from_model
        # Pinocchio need fill in only the upper triangle.
        return matrix[np.minimum(rows, columns), np.maximum(rows, columns)]

    def _call(self, algorithm: Any, q: Array, qd: Array, qdd: Array) -> Array:
        """Call one of Pinocchio's algorithms with vectors in our order. It reuses its results."""
        if self._has_same_vectors:
            return algorithm(self.model, self.data, q, qd, qdd).copy()
        order = self.to_model
        result = algorithm(self.model, self.data, self.configuration(q), qd[order], qdd[order])
        return result[self.from_model] if len(order) > 1 else result.copy()

    def _build(self, joints: Sequence[str] | None) -> Any:
        """Pinocchio's model, in which only `joints` move."""
        model = _parsed_strictly(self.pin, self.text)
        moving = [name for name in model.names[1:] if model.joints[model.getJointId(name)].nv == 1]
        wanted = moving if joints is None else list(joints)
        if not wanted:
            raise InputError(f"no joint moves; it needs one of type {', '.join(_MOVING)}")
        if unknown := [name for name in wanted if name not in moving]:
            raise InputError(
                f"has no moving joint {', '.join(unknown)}; use its names: {', '.join(moving)}"
            )
        if len(set(wanted)) < len(wanted):
            raise InputError(f"a joint is named twice in {', '.join(wanted)}; name each once")
        if len(wanted) == len(model.names) - 1:
            return model
        # Pinocchio's buildReducedModel fails where a link and a joint have the same name.
        root = ElementTree.fromstring(self.text)
        for joint in root.findall("joint"):
            if joint.get("name") not in wanted:
                joint.set("type", "fixed")
        return _parsed_strictly(self.pin, ElementTree.tostring(root, encoding="unicode"))

    def _hard_limits(self) -> JointLimits:
        """Those of <limit>. Exporters write 0 for a limit that they do not know."""
        lower = self.model.lowerPositionLimit[self._q_indices]
        upper = self.model.upperPositionLimit[self._q_indices]
        is_free = self.continuous | (lower >= upper)

        def known(limits: Array) -> Array:
            ours = limits[self.from_model]
            return np.where((ours <= 0) | (ours > _NO_LIMIT), np.inf, ours)

        return JointLimits(
            lower=np.where(is_free, -np.inf, lower),
            upper=np.where(is_free, np.inf, upper),
            velocity=known(self.model.velocityLimit),
            effort=known(self.model.effortLimit),
        )


def _dynamics_only(description: str) -> ElementTree.Element:
    """The <robot> element without its appearance, whose faults do not matter here.

    What an <inertial> leaves out is zero, as in Pinocchio, which would also report an error.
    """
    root = ElementTree.fromstring(description)
    for parent in (root, *root.findall("link")):
        parent[:] = [part for part in parent if part.tag not in _APPEARANCE]
    for inertial in root.findall("link/inertial"):
        for tag, attributes in _INERTIAL_PARTS.items():
            part = inertial.find(tag)
            if part is None:
                part = ElementTree.SubElement(inertial, tag)
            part.attrib = {name: part.get(name, "0").strip() for name in attributes}
    return root


def _within_soft_limits(hard: JointLimits, joints: Sequence[ElementTree.Element]) -> JointLimits:
    """`hard`, with its positions narrowed by each joint's <safety_controller>."""
    lower, upper = hard.lower.copy(), hard.upper.copy()
    for index, joint in enumerate(joints):
        safety = joint.find("safety_controller")
        if safety is None or joint.get("type") == "continuous":
            continue
        soft_lower = max(lower[index], float(safety.get("soft_lower_limit", "-inf")))
        soft_upper = min(upper[index], float(safety.get("soft_upper_limit", "inf")))
        if soft_lower < soft_upper:  # exporters write 0 and 0 for "not known"
            lower[index], upper[index] = soft_lower, soft_upper
    return hard._replace(lower=lower, upper=upper)


def _parsed_strictly(pin: Any, text: str) -> Any:
    """Pinocchio's model of a URDF in which its parser finds no error.

    That parser reports only on stderr, and goes on without a mass that it cannot read. So stderr
    is sent to a file while it runs.
    """
    with tempfile.TemporaryFile() as report, os.fdopen(os.dup(_STDERR), "wb") as stderr:
        os.dup2(report.fileno(), _STDERR)
        try:
            model = pin.buildModelFromXML(text)
        except (ValueError, RuntimeError):
            model = None
        finally:
            os.dup2(stderr.fileno(), _STDERR)
        report.seek(0)
        causes = re.findall(r"^Error:\s*(.*)", report.read().decode(errors="replace"), re.MULTILINE)
    if causes or model is None:
        cause = causes[0] if causes else "no cause given"
        raise InputError(f"is not a valid URDF ({cause}); mend it")
    return model
