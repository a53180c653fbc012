"""Experiments on the workcell's arms with position servos, on the hardware nodes in lockstep."""

import numpy as np

from support.lockstep import Workcell  # isort: skip

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from learning_control import Log
from learning_control.nodes.runtime.messages import nanoseconds
from support.rig import MOVE_SECONDS, PICK_AND_PLACE


class ServoCell(Workcell):
    """A workcell whose arm takes positions, by default at 100 Hz."""

    def __init__(self, assignments=(), **arguments):
        super().__init__(assignments, **{"command_interface": "position", "rate": 100} | arguments)
        self.run(0.1)

    def commands(self):
        """A list that fills with the arrays that the arm is sent."""
        return self.watch(Float64MultiArray, "mujoco_driver/commands")


def excitation_log(cell, seconds):
    """The driver's states and commands, while an enabled arm follows its excitation."""
    states, commands = cell.watch(JointState, "joint_states"), cell.commands()
    cell.run(0.05)
    assert not cell.set("trajectory_publisher", "shape", "excitation")
    rows = []
    for _ in range(round(100 * seconds)):
        cell.run(0.01)
        position = states[-1].position[: len(cell.arm.names)]
        rows.append([nanoseconds(states[-1].header.stamp) / 1e9, *position, *commands[-1].data])
        states.clear()
    assert cell.is_enabled, cell.problems()
    time, position, command = np.split(np.array(rows), [1, 1 + len(cell.arm.names)], axis=1)
    return Log(position, time=time, names=cell.arm.names, command=command)


def follow(cell, moves=PICK_AND_PLACE, seconds=MOVE_SECONDS, rest=0.3):
    """Send moves from where the reference is, and return the reference and the true positions.

    Both are (samples, joints) in rad, at each tick from the start to the end of the moves.
    """
    references = cell.watch(JointTrajectory, "reference")
    cell.run(0.05)
    poses = references[-1].points[0].positions + moves[:, : len(cell.arm.names)]
    cell.send(poses, seconds * np.arange(1, len(poses) + 1), velocities=0 * poses)
    references.clear()
    actual = dict(
        cell.record(lambda: np.array([cell.now, cell.arm.position], object), len(poses) * seconds)
    )
    pairs = [
        (message.points[0].positions, actual[stamp])
        for message in references
        if (stamp := nanoseconds(message.header.stamp)) in actual
    ]
    cell.run(rest)
    assert cell.is_enabled, cell.problems()
    return np.swapaxes(pairs, 0, 1)
