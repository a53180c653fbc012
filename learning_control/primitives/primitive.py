"""What all kinds of primitive share: their file and its limits."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives.validation import (
    MAX_DEMONSTRATIONS,
    MAX_JOINTS,
    MAX_WEIGHTS,
    basis_count,
    positive,
)
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

FORMAT = FileFormat("primitive", 2)
FEWEST_ROWS, MOST_ROWS = 101, 50_001  # of a rollout whose time step is not given
Kind = TypeVar("Kind", bound="Primitive")


class Primitive:
    """Basis `weights` (demonstrations, weights, joints), learned from `rows` rows at most."""

    kind: ClassVar[str]
    fixed_weights: ClassVar[int] = 2  # start and goal

    def __init__(self, weights: Array, durations: Array, names: Sequence[str], rows: int) -> None:
        self.weights = finite(weights, "weights")
        self.durations = np.array([positive(duration, "duration") for duration in durations])
        self.names = tuple(map(str, names))
        self.rows = min(max(int(rows), FEWEST_ROWS), MOST_ROWS)
        count, size, joints = self.weights.shape
        self.bases = basis_count(size - self.fixed_weights)
        if self.weights.size > MAX_WEIGHTS:
            raise InputError(f"it has over {MAX_WEIGHTS:,} weights; use fewer bases or joints")
        matching = (count, joints) == (len(self.durations), len(set(self.names)))
        if not (matching and 0 < count <= MAX_DEMONSTRATIONS and 0 < joints <= MAX_JOINTS):
            raise InputError("weights, durations and names do not match; teach it again")

    def save(self, path: PathLike) -> None:
        """Write a versioned file, all or nothing."""
        FORMAT.save(path, *self._contents())

    @classmethod
    def load(cls: type[Kind], path: PathLike) -> Kind:
        """Read a file of this kind; `load_primitive` reads any kind."""
        return read_primitive(path, {cls.kind: cls})

    @classmethod
    def from_file(cls: type[Kind], header: Mapping[str, Any], arrays: dict[str, Array]) -> Kind:
        """Build it from what its file holds. Arrays that version 1 lacks have defaults."""
        return cls(names=header["names"], rows=header["rows"], **arrays)

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields = {"kind": self.kind, "names": self.names, "rows": self.rows}
        return fields, {"weights": self.weights, "durations": self.durations}

    def _log(self, times: Array, states: Array) -> Log:
        return Log(states[0], states[1], states[2], time=times, names=self.names)


def read_primitive(path: PathLike, kinds: Mapping[str, type[Kind]]) -> Kind:
    with FORMAT.open(path) as (header, arrays):
        if header["kind"] not in kinds:
            raise InputError(
                f"holds a {header['kind']!r} primitive; give one of: {', '.join(kinds)}"
            )
        return kinds[header["kind"]].from_file(header, arrays)
