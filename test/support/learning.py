"""Logs of simulated robots, for the learners' tests and benchmarks."""

import numpy as np

from learning_control import InputError, InverseDynamics, Log
from learning_control.dynamics.rigid_body.inertia import pseudo_inertia


def waves(joints, seed, rows=600, seconds=12.0):
    """(q, qd, qdd), each (rows, joints): five sines for each joint, of up to 0.7 Hz."""
    rng = np.random.default_rng(seed)
    rate = 2 * np.pi * rng.uniform(0.05, 0.7, (5, joints))
    phase = rate * np.linspace(0, seconds, rows)[:, None, None] + rng.uniform(0, 7, rate.shape)
    size = 0.5 / np.sqrt(rate)
    sine, cosine = size * np.sin(phase), size * np.cos(phase)
    return sine.sum(axis=1), (rate * cosine).sum(axis=1), -(rate**2 * sine).sum(axis=1)


def arm_torque(robot, state, friction=0.5):
    """Torques of a `UrdfRobot` with viscous and Coulomb friction."""
    rigid = np.array(list(map(robot.torque, *state)))
    return rigid + friction * (state[1] + np.tanh(state[1] / 0.05))


def noisy_log(state, torque, noise, seed=0, **fields):
    rng = np.random.default_rng(seed)
    return Log(*state, torque + noise * rng.standard_normal(torque.shape), **fields)


class _LearningBeganError(Exception):
    pass


def refusal(log, urdf=None, **options):
    """What `fit` refuses the log with, or None. It stops once the checks are passed."""

    def stop(stage, fraction):
        raise _LearningBeganError

    try:
        InverseDynamics.fit(log, urdf=urdf, progress=stop, **options)
    except InputError as error:
        return str(error)
    except _LearningBeganError:
        pass
    return None


def is_physical(parameters):
    """Whether every body of `parameters` (bodies, 10) can exist."""
    return (np.linalg.eigvalsh(pseudo_inertia(parameters)) > 0.0).all()


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
