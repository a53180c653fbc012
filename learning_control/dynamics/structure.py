"""The robot-shaped part of a model: torques that are linear in named physical parameters."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.joint_terms import TERM_DOUBT, TERM_SHARE, JointTerms
from learning_control.regression.linear import LinearPrior
from learning_control.regression.scaling import spread

FRICTION_BLOCKS = ("coulomb", "viscous", "memory", "gear_loss")
_GEAR_KNEE = 2.5  # times the mean load
# Few rows show memory, so it would often be pruned; but drives of one arm are alike in having it.
_MEMORY_FIRMNESS = 0.5
_GEAR_LOSS = 0.1  # a typical share of the load


class Bodies(Protocol):
    """Rigid bodies. A state is (3 J,): all positions, then velocities, then accelerations."""

    kind: str
    shapes: dict[str, tuple[int, ...]]
    """The names and shapes of its blocks of parameters, in order."""
    friction: Array | None
    """(2, J): each joint's Coulomb and viscous friction, if a description gives them."""

    def features(self, state: Array) -> Array: ...

    def prior(self, torque: Array) -> LinearPrior: ...


class Memory(NamedTuple):
    """Friction that is linear in Dahl's states.

    Attributes:
        widths: (K,) in rad or m, rising.
        stand_in: (C, K, J). Where the past is unknown, state k of joint j is taken to be the sum
            over c of stand_in[c, k, j] times the joint's c-th Coulomb term.
    """

    widths: Array
    stand_in: Array


class Gears(NamedTuple):
    """Friction that grows with the torque that a gear carries.

    Its terms are |load| and |load| tanh(|load| / knee), each times the direction of motion. The
    second grows as the square of small loads, and in proportion to large ones.

    Attributes:
        load: The bodies' parameters from an earlier fit, which give that torque.
        mean_load: (J,), the mean of its magnitude over the log, in N m.
    """

    load: Array
    mean_load: Array


@dataclass(frozen=True)
class Structure:
    """torque = features(state) @ parameters.

    The parameters are those of `blocks`, one block after another, each flattened row by row.
    """

    terms: JointTerms
    bodies: Bodies | None = None
    memory: Memory | None = None
    gears: Gears | None = None

    @property
    def kind(self) -> str:
        return "independent" if self.bodies is None else self.bodies.kind

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each block's shape. The last axis of a joint's own terms is the joint."""
        shapes = ({} if self.bodies is None else self.bodies.shapes) | self.terms.shapes
        if self.memory is not None:
            shapes["memory"] = (len(self.memory.widths), self.terms.joints)
        if self.gears is not None:
            shapes["gear_loss"] = (2, self.terms.joints)
        return shapes

    @cached_property
    def blocks(self) -> dict[str, slice]:
        """Where each block lies among the parameters."""
        blocks, start = {}, 0
        for name, shape in self.shapes.items():
            blocks[name] = slice(start, start + math.prod(shape))
            start = blocks[name].stop
        return blocks

    @property
    def rigid(self) -> slice:
        """Where the bodies' parameters lie."""
        return slice(self.blocks["coulomb"].start)

    @cached_property
    def is_friction(self) -> Array:
        """For each parameter, whether it describes friction."""
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        return np.repeat([name in FRICTION_BLOCKS for name in self.shapes], sizes)

    def features(
        self, state: Array, dahl: Array | None = None, rigid: Array | None = None
    ) -> Array:
        """F (..., J, parameters).

        Args:
            state: (..., 3 J).
            dahl: (..., J, K), Dahl's states; by default their stand-in.
            rigid: The bodies' features at `state`, if they are at hand.
        """
        terms, batch = self.terms, state.shape[:-1]
        values = terms.values(state)
        parts = [values, np.ones((*batch, terms.joints)) if batch else self._ones]
        direction = values[..., : terms.joints]
        if self.memory is not None:
            if dahl is None:
                parts.append(values[..., terms.coulomb].dot(self._stand_in))
            else:
                parts.append(dahl.swapaxes(-1, -2).reshape(*batch, self._stand_in.shape[1]))
            direction = parts[-1][..., : terms.joints]  # the narrowest state
        if self.bodies is not None and rigid is None:
            rigid = self.bodies.features(state)
        if self.gears is not None and rigid is not None:
            load = np.abs(rigid @ self.gears.load)
            loss = load * direction
            parts += [loss, loss * np.tanh(load / self._gear_knee)]
        own = np.concatenate(parts, axis=-1)[..., None, :] * self._owner
        return own if rigid is None else np.concatenate((rigid, own), axis=-1)

    def prior(self, torque: Array) -> LinearPrior:
        """What is believed of the parameters of a robot that needs `torque` (n, J)."""
        prior = self.terms.prior(torque, None if self.bodies is None else self.bodies.friction)
        if self.bodies is not None:
            prior = self.bodies.prior(torque).joined(prior)
        joints = np.arange(self.terms.joints)
        if self.memory is not None:
            count = len(self.memory.widths)
            width = np.tile(TERM_SHARE * spread(torque, centred=False), count)
            memory = LinearPrior.sparse(width, np.tile(joints, count), TERM_DOUBT)
            prior = prior.joined(memory._replace(firmness=np.full_like(width, _MEMORY_FIRMNESS)))
        if self.gears is not None:
            prior = prior.joined(LinearPrior.sparse(np.full(2 * len(joints), _GEAR_LOSS)))
        return prior

    @cached_property
    def _ones(self) -> Array:
        return np.ones(self.terms.joints)

    @cached_property
    def _gear_knee(self) -> Array:
        assert self.gears is not None
        return _GEAR_KNEE * self.gears.mean_load

    @cached_property
    def _owner(self) -> Array:
        """(J, own parameters): 1 where the parameter is that joint's."""
        own = len(self.is_friction) - self.rigid.stop
        return np.tile(np.eye(self.terms.joints), own // self.terms.joints)

    @cached_property
    def _stand_in(self) -> Array:
        """(C J, K J): from the Coulomb terms of all joints to their states."""
        assert self.memory is not None
        return np.block([[np.diag(gains) for gains in term] for term in self.memory.stand_in])
