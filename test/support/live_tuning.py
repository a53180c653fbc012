"""The tuner of `tune live` on a lockstep bench."""

import numpy as np

from support.lockstep import rclpy  # isort: skip

from learning_control import Log
from learning_control.control.trajectory import Trajectory, at_rest
from learning_control.logs import write_csv
from learning_control.nodes.live_tuning import Connection


def connect(bench):
    """A connection whose waiting turns the bench's clock."""
    node = rclpy.create_node("tuner", context=bench.probe.context, use_global_arguments=False)
    bench.cleanup.callback(node.destroy_node)
    return Connection(node, lambda: bench.now / 1e9, bench.run)


def write_shape(cell, path, offsets, seconds):
    """A file of moves from the arm's pose through `offsets`, each of `seconds`."""
    poses = cell.arm.position + np.vstack([0 * offsets[0], offsets])
    knots = np.array([at_rest(pose) for pose in poses])
    motion = Trajectory.through(seconds * np.arange(len(poses)), knots)
    time = np.linspace(0, motion.duration, round(200 * motion.duration) + 1)
    positions = np.array([motion.position(moment) for moment in time])
    write_csv(Log(positions, time=time, names=cell.arm.names), path)
    return str(path)
