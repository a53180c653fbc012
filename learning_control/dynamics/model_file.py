"""The model file: a JSON header and plain arrays. docs/reference/files.md has the schema.

Every member is named here, so that renaming an attribute cannot change what users have stored.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.dynamics.chain import Chain
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Calibration, Evidence, Predictor
from learning_control.dynamics.residuals import Residual
from learning_control.dynamics.structure import Bodies, Gears, Memory, Structure
from learning_control.dynamics.urdf_bodies import UrdfBodies
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.local import LocalRegression
from learning_control.regression.online import OnlineLinear
from learning_control.regression.sparse import SparseProcess
from learning_control.storage.formats import FileFormat

MODEL_FORMAT = FileFormat("model", 2)

# The array GROUP.NAME holds the attribute of that name, in the order of its class's arguments.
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
    ),
    "evidence": ("delay_deviation", "gravity_deviation", "inertia_precision", "inertia_gradient"),
    "gpr": ("length_scales", "points", "weights", "basis", "explained", "prior_variance", "noise"),
    "lwr": ("x", "y", "metric", "bandwidth", "ridge", "noise"),
}


def pack(predictor: Predictor, urdf: str | None) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header's fields and the arrays, with the whole text of the `urdf` if there is one."""
    structure, residual = predictor.structure, predictor.residual
    header = {"bodies": _bodies_entry(structure.bodies, urdf), "delay": predictor.delay}
    if isinstance(residual, SparseProcess):
        header["kernel"] = residual.kernel
    groups = {
        "terms": structure.terms,
        "memory": structure.memory,
        "gears": structure.gears,
        "filter": predictor.parameters,
        "calibration": predictor.calibration,
        "evidence": predictor.evidence,
        "gpr" if isinstance(residual, SparseProcess) else "lwr": residual,
    }
    arrays = {
        f"parameters.{name}": predictor.parameters.mean[block].reshape(structure.shapes[name])
        for name, block in structure.blocks.items()
    }
    for group, owner in groups.items():
        for name in _MEMBERS[group]:
            if owner is not None and (value := getattr(owner, name)) is not None:
                arrays[f"{group}.{name}"] = np.asarray(value)
    return header, arrays


def unpack(header: Mapping[str, Any], stored: Mapping[str, Array]) -> Predictor:
    """The reverse of `pack`. It raises if the parts do not fit together."""
    arrays = {name: finite(array, name)[()] for name, array in stored.items()}

    def members(group: str) -> list[Any]:
        return [arrays[f"{group}.{name}"] for name in _MEMBERS[group]]

    structure = Structure(
        JointTerms(*members("terms")),
        _bodies(header),
        Memory(*members("memory")) if "memory.widths" in arrays else None,
        Gears(*members("gears")) if "gears.load" in arrays else None,
    )
    blocks = [arrays[f"parameters.{name}"] for name in structure.shapes]
    _check_shapes(blocks, list(structure.shapes.values()))
    mean = np.concatenate([block.ravel() for block in blocks])
    residual: Residual
    if header["method"] == "gpr":
        residual = SparseProcess(header["kernel"], *members("gpr"))
    else:
        residual = LocalRegression(*members("lwr"))
    predictor = Predictor(
        structure,
        OnlineLinear(mean, *members("filter")),
        residual,
        Calibration(*members("calibration")),
        float(finite(header["delay"], "delay")),
        Evidence(*[arrays.get(f"evidence.{name}") for name in _MEMBERS["evidence"]]),  # type: ignore[arg-type]
    )
    _check_predictor(predictor, len(header["names"]))
    return predictor


def _check_predictor(predictor: Predictor, joints: int) -> None:
    learned, evidence = predictor.parameters, predictor.evidence
    by_joint = [*predictor.predict(np.zeros(3 * joints)), predictor.noise]
    by_joint += [learned.surprise, learned.scatter, learned.last_error]
    _check_shapes(by_joint, [(joints,)] * len(by_joint))
    _check_shapes([learned.drift, learned.initial_mean], [learned.mean.shape] * 2)
    if evidence.inertia_precision is not None:
        likelihood = [evidence.inertia_precision, evidence.inertia_gradient]
        _check_shapes(likelihood, [(10 * joints, 10 * joints), (10 * joints,)])


def _check_shapes(arrays: list[Any], shapes: list[tuple[int, ...]]) -> None:
    if list(map(np.shape, arrays)) != shapes:
        raise ValueError("its arrays do not fit together")


def _bodies_entry(bodies: Bodies | None, urdf: str | None) -> dict[str, Any]:
    if isinstance(bodies, UrdfBodies):
        return {"kind": "urdf", "text": urdf, "gravity": bodies.gravity.tolist()}
    if isinstance(bodies, Chain):
        return {"kind": "chain", "order": bodies.order.tolist(), "axes": bodies.axes.tolist()}
    return {"kind": "independent"}


def _bodies(header: Mapping[str, Any]) -> Bodies | None:
    entry, names = header["bodies"], header["names"]
    if entry["kind"] == "independent":
        return None
    if entry["kind"] == "chain":
        return Chain(entry["order"], entry["axes"], len(names))
    if not entry["text"].startswith("<"):  # never a path: loading reads no other file
        raise ValueError("its URDF is not XML")
    robot = UrdfRobot(entry["text"], names, expand_xacro=False)
    gravity = finite(entry["gravity"], "gravity").reshape(3)
    return UrdfBodies(robot, header["includes_gravity"], gravity)
