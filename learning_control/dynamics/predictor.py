"""The numbers of a learned model, and the arithmetic on them."""

from dataclasses import dataclass

from learning_control.arrays import Array
from learning_control.dynamics.residuals import Residual
from learning_control.dynamics.structure import Structure
from learning_control.regression.online import OnlineLinear


@dataclass(frozen=True)
class Predictor:
    """torque = structure.features(state) @ parameters + residual(state).

    `caution` (J,) multiplies the variance, so that it held on motion that was left out of the fit.
    `noise` (J,) is the variance of a measured torque about the true one. `stiction` (J,) is
    what a joint at rest adds, if the log showed any.
    """

    structure: Structure
    parameters: OnlineLinear
    residual: Residual
    caution: Array
    noise: Array
    stiction: Array | None = None

    def predict(self, state: Array) -> tuple[Array, Array]:
        """Torque and its variance, (J,) for one state (3 J,) and (n, J) for (n, 3 J)."""
        features = self.structure.features(state)
        residual, variance = self.residual_and_variance(state, features)
        return residual + features.dot(self.parameters.mean), variance

    def residual_and_variance(self, state: Array, features: Array) -> tuple[Array, Array]:
        """The residual's torque and the whole variance, given the structure's `features`."""
        torque, variance = self._remainder(state)
        return torque, (variance + self.parameters.predict(features)[1]) * self.caution

    def update(self, state: Array, torque: Array) -> None:
        """Correct the physical parameters from one sample. The residual stays as it was fitted."""
        residual, variance = self._remainder(state)
        noise = variance * self.caution + self.noise
        self.parameters.update(self.structure.features(state), torque - residual, noise)

    def _remainder(self, state: Array) -> tuple[Array, Array]:
        torque, variance = self.residual.predict(state)
        if self.stiction is not None:
            variance += self.stiction * self.structure.terms.stillness(state)
        return torque, variance
