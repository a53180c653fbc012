"""How much a motion would teach about an arm's dynamics, before it is run.

Torque is linear in the parameters: tau = Y(q, qd, qdd) theta. After a motion whose samples have the
regressors Y_t, each scaled by the noise and by the prior, the parameters have the covariance

    C = (I + sum_t Y_tᵀ Y_t)⁻¹.

The variance of the predicted torque, averaged over the workspace, is then trace(W C), where W is
the mean of Yᵀ Y there. That is the I-optimal criterion. Swevers et al. (1997) design for det C,
which also spends effort on parameters that hardly matter to any torque.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.urdf_bodies import typical_parameters
from learning_control.plants.urdf import UrdfRobot

_WORKSPACE_STATES = 400
# The motions that a model is wanted for: at most these, in rad/s and rad/s².
_WORKSPACE_SPEED, _WORKSPACE_ACCELERATION = 2.0, 5.0
_PRIOR_SHARE = 0.2  # of a typical link's parameters, and of a joint's torque for its own terms
_NOISE_SHARE = 0.002  # of a joint's torque
_COULOMB_SPEED = 0.1  # rad/s. Real friction turns more sharply, but a search needs a slope
# Near rest, friction depends on the past, so a sample there has up to this many times the noise.
_NOISE_AT_REST, _RESTING_SPEED = 4.0, 0.15  # and the speed in rad/s at which that fades
_STEP = 1e-6  # of the finite differences


class Information:
    """The criterion for one arm. States are (3, samples, joints), of q, qd and qdd.

    The parameters are ten for each link, and for each joint its Coulomb and viscous friction,
    its rotor's inertia and a bias.
    """

    def __init__(self, robot: UrdfRobot) -> None:
        self._robot, joints = robot, len(robot.names)
        self._rigid = slice(0, 10 * joints)

        workspace = self._regressors(self._workspace())
        typical = typical_parameters(robot).ravel()
        described = robot.inertial_parameters().ravel()
        bodies = described if described.any() else typical
        torque = np.sqrt(np.mean((workspace[..., self._rigid] @ bodies) ** 2, axis=0))
        # A wrist's noise is less than a shoulder's, but not in proportion to its load.
        size = np.sqrt(torque * torque.max()).clip(0.1 * torque.max())
        self._noise = _NOISE_SHARE * size[:, None]
        width = _PRIOR_SHARE * np.concatenate([typical, np.tile(size, 4)])

        # Only these combinations of the parameters show in any torque: the base parameters.
        scaled = (workspace * width / self._noise).reshape(-1, len(width))
        strengths, directions = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        shown = strengths > 1e-12 * strengths.max()
        self._basis, self._weights = width[:, None] * directions[:, shown], strengths[shown]

    def log_variance(self, states: Array) -> tuple[float, Array]:
        """log trace(W C) after a motion through `states`, and its gradient by them."""
        regressors = self._regressors(states)
        extra = (_NOISE_AT_REST - 1) * np.exp(-((states[1] / _RESTING_SPEED) ** 2))
        noise = self._noise * (1 + extra[:, :, None])
        scaled = (regressors / noise).reshape(-1, len(self._basis)) @ self._basis
        covariance = np.linalg.inv(np.eye(len(self._weights)) + scaled.T @ scaled)
        variance = self._weights @ np.diag(covariance)
        by_scaled = -2 / variance * scaled @ (covariance * self._weights @ covariance)
        by_regressor = (by_scaled @ self._basis.T).reshape(regressors.shape) / noise
        by_log_noise = -np.sum(by_scaled * scaled, axis=1).reshape(extra.shape)
        gradient = self._by_state(states, regressors, by_regressor)
        gradient[1] += by_log_noise * extra / (1 + extra) * -2 * states[1] / _RESTING_SPEED**2
        return float(np.log(variance)), gradient

    def _by_state(self, states: Array, regressors: Array, by_regressor: Array) -> Array:
        """Carry a derivative by the `regressors` back to their `states`, in the same shape."""
        rigid = np.ascontiguousarray(by_regressor[..., self._rigid])
        # Over samples s, joints j and parameters p.
        unmoved = np.einsum("sjp,sjp->s", rigid, regressors[..., self._rigid])
        gradient = np.empty_like(states)
        for order, joint in np.ndindex(3, states.shape[2]):
            moved = states.copy()
            moved[order, :, joint] += _STEP
            change = np.einsum("sjp,sjp->s", rigid, self._rigid_regressors(moved)) - unmoved
            gradient[order, :, joint] = change / _STEP

        own = by_regressor[..., self._rigid.stop :].reshape(*states.shape[1:], 4, -1)
        coulomb, viscous, rotor, _ = np.einsum("sjtj->tsj", own)  # each joint's own four terms t
        slope = (1 - np.tanh(states[1] / _COULOMB_SPEED) ** 2) / _COULOMB_SPEED
        gradient[1] += coulomb * slope + viscous
        gradient[2] += rotor
        return gradient

    def _regressors(self, states: Array) -> Array:
        _, qd, qdd = states
        terms = np.tanh(qd / _COULOMB_SPEED), qd, qdd, np.ones_like(qd)
        own = [term[:, :, None] * np.eye(qd.shape[1]) for term in terms]
        return np.concatenate([self._rigid_regressors(states), *own], axis=2)

    def _rigid_regressors(self, states: Array) -> Array:
        return np.array(list(map(self._robot.regressor, *states)))

    def _workspace(self) -> Array:
        limits = self._robot.limits
        spread = np.random.default_rng(0).uniform(-1, 1, (3, _WORKSPACE_STATES, len(limits.lower)))
        q = limits.middle + np.minimum(limits.upper - limits.middle, np.pi) * spread[0]
        qd = np.minimum(limits.velocity, _WORKSPACE_SPEED) * spread[1]
        return np.array([q, qd, _WORKSPACE_ACCELERATION * spread[2]])
