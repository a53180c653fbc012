"""The robot-shaped part of a model: torques that are linear in unknown physical constants."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.regression.linear import LinearPrior


class Bodies(Protocol):
    """Rigid bodies. A state is (3 J,): all positions, then velocities, then accelerations."""

    def features(self, state: Array) -> Array: ...

    def prior(self, torque: Array) -> LinearPrior: ...

    def description(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Structure:
    """Each joint's own terms, and the rigid bodies where there are any."""

    terms: JointTerms
    bodies: Bodies | None = None

    def features(self, state: Array) -> Array:
        """F (..., J, parameters) for states (..., 3 J), such that torque = F @ parameters."""
        if self.bodies is None:
            return self.terms.features(state)
        return np.concatenate((self.terms.features(state), self.bodies.features(state)), axis=-1)

    def prior(self, torque: Array) -> LinearPrior:
        """What is believed of the parameters of a robot that needs `torque` (n, J)."""
        own = self.terms.prior(torque)
        return own if self.bodies is None else own + self.bodies.prior(torque)

    def description(self) -> dict[str, Any]:
        return {"kind": "independent"} if self.bodies is None else self.bodies.description()
