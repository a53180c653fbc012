"""A structure fitted to a log, and cross-validated on stretches of time.

Whole stretches are held out, since a lone row would be given away by its neighbours.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows
from learning_control.dynamics.structure import Structure
from learning_control.regression.linear import LinearFit, fit_linear
from learning_control.regression.numerics import chunks, rms_scale
from learning_control.regression.online import linear_variance

# The share of the held-out error that more terms must reach. Chance alone gains a percent or two.
WORTHWHILE = 0.97
# A log asks for impossible inertias if possible ones raise the held-out error by this factor. On
# real arms they cost some percent.
IMPOSSIBLE_INERTIAS = 1.2

_FOLDS = 5
_CHUNK = 500  # rows at a time, to bound memory
# The next four were chosen by fitting parts of real training logs, and scoring the rest.
_INFLATION = 1.4  # on the parameters' deviations, since the prior and the structure were fitted too
_SYSTEMATIC_INFLATION = 0.4  # added to that where the errors are systematic
_PRUNED_SHARE = 0.3  # of its prior width, which a joint's own term keeps under systematic errors
# A joint counts with at least this share of the strongest one's torque there, since a wrist's
# friction is not as small as its load.
_LIGHT_JOINT = 0.2


@dataclass(frozen=True)
class Candidate:
    """One hypothesis about the robot, fitted to n rows of J joints with P parameters.

    Attributes:
        structure: Its terms.
        rows: With the effort that was logged `delay` s before each state.
        dahl: (n, J, K), Dahl's states at the rows, if the structure has memory.
        delay: In s.
        reliability: (n, J), from 0 to 1. The fit counts each error times this.
        features: (n, J, P).
        fit: The noise, the prior's widths and the normal equations.
        mean: (P,), the fitted parameters.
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
        """A `structure` without memory, fitted to `rows` with no delay and equal weights."""
        features = _features(structure, rows.states)
        reliability = np.ones_like(rows.torque)
        fit = fit_linear(features, rows.torque, structure.prior(rows.torque))
        return cls(structure, rows, None, 0.0, reliability, features, fit, fit.posterior()[0])

    def with_structure(self, structure: Structure, dahl: Array | None = None) -> "Candidate":
        """Another structure on the same rows, with the same Dahl states unless others are given."""
        rigid = None
        if structure.bodies is not None and structure.bodies is self.structure.bodies:
            rigid = self.rigid_features
        if dahl is None:
            dahl = self.dahl
        features = _features(structure, self.rows.states, dahl, rigid)
        return replace(self, structure=structure, dahl=dahl, features=features)._refitted()

    def with_delay(self, delay: float, torque: Array) -> "Candidate":
        """The same structure, fitted to the `torque` (n, J) of `delay` s before each row."""
        return replace(self, rows=Rows(self.rows.states, torque), delay=delay)._refitted()

    def with_reliability(self, reliability: Array) -> "Candidate":
        """The same structure, fitted with each error times its `reliability` (n, J)."""
        return replace(self, reliability=reliability)._refitted()

    def or_better(self, rival: "Candidate", needed_ratio: float = WORTHWHILE) -> "Candidate":
        """The `rival` if its held-out error is below `needed_ratio` of this one's; else this one.

        Both count each row with the rival's reliability.
        """
        reliability = rival.reliability
        ratio = error_ratio(reliability * rival.held_out_errors, reliability * self.held_out_errors)
        return rival if ratio < needed_ratio else self

    @property
    def rigid_features(self) -> Array:
        """The part of `features` that is the rigid bodies'."""
        return self.features[..., self.structure.rigid]

    @property
    def rigid_mean(self) -> Array:
        """The part of `mean` that is the rigid bodies'."""
        return self.mean[self.structure.rigid]

    @property
    def weights(self) -> Array:
        """(n, J): the precision that the fit gives each torque."""
        return self.fit.weights * self.reliability**2

    def frictionless_torque(self, states: Array) -> Array:
        """The torque (n, J) without friction, at one of `states` (n, 3 J) for each row."""
        mean = np.where(self.structure.is_friction, 0.0, self.mean)
        return _features(self.structure, states, self.dahl) @ mean

    def errors(self, mean: Array | None = None) -> Array:
        """(n, J): what the fitted parameters, or those of `mean` (P,), leave of the torque."""
        flat = self.features.reshape(-1, len(self.mean))
        torque = flat @ (self.mean if mean is None else mean)
        return self.rows.torque - torque.reshape(self.rows.torque.shape)

    def learnable_errors(self, mean: Array) -> Array:
        """`errors` for the residual, without a stuck joint's, which it would take for weight."""
        return self.reliability**2 * self.errors(mean)

    def unexplained(self, columns: Array) -> Array:
        """What is left of `columns` (n, J, k) once the features, none pruned, are fitted to them.

        By the theorem of Frisch, Waugh and Lovell, regressing the torque on that gives the
        coefficients that the columns would have among the features.
        """
        flat = self.features.reshape(-1, len(self.mean))
        weighted = (columns * self.weights[..., None]).reshape(len(flat), -1)
        _, covariance = self.fit.solve(np.maximum(self.fit.width, self.fit.prior.width))
        return columns - (flat @ (covariance @ (flat.T @ weighted))).reshape(columns.shape)

    @property
    def covariance_inflation(self) -> float:
        """The factor on the parameters' covariance."""
        return float(_INFLATION + _SYSTEMATIC_INFLATION * self.fit.systematic_share.mean()) ** 2

    @cached_property
    def conservative_width(self) -> Array:
        """The prior's widths (P,) for the covariance. Systematic errors can hide a pruned term."""
        fit = self.fit
        torque = rms_scale(self.rows.torque)
        own = slice(self.structure.rigid.stop, None)
        own_width = fit.prior.width[own].reshape(-1, len(torque))
        own_width = own_width * np.maximum(1.0, _LIGHT_JOINT * torque.max() / torque)
        hidden = _PRUNED_SHARE * fit.systematic_share.mean() * own_width.ravel()
        retained = fit.prior.retained_width
        retained[own] = np.maximum(retained[own], hidden)
        return np.hypot(fit.width, retained)

    def covariance(self, fit: LinearFit | None = None) -> Array:
        """That (P, P) of the parameters, given all rows or those of another `fit`."""
        _, covariance = (fit or self.fit).solve(self.conservative_width)
        return self.covariance_inflation * covariance

    @property
    def folds(self) -> list[slice]:
        """The stretches of rows that are held out in turn."""
        edges = np.unique(np.linspace(0, len(self.features), _FOLDS + 1).astype(int))
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @cached_property
    def fold_means(self) -> list[Array]:
        """For each fold, the parameters (P,) when it is held out."""
        return [fit.posterior()[0] for fit in self._fold_fits]

    @cached_property
    def held_out_errors(self) -> Array:
        """(n, J): the errors on each fold when that is held out."""
        pairs = zip(self.folds, self.fold_means, strict=True)
        return self.rows.torque - np.vstack([self.features[fold] @ mean for fold, mean in pairs])

    def held_out_variance(self) -> Array:
        """(n, J): the variance that the parameters give those predictions."""
        pairs = zip(self.folds, self._fold_fits, strict=True)
        parts = [linear_variance(self.features[fold], self.covariance(fit)) for fold, fit in pairs]
        return np.vstack(parts)

    @cached_property
    def cost_of_consistency(self) -> float:
        """The factor by which physically consistent inertias raise the held-out error."""
        return error_ratio(self._held_out_errors_at(self._consistent_mean), self.held_out_errors)

    @cached_property
    def physical_mean(self) -> Array:
        """(P,): the parameters, with the inertias made physically consistent.

        A chain that needs impossible inertias keeps them. It then stands in for another kind of
        robot, or for an effort of the other sign, and the summary says so.
        """
        if self.structure.kind == "chain" and self.cost_of_consistency > IMPOSSIBLE_INERTIAS:
            return self.mean
        return self._consistent_mean

    @cached_property
    def physical_held_out_errors(self) -> Array:
        """`held_out_errors`, with what the move to `physical_mean` adds."""
        return self._held_out_errors_at(self.physical_mean)

    @cached_property
    def _consistent_mean(self) -> Array:
        bodies = self.structure.bodies
        if bodies is None:
            return self.mean
        _, covariance = self.fit.posterior()
        return bodies.consistent(self.mean, covariance, self.structure.blocks["armature"])

    def _held_out_errors_at(self, mean: Array) -> Array:
        return self.held_out_errors + self.errors(mean) - self.errors()

    @cached_property
    def _fold_fits(self) -> list[LinearFit]:
        return [
            self.fit.without(self.features[fold], self.rows.torque[fold], self.reliability[fold])
            for fold in self.folds
        ]

    def _refitted(self) -> "Candidate":
        torque = self.rows.torque
        fit = fit_linear(self.features, torque, self.structure.prior(torque), self.reliability)
        return replace(self, fit=fit, mean=fit.posterior()[0])


def error_ratio(errors: Array, others: Array) -> float:
    """The RMS of `errors` (n, J) over that of the `others`, as the joints' geometric mean."""
    ratios = rms_scale(errors) / rms_scale(others)
    return float(np.exp(np.log(ratios).mean()))


def _features(
    structure: Structure, states: Array, dahl: Array | None = None, rigid: Array | None = None
) -> Array:
    """`Structure.features`, a chunk of rows at a time."""
    features = np.empty((len(states), structure.terms.joints, structure.parameter_count))
    for part in chunks(len(states), _CHUNK):
        features[part] = structure.features(
            states[part],
            dahl=None if dahl is None else dahl[part],
            rigid=None if rigid is None else rigid[part],
        )
    return features
