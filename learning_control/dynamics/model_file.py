"""The model file: a JSON header and plain arrays, with the URDF inside where there is one."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.dynamics.chain import Chain
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.structure import Bodies, Structure
from learning_control.dynamics.urdf_bodies import UrdfBodies
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.local import LocalRegression
from learning_control.regression.online import OnlineLinear
from learning_control.regression.sparse import SparseProcess
from learning_control.storage.formats import FileFormat

MODEL_FORMAT = FileFormat("model", 2)
_RESIDUALS = {"gpr": SparseProcess, "lwr": LocalRegression}


def pack(predictor: Predictor) -> tuple[dict[str, Any], dict[str, Array]]:
    """Header fields and arrays. Each is named PART.FIELD."""
    parts = {
        "structure": predictor.structure,
        "terms": predictor.structure.terms,
        "parameters": predictor.parameters,
        "residual": predictor.residual,
        "calibration": predictor,
    }
    header: dict[str, Any] = {"bodies": predictor.structure.description()}
    arrays = {}
    for prefix, part in parts.items():
        for field in fields(part):  # type: ignore[arg-type]
            value = getattr(part, field.name)
            if isinstance(value, np.ndarray):
                arrays[f"{prefix}.{field.name}"] = value
            elif isinstance(value, str | float):
                header[f"{prefix}.{field.name}"] = value
    return header, arrays


def migrated(
    header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> tuple[Mapping[str, Any], Mapping[str, Array]]:
    """The header and arrays of any released version, in the form of the newest."""
    if header["version"] == 1:
        # It kept neither the scale of its log's effort, nor the parameters before online updates.
        header = {**header, "effort_scale": None}
        arrays = {**arrays, "parameters.initial_mean": arrays["parameters.mean"]}
    return header, arrays


def unpack(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Predictor:
    """The reverse of `pack`. It raises if the parts do not fit together."""
    values = {**header, **{name: finite(array, name) for name, array in arrays.items()}}

    def part(prefix: str) -> dict[str, Any]:
        split = ((*name.partition("."), value) for name, value in values.items())
        return {field: value for owner, _, field, value in split if owner == prefix}

    names = header["names"]
    predictor = Predictor(
        Structure(
            JointTerms(**part("terms")),
            _bodies(header["bodies"], names, header["includes_gravity"]),
            **part("structure"),
        ),
        OnlineLinear(**part("parameters")),
        _RESIDUALS[header["method"]](**part("residual")),
        **part("calibration"),
    )
    learned = predictor.parameters
    by_joint = [*predictor.predict(np.zeros(3 * len(names))), predictor.noise]
    by_joint += [learned.surprise, learned.scatter, learned.last_error]
    by_parameter = {learned.mean.shape, learned.drift.shape, learned.initial_mean.shape}
    if np.shape(by_joint) != (6, len(names)) or len(by_parameter) > 1:
        raise ValueError("its arrays do not fit together")
    return predictor


def _bodies(entry: Mapping[str, Any], names: Sequence[str], gravity: bool) -> Bodies | None:
    if entry["kind"] == "independent":
        return None
    if entry["kind"] == "chain":
        return Chain(entry["order"], entry["axes"], len(names))
    if not entry["text"].startswith("<"):  # never a path: loading reads no other file
        raise ValueError("its URDF is not XML")
    return UrdfBodies(UrdfRobot(entry["text"], names, expand_xacro=False), gravity)
