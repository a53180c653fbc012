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

# The command and the torque are measured some milliseconds apart, which looks like a small share.
_LEAST_SHARE = 0.25
_SHARE_VARIANCE = 0.5**2
_TIMING_ERROR = 0.005  # of the weight, for the same reason
# Each update moves the covariance this far back to its start, to follow drives that are changed.
_FORGETTING = 1e-6
# A torque that differs from the weight by more than this share of it cannot be that weight: the
# arm reports no effort, or only our command, or in another unit.
_PLAUSIBLE = 0.8


@dataclass(frozen=True)
class Drives:
    """What the user states of the drives. Anything left at None is measured.

    Attributes:
        carry_weight: Whether they add the arm's gravity torque.
        weight: That torque (joints,) in N m at a pose.
        friction_share: The share (joints,) of friction that they cancel, from 0 to 1.
    """

    carry_weight: bool = False
    weight: Callable[[Array], Array] | None = None
    friction_share: Array | None = None


class DriveEstimate:
    """The part of `model`'s torque that the drives supply. Vectors are in the model's joint order.

    Args:
        to_model: Takes a vector from the robot's joint order to the model's.

    Attributes:
        friction_share: (joints,), as stated or as measured so far.
    """

    def __init__(self, model: InverseDynamics, drives: Drives, to_model: Array) -> None:
        self._predictor, self._stated, self._to_model = model.predictor, drives, to_model
        self._features = model.predictor.structure.features
        self._joints = joints = len(to_model)
        # A log without gravity holds only what the drives did not carry, which is what to send.
        self._subtracts_weight = drives.carry_weight and model.includes_gravity
        self._fitted = fitted = model.predictor.parameters.initial_mean
        self._at_rest = np.repeat([1.0, 0.0, 0.0], joints)

        self._friction = fitted * model.predictor.structure.is_friction

        stated_share = drives.friction_share
        self.friction_share = np.zeros(joints) if stated_share is None else stated_share[to_model]
        self._has_share = bool(self.friction_share.any())
        weight_variance = (
            model.predictor.parameters.drift if self._subtracts_weight else np.zeros(0)
        )
        self._prior = np.concatenate([weight_variance, np.full(joints, _SHARE_VARIANCE)])
        self._estimate = np.zeros(len(self._prior))  # θ_carried - θ, then the shares
        self._carried = fitted
        self.forget()

    def forget(self) -> None:
        self._covariance = np.diag(self._prior)

    def subtract(self, torque: Array, q: Array, state: Array, features: Array) -> Array:
        """`torque` less what the drives add at `state` (3 joints,), whose regressor is `features`.

        `q` is the same position in the robot's joint order.
        """
        if self._has_share:
            torque = torque - self.friction_share * features.dot(self._friction)
        if not self._subtracts_weight:
            return torque
        if self._stated.weight:
            return torque - self._stated.weight(q)[self._to_model]
        resting = state * self._at_rest
        return torque - self._weight(resting, self._features(resting), self._carried)

    def update(self, q: Array, qd: Array, added: Array) -> None:
        """Take the reported torque minus the command, `added`, at this position and velocity."""
        state = np.concatenate([q, qd, np.zeros(self._joints)])
        friction = self._features(state).dot(self._friction)
        noise = self._predictor.noise
        if self._subtracts_weight:
            resting = state * self._at_rest
            regressor = self._features(resting)
            weight = self._weight(resting, regressor, self._fitted)
            added, size = added - weight, np.linalg.norm(weight)
            if np.linalg.norm(added - self.friction_share * friction) > _PLAUSIBLE * size:
                return
            noise = noise + (_TIMING_ERROR * weight) ** 2
        else:
            # Whatever else is in `added`, such as an effort in another unit, is far from friction.
            if np.linalg.norm(added) > 2 * np.linalg.norm(friction) + 4 * np.sqrt(noise.sum()):
                return
            regressor = np.zeros((self._joints, 0))
        self._filter(np.hstack([regressor, np.diag(friction)]), added, noise)
        if self._subtracts_weight:
            self._carried = self._fitted + self._estimate[: -self._joints]
        if self._stated.friction_share is None:
            self._choose_shares()

    def _weight(self, resting: Array, regressor: Array, parameters: Array) -> Array:
        weight = regressor.dot(parameters)
        if self._predictor.structure.bodies is None:  # then gravity was learned as the residual
            weight += self._predictor.residual.mean(resting)
        return weight

    def _filter(self, regressor: Array, measured: Array, noise: Array) -> None:
        covariance = self._covariance
        cross = regressor @ covariance
        gain = np.linalg.solve(cross @ regressor.T + np.diag(noise), cross)
        self._estimate = self._estimate + (measured - regressor @ self._estimate) @ gain
        covariance -= cross.T @ gain
        covariance *= 1 - _FORGETTING
        covariance.flat[:: len(covariance) + 1] += _FORGETTING * self._prior

    def _choose_shares(self) -> None:
        """Use a share only once it stands clear of its own uncertainty."""
        shares = self._estimate[-self._joints :]
        deviations = np.sqrt(np.abs(self._covariance.diagonal()[-self._joints :]))
        is_clear = shares > np.maximum(_LEAST_SHARE, 3 * deviations)
        self.friction_share = np.where(is_clear, np.minimum(shares, 1.0), 0.0)
        self._has_share = bool(is_clear.any())
