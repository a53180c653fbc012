"""Which named columns, of a table or of a matrix file, make a log."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_joints
from learning_control.logs.log import QUANTITIES, Log
from learning_control.logs.readers.clocks import best_clock, clock_columns
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.spellings import Spelling, is_exact, spelling
from learning_control.logs.readers.vocabulary import CARTESIAN, COUNTERS
from learning_control.logs.wording import listing

_ByJoint = dict[tuple[str, ...], int]  # the column of each joint's key


class NamedColumns:
    """Decides from the header alone, so that only the columns in `used` need to be read."""

    def __init__(self, header: Sequence[str]) -> None:
        self._header = header
        self._notes: list[str] = []
        self._clocks = clock_columns(header)
        self._spellings = {
            index: spelling(name)
            for index, name in enumerate(header)
            if name and index not in self._clocks
        }
        self._chosen = self._choose()
        self.used = sorted({*self._clocks, *(i for c in self._chosen.values() for i in c.values())})

    def read(self, columns: Mapping[int, Array]) -> Raw:
        """The log in these columns, which are equally long."""
        joints = list(self._chosen["position"])
        arrays: dict[str, Any] = {}
        for quantity, chosen in self._chosen.items():
            arrays[quantity] = np.empty((len(columns[self.used[0]]), len(joints)), order="F")
            for column, key in zip(arrays[quantity].T, joints, strict=True):
                column[:] = columns[chosen[key]] if key in chosen else np.nan
        raw = Raw(Log(names=self._names(), **arrays), notes=list(self._notes))
        raw.is_si = all(is_exact(self._header[i]) for i in self._chosen["position"].values())
        for quantity, chosen in self._chosen.items():
            found = [self._spellings[chosen[k]] if k in chosen else Spelling() for k in joints]
            raw.scales[quantity] = [one.scale for one in found]
            if unit := next((one.foreign_unit for one in found if one.foreign_unit), None):
                raw.foreign_units[quantity] = unit
        if self._clocks:
            clocks = {self._header[i]: np.asarray(columns[i], dtype=float) for i in self._clocks}
            raw.log.time, raw.time_unit = best_clock(clocks, raw.notes)
        return raw

    def _choose(self) -> dict[str, _ByJoint]:
        roles = ("measured", "filtered")
        positions = self._best("position", roles) or self._bare_joints()
        if not positions:
            roles = ("desired", "commanded")
            positions = self._best("position", roles)
        if not positions:
            raise InputError(
                f"has no joint positions among {listing([n for n in self._header if n])}; name "
                "them as in q1, pos1 or elbow/position, or say what each column is with --layout"
            )
        efforts = self._best("effort", (*roles, "commanded"))
        joints = [key for key in positions if key in efforts or not CARTESIAN & set(key)]
        joints = _in_number_order(joints or list(positions))
        check_joints(len(joints))
        found = [positions, *(self._best(rate, roles) for rate in QUANTITIES[1:3]), efforts]
        paired = [self._paired(joints, columns) for columns in found]
        families = {key[:-1] for key in joints if _is_numbered(key)}
        for key, index in efforts.items():
            if _is_numbered(key) and key[:-1] in families and index not in paired[-1].values():
                raise InputError(
                    f"has {self._header[index]} but no position of that joint; add it, or say "
                    "what each column is with --layout"
                )
        return {name: columns for name, columns in zip(QUANTITIES, paired, strict=True) if columns}

    def _best(self, quantity: str, roles: Sequence[str]) -> _ByJoint:
        """The best column of each joint for one quantity. Earlier roles are better."""
        scores = {
            index: (one.foreign_unit is not None, roles.index(one.role), one.rank, not one.scale)
            for index, one in self._spellings.items()
            if one.quantity == quantity and one.role in roles
        }
        best: _ByJoint = {}
        for index, score in scores.items():
            key = self._spellings[index].key
            rival = best.setdefault(key, index)
            if score < scores[rival]:
                best[key] = index
        for index, score in scores.items():
            one, rival = self._spellings[index], best[self._spellings[index].key]
            same_unit = one.scale == self._spellings[rival].scale
            if index != rival and score == scores[rival] and same_unit:
                raise InputError(
                    f"has two columns for the same {quantity}, {self._header[rival]} and "
                    f"{self._header[index]}; rename one, or say what each column is with --layout"
                )
        return best

    def _bare_joints(self) -> _ByJoint:
        """Columns named after a joint alone: `elbow` beside `elbow_torque`, or all but a clock."""
        described = {one.key for one in self._spellings.values() if one.quantity}
        bare = [
            (one.key, index)
            for index, one in self._spellings.items()
            if one.quantity is None and one.role == "measured" and one.key
        ]
        if described:
            return {key: index for key, index in bare if key in described}
        if not self._clocks and not all(CARTESIAN & set(key) for key, _ in bare):
            return {}
        if len(dict(bare)) < len(bare):
            raise InputError("has columns of the same name; say what each is with --layout")
        return {key: index for key, index in bare if key[0] not in COUNTERS}

    def _paired(self, joints: Sequence[tuple[str, ...]], columns: _ByJoint) -> _ByJoint:
        """Each joint's column: by its name, or by order where q0 to q5 meet tau1 to tau6."""
        by_name = {key: columns[key] for key in joints if key in columns}
        numbered = [key for key in columns if _is_numbered(key) and not CARTESIAN & set(key)]
        if len(by_name) == len(joints) or len(numbered) != len(joints):
            return by_name
        ordered = [columns[key] for key in _in_number_order(numbered)]
        self._notes.append(
            f"{listing([self._header[i] for i in ordered])} go to the joints in order"
        )
        return dict(zip(joints, ordered, strict=True))

    def _names(self) -> list[str]:
        """Joints that are only numbered become joint1, joint2, ..., even if counted from 0."""
        positions = [self._spellings[index] for index in self._chosen["position"].values()]
        offset = any(one.key == ("0",) for one in positions)
        return [
            one.joint or f"joint{int(one.key[0]) + offset if one.key else 1}" for one in positions
        ]


def _is_numbered(key: tuple[str, ...]) -> bool:
    return bool(key) and key[-1].isdecimal()


def _in_number_order(keys: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Sorted if they differ only by a number, as q1, q10, q2 do; otherwise as they are."""
    if all(_is_numbered(key) and key[:-1] == keys[0][:-1] for key in keys):
        return sorted(keys, key=lambda key: int(key[-1]))
    return keys
