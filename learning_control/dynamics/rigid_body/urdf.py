"""Rigid-body torques of a URDF, linear in its inertial parameters (Atkeson et al. 1986)."""

from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.rigid_body.consistency import nearest_consistent
from learning_control.dynamics.rigid_body.inertia import (
    BODY_PARAMETERS,
    DOWN,
    PSEUDO_INERTIA_BASIS,
    WEIGHT_PARAMETERS,
)
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import LinearPrior

# The power of the metre in each parameter's unit: the mass, the first moments and the inertias.
_LENGTH_POWERS = np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])
_TOLERANCE = 0.2  # of a typical link: how far a URDF is expected to be off
# A URDF is seldom exact, so its tolerance shrinks only on much evidence, and half always stays.
_PSEUDO_COUNT = 0.5
_RETAINED_SHARE = 0.5
# A typical link's length in m: the least, and that of a desktop arm for a URDF that shows none.
_LEAST_LENGTH = 0.01
_UNKNOWN_LENGTH = 0.2


class UrdfBodies:
    """The links of a URDF, with its inertias as their prior.

    Its parameters are the block "inertias", ten for each link in Pinocchio's order. Where the log
    leaves gravity out, the block "uncarried_weight" has four more for each link, with a prior of
    zero: the arm carries its own weight, but perhaps not that of a payload.

    Args:
        robot: The URDF. It is copied, so it keeps its own gravity.
        includes_gravity: Whether the torques hold the arm up.
        gravity: (3,) in m/s², in the frame of the URDF's root.
        placements: Where the joints are, as the property has it; by default as in `robot`.

    Attributes:
        shapes: The names and shapes of its blocks of parameters, in order.
        friction: (2, J), each joint's Coulomb and viscous friction by the URDF.
    """

    kind = "urdf"

    def __init__(
        self,
        robot: UrdfRobot,
        includes_gravity: bool,
        gravity: Array = DOWN,
        placements: Array | None = None,
    ) -> None:
        self.robot = robot.under_gravity(gravity)
        if placements is not None:
            for joint, placement in enumerate(placements, start=1):  # joint 0 is the world
                self.robot.model.jointPlacements[joint] = self.robot.pin.SE3(placement)
        self.includes_gravity = includes_gravity
        self.gravity = gravity
        self.friction = np.array([robot.friction, robot.damping])
        links = len(robot.names)
        self.shapes: dict[str, tuple[int, ...]] = {"inertias": (links, BODY_PARAMETERS)}
        if not includes_gravity:
            self.shapes["uncarried_weight"] = (links, WEIGHT_PARAMETERS)
        self._at_rest = np.zeros(links)
        self._has_weight = np.tile(np.arange(BODY_PARAMETERS) < WEIGHT_PARAMETERS, links)

    @property
    def placements(self) -> Array:
        """(J, 4, 4): the pose of each joint in its parent's frame, in Pinocchio's order."""
        return np.array([pose.homogeneous for pose in self.robot.model.jointPlacements[1:]])

    def features(self, state: Array) -> Array:
        """The regressor (..., J, parameters) at `state` (..., 3 J), of q, qd and qdd."""
        if state.ndim > 1:
            return np.array([self.features(row) for row in state])
        joints = len(self._at_rest)
        q, qd, qdd = state[:joints], state[joints : 2 * joints], state[2 * joints :]
        whole = self.robot.regressor(q, qd, qdd)
        if self.includes_gravity:
            return whole
        weight = self.robot.regressor(q, self._at_rest, self._at_rest)
        return np.concatenate([whole - weight, weight[:, self._has_weight]], axis=1)

    def prior(self, torque: Array) -> LinearPrior:
        """The URDF's inertias, each of which may be off by a part of a typical link's.

        A link's mass, its first moments and its inertias are three groups. The training `torque`
        is not needed, since the URDF sets the scale.
        """
        mean = self.robot.inertial_parameters()
        width = _TOLERANCE * typical_parameters(self.robot).ravel()
        group = (3 * np.arange(len(mean))[:, None] + _LENGTH_POWERS).ravel()
        prior = LinearPrior(
            mean.ravel(),
            width,
            group,
            pseudo_count=np.full_like(width, _PSEUDO_COUNT),
            retained_share=np.full_like(width, _RETAINED_SHARE),
        )
        if self.includes_gravity:
            return prior
        return prior.joined(LinearPrior.sparse(width[self._has_weight], group[self._has_weight]))

    def consistent(self, mean: Array, covariance: Array, positive: slice) -> Array:
        """The most probable parameters with which every link is a body that can exist.

        The arguments and the result are those of `nearest_consistent`.
        """
        links = len(self.robot.names)
        return nearest_consistent(mean, covariance, PSEUDO_INERTIA_BASIS, links, positive)


def typical_parameters(robot: UrdfRobot) -> Array:
    """The size to expect of each inertial parameter, even where the URDF has it as zero.

    Returns:
        (links, 10) in SI units and Pinocchio's order. A link counts with the mean of its own mass
        and the average one, and with the average length.
    """
    model = robot.model
    # Pinocchio's joint 0 is the world, and the place of joint 1 is no link's length.
    lengths = [np.linalg.norm(place.translation) for place in model.jointPlacements[2:]]
    lengths += [np.linalg.norm(inertia.lever) for inertia in model.inertias[1:]]
    length = max(np.mean(lengths), _LEAST_LENGTH) if np.any(lengths) else _UNKNOWN_LENGTH
    own_mass = robot.inertial_parameters()[:, 0]
    mass = (own_mass + own_mass.mean()) / 2 if own_mass.any() else np.ones(len(own_mass))
    return np.outer(mass, length**_LENGTH_POWERS)


def child_links(robot: UrdfRobot) -> dict[str, str]:
    """The name of each joint's child link, by the joint's name."""
    children = {}
    for joint in ElementTree.fromstring(robot.text).findall("joint"):
        for child in joint.findall("child"):
            children[joint.attrib["name"]] = child.attrib["link"]
    return children


def urdf_torque(robot: UrdfRobot, states: Array, includes_gravity: bool = True) -> Array:
    """The torques of a URDF by itself, as a controller that loads it would compute them.

        torque = rigid bodies + friction sign(qd) + damping qd

    Args:
        robot: The URDF.
        states: (n, 3 J), of q, qd and qdd.
        includes_gravity: Whether the torques hold the arm up.

    Returns:
        (n, J) in N m.
    """
    q, qd, qdd = np.hsplit(states, 3)
    if not includes_gravity:
        robot = robot.under_gravity(np.zeros(3))
    rigid = np.array(list(map(robot.torque, q, qd, qdd))).reshape(q.shape)
    return rigid + robot.friction * np.sign(qd) + robot.damping * qd
