"""The numbers of a learned model, and the arithmetic on them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.residuals import Residual
from learning_control.dynamics.structure import Structure
from learning_control.regression.online import OnlineLinear

_LEAST_SWING = 0.05  # rad
_NEAR, _FAR = 2.0, 36.0  # squared swings: a structure holds this far, and gets no worse past that
_SHARED = 0.5  # of the joints' mean variance: a wrong structure misplaces torque between joints


class Calibration(NamedTuple):
    """What makes the variance as wide as the errors on held-out motion.

    Attributes:
        inflation: (J,), the factor on the whole variance.
        noise: (J,), the variance of a measured torque about the true one.
        at_rest: (J,), the variance that a joint at rest adds.
        without_memory: (2, J), what is added where friction's memory is unknown, at rest and at
            any speed.
        visited: (2, J), the lowest and highest positions of the log.
        spring: (J,), the variance of a spring's torque for each square radian beyond those.
        extrapolation: A number. The parameters' variance counts this many times more for each
            squared swing of the log beyond those positions, since the structure may be wrong.
    """

    inflation: Array
    noise: Array
    at_rest: Array
    without_memory: Array
    visited: Array
    spring: Array
    extrapolation: float

    @classmethod
    def plain(cls, inflation: Array, noise: Array) -> "Calibration":
        """With nothing added."""
        zero, zeros = np.zeros(len(noise)), np.zeros((2, len(noise)))
        return cls(inflation, noise, zero, zeros, zeros, zero, 0.0)

    def beyond_the_log(self, position: Array, parameter_variance: Array) -> Array:
        """The variance that is added at `position`. All are (..., J)."""
        lowest, highest = self.visited
        beyond = np.maximum(np.maximum(lowest - position, position - highest), 0.0)
        # What acted as a spring may have been a contact, which can end just past the log's edge.
        variance = self.spring * beyond * (beyond + highest - lowest)
        if self.extrapolation:
            reach = beyond / np.maximum((highest - lowest) / 2, _LEAST_SWING)
            squared = (np.add.reduce(reach * reach, -1, keepdims=True) - _NEAR).clip(0.0, _FAR)
            shared = np.add.reduce(parameter_variance, -1, keepdims=True) * (_SHARED / len(lowest))
            variance += (parameter_variance + shared) * (self.extrapolation * squared)
        return variance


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
        parameter_variance = self.parameters.variance(features)
        variance += parameter_variance
        if self._grows_far_away:
            position = state[..., : self.structure.terms.joints]
            variance += self.calibration.beyond_the_log(position, parameter_variance)
        return torque, variance * self.calibration.inflation

    def update(self, state: Array, torque: Array) -> None:
        """Correct the physical parameters from one sample. The residual stays as it was fitted."""
        residual, variance = self._remainder(state, None)
        noise = variance * self.calibration.inflation + self.noise
        self.parameters.update(self.structure.features(state), torque - residual, noise)

    def _remainder(self, state: Array, dahl: Array | None) -> tuple[Array, Array]:
        """The residual's torque, and the variance of it and of friction at rest."""
        terms, calibration = self.structure.terms, self.calibration
        torque, variance = self.residual.predict(state)
        if self._varies_at_rest:
            at_rest = calibration.at_rest
            if dahl is None:
                at_rest = self._at_rest_without_memory
                variance += calibration.without_memory[1]
            else:  # a state is near 0 until the joint has moved, and in the midst of a reversal
                variance += calibration.without_memory[0] * np.abs(1.0 - dahl[..., 0] ** 2)
            variance += at_rest * terms.stillness(state)
        return torque, variance

    @cached_property
    def _at_rest_without_memory(self) -> Array:
        return self.calibration.at_rest + self.calibration.without_memory[0]

    @cached_property
    def _varies_at_rest(self) -> bool:
        return bool(self.calibration.at_rest.any() or self.calibration.without_memory.any())

    @cached_property
    def _grows_far_away(self) -> bool:
        return bool(self.calibration.spring.any() or self.calibration.extrapolation)
