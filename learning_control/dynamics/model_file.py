"""The model file: a JSON header and plain arrays. docs/reference/files.md has the schema.

Every member is named here, so that renaming an attribute cannot change what users have stored.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.dynamics.dataset import Rows
from learning_control.dynamics.friction import DahlFriction, GearLosses
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.migration import migrated
from learning_control.dynamics.predictor import Calibration, Evidence, Predictor
from learning_control.dynamics.residual import Residual
from learning_control.dynamics.rigid_body import Chain, RigidBodies, UrdfBodies
from learning_control.dynamics.rigid_body.inertia import BODY_PARAMETERS
from learning_control.dynamics.structure import Structure
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.local import LocalRegression
from learning_control.regression.online import OnlineLinear
from learning_control.regression.sparse import SparseProcess
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

if TYPE_CHECKING:
    from learning_control.dynamics.model import InverseDynamics

MODEL_FORMAT = FileFormat("model", 2)

# The file has an array GROUP.MEMBER for each of these. It holds the attribute of that name, of the
# object that the group stands for.
_MEMBERS = {
    "terms": ("centre", "size", "knees", "spring_range"),
    "memory": ("widths", "stand_in"),
    "gears": ("load", "mean_load"),
    "filter": ("covariance", "drift", "surprise", "scatter", "last_error", "initial_mean"),
    "calibration": (
        "inflation",
        "noise",
        "at_rest",
        "without_memory",
        "visited",
        "spring",
        "extrapolation",
        "misfit",
        "distance_weights",
    ),
    "evidence": ("delay_deviation", "gravity_deviation", "inertia_precision", "inertia_gradient"),
    "gpr": ("length_scales", "points", "weights", "basis", "explained", "prior_variance", "noise"),
    "lwr": ("x", "y", "metric", "bandwidth", "ridge", "noise"),
    "sample": ("states", "torque"),
}
# The members whose attributes have other names.
_ATTRIBUTES = {"surprise": "normalised_innovation", "scatter": "observed_noise"}


def write_model(model: "InverseDynamics", path: PathLike) -> None:
    """Write `model` to `path`, all or nothing."""
    predictor = model.predictor
    structure = predictor.structure
    header = {
        "names": model.names,
        "method": model.method,
        "includes_gravity": model.includes_gravity,
        "effort_scale": None if model.effort_scale is None else model.effort_scale.tolist(),
        "delay": predictor.delay,
        "summary": model.summary,
        "bodies": _bodies_entry(structure.bodies, model.urdf),
        "urdf_source": model.urdf_source,
    }
    if isinstance(predictor.residual, SparseProcess):
        header["kernel"] = predictor.residual.kernel

    arrays = {
        f"parameters.{name}": predictor.parameters.mean[block].reshape(structure.shapes[name])
        for name, block in structure.blocks.items()
    }
    groups = {
        "terms": structure.terms,
        "memory": structure.memory,
        "gears": structure.gears,
        "filter": predictor.parameters,
        "calibration": predictor.calibration,
        "evidence": predictor.evidence,
        model.method: predictor.residual,
        "sample": model.sample,
    }
    if isinstance(structure.bodies, UrdfBodies):
        arrays["bodies.placements"] = structure.bodies.placements
    for group, owner in groups.items():
        if owner is None:
            continue
        for member in _MEMBERS[group]:
            value = getattr(owner, _ATTRIBUTES.get(member, member))
            if value is not None:
                arrays[f"{group}.{member}"] = np.asarray(value)
    MODEL_FORMAT.save(path, header, arrays)


def read_model(path: PathLike) -> dict[str, Any]:
    """Read a file of any released version.

    Returns:
        The arguments of `InverseDynamics`, by name.

    Raises:
        InputError: The file is missing, damaged, or of a newer version.
    """
    with MODEL_FORMAT.open(path) as stored:
        header, stored_arrays = migrated(*stored)
        # Indexing with () turns an array without axes into a number.
        arrays = {name: finite(array, name)[()] for name, array in stored_arrays.items()}
        joints = len(header["names"])
        predictor = _predictor(header, arrays)
        _check_predictor(predictor, joints)

        effort_scale = None
        if header["effort_scale"] is not None:
            effort_scale = finite(header["effort_scale"], "effort_scale").reshape(joints)
        sample = None
        if "sample.states" in arrays:
            states = arrays["sample.states"].reshape(-1, 3 * joints)
            sample = Rows(states, arrays["sample.torque"].reshape(len(states), joints))
        return {
            "names": tuple(map(str, header["names"])),
            "method": header["method"],
            "includes_gravity": bool(header["includes_gravity"]),
            "predictor": predictor,
            "summary": header["summary"],
            "effort_scale": effort_scale,
            "urdf": header["bodies"].get("text"),
            "urdf_source": header["urdf_source"],
            "sample": sample,
        }


def _predictor(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Predictor:
    def group(name: str) -> dict[str, Any]:
        return {
            _ATTRIBUTES.get(member, member): arrays[f"{name}.{member}"] for member in _MEMBERS[name]
        }

    structure = Structure(
        JointTerms(**group("terms")),
        _bodies(header, arrays),
        memory=DahlFriction(**group("memory")) if "memory.widths" in arrays else None,
        gears=GearLosses(**group("gears")) if "gears.load" in arrays else None,
    )
    blocks = []
    for name, shape in structure.shapes.items():
        _check_shape(shape, arrays[f"parameters.{name}"])
        blocks.append(arrays[f"parameters.{name}"].ravel())
    residual: Residual
    if header["method"] == "gpr":
        residual = SparseProcess(header["kernel"], **group("gpr"))
    else:
        residual = LocalRegression(**group("lwr"))
    evidence = {member: arrays.get(f"evidence.{member}") for member in _MEMBERS["evidence"]}
    return Predictor(
        structure,
        OnlineLinear(np.concatenate(blocks), **group("filter")),
        residual,
        Calibration(**group("calibration")),
        float(finite(header["delay"], "delay")),
        Evidence(**evidence),
    )


def _check_predictor(predictor: Predictor, joints: int) -> None:
    """Raise unless its arrays fit together. A trial prediction checks most of them."""
    learned = predictor.parameters
    torque, variance = predictor.predict(np.zeros(3 * joints))
    _check_shape((joints,), torque, variance, predictor.noise)
    _check_shape(
        (joints,), learned.normalised_innovation, learned.observed_noise, learned.last_error
    )
    _check_shape(learned.mean.shape, learned.drift, learned.initial_mean)
    evidence = predictor.evidence
    if evidence.inertia_precision is not None:
        inertias = BODY_PARAMETERS * joints
        _check_shape((inertias, inertias), evidence.inertia_precision)
        _check_shape((inertias,), evidence.inertia_gradient)


def _check_shape(shape: tuple[int, ...], *arrays: Any) -> None:
    if any(np.shape(array) != shape for array in arrays):
        raise ValueError("its arrays do not fit together")


def _bodies_entry(bodies: RigidBodies | None, urdf: str | None) -> dict[str, Any]:
    if isinstance(bodies, UrdfBodies):
        return {"kind": "urdf", "text": urdf, "gravity": bodies.gravity.tolist()}
    if isinstance(bodies, Chain):
        return {"kind": "chain", "order": bodies.order.tolist(), "axes": bodies.axes.tolist()}
    return {"kind": "independent"}


def _bodies(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> RigidBodies | None:
    entry = header["bodies"]
    if entry["kind"] == "independent":
        return None
    if entry["kind"] == "chain":
        return Chain(entry["order"], entry["axes"], len(header["names"]))
    if not entry["text"].startswith("<"):  # never a path: loading reads no other file
        raise ValueError("its URDF is not XML")
    robot = UrdfRobot(entry["text"], header["names"], expand_xacro=False)
    gravity = finite(entry["gravity"], "gravity").reshape(3)
    placements = arrays.get("bodies.placements")
    if placements is not None:
        _check_shape((len(robot.names), 4, 4), placements)
    return UrdfBodies(robot, header["includes_gravity"], gravity, placements)
