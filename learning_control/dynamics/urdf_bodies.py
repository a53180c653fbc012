"""Rigid-body torques of a URDF, linear in its inertial parameters (Atkeson et al. 1986)."""

from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.rows import Rows
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import LinearPrior

_LENGTH_POWERS = np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])  # mass, first moments, inertias
_TOLERANCE = 0.2
_FIRMNESS, _DOUBT = 0.5, 0.5


class UrdfBodies:
    """Ten parameters a link, with the URDF's values as their prior.

    Where the log leaves gravity out, its parameters stand apart with a prior of zero: the arm
    carries its own weight, but perhaps not that of a payload.
    """

    def __init__(self, robot: UrdfRobot, includes_gravity: bool) -> None:
        self.robot = robot
        self.friction: Array | None = np.array([robot.friction, robot.damping])
        self._includes_gravity = includes_gravity
        self._rest = np.zeros(len(robot.names))
        self._weighty = np.tile(_LENGTH_POWERS < 2, len(robot.names))

    def description(self) -> dict[str, Any]:
        return {"kind": "urdf", "text": self.robot.text}

    def features(self, state: Array) -> Array:
        """(..., J, parameters) for states (..., 3 J)."""
        if state.ndim > 1:
            return np.array([self.features(row) for row in state])
        q, qd, qdd = state.reshape(3, -1)
        whole = self.robot.regressor(q, qd, qdd)
        if self._includes_gravity:
            return whole
        weight = self.robot.regressor(q, self._rest, self._rest)
        return np.concatenate([whole - weight, weight[:, self._weighty]], axis=1)

    def prior(self, torque: Array) -> LinearPrior:
        """Each link may be off by a part of an average link, with one group for each unit."""
        mean = self.robot.inertial_parameters()
        links = len(mean)
        width = _TOLERANCE * typical_parameters(self.robot).ravel()
        group = (3 * np.arange(links)[:, None] + _LENGTH_POWERS).ravel()
        ones = np.ones_like(width)
        prior = LinearPrior(mean.ravel(), width, group, _FIRMNESS * ones, _DOUBT * ones)
        if self._includes_gravity:
            return prior
        return prior.joined(LinearPrior.sparse(width[self._weighty], group[self._weighty]))


def typical_parameters(robot: UrdfRobot) -> Array:
    """(links, 10): the size of each inertial parameter, between the link's own and the average."""
    model, own_mass = robot.model, robot.inertial_parameters()[:, 0]
    offsets = [np.linalg.norm(place.translation) for place in model.jointPlacements[2:]]
    levers = [np.linalg.norm(inertia.lever) for inertia in model.inertias[1:]]
    length = max(np.mean(offsets + levers), 0.01) if np.any(offsets + levers) else 0.2
    mass = (own_mass + own_mass.mean()) / 2 if own_mass.any() else np.ones(len(own_mass))
    return np.outer(mass, length**_LENGTH_POWERS)


def shows_gravity(robot: UrdfRobot, rows: Rows) -> bool | None:
    """Whether the torques include the robot's weight; None unless one answer fits far better."""
    states, torque = rows.thinned(200)
    q, qd, qdd = np.hsplit(states, 3)
    missed = torque - list(map(robot.torque, q, qd, qdd))
    weight = list(map(robot.torque, q, 0.0 * qd, 0.0 * qdd))
    with_weight, without = np.linalg.norm(missed), np.linalg.norm(missed + weight)
    if min(with_weight, without) < 0.3 * max(with_weight, without):
        return bool(with_weight < without)
    return None
