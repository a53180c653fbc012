"""The robot-shaped part of a model: torques that are linear in unknown physical constants."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.regression.linear import LinearPrior

_GEAR_LOSS = 0.1  # a typical share of the load


class Bodies(Protocol):
    """Rigid bodies. A state is (3 J,): all positions, then velocities, then accelerations."""

    friction: Array | None
    """(2, J): each joint's Coulomb and viscous friction, if a description gives them."""

    def features(self, state: Array) -> Array: ...

    def prior(self, torque: Array) -> LinearPrior: ...

    def description(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Structure:
    """The rigid bodies, where there are any, and then each joint's own terms.

    With `load`, the bodies' parameters from an earlier fit, each joint also has friction in
    proportion to the torque that it carries, as gears have.
    """

    terms: JointTerms
    bodies: Bodies | None = None
    load: Array | None = None

    def features(self, state: Array) -> Array:
        """F (..., J, parameters) for states (..., 3 J), such that torque = F @ parameters."""
        own = self.terms.features(state)
        if self.bodies is None:
            return own
        rigid = self.bodies.features(state)
        if self.load is None:
            return np.concatenate((rigid, own), axis=-1)
        losses = np.abs(rigid @ self.load)[..., None] * own[..., self.terms.directions]
        return np.concatenate((rigid, own, losses), axis=-1)

    def prior(self, torque: Array) -> LinearPrior:
        """What is believed of the parameters of a robot that needs `torque` (n, J)."""
        prior = self.terms.prior(torque, None if self.bodies is None else self.bodies.friction)
        if self.bodies is not None:
            prior = self.bodies.prior(torque).joined(prior)
        if self.load is not None:
            prior = prior.joined(LinearPrior.sparse(np.full(torque.shape[1], _GEAR_LOSS)))
        return prior

    def description(self) -> dict[str, Any]:
        return {"kind": "independent"} if self.bodies is None else self.bodies.description()
