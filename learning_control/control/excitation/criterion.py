"""How much a motion would teach about an arm's dynamics, before it is run.

Torque is linear in the parameters: tau = Y(q, qd, qdd) theta. After a motion whose samples have the
regressors Y_t, each scaled by the noise and by the prior, the parameters have the covariance

    C = (I + Σ Y_tᵀ Y_t)⁻¹

The variance of the predicted torque, averaged over the workspace, is then trace(W C), where W is
the mean of Yᵀ Y there. That is the I-optimal criterion. Swevers et al. (1997) design for det C,
which also spends effort on parameters that hardly matter to any torque.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import typical_parameters
from learning_control.plants.urdf import UrdfRobot

# The workspace is so many random states: within the joints' limits, and within the rates of the
# motions that a model is mostly wanted for.
_WORKSPACE_STATES = 400
_WORKSPACE_SPEED = 2.0  # rad/s
_WORKSPACE_ACCELERATION = 5.0  # rad/s²
_PRIOR_SHARE = 0.2  # of a typical link's parameters, and of a joint's torque for its own terms
_NOISE_SHARE = 0.002  # of a joint's torque, as on the reference rig after smoothing
_LIGHTEST_JOINT = 0.1  # of the strongest joint's torque: no drive is quieter than that suggests
_LEAST_STRENGTH = 1e-12  # of the largest; a weaker combination of parameters is rounding
_OWN_TERMS = 4  # of each joint: Coulomb and viscous friction, its rotor's inertia, and a bias
_COULOMB_SPEED = 0.1  # rad/s. Real friction turns more sharply, but a search needs a slope
# Near rest, friction depends on the past, so a sample there has up to this many times the noise.
_NOISE_AT_REST = 4.0
_RESTING_SPEED = 0.15  # rad/s, at which that fades
_DIFFERENCE_STEP = 1e-6


class DesignCriterion:
    """The I-optimal criterion for the arm of a URDF.

    The parameters are ten for each link, and then the joints' own terms.
    """

    def __init__(self, robot: UrdfRobot) -> None:
        self._robot = robot
        typical = typical_parameters(robot).ravel()
        self._rigid = slice(0, len(typical))

        workspace = self._regressors(self._workspace_states())
        inertias = robot.inertial_parameters().ravel()
        if not inertias.any():
            inertias = typical
        torque = np.sqrt(np.mean((workspace[..., self._rigid] @ inertias) ** 2, axis=0))
        # A wrist's noise is less than a shoulder's, but not in proportion to its load.
        size = np.sqrt(torque * torque.max()).clip(_LIGHTEST_JOINT * torque.max())
        self._noise = _NOISE_SHARE * size[:, None]
        width = _PRIOR_SHARE * np.concatenate([typical, np.tile(size, _OWN_TERMS)])

        # Only some combinations of the parameters show in any torque: the base parameters. In
        # their basis, W is diagonal.
        scaled = (workspace * width / self._noise).reshape(-1, len(width))
        strengths, directions = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        shows = strengths > _LEAST_STRENGTH * strengths.max()
        self._basis = width[:, None] * directions[:, shows]
        self._weights = strengths[shows]

    def log_variance(self, states: Array) -> tuple[float, Array]:
        """The criterion after a motion.

        Args:
            states: (3, samples, joints), the motion's q, qd and qdd.

        Returns:
            log trace(W C), and its gradient by the states, in their shape.
        """
        velocity = states[1]
        regressors = self._regressors(states)
        extra_noise = (_NOISE_AT_REST - 1) * np.exp(-((velocity / _RESTING_SPEED) ** 2))
        noise = self._noise * (1 + extra_noise[:, :, None])
        scaled = (regressors / noise).reshape(-1, len(self._basis)) @ self._basis
        covariance = np.linalg.inv(np.eye(len(self._weights)) + scaled.T @ scaled)
        variance = self._weights @ np.diag(covariance)

        # The chain rule, backward through the lines above. by_x is the derivative by x.
        by_scaled = -2 / variance * scaled @ (covariance * self._weights @ covariance)
        by_regressor = (by_scaled @ self._basis.T).reshape(regressors.shape) / noise
        by_log_noise = -np.sum(by_scaled * scaled, axis=1).reshape(velocity.shape)
        log_noise_slope = -2 * velocity / _RESTING_SPEED**2 * extra_noise / (1 + extra_noise)
        by_state = self._by_state(states, regressors, by_regressor)
        by_state[1] += by_log_noise * log_noise_slope
        return float(np.log(variance)), by_state

    def _by_state(self, states: Array, regressors: Array, by_regressor: Array) -> Array:
        """Carry a derivative by the `regressors` back to their `states`."""
        _, samples, joints = states.shape
        by_rigid = np.ascontiguousarray(by_regressor[..., self._rigid])

        def weighted_sum(rigid_regressors: Array) -> Array:
            """For each sample s, over the joints j and the parameters p."""
            return np.einsum("sjp,sjp->s", by_rigid, rigid_regressors)

        # Samples do not affect each other, so one difference serves them all.
        unmoved = weighted_sum(regressors[..., self._rigid])
        by_state = np.empty_like(states)
        for order, joint in np.ndindex(3, joints):
            moved = states.copy()
            moved[order, :, joint] += _DIFFERENCE_STEP
            change = weighted_sum(self._rigid_regressors(moved)) - unmoved
            by_state[order, :, joint] = change / _DIFFERENCE_STEP

        by_own = by_regressor[..., self._rigid.stop :].reshape(samples, joints, _OWN_TERMS, joints)
        by_coulomb, by_viscous, by_rotor, _ = np.einsum("sjtj->tsj", by_own)  # for each term t
        coulomb_slope = (1 - np.tanh(states[1] / _COULOMB_SPEED) ** 2) / _COULOMB_SPEED
        by_state[1] += by_coulomb * coulomb_slope + by_viscous
        by_state[2] += by_rotor
        return by_state

    def _regressors(self, states: Array) -> Array:
        """(samples, joints, parameters)."""
        _, qd, qdd = states
        terms = (np.tanh(qd / _COULOMB_SPEED), qd, qdd, np.ones_like(qd))
        own = [term[:, :, None] * np.eye(qd.shape[1]) for term in terms]
        return np.concatenate([self._rigid_regressors(states), *own], axis=2)

    def _rigid_regressors(self, states: Array) -> Array:
        return np.array(list(map(self._robot.regressor, *states)))

    def _workspace_states(self) -> Array:
        limits = self._robot.limits
        shares = np.random.default_rng(0).uniform(-1, 1, (3, _WORKSPACE_STATES, len(limits.lower)))
        q = limits.middle + np.minimum(limits.upper - limits.middle, np.pi) * shares[0]
        qd = np.minimum(limits.velocity, _WORKSPACE_SPEED) * shares[1]
        qdd = _WORKSPACE_ACCELERATION * shares[2]
        return np.array([q, qd, qdd])
