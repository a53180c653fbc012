"""Rigid-body torques of a URDF, linear in its inertial parameters (Atkeson et al. 1986)."""

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import LinearPrior

GRAVITY = 9.81  # m/s²
DOWN = np.array([0.0, 0.0, -GRAVITY])
_LENGTH_POWERS = np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])  # mass, first moments, inertias
WEIGHT_PARAMETERS = 4  # gravity acts on a link's mass and first moments alone
_TOLERANCE = 0.2  # of a typical link: how far a URDF is expected to be off
# A URDF is seldom exact, so its tolerance shrinks only on much evidence, and half always stays.
_FIRMNESS, _DOUBT = 0.5, 0.5


class UrdfBodies:
    """Ten parameters a link, in Pinocchio's order, with the URDF's values as their prior.

    Where the log leaves gravity out, its parameters stand apart with a prior of zero: the arm
    carries its own weight, but perhaps not that of a payload.

    Args:
        robot: The URDF. It is copied, so it keeps its own gravity.
        includes_gravity: Whether the torques hold the arm up.
        gravity: (3,) in m/s², in the frame of the URDF's root.
    """

    kind = "urdf"

    def __init__(self, robot: UrdfRobot, includes_gravity: bool, gravity: Array = DOWN) -> None:
        self.robot = robot.under_gravity(gravity)
        self.includes_gravity, self.gravity = includes_gravity, gravity
        self.friction: Array | None = np.array([robot.friction, robot.damping])
        links = len(robot.names)
        self.shapes: dict[str, tuple[int, ...]] = {"inertias": (links, len(_LENGTH_POWERS))}
        if not includes_gravity:
            self.shapes["uncarried_weight"] = (links, WEIGHT_PARAMETERS)
        self._rest = np.zeros(links)
        self._weighty = np.tile(_LENGTH_POWERS < 2, links)

    def features(self, state: Array) -> Array:
        """(..., J, parameters) for states (..., 3 J)."""
        if state.ndim > 1:
            return np.array([self.features(row) for row in state])
        joints = len(self._rest)
        q, qd, qdd = state[:joints], state[joints : 2 * joints], state[2 * joints :]
        whole = self.robot.regressor(q, qd, qdd)
        if self.includes_gravity:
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
        if self.includes_gravity:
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
