"""From named columns, of a table or of a matrix file, to a Log."""

from collections.abc import Mapping, Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_joints
from learning_control.logs.log import QUANTITIES, Log, joint_names
from learning_control.logs.raw import Raw, listing
from learning_control.logs.spellings import Spelling, spelling, time_spelling

_Key = tuple[str, ...]
_CARTESIAN = {"tcp", "ee", "eef", "tool", "tip", "cart", "cartesian", "x", "y", "z"}
_COUNTERS = {(), ("index",), ("idx",), ("seq",), ("sample",), ("step",), ("frame",), ("row",)}


def from_columns(columns: Mapping[str, Array]) -> Raw:
    """Find the clock, the joints and their quantities among columns of equal length."""
    clocks = {name: found for name in columns if (found := time_spelling(name))}
    spellings = {name: spelling(name) for name in columns if name not in clocks}
    chosen = choose_columns(spellings, bool(clocks))
    joints = list(chosen["position"])
    check_joints(len(joints))
    rows = len(next(iter(columns.values())))
    arrays: dict[str, Array] = {}
    for quantity, names in chosen.items():
        arrays[quantity] = np.full((rows, len(joints)), np.nan, order="F")
        for key, name in names.items():
            arrays[quantity][:, joints.index(key)] = columns[name]
    positions = [spellings[name] for name in chosen["position"].values()]
    raw = Raw(Log(names=_names(positions), **arrays))  # type: ignore[arg-type]
    for quantity, names in chosen.items():
        raw.scales[quantity] = [spellings[names[k]].scale if k in names else None for k in joints]
        for name in names.values():
            if unit := spellings[name].foreign_unit:
                raw.foreign_units[quantity] = unit
    if clocks:
        clock = min(clocks, key=lambda name: clocks[name][0])
        raw.log.time, raw.time_unit = np.asarray(columns[clock], dtype=float), clocks[clock][1]
    return raw


def choose_columns(spellings: Mapping[str, Spelling], timed: bool) -> dict[str, dict[_Key, str]]:
    """For each quantity that the file has, the column of each joint."""
    roles: Sequence[str] = ("measured", "filtered")
    positions = _best(spellings, "position", roles) or _bare_joints(spellings, timed)
    if not positions:
        roles = ("desired", "commanded")
        positions = _best(spellings, "position", roles)
    if not positions:
        raise InputError(
            f"has no joint positions among {listing(spellings)}; name them as in q1, pos1 or "
            "elbow/position, or say what each column is with --layout"
        )
    efforts = _best(spellings, "effort", (*roles, "commanded"))
    joints = [key for key in positions if key in efforts or not _CARTESIAN & set(key)]
    joints = joints or list(positions)
    if all(key[-1:] and key[-1].isdecimal() and key[:-1] == joints[0][:-1] for key in joints):
        joints.sort(key=lambda key: int(key[-1]))
    found = {
        "position": positions,
        "velocity": _best(spellings, "velocity", roles),
        "acceleration": _best(spellings, "acceleration", roles),
        "effort": efforts,
    }
    chosen = {q: {key: found[q][key] for key in joints if key in found[q]} for q in QUANTITIES}
    return {quantity: names for quantity, names in chosen.items() if names}


def _best(
    spellings: Mapping[str, Spelling], quantity: str, roles: Sequence[str]
) -> dict[_Key, str]:
    """The best column of each joint for one quantity. Earlier roles are better."""
    best: dict[_Key, tuple[tuple[bool, int, int], str]] = {}
    for name, one in spellings.items():
        if one.quantity != quantity or one.role not in roles:
            continue
        score = (one.foreign_unit is not None, roles.index(one.role), one.rank)
        if one.key not in best or score < best[one.key][0]:
            best[one.key] = (score, name)
    return {key: name for key, (_, name) in best.items()}


def _bare_joints(spellings: Mapping[str, Spelling], timed: bool) -> dict[_Key, str]:
    """Columns named after a joint alone: `elbow` beside `elbow_torque`, or all beside a clock."""
    described = {one.key for one in spellings.values() if one.quantity}
    return {
        one.key: name
        for name, one in spellings.items()
        if one.quantity is None
        and one.role == "measured"
        and (one.key in described if described else timed and one.key not in _COUNTERS)
    }


def _names(positions: Sequence[Spelling]) -> Sequence[str]:
    """Joints that are only numbered become joint1, joint2, ..., whether counted from 0 or 1."""
    if all(one.joint.isdecimal() for one in positions):
        offset = int(positions[0].joint) == 0
        return [f"joint{int(one.joint) + offset}" for one in positions]
    return [
        one.joint or name for one, name in zip(positions, joint_names(len(positions)), strict=True)
    ]
