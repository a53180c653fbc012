"""The numbers of a learned model, and the arithmetic on them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.residuals import Residual
from learning_control.dynamics.structure import Structure
from learning_control.regression.online import OnlineLinear


class Calibration(NamedTuple):
    """What makes the variance as wide as the errors on held-out motion. Each is (J,).

    Attributes:
        inflation: The factor on the whole variance.
        noise: The variance of a measured torque about the true one.
        at_rest: The variance that a joint at rest adds.
        without_memory: (2, J): what is added where friction's memory is unknown, at rest and at
            any speed.
        vigorous: The variance added for each unit by which the motion's vigour exceeds the log's.
        visited: (2, J): the lowest and highest positions of the log.
        spring: The variance of a spring's torque for each square radian beyond those.
        far_away: The variance of a structure that may be wrong, reached a radian or so beyond.
    """

    inflation: Array
    noise: Array
    at_rest: Array
    without_memory: Array
    vigorous: Array
    visited: Array
    spring: Array
    far_away: Array

    @classmethod
    def plain(cls, inflation: Array, noise: Array) -> "Calibration":
        """With nothing added."""
        zero, zeros = np.zeros(len(noise)), np.zeros((2, len(noise)))
        return cls(inflation, noise, zero, zeros, zero, zeros, zero, zero)

    def beyond_the_log(self, position: Array) -> Array:
        """The variance (..., J) that is added at `position` (..., J)."""
        lowest, highest = self.visited
        beyond = np.maximum(np.maximum(lowest - position, position - highest), 0.0)
        squared_distance = np.add.reduce(beyond * beyond, -1, keepdims=True)
        # What acted as a spring may have been a contact, which can end just past the log's edge.
        of_springs = self.spring * beyond * (beyond + highest - lowest)
        return of_springs + self.far_away * (squared_distance / (1.0 + squared_distance))


class Evidence(NamedTuple):
    """What the log said beyond the parameters themselves; None where it said nothing.

    Attributes:
        delay_deviation: In s.
        gravity_deviation: (3,) in m/s².
        inertia_precision: H (10 J, 10 J), and
        inertia_gradient: b (10 J,), such that the log likelihood of inertias that differ from the
            URDF's by d is bᵀ d - ½ dᵀ H d.
    """

    delay_deviation: float | None = None
    gravity_deviation: Array | None = None
    inertia_precision: Array | None = None
    inertia_gradient: Array | None = None

    def shifted(self, change: Array) -> "Evidence":
        """The same for inertias that have since changed by `change` (10 J,)."""
        if self.inertia_precision is None:
            return self
        gradient = self.inertia_gradient + self.inertia_precision @ change
        return self._replace(inertia_gradient=gradient)


@dataclass(frozen=True)
class Predictor:
    """torque = structure.features(state) @ parameters + residual(state).

    A state is (3 J,), or (n, 3 J) for many. Where Dahl's states `dahl` (..., J, K) are not given,
    their stand-in is used. The logged effort came `delay` s before the motion that it caused.
    """

    structure: Structure
    parameters: OnlineLinear
    residual: Residual
    calibration: Calibration
    delay: float = 0.0
    evidence: Evidence = field(default_factory=Evidence)

    @property
    def noise(self) -> Array:
        return self.calibration.noise

    def predict(
        self, state: Array, dahl: Array | None = None, with_residual: bool = True
    ) -> tuple[Array, Array]:
        """Torque and its variance, each (..., J)."""
        features = self.structure.features(state, dahl)
        residual, variance = self.residual_and_variance(state, features, dahl)
        torque = features.dot(self.parameters.mean)
        return (torque + residual if with_residual else torque), variance

    def residual_and_variance(
        self, state: Array, features: Array, dahl: Array | None = None
    ) -> tuple[Array, Array]:
        """The residual's torque and the whole variance, given the structure's `features`."""
        torque, variance = self._remainder(state, dahl)
        variance += self.parameters.variance(features)
        return torque, variance * self.calibration.inflation

    def update(self, state: Array, torque: Array) -> None:
        """Correct the physical parameters from one sample. The residual stays as it was fitted."""
        residual, variance = self._remainder(state, None)
        noise = variance * self.calibration.inflation + self.noise
        self.parameters.update(self.structure.features(state), torque - residual, noise)

    def _remainder(self, state: Array, dahl: Array | None) -> tuple[Array, Array]:
        """The residual's torque, and all variance but that of the parameters."""
        terms, calibration = self.structure.terms, self.calibration
        torque, variance = self.residual.predict(state)
        if self._varies_at_rest:
            at_rest = calibration.at_rest
            if dahl is None:
                at_rest = at_rest + calibration.without_memory[0]
                variance += calibration.without_memory[1]
            else:  # a state is near 0 until the joint has moved, and in the midst of a reversal
                variance += calibration.without_memory[0] * np.abs(1.0 - dahl[..., 0] ** 2)
            variance += at_rest * terms.stillness(state)
        if self._grows_with_vigour:
            variance += calibration.vigorous * np.maximum(terms.vigour(state) - 1.0, 0.0)[..., None]
        if self._grows_far_away:
            variance += calibration.beyond_the_log(state[..., : terms.joints])
        return torque, variance

    @cached_property
    def _varies_at_rest(self) -> bool:
        return bool(self.calibration.at_rest.any() or self.calibration.without_memory.any())

    @cached_property
    def _grows_with_vigour(self) -> bool:
        return bool(self.calibration.vigorous.any())

    @cached_property
    def _grows_far_away(self) -> bool:
        return bool(self.calibration.spring.any() or self.calibration.far_away.any())
