"""Arms in MuJoCo with the reference rig's flaws: a log of any motion, and their true torques."""

from dataclasses import replace

import mujoco
import numpy as np

from learning_control import Log
from learning_control.plants.example_robots import ROBOTS, typical_gains
from learning_control.plants.mujoco_arm import MujocoArm, typical_flaws
from learning_control.plants.mujoco_scene import STEP, Scene
from learning_control.plants.urdf_model import UrdfModel
from support.learning import rms

FIVE_ARMS = {**ROBOTS, "ur10": ROBOTS["ur5"]._replace(file="ur_description/urdf/ur10_robot.urdf")}


class FlawedArm:
    def __init__(self, example, seed=0, **other_flaws):
        self.urdf, self.home = example.urdf, np.array(example.home)
        self.nominal = UrdfModel(self.urdf, example.joints)
        self._scene, self._seed = Scene(self.urdf, example.joints, example.home), seed
        self._flaws = replace(typical_flaws(MujocoArm(self._scene)), **other_flaws)

    def record(self, motion):
        """The states at 500 Hz while PD and the URDF's feedforward follow `motion`."""
        arm = MujocoArm(self._scene, self._flaws, seed=self._seed)
        (kp, kd), joints = typical_gains(arm), len(arm.names)
        time = np.arange(0.0, motion.duration, 2 * STEP)
        reference, states = motion.along(time), []
        for q, qd, feedforward in zip(*reference[:2], self.nominal.torque(*reference), strict=True):
            states.append(state := arm.measure()[:, :joints])
            arm.command(feedforward + kp * (q - state[0]) + kd * (qd - state[1]))
            arm.step()
            arm.step()
        position, velocity, effort = np.transpose(states, (1, 0, 2))
        return Log(position, velocity, effort=effort, time=time, names=arm.names)

    def workspace(self, count=1000):
        """Random states (3, count, joints) within the limits, 1.5 rad/s and 4 rad/s²."""
        limits = self.nominal.limits
        spread = np.random.default_rng(1).uniform(-1, 1, (3, count, len(self.home)))
        room = np.minimum(limits.upper - limits.middle, np.pi)
        return np.array([limits.middle + room * spread[0], 1.5 * spread[1], 4.0 * spread[2]])

    def true_torque(self, states):
        """MuJoCo's inverse dynamics of the flawed arm, with sliding friction."""
        arm = MujocoArm(self._scene, self._flaws, seed=self._seed)
        model, data, torque = arm._model, arm._data, []
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        for data.qpos[arm._q], data.qvel[arm._v], data.qacc[arm._v] in zip(*states, strict=True):
            mujoco.mj_inverse(model, data)
            torque.append(data.qfrc_inverse[arm._v])
        return torque + model.dof_frictionloss[arm._v] * np.sign(states[1])

    def workspace_errors(self, model):
        """A model's RMS error over the workspace in N m: of the joints that slide, and of all."""
        states = self.workspace()
        errors = model.predict(*states)[0] - self.true_torque(states)
        return rms(errors[np.abs(states[1]) > 0.15]), rms(errors)
