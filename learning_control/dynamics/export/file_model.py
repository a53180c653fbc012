"""The part of a model that a robot description can hold."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.inertia import body_parameters, nearest_physical
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.dynamics.parameters import Parameters
from learning_control.dynamics.urdf_bodies import WEIGHT_PARAMETERS, UrdfBodies, typical_parameters
from learning_control.plants.urdf import UrdfRobot

# A task is mostly slower than a log for identification, so the log's paths count at both paces.
_PACES = 1.0, 0.5
# How far the refit may move a link: its tensor by so many times its joint's armature, and all else
# by a share of a typical link's that keeps it where it was.
_ARMATURES, _TRACE = 3.0, 1e-4
_LEAST_MISFIT = 0.01  # of a joint's torque, so that an exact joint does not outweigh all others


class FileModel(NamedTuple):
    """`inertias` is (links, 10) in Pinocchio's order, and the rest are (joints,) in the model's."""

    inertias: Array
    coulomb: Array
    viscous: Array
    armature: Array

    @classmethod
    def of(cls, parameters: Parameters, robot: UrdfRobot) -> "FileModel":
        """The physical parameters as they were fitted."""
        links = [parameters.links[robot.names[joint]] for joint in robot.to_model]
        joints = [parameters.joints[name] for name in robot.names]
        inertias = [body_parameters(k.mass.value, k.centre.value, k.inertia.value) for k in links]
        own = [(joint.coulomb.value, joint.viscous.value, joint.armature.value) for joint in joints]
        return cls(np.array(inertias), *np.transpose(own))

    def for_urdf(self, model: InverseDynamics, robot: UrdfRobot, states: Array) -> "FileModel":
        """Without armature, which a URDF lacks, and with torques as near the model's as can be.

        The links' inertia tensors and the friction are fitted to the model's torques at `states`
        (n, 3 J), by least squares. So the tensors take up the rotors' inertia as far as they can.
        """
        joints = len(robot.names)
        states = np.vstack([states * np.repeat([1, pace, pace**2], joints) for pace in _PACES])
        q, qd, qdd = np.hsplit(states, 3)
        wanted = model.predict(q, qd, qdd)[0]
        rigid = UrdfBodies(robot, model.includes_gravity, robot.model.gravity.linear).features(
            states
        )
        friction = [term[:, :, None] * np.eye(joints) for term in (np.sign(qd), qd)]
        features = np.concatenate([rigid[..., : self.inertias.size], *friction], axis=2)

        start = np.concatenate([self.inertias.ravel(), self.coulomb, self.viscous])
        missed = wanted - features @ start
        size = np.sqrt(np.mean(wanted**2, axis=0))
        noise = np.maximum(np.sqrt(np.mean(missed**2, axis=0)), _LEAST_MISFIT * size) + 1e-12
        freedom = _TRACE * typical_parameters(robot)
        freedom[:, WEIGHT_PARAMETERS:] += _ARMATURES * self.armature[robot.to_model, None]
        width = np.concatenate([freedom.ravel(), noise, noise])

        scaled = (features * width / noise[:, None]).reshape(-1, len(width))
        covariance = np.linalg.inv(np.eye(len(width)) + scaled.T @ scaled)
        mean = start + width * (covariance @ scaled.T @ (missed / noise).ravel())
        not_negative = slice(self.inertias.size, len(mean))
        found = nearest_physical(mean, covariance * np.outer(width, width), joints, not_negative)
        coulomb, viscous = found[not_negative].reshape(2, joints)
        return FileModel(found[: self.inertias.size].reshape(-1, 10), coulomb, viscous, 0 * coulomb)
