"""Predicting stretches of time from the rest. A lone row's neighbours would give it away."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.residuals import Learner
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.structure import Structure
from learning_control.regression.linear import LinearFit, fit_linear
from learning_control.regression.online import linear_moments
from learning_control.regression.sampling import chunks
from learning_control.regression.scaling import spread

_STRETCHES = 5
_CHUNK = 500  # rows at a time, to bound memory
_RESIDUAL_ROWS = 1000


class Candidate(NamedTuple):
    """A structure fitted to all rows. The arrays are (n, J).

    `errors` are what it leaves. `held_out` and `variance` are those of each stretch when that is
    left out, and `errors_without` holds, for each stretch, the errors of all rows in that case.
    """

    structure: Structure
    fit: LinearFit
    errors: Array
    held_out: Array
    variance: Array
    errors_without: list[Array]

    @classmethod
    def fitted(cls, structure: Structure, rows: Rows) -> "Candidate":
        stretches = _stretches(len(rows.states))
        prior = structure.prior(rows.torque)
        features = np.empty((*rows.torque.shape, len(prior.mean)))
        for part in chunks(len(features), _CHUNK):
            features[part] = structure.features(rows.states[part])
        fit = fit_linear(features, rows.torque, prior)
        held_out, variance = np.empty((2, *rows.torque.shape))
        errors_without = []
        for part in stretches:
            mean, covariance = fit.without(features[part], rows.torque[part]).posterior()
            errors_without.append(rows.torque - features @ mean)
            held_out[part] = errors_without[-1][part]
            _, variance[part] = linear_moments(features[part], mean, covariance)
        errors = rows.torque - features @ fit.posterior()[0]
        return cls(structure, fit, errors, held_out, variance, errors_without)

    def error_ratio(self, other: "Candidate") -> float:
        """Its held-out error over the other's, as a geometric mean over the joints."""
        ratios = spread(self.held_out, centred=False) / spread(other.held_out, centred=False)
        return float(np.exp(np.log(ratios).mean()))

    def held_out_residual(self, learner: Learner, states: Array) -> Array:
        """Mean and variance (2, n, J) of the residual on each stretch, learned from the others."""
        moments = np.zeros((2, *self.errors.shape))
        for part, errors in zip(_stretches(len(states)), self.errors_without, strict=True):
            others = Rows(states, errors).take(np.delete(np.arange(len(states)), part))
            if len(others.states):
                moments[:, part] = learner(others.thinned(_RESIDUAL_ROWS)).predict(states[part])
        return moments


def _stretches(rows: int) -> list[slice]:
    edges = np.unique(np.linspace(0, rows, _STRETCHES + 1).astype(int))
    return list(map(slice, edges[:-1], edges[1:]))
