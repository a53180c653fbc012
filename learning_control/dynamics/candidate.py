"""A structure fitted to a log, and scored on stretches of time that were left out of the fit.

A lone row would be given away by its neighbours.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.structure import Structure
from learning_control.regression.linear import LinearFit, fit_linear
from learning_control.regression.online import linear_variance
from learning_control.regression.sampling import chunks
from learning_control.regression.scaling import spread

_STRETCHES = 5
_CHUNK = 500  # rows at a time, to bound memory


@dataclass(frozen=True)
class Candidate:
    """One hypothesis about the robot. Arrays of errors and variances are (n, J).

    Attributes:
        rows: With the effort that was logged `delay` s before each state.
        dahl: (n, J, K), Dahl's states at the rows, if the structure has memory.
        features: (n, J, parameters).
        mean: The fitted parameters.
    """

    structure: Structure
    rows: Rows
    dahl: Array | None
    delay: float
    features: Array
    fit: LinearFit
    mean: Array

    @classmethod
    def fitted(
        cls,
        structure: Structure,
        rows: Rows,
        dahl: Array | None = None,
        delay: float = 0.0,
        rigid: Array | None = None,
    ) -> "Candidate":
        """`rigid` are the bodies' features at the rows, if they are at hand."""
        prior = structure.prior(rows.torque)
        features = np.empty((*rows.torque.shape, len(prior.mean)))
        for part in chunks(len(features), _CHUNK):
            features[part] = structure.features(
                rows.states[part],
                None if dahl is None else dahl[part],
                None if rigid is None else rigid[part],
            )
        fit = fit_linear(features, rows.torque, prior)
        return cls(structure, rows, dahl, delay, features, fit, fit.posterior()[0])

    def refitted(self, structure: Structure, dahl: Array | None = None) -> "Candidate":
        """Another structure on the same rows, with the same Dahl states unless others are given."""
        has_same_bodies = structure.bodies is not None and structure.bodies is self.structure.bodies
        rigid = self.features[..., self.structure.rigid] if has_same_bodies else None
        dahl = self.dahl if dahl is None else dahl
        return Candidate.fitted(structure, self.rows, dahl, self.delay, rigid)

    def delayed(self, delay: float, torque: Array) -> "Candidate":
        """The same structure, fitted to the `torque` that was logged `delay` s before each row."""
        fit = fit_linear(self.features, torque, self.fit.prior)
        rows = Rows(self.rows.states, torque)
        return replace(self, rows=rows, delay=delay, fit=fit, mean=fit.posterior()[0])

    @property
    def stretches(self) -> list[slice]:
        edges = np.unique(np.linspace(0, len(self.features), _STRETCHES + 1).astype(int))
        return list(map(slice, edges[:-1], edges[1:]))

    def errors(self, mean: Array | None = None) -> Array:
        """What the fitted parameters, or these, leave of the torque."""
        flat = self.features.reshape(-1, len(self.mean))
        torque = flat @ (self.mean if mean is None else mean)
        return self.rows.torque - torque.reshape(self.rows.torque.shape)

    @cached_property
    def posteriors_without(self) -> list[tuple[Array, Array]]:
        """For each stretch, the mean and covariance of the parameters when it is left out."""
        features, torque = self.features, self.rows.torque
        return [self.fit.without(features[s], torque[s]).posterior() for s in self.stretches]

    @cached_property
    def held_out_errors(self) -> Array:
        """The errors on each stretch when that is left out."""
        pairs = zip(self.stretches, self.posteriors_without, strict=True)
        return self.rows.torque - np.vstack([self.features[s] @ mean for s, (mean, _) in pairs])

    def held_out_variance(self) -> Array:
        """The variance that the parameters give those predictions."""
        pairs = zip(self.stretches, self.posteriors_without, strict=True)
        return np.vstack([linear_variance(self.features[s], matrix) for s, (_, matrix) in pairs])

    def error_ratio(self, other: "Candidate") -> float:
        """Its held-out error over the other's, as a geometric mean over the joints."""
        own, others = (spread(one.held_out_errors, centred=False) for one in (self, other))
        return float(np.exp(np.log(own / others).mean()))
