"""A structure fitted to a log, and scored on stretches of time that were left out of the fit.

A lone row would be given away by its neighbours.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.inertia import nearest_physical
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.structure import Structure
from learning_control.regression.linear import LinearFit, fit_linear
from learning_control.regression.online import linear_variance
from learning_control.regression.sampling import chunks
from learning_control.regression.scaling import spread

_STRETCHES = 5
# On the parameters' deviations, since the prior's widths and the structure were fitted as well; and
# what is added to that where errors are systematic. These and the next two were chosen by fitting
# parts of real training logs, and scoring the rest.
_INFLATION, _SYSTEMATIC_INFLATION = 1.4, 0.4
_PRUNED_SHARE = 0.3  # of its prior width, which a joint's own term keeps under systematic errors
_LIGHT_JOINT = (
    0.2  # of the strongest joint's torque: a wrist's friction is not as small as its load
)
_CHUNK = 500  # rows at a time, to bound memory


@dataclass(frozen=True)
class Candidate:
    """One hypothesis about the robot. Arrays of errors and variances are (n, J).

    Attributes:
        rows: With the effort that was logged `delay` s before each state.
        dahl: (n, J, K), Dahl's states at the rows, if the structure has memory.
        reliability: (n, J), from 0 to 1. The fit counts each error times this.
        features: (n, J, parameters).
        mean: The fitted parameters.
    """

    structure: Structure
    rows: Rows
    dahl: Array | None
    delay: float
    reliability: Array
    features: Array
    fit: LinearFit
    mean: Array

    @classmethod
    def fitted(cls, structure: Structure, rows: Rows) -> "Candidate":
        """For a structure without memory."""
        features, reliability = _features(structure, rows.states), np.ones_like(rows.torque)
        fit = fit_linear(features, rows.torque, structure.prior(rows.torque))
        return cls(structure, rows, None, 0.0, reliability, features, fit, fit.posterior()[0])

    def with_structure(self, structure: Structure, dahl: Array | None = None) -> "Candidate":
        """Another structure on the same rows, with the same Dahl states unless others are given."""
        has_same_bodies = structure.bodies is not None and structure.bodies is self.structure.bodies
        rigid = self.features[..., self.structure.rigid] if has_same_bodies else None
        dahl = self.dahl if dahl is None else dahl
        features = _features(structure, self.rows.states, dahl, rigid)
        return replace(self, structure=structure, dahl=dahl, features=features)._refitted()

    def with_delay(self, delay: float, torque: Array) -> "Candidate":
        """The same structure, fitted to the `torque` that was logged `delay` s before each row."""
        return replace(self, rows=Rows(self.rows.states, torque), delay=delay)._refitted()

    def with_reliability(self, reliability: Array) -> "Candidate":
        return replace(self, reliability=reliability)._refitted()

    def _refitted(self) -> "Candidate":
        torque = self.rows.torque
        fit = fit_linear(self.features, torque, self.structure.prior(torque), self.reliability)
        return replace(self, fit=fit, mean=fit.posterior()[0])

    @property
    def weights(self) -> Array:
        """(n, J): the precision that the fit gives each torque."""
        return self.fit.weights * self.reliability**2

    def unexplained(self, columns: Array) -> Array:
        """What is left of `columns` (n, J, k) once the features, none pruned, are fitted to them.

        By the theorem of Frisch, Waugh and Lovell, regressing the torque on that gives the
        coefficients that the columns would have among the features.
        """
        flat = self.features.reshape(-1, len(self.mean))
        weighted = (columns * self.weights[..., None]).reshape(len(flat), -1)
        covariance = self.fit.solve(np.maximum(self.fit.width, self.fit.prior.width))[1]
        return columns - (flat @ (covariance @ (flat.T @ weighted))).reshape(columns.shape)

    def torque_at(self, states: Array) -> Array:
        """The model at other `states` (n, 3 J), with friction's memory as it is at the rows."""
        return _features(self.structure, states, self.dahl) @ self.mean

    @property
    def stretches(self) -> list[slice]:
        edges = np.unique(np.linspace(0, len(self.features), _STRETCHES + 1).astype(int))
        return list(map(slice, edges[:-1], edges[1:]))

    def errors(self, mean: Array | None = None) -> Array:
        """What the fitted parameters, or these, leave of the torque."""
        flat = self.features.reshape(-1, len(self.mean))
        torque = flat @ (self.mean if mean is None else mean)
        return self.rows.torque - torque.reshape(self.rows.torque.shape)

    def learnable_errors(self, mean: Array) -> Array:
        """The same for the residual, which would take a stuck joint's effort for weight."""
        return self.reliability**2 * self.errors(mean)

    @property
    def inflation(self) -> float:
        """The factor on the parameters' covariance."""
        return float(_INFLATION + _SYSTEMATIC_INFLATION * self.fit.systematic.mean()) ** 2

    @cached_property
    def cautious_width(self) -> Array:
        """The prior's widths for the covariance. Systematic errors can hide a pruned term."""
        fit, size = self.fit, spread(self.rows.torque, centred=False)
        kept = fit.prior.doubt * fit.prior.width
        own = slice(self.structure.rigid.stop, None)
        widths = fit.prior.width[own].reshape(-1, len(size))
        widths = widths * np.maximum(1.0, _LIGHT_JOINT * size.max() / size)
        kept[own] = np.maximum(kept[own], _PRUNED_SHARE * fit.systematic.mean() * widths.ravel())
        return np.hypot(fit.width, kept)

    def covariance(self, fit: LinearFit | None = None) -> Array:
        """Of the parameters, given all rows or those of another `fit`."""
        return self.inflation * (fit or self.fit).solve(self.cautious_width)[1]

    @cached_property
    def means_without(self) -> list[Array]:
        """For each stretch, the parameters when it is left out."""
        return [fit.posterior()[0] for fit in self._fits_without]

    @cached_property
    def held_out_errors(self) -> Array:
        """The errors on each stretch when that is left out."""
        pairs = zip(self.stretches, self.means_without, strict=True)
        return self.rows.torque - np.vstack([self.features[part] @ mean for part, mean in pairs])

    def held_out_variance(self) -> Array:
        """The variance that the parameters give those predictions."""
        pairs = zip(self.stretches, self._fits_without, strict=True)
        parts = [linear_variance(self.features[part], self.covariance(fit)) for part, fit in pairs]
        return np.vstack(parts)

    @cached_property
    def physical_mean(self) -> Array:
        """The parameters, with a URDF's inertias made physically possible."""
        structure = self.structure
        if structure.kind != "urdf":
            return self.mean
        covariance, armature = self.fit.posterior()[1], structure.blocks["armature"]
        return nearest_physical(self.mean, covariance, structure.terms.joints, armature)

    @cached_property
    def physical_held_out_errors(self) -> Array:
        """`held_out_errors`, with what it costs to make the inertias possible."""
        return self.held_out_errors + self.errors(self.physical_mean) - self.errors()

    @cached_property
    def _fits_without(self) -> list[LinearFit]:
        return [
            self.fit.without(self.features[part], self.rows.torque[part], self.reliability[part])
            for part in self.stretches
        ]

    def error_ratio(self, other: "Candidate") -> float:
        """Its held-out error over the other's, each counted as reliable as it is here."""
        reliability = self.reliability
        return error_ratio(reliability * self.held_out_errors, reliability * other.held_out_errors)


def error_ratio(errors: Array, others: Array) -> float:
    """The ratio of two sets of errors (n, J), as the geometric mean over the joints."""
    ratios = spread(errors, centred=False) / spread(others, centred=False)
    return float(np.exp(np.log(ratios).mean()))


def _features(
    structure: Structure, states: Array, dahl: Array | None = None, rigid: Array | None = None
) -> Array:
    features = np.empty((len(states), structure.terms.joints, len(structure.is_friction)))
    for part in chunks(len(states), _CHUNK):
        memory, bodies = (None if known is None else known[part] for known in (dahl, rigid))
        features[part] = structure.features(states[part], memory, bodies)
    return features
