"""A quick measure of how well a chain explains a log, for comparing a thousand of them."""

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.dynamics.chain import Chain
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.rows import Rows
from learning_control.regression.linear import LEAST_NOISE, factor_with_unit_prior, moments
from learning_control.regression.scaling import spread

_ROWS = 200


class ChainEvidence:
    """The marginal likelihood on a few rows, less whatever friction and the like could explain."""

    def __init__(self, rows: Rows, terms: JointTerms) -> None:
        self._states, self._torque = rows.thinned(_ROWS)
        count, joints = self._torque.shape
        own = np.hstack([terms.values(self._states), np.ones((count, joints))])
        by_joint = own.reshape(count, -1, joints).transpose(2, 0, 1)
        directions, sizes, _ = np.linalg.svd(by_joint, full_matrices=False)
        self._own = directions * (sizes > 1e-8 * sizes[:, :1])[:, None]
        self._targets = self._without_own_terms(self._torque.T[..., None])[..., 0]
        self._least_noise = LEAST_NOISE * spread(self._torque, centred=False) ** 2
        self.loads = self._torque.std(axis=0) + 1e-6 * spread(self._torque).min()

    def fit(self, chain: Chain, pooled: bool = False) -> tuple[float, Array, Array]:
        """-2 log likelihood, the residuals (J, rows), and each joint's noise (J,).

        `pooled` adds the joints' mean noise to each one's own, so that light joints count less.
        """
        features = chain.features(self._states) * chain.prior(self._torque).width
        features = self._without_own_terms(features.transpose(1, 0, 2))
        gram, cross = moments(features.transpose(1, 0, 2), self._targets.T)
        noise = 0.01 * np.mean(self._targets**2, axis=1) + self._least_noise
        for _ in range(3):
            factor = factor_with_unit_prior(np.tensordot(1.0 / noise, gram, 1))
            parameters, _ = lapack.dpotrs(factor, (1.0 / noise) @ cross, lower=True)
            residuals = self._targets - features @ parameters
            noise = np.mean(residuals**2, axis=1) + self._least_noise
            noise += pooled * noise.mean()
        complexity = parameters @ parameters + 2.0 * np.log(factor.diagonal()).sum()
        return len(self._states) * np.log(noise).sum() + complexity, residuals, noise

    def _without_own_terms(self, columns: Array) -> Array:
        """`columns` is (J, rows, k)."""
        return columns - self._own @ (self._own.transpose(0, 2, 1) @ columns)
