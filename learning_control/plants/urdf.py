"""A URDF as a Pinocchio model whose joints are plain vectors, in the order that is asked for."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, require
from learning_control.plants.limits import JointLimits
from learning_control.storage.atomic import PathLike

MAX_URDF_BYTES = 16 * 2**20
_MOVING = ("revolute", "continuous", "prismatic")


class UrdfRobot:
    """The rigid bodies of `urdf`, a path or XML text. Joints not in `joints` are locked at zero.

    `text` is the URDF without visuals and collisions. Vectors are (joints,) in the order of
    `names`. To call Pinocchio (`pin`, `model`, `data`) directly, pass `configuration(q)` and
    `v[to_model]`, and index its results by `from_model`.
    """

    def __init__(self, urdf: PathLike, joints: Sequence[str] | None = None) -> None:
        self.pin = require("pinocchio", "reading a URDF", "pin")
        is_text = isinstance(urdf, str) and urdf.lstrip("\ufeff \t\r\n").startswith("<")
        try:
            root = _parse(str(urdf).lstrip("\ufeff").encode() if is_text else _read(Path(urdf)))
            self.text = ElementTree.tostring(root, encoding="unicode")
            self.model = self._build(joints)
        except InputError as error:
            raise InputError(f"{'the URDF' if is_text else urdf}: {error}") from error
        self.data = self.model.createData()
        self.names = tuple(self.model.names[1:] if joints is None else joints)
        parts = [self.model.joints[self.model.getJointId(name)] for name in self.names]
        self.from_model = np.array([part.idx_v for part in parts])
        self.to_model = np.argsort(self.from_model)
        self.continuous = np.array([part.nq == 2 for part in parts])
        self._slots = np.array([part.idx_q for part in parts])
        self._cosine_slots = self._slots[self.continuous]
        self.limits = self._limits()

    def configuration(self, position: Array) -> Array:
        """Pinocchio's q, in which a continuous joint is a cosine and a sine."""
        if not len(self._cosine_slots):
            return position[self.to_model]
        configuration = np.empty(self.model.nq)
        configuration[self._slots] = position
        configuration[self._cosine_slots] = np.cos(position[self.continuous])
        configuration[self._cosine_slots + 1] = np.sin(position[self.continuous])
        return configuration

    def torque(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Inverse dynamics, M(q) qdd + C(q, qd) qd + g(q), without friction."""
        return self._call(self.pin.rnea, q, qd, qdd)

    def acceleration(self, q: Array, qd: Array, torque: Array) -> Array:
        """Forward dynamics, without friction."""
        return self._call(self.pin.aba, q, qd, torque)

    def regressor(self, q: Array, qd: Array, qdd: Array) -> Array:
        """Y (joints, 10 joints), such that torque = Y @ inertial_parameters().ravel()."""
        flat = self._call(self.pin.computeJointTorqueRegressor, q, qd, qdd)
        return flat.reshape(len(q), -1)

    def inertial_parameters(self) -> Array:
        """(joints, 10) in the model's order: mass, 3 first moments, 6 inertias about the joint."""
        return np.array([inertia.toDynamicParameters() for inertia in self.model.inertias[1:]])

    def mass_matrix(self, q: Array) -> Array:
        """M(q), (joints, joints)."""
        upper = np.triu(np.atleast_2d(self.pin.crba(self.model, self.data, self.configuration(q))))
        return (upper + np.triu(upper, 1).T)[np.ix_(self.from_model, self.from_model)]

    def _call(self, algorithm: Any, q: Array, qd: Array, third: Array) -> Array:
        order = self.to_model
        result = algorithm(self.model, self.data, self.configuration(q), qd[order], third[order])
        return result[self.from_model] if len(order) > 1 else result.copy()

    def _build(self, joints: Sequence[str] | None) -> Any:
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
        locked = [model.getJointId(name) for name in model.names[1:] if name not in wanted]
        return self.pin.buildReducedModel(model, locked, self.pin.neutral(model))

    def _limits(self) -> JointLimits:
        model, slots = self.model, self._slots
        lower, upper = model.lowerPositionLimit[slots], model.upperPositionLimit[slots]
        free = self.continuous | (lower >= upper)
        rates = np.array([model.velocityLimit, model.effortLimit])[:, self.from_model]
        rates[(rates <= 0) | (rates > 1e100)] = np.inf  # exporters write 0 for "not known"
        return JointLimits(np.where(free, -np.inf, lower), np.where(free, np.inf, upper), *rates)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_URDF_BYTES + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path") from error


def _parse(content: bytes) -> ElementTree.Element:
    """The <robot> element, without its looks, whose faults do not matter here."""
    if len(content) > MAX_URDF_BYTES:
        raise InputError("is larger than 16 MiB, the limit for a URDF; give the robot's URDF")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"is not valid XML ({error}); give a whole URDF file") from error
    if any("xacro" in item.tag or "${" in "".join(item.attrib.values()) for item in root.iter()):
        raise InputError("is a xacro template; expand it first: xacro FILE > robot.urdf")
    if root.tag != "robot":
        raise InputError(f"holds <{root.tag}>, not <robot>; give a URDF file")
    for parent in (root, *root.findall("link")):
        parent[:] = [part for part in parent if part.tag not in ("visual", "collision", "material")]
    return root


def _parsed_strictly(pin: Any, text: str) -> Any:
    """Pinocchio's parser reports only on stderr, and goes on without a mass that it cannot read."""
    with tempfile.TemporaryFile() as report, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(report.fileno(), 2)
        try:
            model = pin.buildModelFromXML(text)
        except (ValueError, RuntimeError):
            model = None
        finally:
            os.dup2(stderr.fileno(), 2)
        report.seek(0)
        causes = re.findall(r"^Error:\s*(.*)", report.read().decode(errors="replace"), re.MULTILINE)
    if causes or model is None:
        raise InputError(f"is not a valid URDF ({next(iter(causes), 'no cause given')}); mend it")
    return model
