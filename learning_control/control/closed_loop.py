"""The control loop without ROS, on the same plant and the same law as the nodes."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import PD, ControlLaw, Setpoint
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plants.euler import Simulator
from learning_control.plants.robot_model import RobotModel, tip_distance


def desired_states(reference: Log) -> tuple[Array, Array, Array]:
    """The states at which feedforward is predicted.

    Args:
        reference: A sampled trajectory, as `Trajectory.sample` gives.

    Returns:
        Position, velocity and acceleration, each (samples, joints), in rad, rad/s and rad/s².

    Raises:
        InputError: If the reference has no velocity or no acceleration.
    """
    if reference.velocity is None or reference.acceleration is None:
        raise InputError("a reference needs velocity and acceleration; use Trajectory.sample")
    return reference.position, reference.velocity, reference.acceleration


def track(
    plant: Simulator, reference: Log, feedforward: Array, law: ControlLaw | None = None
) -> Log:
    """Simulate a plant that follows a reference, starting in the reference's first state.

    Args:
        plant: The simulator to step.
        reference: Evenly sampled, with times, velocities and accelerations.
        feedforward: (samples, joints) in N m.
        law: The control law; by default PD at the classic pendulum's gains.

    Returns:
        What the plant did, at the reference's times. Its effort is the whole command, and its
        acceleration is the one that this command caused.

    Raises:
        InputError: If the reference lacks times or rates, or has fewer than two rows.
    """
    if reference.time is None or len(reference) < 2:
        raise InputError("a reference needs times and at least two rows")
    law = law or PD()
    dt = float(reference.time[1] - reference.time[0])
    desired_position, desired_velocity, _ = desired_states(reference)
    samples, joints = desired_position.shape

    # One row more than the reference, for the state after the last command.
    position = np.empty((samples + 1, joints))
    velocity = np.empty((samples + 1, joints))
    effort = np.empty((samples, joints))
    q, qd = desired_position[0], desired_velocity[0]
    position[0], velocity[0] = q, qd
    for tick, torque in enumerate(feedforward):
        setpoint = Setpoint(desired_position[tick], desired_velocity[tick], torque)
        command = law.command(q, qd, setpoint)
        q, qd = plant.step(q, qd, command, dt)
        effort[tick] = command
        position[tick + 1], velocity[tick + 1] = q, qd
    acceleration = np.diff(velocity, axis=0) / dt
    return Log(position[:-1], velocity[:-1], acceleration, effort, reference.time, plant.names)


def tip_error(plant: RobotModel, reference: Log, run: Log) -> float:
    """The RMS distance in m between the desired and the actual tip.

    Args:
        plant: The robot, for its kinematics.
        reference: The desired motion.
        run: The actual motion at the same times, as `track` gives it.
    """
    distances = tip_distance(plant, reference.position, run.position)
    return float(np.sqrt(np.mean(distances**2)))
