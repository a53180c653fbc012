"""Sources of feedforward torque, and the blend from one to the next."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.errors import InputError
from learning_control.plants.plant import Plant

BLEND_SECONDS = 0.5


class Source(Protocol):
    """All arrays are (joints,). Torques are those to command, in N m."""

    def predict(self, q: Array, qd: Array, qdd: Array) -> tuple[Array, Array]:
        """The torque and its variance."""

    def support(self, q: Array) -> Array:
        """The part of the torque that holds the robot up."""


class NoTorque:
    def predict(self, q: Array, qd: Array, qdd: Array) -> tuple[Array, Array]:
        return self.support(q), self.support(q)

    def support(self, q: Array) -> Array:
        return np.zeros(len(q))


class Physics:
    """A plant's own equations; without gravity if the arm is `compensated` by its own drives."""

    def __init__(self, plant: Plant, compensated: bool = False) -> None:
        self.plant, self._compensated = plant, compensated
        self._zero = np.zeros(len(plant.names))

    def predict(self, q: Array, qd: Array, qdd: Array) -> tuple[Array, Array]:
        torque = self.plant.torque(q, qd, qdd)
        if self._compensated:
            torque = torque - self.plant.torque(q, self._zero, self._zero)
        return torque, self._zero

    def support(self, q: Array) -> Array:
        return self.predict(q, self._zero, self._zero)[0]


class Learned:
    """A learned model in the robot's joint order, with gravity applied exactly once."""

    def __init__(
        self, model: InverseDynamics, names: Sequence[str], compensated: bool, plant: Plant | None
    ) -> None:
        check_joints(model.names, names)
        self.model, self._compensated = model, compensated
        self._to_model = np.array([names.index(name) for name in model.names])
        self._from_model = np.argsort(self._to_model)
        self._physics: Source = NoTorque()
        if not compensated and not model.includes_gravity:
            if plant is None:
                raise InputError(
                    "the model was learned without gravity and the arm does not compensate it; "
                    "give the urdf, from which it can be added"
                )
            self._physics = Physics(plant)

    def predict(self, q: Array, qd: Array, qdd: Array) -> tuple[Array, Array]:
        order = self._to_model
        torque, variance = self.model.predict(q[order], qd[order], qdd[order])
        if self._compensated and self.model.includes_gravity:
            torque = torque - self.model.gravity(q[order])
        torque = torque[self._from_model]
        if not self.model.includes_gravity:
            torque = torque + self._physics.support(q)
        return torque, variance[self._from_model]

    def support(self, q: Array) -> Array:
        if self._compensated or not self.model.includes_gravity:
            return self._physics.support(q)
        return self.model.gravity(q[self._to_model])[self._from_model]

    def learn(self, sample: Array) -> None:
        """`sample` is (4, joints) of q, qd, qdd and the effort as the robot reports it."""
        self.model.update(*sample[:, self._to_model])


def check_joints(model_names: Sequence[str], names: Sequence[str]) -> None:
    if sorted(model_names) != sorted(names):
        raise InputError(
            f"the model is for joints {', '.join(model_names)}, but this robot has "
            f"{', '.join(names)}; give this robot's model"
        )


class Blend:
    """Fades from one source to the next. A swap during a fade waits, so two run at most."""

    def __init__(self, name: str, source: Source, dt: float) -> None:
        self.name, self.source = name, source
        self._old, self._progress, self._step = source, 1.0, dt / BLEND_SECONDS
        self._waiting: tuple[str, Source] | None = None

    def swap(self, name: str, source: Source) -> None:
        self._waiting = name, source

    def predict(self, q: Array, qd: Array, qdd: Array) -> tuple[Array, Array]:
        """Advance one tick; return the torque and its variance."""
        if self._progress >= 1.0:
            self._old = self.source
            if self._waiting is None:
                return self.source.predict(q, qd, qdd)
            (self.name, self.source), self._waiting, self._progress = self._waiting, None, 0.0
        self._progress = min(1.0, self._progress + self._step)
        old, new = np.array(self._old.predict(q, qd, qdd)), self.source.predict(q, qd, qdd)
        torque, variance = self._mix(old, np.array(new))
        return torque, variance

    def support(self, q: Array) -> Array:
        return self._mix(self._old.support(q), self.source.support(q))

    def _mix(self, old: Array, new: Array) -> Array:
        weight = self._progress**2 * (3 - 2 * self._progress)
        return (1 - weight) * old + weight * new
