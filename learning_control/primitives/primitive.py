"""What all kinds of primitive share: their weights, and the file that holds them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.primitives.arguments import (
    MAX_DEMONSTRATIONS,
    MAX_JOINTS,
    MAX_WEIGHTS,
    basis_count,
    positive,
)
from learning_control.primitives.basis import END_WEIGHTS
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

PRIMITIVE_FORMAT = FileFormat("primitive", 2)
# A rollout with no time step has as many rows as were shown: enough to be smooth, and not huge.
_FEWEST_ROWS = 101
_MOST_ROWS = 50_001

Kind = TypeVar("Kind", bound="Primitive")


class Primitive:
    """The base of all primitives. Make one with a subclass's `fit`, or with `load`.

    Attributes:
        kind: Names the subclass in a file.
        weights: Of the basis functions, (demonstrations, weights, joints) in rad or m.
        durations: (demonstrations,) in s.
        names: Of the joints.
        rows: Of a rollout whose time step is not given.
        bases: The number of basis functions for each joint.
    """

    kind: ClassVar[str]
    end_weights: ClassVar[int] = END_WEIGHTS

    def __init__(self, weights: Array, durations: Array, names: Sequence[str], rows: int) -> None:
        self.weights = finite(weights, "weights")
        self.durations = np.array([positive(duration, "duration") for duration in durations])
        self.names = tuple(map(str, names))
        self.rows = min(max(int(rows), _FEWEST_ROWS), _MOST_ROWS)
        count, size, joints = self.weights.shape
        self.bases = basis_count(size - self.end_weights)
        if self.weights.size > MAX_WEIGHTS:
            raise InputError(f"it has over {MAX_WEIGHTS:,} weights; use fewer bases or joints")
        shapes_match = count == len(self.durations) and joints == len(set(self.names))
        if not (shapes_match and 0 < count <= MAX_DEMONSTRATIONS and 0 < joints <= MAX_JOINTS):
            raise InputError("weights, durations and names do not match; teach it again")

    def save(self, path: PathLike) -> None:
        """Write the primitive to the file `path`, all or nothing."""
        PRIMITIVE_FORMAT.save(path, *self._contents())

    @classmethod
    def load(cls: type[Kind], path: PathLike) -> Kind:
        """Read a primitive of this kind from the file `path`. `load_primitive` reads any kind.

        Raises:
            InputError: If the file is missing, damaged or of another kind.
        """
        return read_primitive(path, [cls])

    @classmethod
    def _from_contents(
        cls: type[Kind], header: Mapping[str, Any], arrays: dict[str, Array]
    ) -> Kind:
        """The inverse of `_contents`. The arrays that version 1 lacks have defaults."""
        return cls(names=header["names"], rows=header["rows"], **arrays)

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The header's fields and the arrays of its file."""
        fields = {"kind": self.kind, "names": self.names, "rows": self.rows}
        return fields, {"weights": self.weights, "durations": self.durations}

    def _as_log(self, times: Array, states: Array) -> Log:
        return Log(states[0], states[1], states[2], time=times, names=self.names)


def read_primitive(path: PathLike, classes: Sequence[type[Kind]]) -> Kind:
    """Read the file `path`, which must hold a primitive of one of the `classes`."""
    by_kind = {primitive_class.kind: primitive_class for primitive_class in classes}
    with PRIMITIVE_FORMAT.open(path) as (header, arrays):
        if header["kind"] not in by_kind:
            raise InputError(
                f"holds a {header['kind']!r} primitive; give one of: {', '.join(by_kind)}"
            )
        return by_kind[header["kind"]]._from_contents(header, arrays)
