"""The numbers of a learned model, and the arithmetic that predicts from them.

Nothing here checks its input, since it runs in the control loop. `InverseDynamics` does that.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.friction import FrictionMemory
from learning_control.dynamics.residual import Residual
from learning_control.dynamics.structure import Structure
from learning_control.regression.online import OnlineLinear

_LEAST_SWING = 0.05  # rad, rad/s or rad/s², so that a still joint's trembling sets no scale
# In squared swings. A wrong structure gets no worse past this, since its torques stay bounded.
_FARTHEST = 9.0


class Calibration(NamedTuple):
    """What makes the variance as wide as the errors on held-out motion.

    Attributes:
        inflation: (J,), the factor on the whole variance.
        noise: (J,), the variance of a measured torque about the true one.
        at_rest: (J,), the variance that a joint at rest adds.
        without_memory: (2, J), what is added where friction's memory is unknown, at rest and at
            any speed.
        visited: (2, 3 J), the lowest and the highest states of the log. Half of their difference
            is a swing.
        spring: (J,), the variance of a spring's torque for each square radian beyond those.
        extrapolation: A number. The parameters' variance counts this many times more for each
            unit of distance beyond those states, since the structure may be wrong.
        misfit: (J,), the variance that a wrong structure adds for each unit of that distance.
        distance_weights: (3 J, J). Each joint's distance is the squares of how many swings the
            state lies beyond the log's, times these.
    """

    inflation: Array
    noise: Array
    at_rest: Array
    without_memory: Array
    visited: Array
    spring: Array
    extrapolation: float
    misfit: Array
    distance_weights: Array

    @classmethod
    def of_noise(cls, noise: Array) -> "Calibration":
        """One that has the `noise` (J,), and neither inflates the variance nor adds to it."""
        joints = len(noise)
        return cls(
            inflation=np.ones(joints),
            noise=noise,
            at_rest=np.zeros(joints),
            without_memory=np.zeros((2, joints)),
            visited=np.zeros((2, 3 * joints)),
            spring=np.zeros(joints),
            extrapolation=0.0,
            misfit=np.zeros(joints),
            distance_weights=np.zeros((3 * joints, joints)),
        )

    def beyond_the_log(self, state: Array, parameter_variance: Array) -> Array:
        """The variance that is added where a state lies outside those of the log.

        Args:
            state: (..., 3 J).
            parameter_variance: (..., J), what the parameters give the torque there.

        Returns:
            (..., J).
        """
        joints = len(self.noise)
        lowest, highest = self.visited
        extent = highest - lowest
        beyond = np.maximum(np.maximum(lowest - state, state - highest), 0.0)
        # What acted as a spring may have been a contact, which can end just past the log's edge.
        stretch = beyond[..., :joints]
        variance = self.spring * stretch * (stretch + extent[:joints])
        swings = beyond / np.maximum(extent / 2, _LEAST_SWING)
        distance = np.minimum((swings * swings).dot(self.distance_weights), _FARTHEST)
        return variance + distance * (self.extrapolation * parameter_variance + self.misfit)


class Evidence(NamedTuple):
    """What the log said beyond the parameters themselves; None where it said nothing.

    The log likelihood of inertias that differ from the URDF's by d (10 J,) is bᵀ d - ½ dᵀ H d.

    Attributes:
        delay_deviation: In s.
        gravity_deviation: (3,) in m/s².
        inertia_precision: H, (10 J, 10 J).
        inertia_gradient: b, (10 J,).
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
    """torque = structure.features(state) @ parameters.mean + residual(state).

    A state is (3 J,) of q, qd and qdd, or (n, 3 J) for many. Where Dahl's states `dahl`
    (..., J, K) are not given, their stand-in is used.

    Attributes:
        structure: The physical terms.
        parameters: Their factors, with the covariance and the filter that updates them.
        residual: What those terms leave.
        calibration: Of the variance.
        delay: In s. The logged effort came this long before the motion that it caused.
        evidence: What else the log showed.
    """

    structure: Structure
    parameters: OnlineLinear
    residual: Residual
    calibration: Calibration
    delay: float = 0.0
    evidence: Evidence = field(default_factory=Evidence)

    @property
    def noise(self) -> Array:
        """(J,), the variance of a measured torque about the true one."""
        return self.calibration.noise

    def predict(
        self, state: Array, dahl: Array | None = None, with_residual: bool = True
    ) -> tuple[Array, Array]:
        """The torque in N m and its variance without the noise, each (..., J)."""
        features = self.structure.features(state, dahl)
        residual, variance = self.residual_and_variance(state, features, dahl)
        torque = features.dot(self.parameters.mean)
        if with_residual:
            torque += residual
        return torque, variance

    def residual_and_variance(
        self, state: Array, features: Array, dahl: Array | None = None
    ) -> tuple[Array, Array]:
        """The residual's torque and the whole model's variance, each (..., J).

        `features` (..., J, P) are the structure's at `state` and `dahl`.
        """
        torque, variance = self._residual_with_friction_variance(state, dahl)
        parameter_variance = self.parameters.variance(features)
        variance += parameter_variance
        if self._grows_beyond_the_log:
            variance += self.calibration.beyond_the_log(state, parameter_variance)
        return torque, variance * self.calibration.inflation

    def update(self, state: Array, torque: Array) -> None:
        """Correct the physical parameters from one `state` (3 J,) and its `torque` (J,).

        The residual stays as it was fitted.
        """
        residual, variance = self._residual_with_friction_variance(state, None)
        noise = variance * self.calibration.inflation + self.noise
        self.parameters.update(self.structure.features(state), torque - residual, noise)

    def _residual_with_friction_variance(
        self, state: Array, dahl: Array | None
    ) -> tuple[Array, Array]:
        """The residual's torque, and its variance plus that of friction that may stick."""
        torque, variance = self.residual.predict(state)
        if not self._has_uncertain_friction:
            return torque, variance
        calibration = self.calibration
        if dahl is None:
            variance += calibration.without_memory[1]
            at_rest = self._at_rest_without_memory
        else:
            # The narrowest state is near 0 until the joint has moved, and during a reversal.
            undecided = np.abs(1.0 - dahl[..., 0] ** 2)
            variance += calibration.without_memory[0] * undecided
            at_rest = calibration.at_rest
        variance += at_rest * self.structure.terms.stillness(state)
        return torque, variance

    @cached_property
    def _at_rest_without_memory(self) -> Array:
        return self.calibration.at_rest + self.calibration.without_memory[0]

    @cached_property
    def _has_uncertain_friction(self) -> bool:
        return bool(self.calibration.at_rest.any() or self.calibration.without_memory.any())

    @cached_property
    def _grows_beyond_the_log(self) -> bool:
        calibration = self.calibration
        return bool(
            calibration.spring.any() or calibration.extrapolation or calibration.misfit.any()
        )


class LivePredictor:
    """Predicts one sample after another, and keeps friction's memory between them.

    `InverseDynamics.follower` makes one. It sees only the past, so it does not apply the delay.

    Attributes:
        features: The regressor (joints, P) of the last step.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        structure = predictor.structure
        joints = structure.terms.joints
        self._memory = None
        if structure.memory is not None:
            self._memory = FrictionMemory(structure.memory.widths, joints)
        self._no_variance = np.zeros(joints)
        self.features = np.zeros((joints, structure.parameter_count))

    def step(
        self, q: Array, qd: Array, qdd: Array, with_variance: bool = True
    ) -> tuple[Array, Array]:
        """Move on to the next state, and predict its torque.

        Args:
            q: (joints,) in rad, in the model's order.
            qd: Likewise, in rad/s.
            qdd: Likewise, in rad/s².
            with_variance: False saves time, and gives zeros for the variance.

        Returns:
            The torque in N m and its variance without the noise, each (joints,).
        """
        predictor = self._predictor
        state = np.concatenate((q, qd, qdd))
        dahl = None if self._memory is None else self._memory.advance(q)
        self.features = predictor.structure.features(state, dahl)
        if with_variance:
            residual, variance = predictor.residual_and_variance(state, self.features, dahl)
        else:
            residual = predictor.residual.mean(state)
            variance = self._no_variance
        return self.features.dot(predictor.parameters.mean) + residual, variance

    def friction(self) -> Array:
        """The part (joints,) of the last step's torque that is friction, in N m."""
        predictor = self._predictor
        return self.features.dot(predictor.parameters.mean * predictor.structure.is_friction)

    def reset(self) -> None:
        """Forget the way that the joints last moved."""
        if self._memory is not None:
            self._memory.reset()
