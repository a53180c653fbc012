"""The control loop without ROS, on the same plant and law as the nodes."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import PD, ControlLaw, Setpoint
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plants.euler import Simulator
from learning_control.plants.robot_model import RobotModel, tip_distance


def desired_states(reference: Log) -> tuple[Array, Array, Array]:
    """The (q, qd, qdd) at which feedforward is predicted, each (samples, joints)."""
    if reference.velocity is None or reference.acceleration is None:
        raise InputError("a reference needs velocity and acceleration; use Trajectory.sample")
    return reference.position, reference.velocity, reference.acceleration


def track(
    plant: Simulator, reference: Log, feedforward: Array, law: ControlLaw | None = None
) -> Log:
    """Follow an evenly sampled `reference` from its first state; return what the plant did.

    `feedforward` is (samples, joints) in N m. The result's effort is the whole command, and its
    acceleration is the one that this command caused.
    """
    if reference.time is None or len(reference) < 2:
        raise InputError("a reference needs times and at least two rows")
    law = law or PD()
    dt = float(reference.time[1] - reference.time[0])
    desired, desired_velocity, _ = desired_states(reference)
    position, velocity = np.empty((2, len(desired) + 1, desired.shape[1]))
    effort = np.empty_like(desired)
    q, qd = position[0], velocity[0] = desired[0], desired_velocity[0]
    for tick, torque in enumerate(feedforward):
        effort[tick] = tau = law.command(
            q, qd, Setpoint(desired[tick], desired_velocity[tick], torque)
        )
        q, qd = position[tick + 1], velocity[tick + 1] = plant.step(q, qd, tau, dt)
    acceleration = np.diff(velocity, axis=0) / dt
    return Log(position[:-1], velocity[:-1], acceleration, effort, reference.time, plant.names)


def tip_error(plant: RobotModel, reference: Log, run: Log) -> float:
    """RMS distance in m between the desired and the actual tip."""
    return float(np.sqrt(np.mean(tip_distance(plant, reference.position, run.position) ** 2)))
