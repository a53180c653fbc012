"""How well predictions match torques."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array


class Scores(NamedTuple):
    """Each is (joints,), or a number after `overall`. σ includes the noise of the measurement."""

    error: Array
    """RMS, in N m."""
    coverage: Array
    """The share of torques within ±2σ."""
    std: Array
    """The mean σ, in N m."""
    torque: Array
    """RMS of the torque itself: the error of no feedforward."""

    @classmethod
    def of(cls, torque: Array, predicted: Array, variance: Array) -> "Scores":
        """From arrays of (samples, joints)."""
        squares = (torque - predicted) ** 2
        return cls(
            np.sqrt(squares.mean(axis=0)),
            np.mean(squares <= 4.0 * variance, axis=0),
            np.sqrt(variance).mean(axis=0),
            np.sqrt(np.mean(torque**2, axis=0)),
        )

    def overall(self) -> "Scores":
        """The same over all joints."""
        error, torque = np.sqrt(np.mean(np.square([self.error, self.torque]), axis=1))
        return Scores(error, self.coverage.mean(), self.std.mean(), torque)

    def by_joint(self, names: Sequence[str]) -> dict[str, Any]:
        """For JSON: the overall scores, and under "joints" the same for each name."""
        rows = (dict(zip(self._fields, row, strict=True)) for row in np.transpose(self).tolist())
        overall = {name: float(value) for name, value in self.overall()._asdict().items()}
        return {**overall, "joints": dict(zip(names, rows, strict=True))}
