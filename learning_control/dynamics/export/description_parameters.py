"""The part of a model that a robot description can hold."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.model import InverseDynamics
from learning_control.dynamics.parameters import ModelParameters
from learning_control.dynamics.rigid_body.inertia import WEIGHT_PARAMETERS, body_parameters
from learning_control.dynamics.rigid_body.urdf import UrdfBodies, typical_parameters
from learning_control.dynamics.scores import rms
from learning_control.plants.urdf import UrdfRobot

# A task is mostly slower than a log for identification, so the log's paths count at both paces.
_PACES = (1.0, 0.5)
# How far the refit may move a link: its inertia tensor by so many times its joint's armature, and
# all else by a share of a typical link's that is small enough to keep it where it was.
_TENSOR_FREEDOM = 3.0
_OTHER_FREEDOM = 1e-4
_LEAST_MISFIT = 0.01  # of a joint's torque, so that an exact joint does not outweigh all others
_LEAST_NOISE = 1e-12  # N m, for a joint without any torque


class DescriptionParameters(NamedTuple):
    """Inertias and friction, as a URDF or an MJCF has them.

    Attributes:
        inertias: (links, 10) in Pinocchio's order.
        coulomb: (joints,) in N m, in the model's order.
        viscous: Likewise, in N m s/rad.
        armature: Likewise, in kg m².
    """

    inertias: Array
    coulomb: Array
    viscous: Array
    armature: Array

    @classmethod
    def of(cls, parameters: ModelParameters, robot: UrdfRobot) -> "DescriptionParameters":
        """The fitted `parameters`, in the order of `robot`."""
        inertias = []
        for joint in robot.to_model:
            link = parameters.links[robot.names[joint]]
            inertias.append(body_parameters(link.mass.value, link.centre.value, link.inertia.value))
        joints = [parameters.joints[name] for name in robot.names]
        return cls(
            np.array(inertias),
            coulomb=np.array([joint.coulomb.value for joint in joints]),
            viscous=np.array([joint.viscous.value for joint in joints]),
            armature=np.array([joint.armature.value for joint in joints]),
        )

    def without_armature(
        self, model: InverseDynamics, robot: UrdfRobot, states: Array
    ) -> "DescriptionParameters":
        """The parameters for a URDF, which has no armature.

        The links' inertia tensors and the friction are fitted to the model's torques by least
        squares. So the tensors take up the rotors' inertia as far as they can.

        Args:
            model: Whose torques are to be matched.
            robot: Its URDF, under the gravity with which the file will be used.
            states: (n, 3 J), where to match them.
        """
        joints = len(robot.names)
        states = np.vstack([states * np.repeat([1, pace, pace**2], joints) for pace in _PACES])
        q, qd, qdd = np.hsplit(states, 3)
        wanted, _ = model.predict(q, qd, qdd)
        bodies = UrdfBodies(robot, model.includes_gravity, robot.model.gravity.linear)
        rigid = bodies.features(states)[..., : self.inertias.size]
        friction = [term[:, :, None] * np.eye(joints) for term in (np.sign(qd), qd)]
        features = np.concatenate([rigid, *friction], axis=2)

        start = np.concatenate([self.inertias.ravel(), self.coulomb, self.viscous])
        errors = wanted - features @ start
        noise = np.maximum(rms(errors), _LEAST_MISFIT * rms(wanted))
        noise += _LEAST_NOISE
        freedom = _OTHER_FREEDOM * typical_parameters(robot)
        freedom[:, WEIGHT_PARAMETERS:] += _TENSOR_FREEDOM * self.armature[robot.to_model, None]
        width = np.concatenate([freedom.ravel(), noise, noise])

        # Ridge regression, in units of the noise and of each parameter's freedom.
        scaled = (features * width / noise[:, None]).reshape(-1, len(width))
        covariance = np.linalg.inv(np.eye(len(width)) + scaled.T @ scaled)
        mean = start + width * (covariance @ scaled.T @ (errors / noise).ravel())

        friction_block = slice(self.inertias.size, len(mean))
        found = bodies.consistent(mean, covariance * np.outer(width, width), friction_block)
        inertias = found[: self.inertias.size].reshape(self.inertias.shape)
        coulomb, viscous = found[friction_block].reshape(2, joints)
        return DescriptionParameters(inertias, coulomb, viscous, armature=np.zeros(joints))
