"""What an arm's drives add to each command: the weight that they carry, and friction.

A model is learned from the torque that the arm reports, which includes both. They must be taken
off before it is sent. What the drives carry is not the arm's true weight: they know a payload
only if the user has declared it. So it is measured, as the reported torque minus our command:

    reported - command = F(q, 0, 0) θ_carried + share friction(qd)

F is the model's own regressor. A Kalman filter estimates θ_carried, starting from the model's
parameters, and each joint's share of the model's friction, starting from none.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import InverseDynamics

# The command and the torque are measured some milliseconds apart. That looks like a small share of
# friction, and like an error of a small share of the weight.
_MIN_FRICTION_SHARE = 0.25
_TIMING_ERROR = 0.005
_SHARE_VARIANCE = 0.5**2  # the prior's: a share may be anything from 0 to 1
_SHARE_SIGNIFICANCE = 3  # standard deviations above zero, from which a share is used
# Each update moves the covariance this far back to its start, to follow drives that are changed.
_FORGETTING = 1e-6

# The gates for outliers. What the drives add may differ from the weight by this share of it. If it
# differs by more, the arm reports no effort, or only our command, or in another unit.
_WEIGHT_GATE = 0.8
# Drives that carry no weight may add this many times the friction, plus this many times the noise.
_FRICTION_GATE = 2
_NOISE_GATE = 4


@dataclass(frozen=True)
class Drives:
    """What the user states of the drives. Anything left at None is measured.

    Attributes:
        carry_weight: Whether they add the arm's gravity torque.
        weight: From a pose (joints,) in rad to that torque in N m.
        friction_share: The share (joints,) of friction that they cancel, from 0 to 1.
    """

    carry_weight: bool = False
    weight: Callable[[Array], Array] | None = None
    friction_share: Array | None = None


class DriveEstimate:
    """The part of a model's torque that the drives supply. Vectors are in the model's joint order.

    The filter's state is θ_carried - θ, if the weight is to be subtracted, and then the shares.

    Args:
        model: What was learned of the arm.
        drives: What the user has stated.
        to_model: The indices that take a vector from the robot's joint order to the model's.

    Attributes:
        friction_share: (joints,), as stated or as measured so far.
    """

    def __init__(self, model: InverseDynamics, drives: Drives, to_model: Array) -> None:
        predictor = model.predictor
        joints = len(to_model)
        self._predictor = predictor
        self._features = predictor.structure.features
        self._stated = drives
        self._to_model = to_model
        self._joints = joints
        # A log without gravity holds only what the drives did not carry, which is what to send.
        self._subtracts_weight = drives.carry_weight and model.includes_gravity
        self._position_mask = np.repeat([1.0, 0.0, 0.0], joints)  # brings (q, qd, qdd) to rest

        self._fitted_parameters = predictor.parameters.initial_mean
        self._carried_parameters = self._fitted_parameters
        self._friction_parameters = self._fitted_parameters * predictor.structure.is_friction
        self.friction_share = np.zeros(joints)
        if drives.friction_share is not None:
            self.friction_share = drives.friction_share[to_model]
        self._cancels_friction = bool(self.friction_share.any())

        weight_variance = predictor.parameters.drift if self._subtracts_weight else np.zeros(0)
        self._prior_variance = np.concatenate([weight_variance, np.full(joints, _SHARE_VARIANCE)])
        self._estimate = np.zeros(len(self._prior_variance))
        self.reset_covariance()

    def reset_covariance(self) -> None:
        """Keep the estimate, but be as unsure of it as at the start."""
        self._covariance = np.diag(self._prior_variance)

    def subtract(self, torque: Array, q: Array, state: Array, features: Array) -> Array:
        """What is left for us to command.

        Args:
            torque: The model's whole torque, (joints,) in N m.
            q: The position in rad, in the robot's joint order.
            state: q, qd and qdd in the model's order, as one vector (3 joints,).
            features: The model's regressor (joints, parameters) at that state.
        """
        if self._cancels_friction:
            torque = torque - self.friction_share * features.dot(self._friction_parameters)
        if not self._subtracts_weight:
            return torque
        if self._stated.weight:
            return torque - self._stated.weight(q)[self._to_model]
        resting = state * self._position_mask
        return torque - self._weight(resting, self._features(resting), self._carried_parameters)

    def update(self, q: Array, qd: Array, added: Array) -> None:
        """Take one measurement, unless it is an outlier.

        Args:
            q: The position, (joints,) in rad.
            qd: The velocity, (joints,) in rad/s.
            added: The reported torque minus our command, (joints,) in N m.
        """
        state = np.concatenate([q, qd, np.zeros(self._joints)])
        friction = self._features(state).dot(self._friction_parameters)
        noise = self._predictor.noise
        if self._subtracts_weight:
            resting = state * self._position_mask
            regressor = self._features(resting)
            weight = self._weight(resting, regressor, self._fitted_parameters)
            added = added - weight
            unexplained = np.linalg.norm(added - self.friction_share * friction)
            if unexplained > _WEIGHT_GATE * np.linalg.norm(weight):
                return
            noise = noise + (_TIMING_ERROR * weight) ** 2
        else:
            gate = _FRICTION_GATE * np.linalg.norm(friction) + _NOISE_GATE * np.sqrt(noise.sum())
            if np.linalg.norm(added) > gate:
                return
            regressor = np.zeros((self._joints, 0))

        self._kalman_update(np.hstack([regressor, np.diag(friction)]), added, noise)
        if self._subtracts_weight:
            self._carried_parameters = self._fitted_parameters + self._estimate[: -self._joints]
        if self._stated.friction_share is None:
            self._choose_shares()

    def _weight(self, resting: Array, regressor: Array, parameters: Array) -> Array:
        weight = regressor.dot(parameters)
        if self._predictor.structure.bodies is None:  # then gravity was learned as the residual
            weight += self._predictor.residual.mean(resting)
        return weight

    def _kalman_update(self, regressor: Array, measured: Array, noise_variance: Array) -> None:
        covariance = self._covariance
        cross_covariance = regressor @ covariance
        innovation_covariance = cross_covariance @ regressor.T + np.diag(noise_variance)
        gain = np.linalg.solve(innovation_covariance, cross_covariance)  # transposed
        innovation = measured - regressor @ self._estimate
        self._estimate = self._estimate + innovation @ gain
        covariance -= cross_covariance.T @ gain
        covariance *= 1 - _FORGETTING
        covariance[np.diag_indices(len(covariance))] += _FORGETTING * self._prior_variance

    def _choose_shares(self) -> None:
        """Use a share only once it is large against its own uncertainty."""
        shares = self._estimate[-self._joints :]
        deviations = np.sqrt(np.abs(self._covariance.diagonal()[-self._joints :]))
        is_significant = shares > np.maximum(_MIN_FRICTION_SHARE, _SHARE_SIGNIFICANCE * deviations)
        self.friction_share = np.where(is_significant, np.minimum(shares, 1.0), 0.0)
        self._cancels_friction = bool(is_significant.any())
