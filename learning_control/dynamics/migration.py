"""Model files of earlier versions, in the form of the newest. They predict as they always did."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from learning_control.arrays import Array

# Version 1 gave each joint ten terms in a row, each tanh(quantity / knee): six of Coulomb friction,
# then viscous friction, rotor inertia, a spring and an offset of tanh(1).
_V1_KNEES = np.array([0.015, 0.0001, 0.005, 0.045, 0.15, 0.5])
_V1_LINEAR_TERMS = ("viscous", "armature", "stiffness", "offset")
_V1_RATE_KNEE = 1e4
_V1_SPRING_KNEE = 20.0
_V1_TERMS = len(_V1_KNEES) + len(_V1_LINEAR_TERMS)
_UNBOUNDED = 1e300  # a file holds no infinity
_UNKNOWN_LOAD = 1e-9  # N m; no prediction of such a file depends on it, but it is divided by


def migrated(
    header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> tuple[Mapping[str, Any], Mapping[str, Array]]:
    """The `header` and the `arrays` of any released version, as the newest would have them."""
    if header["version"] == 1:
        return _from_version_1(header, arrays)
    return header, arrays


def _from_version_1(
    header: Mapping[str, Any], old: Mapping[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """It had no memory, no delay, no scale of the effort, and gravity along -z."""
    zero = np.zeros(len(header["names"]))
    arrays = {
        "terms.centre": old["terms.centre"],
        "terms.size": old["terms.size"],
        "terms.knees": _V1_KNEES,
        "terms.spring_range": np.array([zero - _UNBOUNDED, zero + _UNBOUNDED]),
        "calibration.inflation": old["calibration.caution"],
        "calibration.noise": old["calibration.noise"],
        "calibration.at_rest": old.get("calibration.stiction", zero),
        "calibration.without_memory": np.array([zero, zero]),
        "calibration.visited": np.zeros((2, 3 * len(zero))),
        "calibration.spring": zero,
        "calibration.extrapolation": np.array(0.0),
        "calibration.misfit": zero,
        "calibration.distance_weights": np.zeros((3 * len(zero), len(zero))),
        **_parameters_from_version_1(header, old),
    }
    for name, value in {**header, **old}.items():
        if name.startswith("residual.") and name != "residual.kernel":
            arrays[name.replace("residual", header["method"])] = np.asarray(value)
    if "structure.load" in old:
        arrays["gears.load"] = old["structure.load"]
        arrays["gears.mean_load"] = zero + _UNKNOWN_LOAD
    new_header = {
        **header,
        "effort_scale": None,
        "urdf_source": None,
        "delay": 0.0,
        "kernel": header.get("residual.kernel"),
        "bodies": {"gravity": [0.0, 0.0, -9.81], **header["bodies"]},
    }
    return new_header, arrays


def _parameters_from_version_1(
    header: Mapping[str, Any], old: Mapping[str, Array]
) -> dict[str, Array]:
    """The one vector of parameters as named blocks in SI units, with its filter to match."""
    joints = len(header["names"])
    mean = old["parameters.mean"]
    # It held the rigid bodies' parameters, each joint's own terms, and any gear losses, in turn.
    losses = joints if "structure.load" in old else 0
    rigid = len(mean) - joints * _V1_TERMS - losses
    # own[term, joint] is the index of that parameter.
    own = np.arange(rigid, rigid + joints * _V1_TERMS).reshape(joints, _V1_TERMS).T
    travel, speed, acceleration = old["terms.size"].reshape(3, joints)
    units = np.ones(len(mean))
    units[own[len(_V1_KNEES) :]] = (
        1.0 / (_V1_RATE_KNEE * speed),
        1.0 / (_V1_RATE_KNEE * acceleration),
        1.0 / (_V1_SPRING_KNEE * travel),
        np.full(joints, np.tanh(1.0)),
    )
    # new = change @ old. Its last rows are zero: the gears' second term is held at nothing.
    order = np.concatenate([np.arange(rigid), own.ravel(), np.arange(rigid + own.size, len(mean))])
    change = np.vstack([np.diag(units)[order], np.zeros((losses, len(mean)))])
    mean = change @ mean

    blocks = _bodies_from_version_1(header, mean[:rigid])
    terms = mean[rigid:].reshape(-1, joints)
    blocks["coulomb"] = terms[: len(_V1_KNEES)]
    blocks |= dict(zip(_V1_LINEAR_TERMS, terms[len(_V1_KNEES) : _V1_TERMS], strict=True))
    if losses:
        blocks["gear_loss"] = terms[_V1_TERMS:]
    return {
        **{f"parameters.{name}": block for name, block in blocks.items()},
        "filter.covariance": change @ old["parameters.covariance"] @ change.T,
        "filter.drift": change**2 @ old["parameters.drift"],
        "filter.surprise": old["parameters.surprise"],
        "filter.scatter": old["parameters.scatter"],
        "filter.last_error": old["parameters.last_error"],
        "filter.initial_mean": mean,  # it did not keep the values before online updates
    }


def _bodies_from_version_1(header: Mapping[str, Any], rigid: Array) -> dict[str, Array]:
    """The blocks of the `rigid` bodies' parameters, by name."""
    joints = len(header["names"])
    bodies = header["bodies"]
    if bodies["kind"] == "chain":
        moments = 2 * len(bodies["order"])
        return {"kinetic": rigid[:-moments], "potential": rigid[-moments:]}
    if bodies["kind"] == "urdf":
        inertias, weight = np.split(rigid, [10 * joints])
        return {
            "inertias": inertias.reshape(joints, -1),
            "uncarried_weight": weight.reshape(joints, len(weight) // joints),
        }
    return {}
