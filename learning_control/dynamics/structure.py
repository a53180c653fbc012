"""The physical part of a model: torques that are linear in named parameters."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.friction import DahlFriction, GearLosses
from learning_control.dynamics.joint_terms import TERM_RETAINED_SHARE, TERM_SHARE, JointTerms
from learning_control.dynamics.rigid_body import RigidBodies
from learning_control.regression.linear import LinearPrior
from learning_control.regression.numerics import rms_scale

_FRICTION_BLOCKS = ("coulomb", "viscous", "memory", "gear_loss")
# Few rows show memory, so it would often be pruned; but drives of one arm are alike in having it.
_MEMORY_PSEUDO_COUNT = 0.5
_GEAR_TERMS = 2  # see GearLosses
_GEAR_KNEE = 2.5  # times the mean load, which is about the largest load in a log
_TYPICAL_GEAR_LOSS = 0.1  # of the load, as for a gear that is 90% efficient


@dataclass(frozen=True)
class Structure:
    """The terms that a model has, such that torque = features(state) @ parameters.

    The parameters are those of `blocks`, one block after another, each flattened row by row.

    Attributes:
        terms: Each joint's own.
        bodies: Those of a URDF or of a chain; None if the joints are independent.
        memory: Friction that depends on the past, if the model has that.
        gears: Friction that depends on the load, likewise.
    """

    terms: JointTerms
    bodies: RigidBodies | None = None
    memory: DahlFriction | None = None
    gears: GearLosses | None = None

    @property
    def kind(self) -> str:
        """One of "urdf", "chain" and "independent"."""
        return "independent" if self.bodies is None else self.bodies.kind

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each block's shape, by its name. The last axis of a joint's own terms is the joint."""
        shapes = {} if self.bodies is None else dict(self.bodies.shapes)
        shapes.update(self.terms.shapes)
        if self.memory is not None:
            shapes["memory"] = (len(self.memory.widths), self.terms.joints)
        if self.gears is not None:
            shapes["gear_loss"] = (_GEAR_TERMS, self.terms.joints)
        return shapes

    @cached_property
    def blocks(self) -> dict[str, slice]:
        """Where each block lies among the parameters, by its name."""
        blocks = {}
        start = 0
        for name, shape in self.shapes.items():
            blocks[name] = slice(start, start + math.prod(shape))
            start = blocks[name].stop
        return blocks

    @cached_property
    def parameter_count(self) -> int:
        """P, the number of parameters in all blocks."""
        return sum(math.prod(shape) for shape in self.shapes.values())

    @property
    def rigid(self) -> slice:
        """Where the rigid bodies' parameters lie. They come first."""
        return slice(self.blocks["coulomb"].start)

    @cached_property
    def is_friction(self) -> Array:
        """(P,): for each parameter, whether it describes friction."""
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        return np.repeat([name in _FRICTION_BLOCKS for name in self.shapes], sizes)

    def features(
        self, state: Array, dahl: Array | None = None, rigid: Array | None = None
    ) -> Array:
        """The regressor: each joint's torque for a unit of each parameter.

        Args:
            state: (..., 3 J), of q, qd and qdd.
            dahl: (..., J, K), Dahl's states; by default their stand-in.
            rigid: The rigid bodies' features at `state`, if they are at hand.

        Returns:
            (..., J, P).
        """
        terms = self.terms
        batch = state.shape[:-1]
        values = terms.values(state)
        offsets = np.ones((*batch, terms.joints)) if batch else self._ones
        own_terms = [values, offsets]
        direction = values[..., : terms.joints]  # the first Coulomb term

        if self.memory is not None:
            if dahl is None:
                memory = values[..., terms.coulomb].dot(self._stand_in)
            else:
                memory = dahl.swapaxes(-1, -2).reshape(*batch, self._stand_in.shape[1])
            own_terms.append(memory)
            direction = memory[..., : terms.joints]  # the narrowest state

        if self.bodies is not None and rigid is None:
            rigid = self.bodies.features(state)
        if self.gears is not None and rigid is not None:
            load = np.abs(rigid @ self.gears.load)
            loss = load * direction
            own_terms += [loss, loss * np.tanh(load / self._gear_knee)]

        own = np.concatenate(own_terms, axis=-1)[..., None, :] * self._acts_on_joint
        return own if rigid is None else np.concatenate((rigid, own), axis=-1)

    def steady_friction_features(self, velocity: Array) -> Array:
        """The regressor of friction alone, in steady motion under the log's mean load.

        Args:
            velocity: (n, J) in rad/s.

        Returns:
            (n, J, P).
        """
        count, joints = velocity.shape
        states = np.tile(self.terms.centre, (count, 1))
        states[:, joints : 2 * joints] = velocity
        dahl = None
        if self.memory is not None:
            dahl = np.sign(velocity)[..., None].repeat(len(self.memory.widths), axis=-1)
        rigid = None
        if self.gears is not None:
            # Made-up features of the bodies, which put the mean load on every gear.
            parameters = self.gears.load
            rigid = np.outer(self.gears.mean_load, parameters / (parameters @ parameters))
            rigid = np.tile(rigid, (count, 1, 1))
        return self.features(states, dahl, rigid) * self.is_friction

    def prior(self, torque: Array) -> LinearPrior:
        """The prior of all parameters, scaled to the training `torque` (n, J) in N m."""
        if self.bodies is None:
            prior = self.terms.prior(torque)
        else:
            prior = self.bodies.prior(torque).joined(self.terms.prior(torque, self.bodies.friction))
        joints = self.terms.joints
        if self.memory is not None:
            states = len(self.memory.widths)
            width = np.tile(TERM_SHARE * rms_scale(torque), states)
            by_joint = np.tile(np.arange(joints), states)
            memory = LinearPrior.sparse(width, by_joint, TERM_RETAINED_SHARE)
            pseudo_count = np.full_like(width, _MEMORY_PSEUDO_COUNT)
            prior = prior.joined(memory._replace(pseudo_count=pseudo_count))
        if self.gears is not None:
            width = np.full(_GEAR_TERMS * joints, _TYPICAL_GEAR_LOSS)
            prior = prior.joined(LinearPrior.sparse(width))
        return prior

    # What follows is computed once, since `features` runs in the control loop.

    @cached_property
    def _ones(self) -> Array:
        return np.ones(self.terms.joints)

    @cached_property
    def _gear_knee(self) -> Array:
        assert self.gears is not None
        return _GEAR_KNEE * self.gears.mean_load

    @cached_property
    def _acts_on_joint(self) -> Array:
        """(J, the joints' own parameters): 1 where the parameter is that joint's."""
        own_parameters = self.parameter_count - self.rigid.stop
        return np.tile(np.eye(self.terms.joints), own_parameters // self.terms.joints)

    @cached_property
    def _stand_in(self) -> Array:
        """(C J, K J): from the Coulomb terms of all joints to their Dahl states."""
        assert self.memory is not None
        return np.block([[np.diag(gains) for gains in term] for term in self.memory.stand_in])
