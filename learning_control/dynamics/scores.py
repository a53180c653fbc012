"""How well predictions match torques."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array


def rms(values: Array) -> Array:
    """The root mean square over the samples: (joints,) for `values` (samples, joints)."""
    return np.sqrt(np.mean(values**2, axis=0))


class Scores(NamedTuple):
    """Each field is (joints,), or one number after `overall`.

    Attributes:
        error: The RMS error, in N m.
        coverage: The share of torques within ±2σ, where σ includes the noise of the measurement.
        std: The mean σ, in N m.
        torque: The RMS of the torque itself, which is the error of no feedforward.
    """

    error: Array
    coverage: Array
    std: Array
    torque: Array

    @classmethod
    def of(cls, torque: Array, predicted: Array, variance: Array) -> "Scores":
        """Score some predictions.

        Args:
            torque: (samples, joints) in N m, as measured.
            predicted: Likewise.
            variance: That of the predictions, with the noise.
        """
        errors = torque - predicted
        std = np.sqrt(variance)
        return cls(
            error=rms(errors),
            coverage=np.mean(np.abs(errors) <= 2.0 * std, axis=0),
            std=std.mean(axis=0),
            torque=rms(torque),
        )

    def overall(self) -> "Scores":
        """The same over all joints."""
        return Scores(
            error=np.sqrt(np.mean(self.error**2)),
            coverage=self.coverage.mean(),
            std=self.std.mean(),
            torque=np.sqrt(np.mean(self.torque**2)),
        )

    def by_joint(self, names: Sequence[str]) -> dict[str, Any]:
        """For JSON: the overall scores, and under "joints" the same for each of the `names`."""
        overall = {field: float(value) for field, value in self.overall()._asdict().items()}
        joints = {
            name: {field: float(values[joint]) for field, values in self._asdict().items()}
            for joint, name in enumerate(names)
        }
        return {**overall, "joints": joints}
