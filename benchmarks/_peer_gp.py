"""The learners' peer: one scikit-learn Gaussian process for each joint."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from learning_control import Log
from learning_control.arrays import Array
from learning_control.regression import spread_rows


class PeerGP:
    """Standardised inputs, a length scale for each, and noise, fitted on `search_rows` of `log`."""

    def __init__(self, log: Log, search_rows: int) -> None:
        x = np.hstack([log.position, log.velocity, log.acceleration])
        self._centre, self._size = x.mean(axis=0), x.std(axis=0)
        x, few = (x - self._centre) / self._size, spread_rows(len(x), search_rows)
        kernel = 1.0 * RBF(np.full(x.shape[1], x.shape[1] ** 0.5)) + WhiteKernel(0.01)
        self.joints, self._power = [], log.effort.var(axis=0)
        for y in log.effort.T:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                process = GaussianProcessRegressor(kernel, normalize_y=True).fit(x[few], y[few])
            if len(few) < len(x):
                process.set_params(kernel=process.kernel_, optimizer=None).fit(x, y)
            self.joints.append(process)

    def predict(self, q: Array, qd: Array, qdd: Array) -> tuple[Array, Array]:
        """Torque and its variance without the noise, each (n, joints)."""
        x = (np.atleast_2d(np.hstack([q, qd, qdd])) - self._centre) / self._size
        mean, std = np.transpose([one.predict(x, True) for one in self.joints], (1, 2, 0))
        return mean, np.abs(std**2 - self.noise_variance)

    @property
    def noise_variance(self) -> Array:
        return self._power * np.array([one.kernel_.k2.noise_level for one in self.joints])
