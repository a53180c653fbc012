"""The reference rig's experiments, on the hardware nodes in lockstep."""

from unittest.mock import patch

import numpy as np

from support.lockstep import TICK, Workcell  # isort: skip

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control import Log
from learning_control.nodes.parts.reference.excitation import ExcitationShape
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.plants.robot_model import tip_distance
from learning_control.plants.urdf_model import UrdfModel

MOVE_SECONDS = 1.6
# From home to the pick, to the place and back, in rad. An arm with fewer joints takes the first.
PICK_AND_PLACE = np.array(
    [
        [-0.7, 0.6, -0.2, 0.2, 0.2, 0.4, -0.6],
        [0.7, 0.4, 0.3, 0.5, -0.3, 0.1, 0.8],
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    ]
)


def urdf_of(cell):
    return cell.plan.values["feedforward"]["urdf"]


def wide_sines(seconds=30.0, assignments=(), **arguments):
    """The log of the driver's states while the arm follows wide sines on its URDF alone."""
    with patch.object(ExcitationShape, "about", ExcitationShape.sines):
        return excited(seconds, assignments, swing=1.2, error_limit=0.3, **arguments)


def excited(seconds=30.0, assignments=(), **arguments):
    """The same for the excitation that the nodes design."""
    with Workcell(assignments, **arguments) as cell:
        cell.enable(0.2)
        assert not cell.set("trajectory_publisher", "shape", "excitation")
        states = cell.watch(JointState, "joint_states")
        cell.run(seconds)
        assert cell.is_enabled, cell.problems()
        return log_of(states, cell.arm.names)


def log_of(states, names):
    """The log of the driver's JointState messages, whose first joints are `names`."""
    rows = np.array([(m.position, m.velocity, m.effort) for m in states])[:, :, : len(names)]
    time = np.array([nanoseconds(message.header.stamp) for message in states]) / 1e9
    return Log(rows[:, 0], rows[:, 1], effort=rows[:, 2], time=time, names=names)


def pick_and_place(cell, moves=3):
    """The RMS distance in mm between the true tool and the reference's, over the moves."""
    model = UrdfModel(urdf_of(cell), cell.arm.names)
    references = cell.watch(JointTrajectory, "reference")
    cell.run(0.02)
    poses = references[-1].points[0].positions + PICK_AND_PLACE[:moves, : len(model.names)]
    cell.send(poses, MOVE_SECONDS * np.arange(1, moves + 1), velocities=0 * poses)
    references.clear()
    began, actual = cell.now, cell.record(lambda: cell.arm.position, moves * MOVE_SECONDS)
    assert cell.is_enabled, cell.problems()
    desired = np.array([message.points[0].positions for message in references])
    assert np.ptp(desired[:, 0]) > 0.69, cell.problems()
    # A reference holds at its stamp, which `look_ahead` puts after the tick that sent it.
    ticks = np.array([nanoseconds(one.header.stamp) - began for one in references]) // TICK - 1
    rows = np.flatnonzero(ticks < len(actual))[::10]
    errors = tip_distance(model, desired[rows], actual[ticks[rows]])
    return 1000 * float(np.sqrt(np.mean(errors**2)))


def drift_through_stops(cell, rounds=3):
    """The farthest that the tool gets, in mm, from where it was before the stops and enables."""
    start, places = cell.arm.tool, []
    cell.each_tick.append(lambda: places.append(cell.arm.tool))
    for _ in range(rounds):
        cell.stop(0.5)
        cell.enable(0.5)
    cell.each_tick.pop()
    return 1000 * float(np.linalg.norm(places - start, axis=1).max())
